"""What the first lines of a text show: comments, the separator, a title, names and units."""

import csv
import re
from itertools import takewhile
from statistics import mode

from graphhaar.checks.names import first_repeated
from graphhaar.files.tables.cells import is_numeral, is_word

Rows = list[list[str]]


def count_comments(lines: list[str]) -> int:
    """The lines at the top that start with # or %. If rows do too, a comment's mark has a space."""
    marked = list(takewhile(lambda line: line[0] in "#%", lines))
    if marked == lines or (
        marked and any(re.match(r"[#%]\w", row) for row in lines[len(marked) :])
    ):
        marked = list(takewhile(re.compile(r"[#%]+\s").match, lines[:-1]))
    return len(marked)


def find_separator(lines: list[str]) -> str:
    """The first that most lines hold outside quotes; commas come last, as they may be decimal."""
    rows = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in lines[len(lines) // 2 :]]
    rows = [row.removesuffix(";") if "," in row else row for row in rows]
    return next((mark for mark in "\t;|," if 2 * sum(mark in row for row in rows) > len(rows)), " ")


def split(line: str, separator: str) -> list[str] | None:
    """The cells of a line; None if a quote is not closed."""
    line = line.replace("\t", " ").strip() if separator == " " else line.rstrip("\n")
    try:
        found = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell of over 128 kB
        return None
    return (
        None if found and found[-1].endswith("\n") else [cell.strip().rstrip(";") for cell in found]
    )


def filled_length(row: list[str]) -> int:
    """The count of cells, less the empty ones that spreadsheets leave at the end."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)


def names_in_comment(comment: str, separator: str, below: list[str]) -> list[str] | None:
    """The last comment is the header if it is as wide as a row of data right under it."""
    # numpy.savetxt puts a mark before its header, but "% humidity" is a name.
    bare = re.sub(r"^[#%]+\s", "", comment)
    is_saved_by_numpy = comment.startswith("# ") and not any(map(is_word, below))
    for line in [bare] if is_saved_by_numpy else [comment, bare]:
        names = split(line, separator)
        if names and len(names) == len(below) and any(map(is_numeral, below)):
            return names
    return None


def count_title(rows: Rows) -> int:
    """The short rows above a header, or single words above the data."""
    width = mode(map(filled_length, reversed(rows)))
    n_filled = [sum(map(bool, row)) for row in rows]
    start = next((row for row, n in enumerate(n_filled) if n >= width), 0)
    if n_filled[0] > width and sum(map(is_word, rows[1])) == width and count_units(rows[2:]):
        return 1  # a longer title, as Campbell's loggers write it
    if not any(map(is_numeral, rows[start])):
        return start
    if start and n_filled[start - 1] == width - 1 and not any(map(is_numeral, rows[start - 1])):
        # A header with no name for the index, perhaps under the names of groups.
        has_groups = start > 1 and first_repeated(filter(None, rows[start - 2]))
        return start - 2 if has_groups else start - 1
    are_words = all(n_filled[row] == 1 and is_word(rows[row][0]) for row in range(start))
    return start if are_words else 0


def count_units(rows: Rows) -> int:
    """The rows of units under a header; loggers add a second. One word may be a bad reading."""
    if is_second_header(rows, 2):
        return 1
    return 2 if is_second_header(rows[1:], 2) and not any(map(is_numeral, rows[0])) else 0


def lacks_corner(rows: Rows, is_quoted: bool) -> bool:
    """R's ``write.table`` gives the column of row names no cell in the header."""
    first, *rest = rows
    if not rest or not all(len(row) == len(first) + 1 and row[-1] for row in rest):
        return False
    starts = [row[0] for row in rest]
    counts_up = starts == [str(number + 1) for number in range(len(rest))]
    are_names = not any(map(is_numeral, first)) and (counts_up or all(map(is_word, starts)))
    return (is_quoted or are_names) and not first_repeated(starts)


def is_second_header(rows: Rows, fewest_words: int) -> bool:
    """Whether the first of the rows under a header has words above numbers, as units do."""
    if len(rows) < 2 or any(map(is_numeral, rows[0])):
        return False
    n_words = sum(
        is_word(unit) and any(map(is_numeral, below)) and not any(map(is_word, below))
        for unit, *below in zip(*rows, strict=False)
    )
    return n_words >= fewest_words or set(rows[0]) <= {"", "-"}


def join_headers(groups: list[str], names: list[str]) -> list[str]:
    """One row of names from two, of which the first names groups of columns."""
    pairs = list(zip(groups, names, strict=False))
    if first_repeated(filter(None, names)):
        return [" ".join(dict.fromkeys(pair)).strip() for pair in pairs]
    return [name or group for group, name in pairs]
