"""Columns of numbers and text, with errors that name the file, the row and the column."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from graphhaar.datasets.files.sources import FilePath, file_error, warn_about
from graphhaar.datasets.files.tables.cells import MISSING, as_number, why_no_number


class Table(ABC):
    """Rows and columns. The caller looks at ``head``, calls :meth:`parse`, and takes columns.

    Attributes
    ----------
    head : list of list of str
        The cells of the first rows, each row as wide as the table.
    padded_width : int
        The width with any empty columns at the right, if the file can have them.
    has_header : bool
        Whether the form of the file already shows that the first row is a header.
    names : list of str or None
        The header, after :meth:`parse` has taken it from ``head`` and ``n_rows``.
    """

    path: FilePath
    head: list[list[str]]
    width: int
    n_rows: int
    padded_width = 0
    has_header = False
    names: list[str] | None = None
    decimal, is_decimal_given = ".", False
    _frame: Any
    _codes: Mapping[int, Mapping[str, int]] = {}  # for columns of ``_frame`` that stand for text

    @abstractmethod
    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        """Read every cell; those of ``text_columns`` stay as they are written."""

    @abstractmethod
    def row(self, row: int) -> list[str]: ...

    @abstractmethod
    def count_rows_with(self, text: str) -> int: ...

    @abstractmethod
    def _row_name(self, row: int) -> str: ...

    def count_empty_rows(self) -> int:
        """How many rows of separators alone were skipped between the others."""
        return 0

    def number(self, cell: str) -> float:
        return as_number(cell, self.decimal, self.is_decimal_given)

    def is_number(self, cell: str) -> bool:
        return not math.isnan(self.number(cell))

    def distinct(self, column: int, may_be_empty: bool = True) -> tuple[list[str], np.ndarray]:
        """The different cells of a column, and the place of each row's cell among them."""
        if column in self._codes:
            codes, values = self._frame[column].to_numpy(), self._codes[column]
        else:
            codes, values = self._frame[column].factorize()
        cells = [str(value).strip() for value in values]
        cells += [""] * bool(codes.min() < 0)  # the code of a missing cell is -1
        if not may_be_empty and "" in cells:
            raise self.error("the cell is empty.", int(np.argmin(np.array(cells)[codes])), column)
        return cells, codes

    def cells(self, column: int) -> np.ndarray:
        cells, codes = self.distinct(column)
        return np.array(cells)[codes]

    def last_cell(self, column: int) -> str:
        cell = self._frame[column].iloc[-1]
        return list(self._codes[column])[cell] if column in self._codes else str(cell)

    def text(self, column: int) -> np.ndarray:
        """A column of ``text_columns``, with no cell empty."""
        cells, codes = self.distinct(column, may_be_empty=False)
        return np.array(cells)[codes]

    def numbers_or_nan(self, column: int) -> np.ndarray:
        """A column as numbers: NaN where one is missing, and infinity where the cell is text."""
        values = self._frame[column]
        if values.dtype.kind in "biuf" and column not in self._codes:
            return values.to_numpy(np.float64, na_value=np.nan)
        cells, codes = self.distinct(column)
        numbers = np.array(
            [{"True": 1, "False": 0}.get(c.title(), self.number(c)) for c in cells], float
        )
        numbers[np.isnan(numbers) & [cell.lower() not in MISSING for cell in cells]] = np.inf
        return numbers[codes]

    def numbers(self, columns: Sequence[int], advice: str = "", gaps: bool = False) -> np.ndarray:
        """Finite numbers, and NaN with ``gaps``. ``advice`` ends the error about a text column."""
        kinds = [dtype.kind for dtype in self._frame.dtypes]
        if all(kinds[column] in "biuf" and column not in self._codes for column in columns):
            is_range = list(columns) == list(range(columns[0], columns[-1] + 1))  # needs no copy
            frame = self._frame.iloc[:, slice(columns[0], columns[-1] + 1) if is_range else columns]
            values = frame.to_numpy(np.float64)
        else:
            values = np.column_stack([self.numbers_or_nan(column) for column in columns])
        if (is_bad := np.isinf(values) if gaps else ~np.isfinite(values)).any():
            row, place = map(int, np.unravel_index(is_bad.argmax(), is_bad.shape))
            is_text = not np.isfinite(values[:, place]).any()
            cause = why_no_number(self.row(row)[columns[place]], advice if is_text else "")
            raise self.error(cause, row, columns[place])
        return values

    def error(self, cause: object, row: int | None = None, column: int | None = None) -> ValueError:
        return file_error(self.path, cause, *self._place(row, column))

    def warn(self, message: str, row: int | None = None, column: int | None = None) -> None:
        warn_about(self.path, message, *self._place(row, column))

    def _place(self, row: int | None, column: int | None) -> list[str]:
        place = [] if row is None else [self._row_name(row)]
        if column is not None:
            name = self.names and self.names[column]
            place.append(f"column {name!r}" if name else f"column {column} (from 0)")
        return place


class FrameTable(Table):
    """A table whose columns come with names and types."""

    has_header = True

    def __init__(self, path: FilePath, frame: Any) -> None:
        self.path = path
        self.n_rows, self.width = frame.shape
        if frame.empty:
            raise self.error("the table is empty.")
        self._frame = frame.set_axis(range(self.width), axis=1)
        names = [str(name).strip() for name in frame.columns]
        self.head = [names, *map(self.row, range(min(self.n_rows, 20)))]
        self.n_rows += 1

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        self.names = self.head.pop(0)
        self.n_rows -= 1

    def row(self, row: int) -> list[str]:
        cells = self._frame.iloc[[row]].astype(object).to_numpy(na_value="")
        return list(map(str, cells[0]))

    def count_rows_with(self, text: str) -> int:
        return int(self._frame.select_dtypes(exclude="number").eq(text).any(axis=1).sum())

    def _row_name(self, row: int) -> str:
        return f"row {row % self.n_rows} (from 0)"
