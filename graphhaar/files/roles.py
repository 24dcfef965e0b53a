"""Giving each column of a training table its role: from the options, and else from its values."""

from graphhaar.files.arrays import ArrayTable
from graphhaar.files.columns import Column, Kind, find_clock, find_column, kinds_of, place_of
from graphhaar.files.header import has_header
from graphhaar.files.long_tables import find_names, number_moments, widen
from graphhaar.files.tables.table import Table

# The places of the label, targets, group, trial, time, pivot, values, sensors and categories.
Roles = dict[str, list[int]]


def assign_roles(
    table: Table, asked: dict[str, list[Column]], header: bool | None, is_cut: bool
) -> Roles:
    """Parse the table, make a long one wide, and warn of each column that is no plain sensor."""

    def found(names: list[str]) -> Roles:
        places = {role: [place_of(c, names, table.width) for c in asked[role]] for role in asked}
        return {role: [place for place in places[role] if place is not None] for role in asked}

    if not isinstance(table, ArrayTable):
        header = has_header(table, sum(asked.values(), [])) if header is None else header
        roles = found(table.head[0] if header else [])
        table.parse(header, roles["label"] + roles["group"] + roles["trial"] + roles["pivot"])
    roles = found(table.names or [])
    free = _free(table, roles, 0)
    kinds = {} if isinstance(table, ArrayTable) else kinds_of(table, free, roles["keep"], is_cut)
    values = [column for column in free if column not in kinds]
    clock = roles["time"] or (find_clock(table, kinds) if is_cut or len(values) < 3 else [])
    naming, old_width = roles["pivot"], table.width
    if naming and not clock:
        raise table.error("a long table needs a column of times (--time-column).")
    if clock and (kinds or naming or len(values) == 2):
        moments = number_moments(table, roles["group"] + roles["trial"] + clock)
        doubts = {column: kinds[column] for column in kinds if column not in roles["keep"]}
        naming = naming or find_names(table, doubts, values, moments, is_cut)
    if naming:
        values = [column for column in values if column not in naming]
        if (table.frame[roles["label"] + roles["targets"]].groupby(moments).nunique() > 1).any(
            axis=None
        ):
            cause = "rows of one time differ in their label. If it names no sensors, use --group."
            raise table.error(cause, column=naming[0])
        table.warn("each name in it becomes a column, in place of all others.", column=naming[0])
        widen(table, naming[0], values, moments)
        free = _free(table, found(table.names or []), old_width)
        kinds = kinds_of(table, free, found(table.names or [])["keep"], is_cut)

    roles = {role: [find_column(table, column) for column in asked[role]] for role in asked}
    for column, kind in kinds.items():
        if kind == Kind.DOUBT:
            options = "--ignore, --group, --time-column or --keep"
            raise table.error(f"these may be {kind}. Say which ({options}).", column=column)
        if kind != Kind.WORDS:
            use = (
                "it orders the rows, and is no signal"
                if is_cut and column in clock
                else "it is left out"
            )
            table.warn(
                f"{use}, as it holds {kind}. If it is a signal, keep it (--keep).", column=column
            )
        elif column not in roles["keep"]:
            table.warn(
                "its words are an input. If it is none, ignore it (--ignore).", column=column
            )
    roles |= {"time": clock, "pivot": naming, "values": values if naming else []}
    roles["sensors"] = [column for column in free if column not in kinds]
    roles["categories"] = [column for column in kinds if kinds[column] == Kind.WORDS]
    if header and (nameless := [c for c in roles["sensors"] if table.names and not table.names[c]]):
        raise table.error("the header gives it no name.", column=nameless[0])
    return roles


def _free(table: Table, roles: Roles, first: int) -> list[int]:
    taken = {column for role in roles if role != "keep" for column in roles[role]}
    return [column for column in range(first, table.width) if column not in taken]
