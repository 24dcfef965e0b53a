"""Delimited text as people save it: separators, comments, titles, units and padding."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count
from statistics import mode
from typing import Any

import numpy as np

from graphhaar.datasets.files.sources import (
    FilePath,
)
from graphhaar.datasets.files.tables.cells import (
    MISSING_SPELLINGS,
    decimal_mark,
    is_numeral,
    is_word,
    why_no_number,
)
from graphhaar.datasets.files.tables.table import Table

COMMENT_MARK = re.compile(r"[#%]+( |$)")

_BLANK = ' \t,;|"'  # a line of these alone is no row


class TextTable(Table):
    """Delimited text. Opening it finds the separator and the decimal mark, and drops any title."""

    def __init__(self, path: FilePath, text: str, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
        self.path = path
        self._take_text(text)
        # The layout is judged by the first rows: fewer of them when they are very long.
        self._n_head_rows = min(40, 5 + 50_000 // len(self.lines[-1]))
        self._separator = _separator(self.lines[: self._n_head_rows])
        self._drop_comments()
        self._drop_title()
        self._name_row_names()
        self._measure()
        self.is_decimal_given = decimal is not None
        self.decimal = decimal or self._find_decimal_mark()

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        if has_header:
            self.names = self.head.pop(0)
            del self.lines[0]
            self._drop_units()
        if not self.lines:
            raise self.error("there are no rows under the header.")
        self._frame = self._read_rows(text_columns)
        self.n_rows = len(self._frame)
        # pandas pads a short row; an empty last cell is the sign.
        is_odd = self._is_empty(self.width - 1)
        for column in range(self.width, self.padded_width):
            is_odd = is_odd | ~self._is_empty(column)
        self._check_lengths(np.flatnonzero(is_odd).tolist())

    def row(self, row: int) -> list[str]:
        return self._split(self.lines[row], row)

    def count_rows_with(self, text: str) -> int:
        return sum(text in line for line in self.lines)

    def count_empty_rows(self) -> int:
        numbers = self._line_numbers()
        if numbers[-1] - numbers[0] < len(numbers):
            return 0
        inside = self._file_lines[numbers[0] : numbers[-1]]
        return sum(bool(line.strip(" ")) and not line.lstrip(_BLANK) for line in inside)

    def _row_name(self, row: int) -> str:
        return f"line {self._line_numbers()[row]}"

    def _line_numbers(self) -> list[int]:
        numbers = [n for n, line in enumerate(self._file_lines, 1) if line.lstrip(_BLANK)]
        return numbers[-len(self.lines) :]  # rows are dropped only at the start

    def _take_text(self, text: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._file_lines = text.split("\n")
        self.lines = [line for line in self._file_lines if line.lstrip(_BLANK)]
        if not self.lines:
            raise self.error("the file is empty.")
        if "\0" in text:  # pandas would cut the cell short there
            row = next(row for row, line in enumerate(self.lines) if "\0" in line)
            raise self.error("a NUL byte is no text. Save the file as CSV.", row)

    def _read_rows(self, text_columns: Collection[int]) -> Any:
        source = io.BytesIO("\n".join(self.lines).encode())
        try:
            frame = self._read_csv(source, text_columns, low_memory=False)
        except ValueError as error:
            self._check_lengths(range(len(self.lines)))
            raise self.error(error) from None
        if len(frame) != len(self.lines):  # pandas joins lines after a stray quote
            self._check_lengths(range(len(self.lines)))
        return frame

    def _read_csv(self, source: Any, text_columns: Collection[int], **options: Any) -> Any:
        import pandas as pd

        # Numbering the different cells keeps 007 and NA as written, and is faster than dtype=str.
        self._codes = {column: defaultdict(count().__next__) for column in text_columns}
        return pd.read_csv(
            source,
            sep=self._separator.replace(" ", r"\s+"),
            decimal=self.decimal,
            names=range(self.padded_width),
            converters={column: codes.__getitem__ for column, codes in self._codes.items()},
            na_values=MISSING_SPELLINGS,
            keep_default_na=False,
            skipinitialspace=True,
            **options,
        )

    def _split(self, line: str, row: int) -> list[str]:
        if self._separator == " ":
            line = line.replace("\t", " ").strip()
        if '"' not in line:
            cells = line.split(self._separator.strip(" ") or None)
        else:
            reader = csv.reader([line + "\n"], delimiter=self._separator, skipinitialspace=True)
            if (cells := next(reader))[-1].endswith("\n"):
                raise self.error("a quote is not closed, or a cell holds a line break.", row)
        return list(map(str.strip, cells))

    def _first_rows(self) -> list[list[str]]:
        return [self.row(row) for row in range(min(self._n_head_rows, len(self.lines)))]

    def _drop_comments(self) -> None:
        """The last comment is the header if it is as wide as a row of data right under it."""
        while len(self.lines) > 1 and (mark := COMMENT_MARK.match(self.lines[0])):
            if not COMMENT_MARK.match(self.lines[1]) and any(map(is_numeral, below := self.row(1))):
                # numpy.savetxt puts a mark before its header, but "% humidity" is a name.
                whole, bare = self.lines[0], self.lines[0][mark.end() :]
                is_saved_by_numpy = mark[0] == "# " and not any(map(is_word, below))
                for line in [bare] if is_saved_by_numpy else [whole, bare]:
                    if line.count('"') % 2 == 0 and len(self._split(line, 0)) == len(below):
                        self.lines[0], self.has_header = line, True
                        return
            del self.lines[0]

    def _drop_title(self) -> None:
        """Drop what stands above a full row of names, or single words above the data."""
        rows = self._first_rows()
        width = mode(map(_filled_length, reversed(rows)))
        n_filled = [sum(map(bool, cells)) for cells in rows]
        start = next((row for row, n in enumerate(n_filled) if n >= width), 0)
        if start and n_filled[start - 1] == width - 1 and not _are_names(rows[start]):
            start -= _are_names(rows[start - 1])  # a header with no name for the index
        elif len(rows) > start + 2 and _are_names(rows[start + 1]) and not _are_names(rows[start]):
            start += not any(map(is_numeral, rows[start]))  # names of groups of columns
        is_over_header = start > 0 and not any(map(is_numeral, rows[start]))
        are_words = all(n_filled[row] == 1 and is_word(rows[row][0]) for row in range(start))
        if start and not self.has_header and (is_over_header or are_words):
            if not is_over_header and len(rows[start - 1]) > 1 and is_word(rows[start][0]):
                cause = "this may be a title, or a row that has only its name. Remove it."
                raise self.error(cause, start - 1)
            self.warn(
                f"{start} row(s) are left out as a title. If they belong to the table, fill their "
                "cells and give each column a name of its own.",
                0,
            )
            del self.lines[:start]

    def _name_row_names(self) -> None:
        """R's ``write.table`` gives the column of row names no cell in the header."""
        first, *rest = self._first_rows()
        if rest and all(len(cells) == len(first) + 1 and cells[-1] for cells in rest):
            starts = [cells[0] for cells in rest]
            counts_up = starts == [str(number + 1) for number in range(len(rest))]
            are_names = self.lines[1].startswith('"') or counts_up or all(map(is_word, starts))
            is_header = self.lines[0].startswith('"') or _are_names(first)
            if is_header and are_names and len(set(starts)) == len(starts):
                self.lines[0], self.has_header = f'""{self._separator}{self.lines[0]}', True

    def _measure(self) -> None:
        """Spreadsheets leave empty columns at the right, but a last cell may also be missing."""
        rows = self._first_rows()
        self.n_rows, self.width = len(self.lines), _filled_length(rows[0])
        if self.width < len(rows[0]):
            self.width = max(self.width, min(len(rows[0]), _filled_length(self._least_padded())))
        self.head = [(cells + [""] * self.width)[: self.width] for cells in rows]
        self.padded_width = max(map(len, rows))

    def _least_padded(self) -> list[str]:
        line = min(self.lines, key=lambda line: len(line) - len(line.rstrip(_BLANK)))
        return self.row(self.lines.index(line))

    def _find_decimal_mark(self) -> str:
        if mark := decimal_mark(self.head[1:] or self.head, self.lines, self._separator):
            return mark
        cells = ((row, cell) for row, cells in enumerate(self.head) for cell in cells)
        row, cell = next((row, cell) for row, cell in cells if "." in cell and is_numeral(cell))
        raise self.error(why_no_number(cell), row)

    def _drop_units(self) -> None:
        if len(self.head) > 1 and not any(map(is_numeral, units := self.head[0])):
            n_words = sum(
                is_word(unit) and any(map(is_numeral, below)) and not any(map(is_word, below))
                for unit, *below in zip(*self.head, strict=True)
            )
            if n_words > 1 or set(units) <= {"", "-"}:
                self.warn("it is left out as a row of units. If it is a sample, give numbers.", 0)
                del self.head[0], self.lines[0]

    def _is_empty(self, column: int) -> np.ndarray:
        if column in self._codes:
            return self._frame[column].to_numpy() == self._codes[column].get("", -1)
        return self._frame[column].isna().to_numpy()

    def _check_lengths(self, rows: Sequence[int]) -> None:
        for row in rows:
            cells = self.row(row)
            if not _filled_length(cells) <= self.width <= len(cells) <= self.padded_width:
                raise self.error(
                    f"the row has {len(cells)} cell(s), but the first row has {self.width}. "
                    "Look for a title, a note, a missing name or a stray separator.",
                    row,
                )


def _separator(lines: list[str]) -> str:
    """The first that most lines hold outside quotes; commas come last, as they may be decimal."""
    rows = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines[len(lines) // 2 :]]
    return next((mark for mark in "\t;|," if 2 * sum(mark in row for row in rows) > len(rows)), " ")


def _filled_length(cells: list[str]) -> int:
    """The count of cells, less the empty ones that spreadsheets leave at the end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1]), 0)


def _are_names(cells: list[str]) -> bool:
    names = list(filter(None, cells))
    return not any(map(is_numeral, names)) and len(set(names)) == len(names)
