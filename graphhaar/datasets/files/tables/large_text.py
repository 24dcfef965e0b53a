"""Large files of plain text, which pandas reads fastest straight from the disk.

The first lines show the layout. The rest become Python strings only when a row is in doubt.
"""

import mmap
import warnings
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from graphhaar.datasets.files.sources import FilePath, as_text, is_packed, read_text
from graphhaar.datasets.files.tables.delimited import TextTable

_FEWEST_BYTES = 4_000_000
_FIRST_BYTES = 100_000
_FIRST_LINES = 45


def plain_start(path: FilePath) -> str | None:
    """The first lines of a large file that is neither packed nor in UTF-16; None for others."""
    file = Path(path)
    if is_packed(path) or not file.is_file() or file.stat().st_size < _FEWEST_BYTES:
        return None
    with suppress(OSError), open(path, "rb") as stream:
        start = b"".join([*islice(stream, _FIRST_LINES), *stream.readlines(_FIRST_BYTES)])
        return None if _holds(path, b"\0") else as_text(path, start)
    return None


class LargeTextTable(TextTable):
    """Made from the first lines, so that ``lines`` are all there only after ``_read_rest``."""

    _is_whole = False

    def row(self, row: int) -> list[str]:
        if not 0 <= row < len(self.lines):
            self._read_rest()
        return super().row(row)

    def count_rows_with(self, text: str) -> int:
        self._read_rest()
        return super().count_rows_with(text)

    def _row_name(self, row: int) -> str:
        if not 0 <= row < len(self.lines):
            self._read_rest()
        return super()._row_name(row)

    def _least_padded(self) -> list[str]:
        self._read_rest()
        return super()._least_padded()

    def _read_rows(self, text_columns: Collection[int]) -> Any:
        import pandas as pd

        source, n_above = Path(self.path).absolute(), self._line_numbers()[0] - 1
        # Blocks of a column may differ in type, which Table allows for.
        quiet = warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)
        with suppress(ValueError), quiet:
            self._frame = frame = self._read_csv(source, text_columns, skiprows=n_above)
            # A row of separators has an empty last cell, and a stray quote joins rows.
            if self._is_empty(self.width - 1).any() or (
                _holds(self.path, b'"') and _count_lines(self.path) != n_above + len(frame)
            ):
                self._read_rest()
            if not self._is_whole or len(frame) == len(self.lines):
                return frame
        self._read_rest()
        return super()._read_rows(text_columns)

    def _read_rest(self) -> None:
        if not self._is_whole:
            self._is_whole = True
            first, number = self.lines[0], self._line_numbers()[0]  # a header may have been edited
            self._take_text(read_text(self.path))
            self.lines[: self._line_numbers().index(number) + 1] = [first]


def _holds(path: FilePath, byte: bytes) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(byte) >= 0


def _count_lines(path: FilePath) -> int:
    content = np.memmap(path, np.uint8, "r")
    return 1 + int(np.count_nonzero(content[:-1] == ord("\n")))
