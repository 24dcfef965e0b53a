"""Columns of numbers and text, with errors that name the file, the row and the column."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from graphhaar.files.sources import FilePath, file_error, warn_about
from graphhaar.files.tables.cells import MISSING, as_number, why_no_number


class Table:
    """A DataFrame from a file. The caller looks at ``head``, calls ``parse``, and takes columns.

    ``head`` is the cells of the first rows. ``has_header`` says that the form of the file already
    shows the first to be a header, which ``parse`` moves to ``names`` and takes off ``n_rows``.
    """

    names: list[str] | None = None
    decimal, is_decimal_given = ".", False
    n_empty_rows = 0  # rows of separators alone, between the others

    def __init__(self, path: FilePath, frame: Any) -> None:
        self.path, self.has_header = path, True
        if frame.empty:
            raise self.error("the table is empty.")
        self.n_rows, self.width = len(frame) + 1, frame.shape[1]
        self.padded_width = self.width  # with any empty columns at the right
        self._take(frame.set_axis(range(self.width), axis=1))
        rows = frame.head(20).astype(object).to_numpy(na_value="")
        self.head = [[str(cell).strip() for cell in row] for row in (frame.columns, *rows)]

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        """Read every cell; those of ``text_columns`` stay as they are written."""
        self.names = self.head.pop(0)
        self.n_rows -= 1

    def is_in_a_later_row(self, cell: str) -> bool:
        return any(cell in row for row in self.head[1:])

    def number(self, cell: str) -> float:
        return as_number(cell, self.decimal, self.is_decimal_given)

    def is_number(self, cell: str) -> bool:
        return not math.isnan(self.number(cell))

    def distinct(self, column: int, may_be_empty: bool = True) -> tuple[list[str], np.ndarray]:
        """The different cells of a column, and the place of each row's cell among them."""
        if column not in self._distinct:
            codes, values = self._frame[column].factorize()
            missing = [""] * bool(codes.min() < 0)  # the code of a missing cell is -1
            self._distinct[column] = [str(value).strip() for value in values] + missing, codes
        cells, codes = self._distinct[column]
        if not may_be_empty and "" in cells:
            raise self.error("the cell is empty.", int(np.argmin(np.array(cells)[codes])), column)
        return cells, codes

    def text(self, column: int, may_be_empty: bool = False) -> np.ndarray:
        cells, codes = self.distinct(column, may_be_empty)
        return np.array(cells)[codes]

    def last_cell(self, column: int) -> str:
        return str(self._frame[column].iloc[-1])

    def numbers_or_nan(self, column: int) -> np.ndarray:
        """A column as numbers: NaN where one is missing, and infinity where the cell is text."""
        if self._frame[column].dtype.kind in "biuf":
            return self._frame[column].to_numpy(np.float64, na_value=np.nan)
        cells, codes = self.distinct(column)
        truths = {"true": 1.0, "false": 0.0}
        numbers = np.array([truths.get(cell.lower(), self.number(cell)) for cell in cells])
        numbers[np.isnan(numbers) & [cell.lower() not in MISSING for cell in cells]] = np.inf
        return numbers[codes]

    def numbers(self, columns: Sequence[int], advice: str = "", gaps: bool = False) -> np.ndarray:
        """Finite numbers, and NaN with ``gaps``. ``advice`` ends the error about a text column."""
        is_range = list(columns) == list(range(columns[0], columns[-1] + 1))  # needs no copy
        frame = self._frame.iloc[:, slice(columns[0], columns[-1] + 1) if is_range else columns]
        if all(dtype.kind in "biuf" for dtype in frame.dtypes):
            values = frame.to_numpy(np.float64)
        else:
            values = np.column_stack([self.numbers_or_nan(column) for column in columns])
        if (is_bad := np.isinf(values) if gaps else ~np.isfinite(values)).any():
            row, place = map(int, np.unravel_index(is_bad.argmax(), is_bad.shape))
            cell = str(self.text(columns[place], may_be_empty=True)[row])
            is_text = not np.isfinite(values[:, place]).any()
            raise self.error(why_no_number(cell, advice if is_text else ""), row, columns[place])
        return values

    def error(self, cause: object, row: int | None = None, column: int | None = None) -> ValueError:
        return file_error(self.path, cause, *self._place(row, column))

    def warn(self, message: str, row: int | None = None, column: int | None = None) -> None:
        warn_about(self.path, message, *self._place(row, column))

    def _take(self, frame: Any) -> None:
        self._frame = frame
        self._distinct: dict[int, tuple[list[str], np.ndarray]] = {}

    def _place(self, row: int | None, column: int | None) -> list[str]:
        place = [] if row is None else [self._row_name(row)]
        if column is not None:
            name = self.names and self.names[column]
            place.append(f"column {name!r}" if name else f"column {column} (from 0)")
        return place

    def _row_name(self, row: int) -> str:
        return f"row {row % self.n_rows} (from 0)"
