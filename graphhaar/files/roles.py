"""Giving each column of a training table its role: from the options, and else from its values."""

from graphhaar.files.arrays import ArrayTable
from graphhaar.files.columns import (
    Column,
    Kind,
    Roles,
    find_clock,
    find_column,
    kinds_of,
    places_of,
)
from graphhaar.files.header import has_header
from graphhaar.files.long_tables import find_names, widen
from graphhaar.files.readings import drop_notes
from graphhaar.files.tables.table import Table


def assign_roles(
    table: Table, asked: dict[str, list[Column]], header: bool | None, is_cut: bool
) -> Roles:
    """Parse the table, make a long one wide, and warn of each column that is no plain sensor."""
    if not isinstance(table, ArrayTable):
        header = has_header(table, sum(asked.values(), [])) if header is None else header
        texts = asked["label"] + asked["group"] + asked["trial"] + asked["pivot"]
        table.parse(header, places_of(texts, table.head[0] if header else [], table.width))
    roles, kinds = _sort_out(table, asked, 0, is_cut)
    if notes := [column for column in drop_notes(table, roles["sensors"]) if column in kinds]:
        kinds |= dict.fromkeys(notes, Kind.TEXT)
        roles["categories"] = [column for column in roles["categories"] if column not in notes]
    roles["values"] = roles["sensors"]
    if not roles["time"] and (is_cut or roles["pivot"] or len(roles["values"]) <= 2):
        roles["time"] = find_clock(table, kinds, is_cut)
    roles["pivot"] = roles["pivot"] or find_names(table, roles, kinds, is_cut)
    roles["values"] = [c for c in roles["values"] if roles["pivot"] and c not in roles["pivot"]]
    if roles["pivot"]:
        table.warn(
            "each name in it becomes a column, in place of others.", column=roles["pivot"][0]
        )
        first_added = table.width
        widen(table, roles)
        wide, kinds = _sort_out(table, asked, first_added, is_cut)
        roles = wide | {role: roles[role] for role in ("time", "pivot", "values")}
    for column in sum(asked.values(), []):
        find_column(table, column)  # which must be there

    for column, kind in kinds.items():
        if kind == Kind.DOUBT:
            options = "--ignore, --group, --time-column or --keep"
            raise table.error(f"these may be {kind}. Say which ({options}).", column=column)
        if kind == Kind.WORDS:
            message = "its words are an input. If it is none, ignore it (--ignore)."
        elif is_cut and column in roles["time"]:
            message = "it is the clock. If it is a signal, keep it (--keep)."
        else:
            message = f"it is left out, as it holds {kind}. If it is a signal, keep it (--keep)."
        if column not in roles["keep"]:
            table.warn(message, column=column)
    if header and (nameless := [c for c in roles["sensors"] if table.names and not table.names[c]]):
        raise table.error("the header gives it no name.", column=nameless[0])
    return roles


def _sort_out(table: Table, asked: dict, first: int, is_cut: bool) -> tuple[Roles, dict[int, Kind]]:
    """The roles that are asked for, and the kinds of the other columns from ``first`` on."""
    roles = {
        role: places_of(asked[role], table.names or [], first or table.width) for role in asked
    }
    taken = {column for role in roles if role != "keep" for column in roles[role]}
    free = [column for column in range(first, table.width) if column not in taken]
    kinds = kinds_of(table, free, roles["keep"], is_cut)
    roles["sensors"] = [column for column in free if column not in kinds]
    roles["categories"] = [column for column in kinds if kinds[column] == Kind.WORDS]
    return roles, kinds
