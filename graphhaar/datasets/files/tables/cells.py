"""What a cell of text says: a number, a missing value or a word."""

import math
import re
import unicodedata
from collections.abc import Sequence

MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "?", "-"}
MISSING_SPELLINGS = [case(mark) for mark in MISSING for case in (str, str.upper, str.title)]
MISSING_SPELLINGS += ["NaN"]

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MOST_COLUMNS_TO_JUDGE = 200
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
    if cell[:1].isalpha():
        return False
    return not (math.isnan(as_number(cell, ".", True)) and math.isnan(as_number(cell, ",", True)))


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number nor what stands in for one."""
    stand_in = re.fullmatch(r"[+-]?inf(inity)?|true|false|err(or)?|#\S+[!?]", cell, re.IGNORECASE)
    return not (stand_in or cell.lower() in MISSING or is_numeral(cell))


def decimal_mark(rows: Sequence[Sequence[str]], lines: Sequence[str], separator: str) -> str | None:
    """The decimal mark of a table with these first ``rows``; None if it may mark thousands."""
    cells = [cell for row in rows for cell in row[:_MOST_COLUMNS_TO_JUDGE]]
    # A label such as 1.5 or 1,5 may have the other mark, so the majority decides.
    points, commas = (
        [cell for cell in cells if mark in cell and not math.isnan(as_number(cell, mark))]
        for mark in ".,"
    )
    if sum(not _may_be_thousands(cell) for cell in points) > len(commas):
        return "."
    if _has_fraction(lines, ",", '"' if separator == "," else ""):
        return ","
    # 1.099 is a fraction, unless it stands above 999 or in a file of the decimal comma's lands.
    is_doubtful = separator == ";" or any(
        any(map(_may_be_thousands, column)) and any(re.fullmatch(r"-?\d{3}", c) for c in column)
        for column in zip(*rows, strict=True)
    )
    return None if points and is_doubtful and not _has_fraction(lines, ".", "") else "."


def why_no_number(cell: str, advice: str = "") -> str:
    if cell.lower() in MISSING:
        found = f"{cell!r} is a missing value" if cell else "the cell is empty"
        return f"{found}. Fill it in, or remove the row."
    if re.fullmatch(r"[+-]?\d+([.,'\s]\d+)+", cell):
        return (
            f"{cell!r} is ambiguous as a number. Set the decimal option (--decimal) to the "
            "decimal mark, or write numbers with one kind of mark and no thousands separator."
        )
    return f"{cell!r} is not a finite number. {advice}".strip()


def _may_be_thousands(cell: str) -> bool:
    return bool(re.fullmatch(_GROUPED.format("."), cell))


def _has_fraction(lines: Sequence[str], mark: str, quote: str) -> bool:
    """Whether any cell is like 1,5 or 0,125 or 1.234,5; 1,234 may as well be a thousand."""
    number = rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}}\b)\d+(?:[. ]\d{{3}})*[{mark}]\d+(?:[eE][+-]?\d+)?"
    start = f"{quote}[+-]?" if quote else r"(?<![\w.:])" + (r"(?<!,)" if mark == "," else "")
    end = quote or r"(?![\w.])" + (r"(?!,)" if mark == "," else "")
    pattern, sign = re.compile(start + number + end), quote or mark
    return any(sign in line and pattern.search(line) for line in lines)
