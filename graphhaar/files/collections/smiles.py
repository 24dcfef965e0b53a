"""A table with a column of SMILES, which RDKit reads."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from graphhaar.checks.names import some_of
from graphhaar.files.collections.listing import Listing, parse_with_text
from graphhaar.files.columns import Column, find_column, place_of, places_of
from graphhaar.files.sources import require_extra
from graphhaar.files.tables.table import Table

_NAME = re.compile(r"(?i).*smiles.*|smi|mol|molecule")
_HEADER_WORD = re.compile(r"[\w .:-]*")  # a SMILES that fails nearly always has a bracket or a bond


def has_smiles(table: Table, asked: Sequence[Column]) -> bool:
    """Whether a column, other than the ``asked`` ones, is named for SMILES and holds them."""
    names = table.head[0]
    if not any(map(_NAME.fullmatch, names)):
        return False
    if find_spec("rdkit") is None:  # then only a plain name tells, and reading asks for RDKit
        taken = places_of(asked, names, table.width)
        return any("smiles" in name.lower() for at, name in enumerate(names) if at not in taken)
    return any(_NAME.fullmatch(names[column]) for column in _columns_of_smiles(table, asked))


def read_smiles(
    table: Table, smiles: Column | None, asked: Sequence[Column], header: bool | None
) -> Listing:
    """``asked`` are the columns that have other roles. A warning counts what cannot be read."""
    require_extra(table.path, "rdkit", "molecules")
    names = table.head[0]
    column = _find(table, asked) if smiles is None else place_of(smiles, names, table.width)
    if column is None:
        raise table.error(f"nothing is named {smiles!r}; see --smiles. It has [{some_of(names)}].")
    is_name = _molecules(names[column : column + 1]) == [None]
    is_name = is_name and bool(_NAME.match(names[column]) or _HEADER_WORD.fullmatch(names[column]))
    parse_with_text(table, column, is_name, asked, header)
    if smiles is not None:
        find_column(table, smiles)  # which refuses two of one name

    cells = table.text(column, may_be_empty=True).tolist()
    molecules = _molecules(cells)
    failed = [row for row, molecule in enumerate(molecules) if molecule is None]
    if len(failed) == len(cells):
        raise table.error("RDKit can read none of its cells as SMILES.", column=column)
    if failed:
        cause = f"{cells[failed[0]]!r} is no SMILES that RDKit can read"
        table.warn(f"{cause}; {len(failed)} such row(s) are left out.", failed[0], column)
    return Listing(molecules, cells, table, column)


def _columns_of_smiles(table: Table, asked: Sequence[Column]) -> list[int]:
    """Those, other than the ``asked`` ones, in which most of the first cells are SMILES."""
    taken, found = places_of(asked, table.head[0], table.width), []
    for column, cells in enumerate(zip(*table.head[1:] or table.head, strict=True)):
        molecules = _molecules([cell for cell in cells if cell])
        if column not in taken and 2 * molecules.count(None) < len(molecules):
            found.append(column)
    return found


def _find(table: Table, asked: Sequence[Column]) -> int:
    """Among several columns of SMILES, the name decides."""
    names, found = table.head[0], _columns_of_smiles(table, asked)
    found = [column for column in found if _NAME.fullmatch(names[column])] or found
    if len(found) != 1:
        some = f"the columns [{some_of([names[each] for each in found])}] all" if found else "none"
        raise table.error(f"one column must hold SMILES, but {some} seem to. Name it (--smiles).")
    return found[0]


def _molecules(cells: Sequence[str]) -> list[Any]:
    from rdkit import Chem, rdBase

    settings: Any = Chem.SmilesParserParams()
    settings.parseName = False  # or "C CO", with a stray space, would be methane
    with rdBase.BlockLogs():
        # RDKit stops at a letter that is not ASCII, and returns what it has read so far.
        return [
            Chem.MolFromSmiles(cell, settings) if cell and cell.isascii() else None
            for cell in cells
        ]
