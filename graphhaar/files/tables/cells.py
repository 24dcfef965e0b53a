"""What a cell of text says: a number, a missing value or a word."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice, zip_longest

MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "?", "-"}
MISSING_SPELLINGS = ["NaN", *MISSING, *map(str.upper, MISSING), *map(str.title, MISSING)]
# What plant historians write among numbers, in place of one.
NO_READING = re.compile(
    r"bad( input| data)?|no (data|sample)|i/o timeout|comm fail|shutdown|scan off|calc failed",
    re.IGNORECASE,
)

DATE_OR_TIME = re.compile(
    r"\d+([-/.])\d\d?\1\d+|\d:\d\d|^\d{4}-\d\d$|^\d{8}[T_ -]\d{4}"  # 31.1.30, 8:15, 2030-01
    r"|\d[ -][a-z]{3,9}[ -]\d\d|^[a-z]{3,9} \d\d?, \d{4}",  # 31 Jan 30, January 31, 2030
    re.IGNORECASE,
)

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:[{}]\d{{3}})+"  # with these marks between the thousands


def as_number(cell: str, decimal: str = ".", is_sure: bool = False) -> float:
    """The number that a cell spells, else NaN.

    The other mark separates thousands if the cell has both, or if ``decimal`` ``is_sure``.
    """
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if decimal == ",":
        cell = cell.translate({ord(","): ".", ord("."): ","})
    if _NUMBER.fullmatch(cell):
        return float(cell)
    marks = " '’," if is_sure or "." in cell else " '’"
    if re.fullmatch(_GROUPED.format(marks) + r"(\.\d*)?", cell):
        return float(re.sub(f"[{marks}]", "", cell))
    return math.nan


def is_numeral(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return not cell[:1].isalpha() and any(not math.isnan(as_number(cell, m, True)) for m in ".,")


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor what stands in for one."""
    stand_in = re.fullmatch(r"[+-]?inf(inity)?|true|false|err(or)?|#\S+[!?]", cell, re.IGNORECASE)
    return not (stand_in or cell.lower() in MISSING or is_numeral(cell))


def decimal_mark(rows: Sequence[Sequence[str]], separator: str) -> str:
    """The decimal mark of a table with these first rows.

    A mark that may separate thousands is not chosen, so such a cell is refused where it is read.
    """
    cells = [cell for row in rows for cell in row if "." in cell or "," in cell]
    # A label such as 1.5 or 1,5 may have the other mark, so the majority decides.
    commas = [cell for cell in cells if "," in cell and not math.isnan(as_number(cell, ","))]
    points = (cell for cell in cells if _is_fraction(cell, "."))
    if not cells or any(islice(points, len(commas), None)):
        return "."
    if commas:
        return "," if any(_is_fraction(cell, ",") for cell in commas) else "."
    # 1.099 is a fraction, unless it stands above 999 or in a file of the decimal comma's lands.
    is_doubtful = any(
        any(_may_be_thousands(cell, ".") for cell in column)
        and (separator == ";" or any(re.fullmatch(r"-?\d{3}", cell) for cell in column))
        for column in zip_longest(*rows, fillvalue="")
    )
    return "," if is_doubtful else "."


def why_no_number(cell: str, advice: str = "") -> str:
    if cell.lower() in MISSING:
        return "the cell is empty, or marks a missing value. Fill it in, or remove the row."
    if re.fullmatch(r"[+-]?\d+([.,'\s]\d+)+", cell):
        return (
            f"{cell!r} is ambiguous as a number. Set the decimal option (--decimal) to the "
            "decimal mark, or write numbers with one kind of mark and no thousands separator."
        )
    return f"{cell!r} is not a finite number. {advice}".strip()


def _may_be_thousands(cell: str, mark: str) -> bool:
    return bool(re.fullmatch(_GROUPED.format(mark), cell))


def _is_fraction(cell: str, mark: str) -> bool:
    """Like 1,5 or 0,125 or 1.234,5; but 1,234 may as well be a thousand."""
    return mark in cell and not (_may_be_thousands(cell, mark) or math.isnan(as_number(cell, mark)))
