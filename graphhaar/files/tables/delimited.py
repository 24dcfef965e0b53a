"""Delimited text, whose first lines show its layout and whose rows pandas parses."""

import io
import warnings
from collections.abc import Collection, Iterable, Iterator
from itertools import compress, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from graphhaar.checks.names import first_repeated
from graphhaar.files.sources import FilePath, decoding, file_error
from graphhaar.files.tables import cells, layout
from graphhaar.files.tables.cells import is_numeral, is_word
from graphhaar.files.tables.layout import filled_length
from graphhaar.files.tables.table import HEAD_ROWS, Table

_BLANK = ' \t,;|"\n'  # a line of these alone is no row
_BLOCK = 100_000  # characters
_MANY_COLUMNS = 100  # from here, a setting for each column slows pandas more than a converter


class TextTable(Table):
    """Without ``text`` the file, in UTF-8, is read from the disk, where pandas is fastest.

    ``lines`` has the place of each row's line, from 0: for ``head``, and after ``parse`` for all.
    """

    lines: Any
    has_notes = False  # in a last column, on rows of their own; other rows may then leave it off
    n_lines_dropped = 0  # of a stream, between its header and the rows in hand

    def __init__(self, path: FilePath, text: str | None = None, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
        self.path, self._content = path, None if text is None else text.encode()
        with self._open() as file:
            self._start = [*islice(file, HEAD_ROWS), *file.readlines(_BLOCK)]
        self._read_head(self._start)
        self._scan()
        first = self.head[0]
        self.width, self.padded_width = filled_length(first), max(map(len, self.head))
        if self.width < len(first):  # spreadsheets pad rows, but a last cell may also be missing
            rows = (row for row in self._lines(self.lines[0]) if row[1].strip(_BLANK))
            fullest = min(rows, key=lambda row: len(row[1]) - len(row[1].rstrip(_BLANK)))
            self.width = max(self.width, filled_length(self._cells(*fullest)[: len(first)]))
        self.head = [(row + [""] * self.width)[: self.width] for row in self.head]
        self.is_decimal_given = decimal is not None
        top = self._start[self.lines[0] :][: len(self.head) + _BLOCK // len(self._start[-1])]
        sample = [layout.split(line, self._separator) or [] for line in top]
        self.decimal = decimal or cells.decimal_mark(sample, self._separator)

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        self.names = self.head[0] if has_header else None
        self._drop(has_header or self.has_header)
        if has_header and (n_units := layout.count_units(self.head)):
            self.warn("it is left out as a row of units. If it is a sample, give numbers.", 0)
            self._drop(n_units)
        if not self.head:
            raise self.error("there are no rows under the header.")
        frame, first = self._read_cells(set(text_columns)), self.lines[0]
        is_doubtful = self._doubtful_rows(frame)
        blank = {}
        if is_doubtful.any():
            noted = frame.loc[frame[self.width - 1].notna(), 1 : self.width - 2]
            self.has_notes |= bool(noted.size > len(noted) and noted.isna().all(axis=None))
            blank = self._check_lines(is_doubtful.tolist())
        self.lines = range(first, first + len(frame))
        if blank:
            self.lines = np.delete(self.lines, list(blank))
            frame = frame.drop(index=list(blank)).reset_index(drop=True)
        self.n_empty_rows = sum(first + row < self.lines[-1] for row in blank if blank[row])
        self.take(frame.iloc[:, : self.width])

    @property
    def n_rows(self) -> int:
        if hasattr(self, "frame"):
            return len(self.frame)
        return sum(bool(line.strip(_BLANK)) for _, line in self._lines(self.lines[0]))

    def _read_head(self, start: list[str]) -> None:
        places = [place for place, line in enumerate(start) if line.strip(_BLANK)]
        if not places:
            raise self.error("the file is empty.")
        n_comments = layout.count_comments([start[place] for place in places])
        n_rows = min(HEAD_ROWS, 5 + _BLOCK // len(start[places[-1]]))  # fewer of very long rows
        self.lines = places[n_comments:][:n_rows]
        self._separator = layout.find_separator([start[place] for place in self.lines])
        self.head = head = [self._cells(place, start[place]) for place in self.lines]
        self.has_header = True
        comment = places[n_comments - 1]
        names = n_comments and layout.names_in_comment(start[comment], self._separator, head[0])
        if names:
            self.head, self.lines = [names, *head], [comment, *self.lines]
            return
        if n_title := layout.count_title(head):
            above, below = head[n_title - 1 : n_title + 1]
            if len(above) > 1 and is_word(below[0]) and any(map(is_numeral, below)):
                cause = "this may be a title, or a row that has only its name. Remove it."
                raise self.error(cause, n_title - 1)
            self.warn(f"{n_title} row(s) are left out as a title. If they are not, fill them.", 0)
            self._drop(n_title)
        if layout.lacks_corner(head, start[self.lines[-1]].startswith('"')):
            head[0].insert(0, "")
        elif first_repeated(filter(None, head[0])) and layout.is_second_header(head[1:], 1):
            head[1] = layout.join_headers(head[0], head[1])
            self._drop(1)
        else:
            self.has_header = False

    def _scan(self) -> None:
        """One pass over the bytes: refuse a NUL, at which pandas cuts a cell, and count marks."""
        self._n_quotes = self._n_separators = 0
        # Where rows end in a gap, the count of separators shows quickly that none is short.
        ends = (line.rpartition(self._separator)[2].strip().lower() for line in self._start)
        has_gaps = self._separator != " " and not cells.MISSING.isdisjoint(ends)
        with open(self.path, "rb") if self._content is None else io.BytesIO(self._content) as file:
            while block := file.read(_BLOCK):
                if b'"' in block:  # a search is far faster than a count
                    self._n_quotes += block.count(b'"')
                if has_gaps:
                    is_separator = np.frombuffer(block, np.uint8) == ord(self._separator)
                    self._n_separators += int(np.count_nonzero(is_separator))
                if b"\0" in block:
                    place = next(place for place, line in self._lines(0) if "\0" in line)
                    raise self._line_error("a NUL byte is no text. Save the file as CSV.", place)

    def _read_cells(self, texts: set[int]) -> Any:
        """``texts`` stay as written. Telling pandas so costs a tenth more, which words spare us."""
        from pandas.api.types import infer_dtype

        tops = enumerate(zip(*self.head, strict=True))
        # Among words, "none" is one more word and no missing reading.
        words = {c for c, top in tops if not any(map(is_numeral, top)) and any(map(is_word, top))}
        frame = self._read_csv(texts | words, texts - words)
        # pandas reads in parts, and one part of a column of words may hold only numerals.
        if any(infer_dtype(frame[column]) != "string" for column in texts & words):
            return self._read_csv(texts | words, texts)
        return frame

    def _read_csv(self, texts: set[int], declared: set[int]) -> Any:
        """A row for every line, empty ones too, so that rows know their lines."""
        import pandas as pd

        source = Path(self.path).absolute() if self._content is None else io.BytesIO(self._content)
        columns = range(self.padded_width)
        may_have_spaces = self._n_quotes > 0 or f"{self._separator} " in "".join(self._start)
        options: dict[str, Any] = {"na_values": cells.MISSING_SPELLINGS}
        if self.width < _MANY_COLUMNS:
            gaps = {c: [""] if c in texts else cells.MISSING_SPELLINGS for c in columns}
            options = {"dtype": dict.fromkeys(declared, str) or None, "na_values": gaps}
        else:  # the space keeps NA from being missing
            options["converters"] = dict.fromkeys(texts, lambda cell: f" {cell}" if cell else None)
        try:
            with warnings.catch_warnings(action="ignore"):  # of columns of mixed types
                return pd.read_csv(
                    source,
                    sep=self._separator.replace(" ", r"\s+"),
                    decimal=self.decimal,
                    names=columns,
                    skiprows=self.lines[0],
                    skip_blank_lines=False,
                    skipinitialspace=may_have_spaces,  # which costs a quarter more
                    keep_default_na=False,
                    **options,
                )
        except ValueError as error:
            self._check_lines(repeat(True))
            raise self.error(error) from None

    def _doubtful_rows(self, frame: Any) -> np.ndarray:
        """pandas pads a short or an empty row, and lets a quote join rows."""
        is_doubtful, above = frame[self.width - 1].isna(), "".join(self._start[: self.lines[0]])
        if self._n_quotes > above.count('"'):
            for column in (c for c, dtype in enumerate(frame.dtypes) if dtype.kind == "O"):
                is_doubtful |= frame[column].astype(str).str.contains("\n", regex=False)
        elif self._n_separators - above.count(self._separator) == frame.size - len(frame):
            is_doubtful &= frame[0].isna()  # no row is short, but one may be empty
        for column in range(self.width, self.padded_width):
            is_doubtful |= frame[column].notna()
        return is_doubtful.to_numpy()

    def _check_lines(self, is_doubtful: Iterable[bool]) -> dict[int, str]:
        """Refuse a row of another length. Return the blank rows, with any separators in them."""
        blank, shortest = {}, self.width - 1 if self.has_notes else self.width
        for place, line in compress(self._lines(self.lines[0]), is_doubtful):
            if not line.lstrip(_BLANK):
                blank[place - self.lines[0]] = line.strip(" \n")
            elif (
                '"' in line or self._separator == " " or line.count(self._separator) != shortest - 1
            ):
                found = self._cells(place, line)
                if (
                    filled_length(found) > self.width
                    or not shortest <= len(found) <= self.padded_width
                ):
                    raise self._line_error(
                        f"the row has {len(found)} cell(s), but the first row has {self.width}. "
                        "Look for a title, a note, a missing name or a stray separator.",
                        place,
                    )
        return blank

    def _open(self) -> Any:
        file = io.FileIO(self.path) if self._content is None else io.BytesIO(self._content)
        return decoding(self.path, file, "utf-8-sig")

    def _lines(self, first: int) -> Iterator[tuple[int, str]]:
        with self._open() as file:
            yield from islice(enumerate(file), first, None)

    def _cells(self, place: int, line: str) -> list[str]:
        if (found := layout.split(line, self._separator)) is None:
            raise self._line_error("a quote is not closed, or a cell holds a line break.", place)
        return found

    def _drop(self, n_rows: int) -> None:
        del self.head[:n_rows], self.lines[:n_rows]

    def _row_name(self, row: int) -> str:
        row = self.frame.index[row] if hasattr(self, "frame") else row
        return f"line {self.lines[row] + self.n_lines_dropped + 1}"

    def _line_error(self, cause: str, place: int) -> ValueError:
        return file_error(self.path, cause, f"line {place + self.n_lines_dropped + 1}")
