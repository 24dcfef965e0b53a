"""The one rule for matching names: of columns, of nodes, and of the nodes in a file.

Equal names match. Of those left over, two match if they have the same :func:`plain_spelling`
and no other leftover name has it. The names 0 to n - 1 are also positions.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any, cast

import numpy as np

_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*?)\)")
_NUMBER = re.compile(r"(?<![\w.])\d+(\.\d*)?(e[+-]?\d\d?)?(?![\w.])")


def as_names(labels: Iterable[Any]) -> list[str]:
    """Labels as text, so that an id read from a file equals the same id as an integer."""
    return [str(label) for label in labels]


def plain_spelling(name: str) -> str:
    """The name without its letter case, its outer spaces and its way of writing numbers.

    >>> [plain_spelling(name) for name in (" Fp1", "007", "7.0", "7e+00", "(np.int64(7), 0.50)")]
    ['fp1', '7', '7', '7', '(7, 0.5)']
    """
    if name.isascii() and name.isdecimal():
        return name.lstrip("0") or "0"
    name = _NUMPY_SCALAR.sub(r"\1", unicodedata.normalize("NFKC", name).strip().casefold())
    return _NUMBER.sub(_plain_number, name)


def _plain_number(number: re.Match[str]) -> str:
    digits = format(Decimal(number[0]), "f")  # a float would merge ids beyond 2^53
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def places_by_name(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The place in ``names`` of each wanted name, or None. Different names never share a place.

    >>> places_by_name(["b", "A", "c"], ["a", "B", "b"])
    [2, 0, None]
    """
    place_of = {name: place for place, name in enumerate(names)}
    if unmatched := set(wanted).difference(place_of):
        taken = set(wanted)
        spare = _by_unique_spelling([name for name in names if name not in taken])
        for spelling, name in _by_unique_spelling(list(unmatched)).items():
            if spelling in spare:
                place_of[name] = place_of[spare[spelling]]
    return [place_of.get(name) for name in wanted]


def _by_unique_spelling(names: Sequence[str]) -> dict[str, str]:
    spellings = list(map(plain_spelling, names))
    counts = Counter(spellings)
    return {key: name for key, name in zip(spellings, names, strict=True) if counts[key] == 1}


def as_positions(labels: Sequence[Hashable]) -> np.ndarray | None:
    """The number of each label if they are 0 to n - 1, in any order and spelling; else None.

    >>> as_positions(["2", 0, 1.0]), as_positions([1, 2, 3])
    (array([2, 0, 1]), None)
    """
    counting = list(range(len(labels)))
    if set(map(type, labels)) <= {int}:
        return np.array(labels, np.int64) if sorted(cast(Any, labels)) == counting else None
    numbers = []
    for label in labels:
        spelling = plain_spelling(str(label))
        if not spelling.isdecimal():
            return None
        numbers.append(int(spelling))
    return np.array(numbers, np.int64) if sorted(numbers) == counting else None


def nodes_in_order(nodes: Iterable[Hashable]) -> list[Hashable]:
    """The node of each column: node ``i`` if the nodes are 0 to n - 1, else the order given.

    >>> nodes_in_order([2, 0, 1]), nodes_in_order([3, 1, 2])
    ([0, 1, 2], [3, 1, 2])
    """
    nodes = list(nodes)
    if counts_up(nodes) or (order := order_by_number(nodes)) is None:
        return nodes
    return [nodes[index] for index in order.tolist()]


def counts_up(nodes: list[Hashable]) -> bool:
    """Whether each node is the number of its own place."""
    return not nodes or (type(nodes[0]) is int and nodes == list(range(len(nodes))))


def order_by_number(nodes: list[Hashable]) -> np.ndarray | None:
    """The place of node 0, node 1 and so on, or None if the nodes are not 0 to n - 1."""
    # Text is a name even if it spells a number: the header "2,0,1" of a file lists its columns.
    numbers = None if nodes and isinstance(nodes[0], str) else as_positions(nodes)
    return None if numbers is None else np.argsort(numbers)


def order_by_name(columns: Sequence[str] | None, nodes: Sequence[str] | None) -> np.ndarray | None:
    """Return the column of each node, followed by the columns that are no node.

    ``None`` means that position decides: one side has no names, or it has only the numbers
    0 to n - 1 and the other side does not use them.
    """
    if columns is None or nodes is None:
        return None
    if list(columns) == list(nodes):
        return np.arange(len(columns))
    places = places_by_name(nodes, columns)
    missing = [name for name, place in zip(nodes, places, strict=True) if place is None]
    # Times such as 0.0, 0.5, 1.0 spell some numbered nodes by chance, so only equal names count.
    is_unrelated = missing and set(columns).isdisjoint(nodes)
    if is_unrelated and any(as_positions(names) is not None for names in (columns, nodes)):
        return None
    for kind, names in (("column", columns), ("node", nodes)):
        if (name := first_repeated(names)) is not None:
            raise ValueError(
                f"Cannot match by name: {list(names).count(name)} {kind}s are called {name!r}."
            )
    if missing:
        raise ValueError(
            f"X has no column for {len(missing)} node(s): {some_of(missing)}."
            + (f" Its columns are {some_of(columns)}." if len(missing) == len(nodes) else "")
            + (" To match by position, pass an array." if len(columns) == len(nodes) else "")
        )
    return np.array(places + sorted(set(range(len(columns))).difference(places)))


def first_repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def some_of(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (", ..." if len(names) > 5 else "")
