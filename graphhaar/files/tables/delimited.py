"""Delimited text as people save it: separators, comments, titles, units and padding."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from graphhaar.files.sources import FilePath, read_text
from graphhaar.files.tables import cells
from graphhaar.files.tables.cells import is_numeral, is_word
from graphhaar.files.tables.table import Table

COMMENT_MARK = re.compile(r"[#%]+( |$)")

_BLANK = ' \t,;|"'  # a line of these alone is no row
_CLASS_NUMBERS = [str(number) for number in range(-1, 1000)]
_MANY_COLUMNS = 100  # from here, any dtype slows pandas more than a converter does


class TextTable(Table):
    """Delimited text, whose first lines show its layout.

    Unless ``is_whole``, ``text`` is only those lines: pandas reads the file fastest from the disk,
    and the other lines become Python strings only when a row is in doubt.
    """

    def __init__(
        self, path: FilePath, text: str, decimal: str | None = None, is_whole: bool = True
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
        self.path, self._is_whole = path, is_whole
        self._take_lines(text, first=0)
        comment = ""
        while len(self._rows) > 1 and COMMENT_MARK.match(self._line(0)):
            comment = self._lines[self._rows.pop(0)]
        # The layout is judged by the first rows: fewer of them when they are very long.
        first_rows = range(min(len(self._rows), 40, 5 + 50_000 // len(self._line(-1))))
        self._separator = _separator([self._line(row) for row in first_rows])
        self.head = [self._cells(row) for row in first_rows]
        self.has_header = self._take_header_from(comment)
        if not self.has_header:
            self._drop_title()
            self.has_header = self._name_row_names()
        self._measure()
        self.is_decimal_given = decimal is not None
        self.decimal = decimal or self._find_decimal_mark()

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        self.names = self.head[0] if has_header else None
        self._drop(has_header or self.has_header)
        if has_header:
            self._drop_units()
        if not self._rows:
            raise self.error("there are no rows under the header.")
        if self._is_whole or not self._read_from_disk(text_columns):
            self._read_from_lines(text_columns)
        self.n_rows = len(self._frame)
        is_padding_filled = self._frame.iloc[:, self.width :].notna().to_numpy().any(axis=1)
        self._check_lengths(np.flatnonzero(self._ends_empty() | is_padding_filled))

    def is_in_a_later_row(self, cell: str) -> bool:
        self._read_rest()
        rows = range(1, len(self._rows))
        return any(cell in self._line(row) and cell in self._cells(row) for row in rows)

    def _take_lines(self, text: str, first: int) -> None:
        """``_rows`` holds the place in ``_lines`` of each row of the table."""
        self._lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._rows = [n for n in range(first, len(self._lines)) if self._lines[n].lstrip(_BLANK)]
        if not self._rows:
            raise self.error("the file is empty.")
        if "\0" in text:  # pandas would cut the cell short there
            row = next(row for row in range(len(self._rows)) if "\0" in self._line(row))
            raise self.error("a NUL byte is no text. Save the file as CSV.", row)

    def _read_rest(self) -> None:
        if not self._is_whole:
            self._is_whole = True
            self._take_lines(read_text(self.path), self._rows[0])

    def _row_name(self, row: int) -> str:
        if not 0 <= row < len(self._rows):
            self._read_rest()
        return f"line {self._rows[row] + 1}"

    def _line(self, row: int) -> str:
        return self._lines[self._rows[row]]

    def _cells(self, row: int) -> list[str]:
        if (found := _split(self._line(row), self._separator)) is None:
            raise self.error("a quote is not closed, or a cell holds a line break.", row)
        return found

    def _drop(self, n_rows: int) -> None:
        del self.head[:n_rows], self._rows[:n_rows]

    def _take_header_from(self, comment: str) -> bool:
        """The last comment is the header if it is as wide as a row of data right under it."""
        if not comment or not any(map(is_numeral, below := self.head[0])):
            return False
        # numpy.savetxt puts a mark before its header, but "% humidity" is a name.
        bare = COMMENT_MARK.sub("", comment, count=1)
        is_saved_by_numpy = comment.startswith("# ") and not any(map(is_word, below))
        for line in [bare] if is_saved_by_numpy else [comment, bare]:
            if (names := _split(line, self._separator)) and len(names) == len(below):
                self.head.insert(0, names)
                self._rows.insert(0, self._lines.index(comment))
                return True
        return False

    def _name_row_names(self) -> bool:
        """R's ``write.table`` gives the column of row names no cell in the header."""
        first, *rest = self.head
        if not rest or not all(len(row) == len(first) + 1 and row[-1] for row in rest):
            return False
        starts = [row[0] for row in rest]
        counts_up = starts == [str(number + 1) for number in range(len(rest))]
        are_names = self._line(1).startswith('"') or counts_up or all(map(is_word, starts))
        is_header = self._line(0).startswith('"') or not any(map(is_numeral, first))
        if is_by_r := is_header and are_names and len(set(starts)) == len(starts):
            first.insert(0, "")
        return is_by_r

    def _drop_title(self) -> None:
        """Drop the short rows above a header, or single words above the data."""
        rows = self.head
        width = mode(map(_filled_length, reversed(rows)))
        n_filled = [sum(map(bool, row)) for row in rows]
        start = next((row for row, n in enumerate(n_filled) if n >= width), 0)
        is_over_header = not any(map(is_numeral, rows[start]))
        if start and n_filled[start - 1] == width - 1 and not is_over_header:
            is_over_header = not any(map(is_numeral, rows[start - 1]))
            start -= is_over_header  # a header with no name for the index
        are_words = all(n_filled[row] == 1 and is_word(rows[row][0]) for row in range(start))
        if not start or not (is_over_header or are_words):
            return
        if not is_over_header and len(rows[start - 1]) > 1 and is_word(rows[start][0]):
            cause = "this may be a title, or a row that has only its name. Remove it."
            raise self.error(cause, start - 1)
        self.warn(f"{start} row(s) are left out as a title. If they are not, fill their cells.", 0)
        self._drop(start)

    def _drop_units(self) -> None:
        if len(self.head) > 1 and not any(map(is_numeral, units := self.head[0])):
            n_words = sum(
                is_word(unit) and any(map(is_numeral, below)) and not any(map(is_word, below))
                for unit, *below in zip(*self.head, strict=True)
            )
            if n_words > 1 or set(units) <= {"", "-"}:
                self.warn("it is left out as a row of units. If it is a sample, give numbers.", 0)
                self._drop(1)

    def _measure(self) -> None:
        """Spreadsheets leave empty columns at the right, but a last cell may also be missing."""
        first = self.head[0]
        self.width, self.padded_width = _filled_length(first), max(map(len, self.head))
        if self.width < len(first):
            self._read_rest()
            lines = map(self._line, range(len(self._rows)))
            fullest = np.argmin([len(line) - len(line.rstrip(_BLANK)) for line in lines])
            self.width = max(self.width, _filled_length(self._cells(int(fullest))[: len(first)]))
        self.n_rows = len(self._rows)
        self.head = [(row + [""] * self.width)[: self.width] for row in self.head]

    def _find_decimal_mark(self) -> str:
        def cells_with(mark: str) -> Iterable[str]:
            rows = (row for row in range(len(self._rows)) if mark in self._line(row))
            return (cell for row in rows for cell in self._cells(row) if mark in cell)

        if mark := cells.decimal_mark(self.head[1:] or self.head, cells_with, self._separator):
            return mark
        found = ((row, cell) for row, texts in enumerate(self.head) for cell in texts)
        row, cell = next((row, cell) for row, cell in found if "." in cell and is_numeral(cell))
        raise self.error(cells.why_no_number(cell), row)

    def _read_from_disk(self, text_columns: Collection[int]) -> bool:
        """Whether pandas could read the file as it is, with a row for each of ours."""
        import pandas as pd

        # A converter keeps any text as written, but is slow for many rows. Words need none, nor do
        # class numbers if they are listed: a plain "category" would turn 007 into 7.
        tops = {column: {row[column] for row in self.head} for column in text_columns}
        words = {column for column, top in tops.items() if all(map(is_word, top))}
        classes = {column for column, top in tops.items() if top.issubset(_CLASS_NUMBERS)}
        classes = classes if self.width < _MANY_COLUMNS else set()
        try:
            self._read_csv(
                Path(self.path).absolute(),
                tops.keys() - words - classes,
                dtype=dict.fromkeys(classes, pd.CategoricalDtype(_CLASS_NUMBERS)) or None,
                skiprows=self._rows[0],
            )
        except ValueError:
            return False
        # Further down, a cell may have become missing or a number.
        are_words = all(is_word(cell) for column in words for cell in self.distinct(column)[0])
        if not are_words or any(self._frame[column].hasnans for column in classes):
            return False
        texts = [column for column, dtype in enumerate(self._frame.dtypes) if dtype.kind == "O"]
        found = "".join(cell for column in texts for cell in self.distinct(column)[0])
        if "\n" in found or '"' in found:  # a quote is stray, or follows a space
            return False
        if self._ends_empty().any():  # as a row of separators alone does
            self._read_rest()
        return not self._is_whole or len(self._frame) == len(self._rows)

    def _read_from_lines(self, text_columns: Collection[int]) -> None:
        self._read_rest()
        lines = [self._lines[place] for place in self._rows]
        try:
            content = io.BytesIO("\n".join(lines).encode())
            self._read_csv(content, text_columns, low_memory=False, skipinitialspace=True)
            if len(self._frame) != len(lines):
                raise ValueError("a stray quote joins rows.")
        except ValueError as error:
            self._check_lengths(range(len(lines)))
            raise self.error(error) from None
        inside = self._lines[self._rows[0] : self._rows[-1] + 1]
        self.n_empty_rows = sum(bool(line.strip(" ")) for line in inside) - len(lines)

    def _read_csv(self, source: Any, text_columns: Collection[int], **options: Any) -> None:
        import pandas as pd

        with warnings.catch_warnings(action="ignore"):  # of mixed types and unlisted categories
            frame = pd.read_csv(
                source,
                sep=self._separator.replace(" ", r"\s+"),
                decimal=self.decimal,
                names=range(self.padded_width),
                converters=dict.fromkeys(text_columns, " {}".format),  # so that NA is not missing
                na_values=cells.MISSING_SPELLINGS,
                keep_default_na=False,
                **options,
            )
        self._take(frame)

    def _ends_empty(self) -> np.ndarray:
        """The rows that may be short, as pandas pads those."""
        last = self._frame[self.width - 1]
        if last.dtype.kind != "O":
            return last.isna().to_numpy()
        texts, codes = self.distinct(self.width - 1)
        return np.array([not text for text in texts])[codes]

    def _check_lengths(self, rows: Iterable[int]) -> None:
        for row in rows:
            self._read_rest()
            found = self._cells(row)
            if not _filled_length(found) <= self.width <= len(found) <= self.padded_width:
                raise self.error(
                    f"the row has {len(found)} cell(s), but the first row has {self.width}. "
                    "Look for a title, a note, a missing name or a stray separator.",
                    row,
                )


def _separator(lines: list[str]) -> str:
    """The first that most lines hold outside quotes; commas come last, as they may be decimal."""
    rows = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines[len(lines) // 2 :]]
    return next((mark for mark in "\t;|," if 2 * sum(mark in row for row in rows) > len(rows)), " ")


def _split(line: str, separator: str) -> list[str] | None:
    """The cells of a line; None if a quote is not closed."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator.strip(" ") or None)]
    found = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
    return None if found[-1].endswith("\n") else [cell.strip() for cell in found]


def _filled_length(row: list[str]) -> int:
    """The count of cells, less the empty ones that spreadsheets leave at the end."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)
