"""What each column of a table of features is."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class Column(NamedTuple):
    """One row of a ``feature_table``."""

    name: str
    transform: int | None
    channel: int | None
    nodes: tuple[int, ...]
    scales: tuple[int, ...] | None


def column_table(columns: Iterable[Column]) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(columns).set_index("name")
    orders = [None if scales is None else len(scales) for scales in table["scales"]]
    table.insert(3, "order", pd.array(orders, "Int64"))
    return table.astype({"transform": "Int64", "channel": "Int64"})
