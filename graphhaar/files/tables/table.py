"""Columns of numbers and text, with errors that name the file, the row and the column."""

import math
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from graphhaar.files.sources import FilePath, file_error, warn_about
from graphhaar.files.tables.cells import MISSING, NO_READING, as_number, why_no_number

HEAD_ROWS = 40


class Table:
    """A DataFrame from a file. The caller looks at ``head``, calls ``parse``, and takes columns.

    ``head`` is the cells of the first rows. ``has_header`` says that the form of the file already
    shows the first to be a header, which ``parse`` moves to ``names``. The columns of ``frame`` are
    positions, and its index counts the file's rows.
    """

    names: list[str] | None = None
    decimal, is_decimal_given = ".", False
    rate: float | None = None  # of sampling, in Hz, if the file states it
    n_rows_dropped = 0  # of a stream, before the rows in hand
    padded_width = 0  # with any empty columns at the right
    n_empty_rows = 0  # rows of separators alone, between the others

    def __init__(self, path: FilePath, frame: Any) -> None:
        self.path, self.has_header = path, True
        if frame.empty:
            raise self.error("the table is empty.")
        self.take(frame.reset_index(drop=True))
        rows = frame.head(HEAD_ROWS).astype(object).to_numpy(na_value="")
        self.head = [[str(cell).strip() for cell in row] for row in (frame.columns, *rows)]

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        """Read every cell; those of ``text_columns`` stay as they are written."""
        self.names = self.head.pop(0)

    def take(self, frame: Any) -> None:
        self.width = frame.shape[1]
        self.frame = frame.set_axis(range(self.width), axis=1)
        self._distinct: dict[int, tuple[list[str], np.ndarray]] = {}

    @property
    def n_rows(self) -> int:
        """With the header, until ``parse`` takes it off."""
        return len(self.frame) + (self.names is None)

    @property
    def has_names(self) -> bool:
        return any((self.names or [])[: self.width])

    def name(self, column: int) -> str:
        return (self.names and self.names[column]) or f"column {column}"

    def number(self, cell: str) -> float:
        return as_number(cell, self.decimal, self.is_decimal_given)

    def is_number(self, cell: str) -> bool:
        return not math.isnan(self.number(cell))

    def distinct(self, column: int, may_be_empty: bool = True) -> tuple[list[str], np.ndarray]:
        """The different cells of a column, and the place of each row's cell among them."""
        if column not in self._distinct:
            codes, values = self.frame[column].factorize()
            texts = (str(value).strip().rstrip(";") for value in values.tolist())  # may end a row
            cells = [unicodedata.normalize("NFC", text) for text in texts]
            cells += [""] * bool(codes.min() < 0)  # the code of a missing cell is -1
            place_of = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
            if len(place_of) < len(cells) or "" in place_of:
                codes = np.take([place_of[cell] for cell in cells], codes)
            self._distinct[column] = list(place_of), codes
        cells, codes = self._distinct[column]
        if not may_be_empty and "" in cells:
            raise self.error("the cell is empty.", int(np.argmax(codes == cells.index(""))), column)
        return cells, codes

    def text(self, column: int, may_be_empty: bool = False) -> np.ndarray:
        cells, codes = self.distinct(column, may_be_empty)
        return np.array(cells)[codes]

    def numbers_or_nan(self, column: int) -> np.ndarray:
        """A column as numbers: NaN where one is missing, and infinity where the cell is text."""
        values = self.frame[column]
        if values.dtype.kind in "biuf" or (values.dtype.kind == "O" and self.decimal == "."):
            with suppress(ValueError, TypeError):
                return values.to_numpy(np.float64, na_value=np.nan)
        cells, codes = self.distinct(column)
        truths = {"true": 1.0, "false": 0.0}
        numbers = np.array([truths.get(cell.lower(), self.number(cell)) for cell in cells])
        is_text = [not (cell.lower() in MISSING or NO_READING.fullmatch(cell)) for cell in cells]
        numbers[np.isnan(numbers) & is_text] = np.inf
        return numbers[codes]

    def numbers(self, columns: Sequence[int], advice: str = "", gaps: bool = False) -> np.ndarray:
        """Finite numbers, and NaN with ``gaps``. ``advice`` ends the error about a word."""
        is_range = list(columns) == list(range(columns[0], columns[-1] + 1))  # needs no copy
        frame = self.frame.iloc[:, slice(columns[0], columns[-1] + 1) if is_range else columns]
        if all(dtype.kind in "biuf" for dtype in frame.dtypes):
            values = frame.to_numpy(np.float64)
        else:
            values = np.array([self.numbers_or_nan(column) for column in columns]).T
        if (is_bad := np.isinf(values) if gaps else ~np.isfinite(values)).any():
            row, place = map(int, np.unravel_index(is_bad.argmax(), is_bad.shape))
            cell = str(self.text(columns[place], may_be_empty=True)[row])
            raise self.error(why_no_number(cell, advice), row, columns[place])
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

    def _row_name(self, row: int) -> str:
        return f"row {self.frame.index[row]} (from 0)"
