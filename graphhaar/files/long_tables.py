"""Long tables, in which a row is one reading: a time, the name of what was measured, a value."""

import re
from collections.abc import Sequence

import numpy as np

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.files.columns import COUNTED, Kind
from graphhaar.files.tables.table import Table


def find_names(
    table: Table, kinds: dict[int, Kind], values: list[int], moments: np.ndarray, may_ask: bool
) -> list[int]:
    """The column that tells apart the rows of one moment, if they are readings of one quantity."""
    n_moments = moments.max() + 1
    words = [column for column in kinds if kinds[column] in (Kind.WORDS, Kind.TEXT)]
    codes_or_ids = [column for column in kinds if kinds[column] in (Kind.IDS, Kind.DOUBT)]
    codes_or_ids += [c for c in values if len(values) == 2 and table.frame[c].dtype.kind == "i"]
    for column in words + codes_or_ids:
        codes, cells = table.frame[column].factorize(use_na_sentinel=False)
        if not 1 < len(cells) <= len(codes) / (2 if column in words else n_moments / 2):
            continue
        n_told_apart = len(np.unique(moments * len(cells) + codes)) - n_moments
        tells_apart = n_told_apart > 0.9 * (len(codes) - n_moments) > len(codes) / 5
        others = [table.name(value) for value in values if value != column]
        # Sensors that report at times of their own show only by the name of their values.
        has_one_value = len(others) == 1 and not re.fullmatch(COUNTED, table.name(column).lower())
        if has_one_value and (
            tells_apart or column in words and re.match("(?i)_?value", others[0])
        ):
            return [column]
        changes = np.mean(np.diff(codes) != 0)
        takes_turns = has_one_value and column in words and changes > 0.9
        if may_ask and (takes_turns or tells_apart and (changes > 0.25 or column in words)):
            raise table.error(
                "rows of one time differ in it. Say whether it names sensors (--pivot), separates "
                "recordings (--group), or is an input (--keep) or none (--ignore).",
                column=column,
            )
    return []


def widen(
    table: Table, naming: int, values: list[int], moments: np.ndarray, wanted: Sequence[str] = ()
) -> None:
    """Give the table a row for each moment, and more columns: the ``values`` of each name.

    Other columns keep their places, with the first cell that each moment has.
    """
    import pandas as pd

    cells, codes = table.distinct(naming, may_be_empty=False)
    # A coarse clock gives a name several readings at one time: those are moments in turn.
    turns = pd.Series(codes).groupby([moments, codes]).cumcount().to_numpy()
    moments = pd.factorize(moments * (turns.max() + 1) + turns)[0]
    wide = table.frame[values].set_index([moments, codes]).unstack()
    added = [f"{cells[code]} {table.name(v)}" if values[1:] else cells[code] for v, code in wide]
    firsts = table.frame.index[np.unique(moments, return_index=True)[1]]
    wanted = list(dict.fromkeys(name.partition("=")[0] for name in wanted))
    if absent := [
        name
        for name, place in zip(wanted, places_by_name(wanted, added), strict=True)
        if place is None
    ]:
        table.warn(f"it has no readings of {some_of(absent)}.", column=naming)
    table.names = [*map(table.name, range(table.width)), *added, *absent]
    parts = (
        table.frame.groupby(moments).first(),
        wide.set_axis(added, axis=1).reindex(columns=added + absent),
    )
    table.take(pd.concat(parts, axis=1).set_axis(firsts))


def number_moments(table: Table, keys: list[int]) -> np.ndarray:
    """A number for each row, the same for rows whose ``keys`` are equal."""
    return table.frame.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
