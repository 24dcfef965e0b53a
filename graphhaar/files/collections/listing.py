"""What every reader of many graphs returns, before labels are chosen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphhaar.files.columns import Column, places_of
from graphhaar.files.tables.table import Table


class Listing(NamedTuple):
    graphs: list[Any]  # None where a row holds none that can be read
    names: list[str]  # a file's name, a SMILES, or a number
    table: Table | None = None  # parsed, with a row for each graph
    column: int | None = None  # the table's column of ``names``


def parse_with_text(
    table: Table, column: int, has_header: bool, asked: Sequence[Column], header: bool | None
) -> None:
    """Parse the table, and keep ``column`` and the ``asked`` ones as they are written.

    ``has_header`` is what the first row looks like, and ``header`` what the user says.
    """
    has_header = (has_header or table.has_header) if header is None else header
    places = places_of(asked, table.head[0] if has_header else [], table.width)
    table.parse(has_header, [column, *places])
