"""Giving each column of a training table its role: from the options, and else from its values."""

from typing import Any

from graphhaar.files.columns import Kind, Roles, find_clock, find_column, kinds_of, listed, roles_of
from graphhaar.files.header import has_header
from graphhaar.files.long_tables import find_names, widen
from graphhaar.files.readings import drop_notes
from graphhaar.files.tables.table import Table


def assign_roles(
    table: Table, asked: dict[str, Any], header: bool | None, is_cut: bool, needs_clock: bool
) -> Roles:
    """Parse the table, make a long one wide, and warn of each column that is no plain sensor."""
    named = [column for given in asked.values() for column in listed(given)]
    header = has_header(table, named) if header is None else header
    roles = roles_of(asked, table.head[0] if header else [], table.width)
    table.parse(header, roles["label"] + roles["group"] + roles["trial"] + roles["pivot"])
    roles, kinds = _sort_out(table, asked, 0, is_cut)
    if not roles["time"] and (needs_clock or roles["pivot"] or len(roles["sensors"]) <= 2):
        roles["time"] = find_clock(table, kinds, needs_clock)
    if pivot := roles["pivot"] or find_names(table, roles, kinds, is_cut):
        table.warn("each name in it becomes a column, in place of others.", column=pivot[0])
        values = [column for column in roles["sensors"] if column not in pivot]
        long, first_added = {"time": roles["time"], "pivot": pivot, "values": values}, table.width
        widen(table, roles | long)
        roles, kinds = _sort_out(table, asked, first_added, is_cut)
        roles |= long
    elif is_cut:
        notes = set(drop_notes(table, roles["sensors"])).difference(roles["keep"])
        kinds |= dict.fromkeys(notes.intersection(kinds), Kind.TEXT)
    roles["categories"] = [column for column in kinds if kinds[column] == Kind.WORDS]
    for column in named:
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
    if nameless := [c for c in roles["sensors"] if table.has_names and not (table.names or [])[c]]:
        raise table.error("the header gives it no name.", column=nameless[0])
    return roles


def _sort_out(table: Table, asked: dict, first: int, is_cut: bool) -> tuple[Roles, dict[int, Kind]]:
    """The roles that are asked for, and the kinds of the other columns from ``first`` on."""
    roles = roles_of(asked, table.names or [], first or table.width)
    taken = {column for role in roles if role != "keep" for column in roles[role]}
    free = [column for column in range(first, table.width) if column not in taken]
    kinds = kinds_of(table, free, roles["keep"], is_cut)
    roles["sensors"] = [column for column in free if column not in kinds]
    return roles, kinds
