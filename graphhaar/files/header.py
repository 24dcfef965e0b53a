"""Whether the first row of a table of signals names the columns, or is a sample."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from graphhaar.checks.names import places_by_name
from graphhaar.files.tables.cells import is_numeral, is_word
from graphhaar.files.tables.table import Table

FEWEST_FOR_A_PATTERN = 5  # fewer numbers fall into even steps by chance


def has_header(
    table: Table, asked: Sequence[str | int], training: Sequence[str] | None = None
) -> bool:
    """``asked`` are columns that options give. At prediction, the ``training`` names are known."""
    if table.has_header:
        return True
    first, *rest = table.head
    places = places_by_name([c for c in map(str, asked) if is_word(c)], first)
    if any(p is not None and all(row[p] != first[p] for row in rest) for p in places):
        return True
    look, doubts = _first_row(table), ["scale", "unusual"]
    if training is not None:
        # A sample of small counts may well hold most of the names 0, 1, 2, ...
        n_found = sum(place is not None for place in places_by_name(training, first))
        if training and n_found > (len(training) - 1 if "1" in training else len(training) // 2):
            return True
        # Where the model's names are words, a row of numbers can only be a sample.
        doubts = [] if training and not any(map(is_numeral, training)) else ["ids", "scale"]
    if look in doubts:
        cause = "these numbers may be names or a sample."
        raise table.error(f"{cause} Set the header option (--header or --no-header).", 0)
    return look == "names" or (look == "ids" and training is None)


def _first_row(table: Table) -> Literal["names", "ids", "scale", "unusual", "sample"]:
    """What it looks like beside the others. A scale is sorted numbers, as of wavelengths."""
    first, *rest = table.head
    over_numbers, has_lone_label = [], False
    for top, *below in zip(first, *rest or [first], strict=True):
        # The cell under a name may be a unit, and labels such as 1, 2 and other are no numbers.
        if any(map(is_numeral, below)) and 4 * sum(map(is_word, below[1:])) < len(below):
            over_numbers.append(top)
        elif top.isalpha() and top not in below and 4 * len(set(below)) <= len(below):
            has_lone_label = True
    n_words, n_numbers = sum(map(is_word, over_numbers)), sum(map(is_numeral, over_numbers))
    if not over_numbers or n_words >= max(1, n_numbers):
        return "names"

    numbers = np.array([list(map(table.number, row)) for row in table.head])
    (row,), under = np.split(numbers[:, np.isfinite(numbers[0])], [1])
    if not rest or len(set(row)) < max(2, len(row)):
        return "sample"
    steps, has_words = np.diff(row), n_words > 0 or has_lone_label
    is_long = len(row) >= FEWEST_FOR_A_PATTERN
    is_whole = not any(re.search(r"\d[.,eE]", cell) for cell in over_numbers)
    is_over_fractions = is_whole and np.mean(under % 1 > 0) > 0.5
    if row[0] in (0, 1) and (steps == 1).all() and not (np.diff(under[0]) == 1).all():
        # A few small counts, such as ratings, may well be 1, 2, 3, 4, 5.
        is_sure = has_words or not first[0] or (is_long and is_over_fractions) or len(row) >= 10
        return "names" if is_sure else "scale"
    is_large = is_whole and row.min() > 2 * np.abs(np.nan_to_num(under)).max()
    if is_large and (has_words or is_over_fractions and (is_long or row.min() >= 10_000)):
        return "ids"
    is_even = is_long and np.allclose(steps, steps[0], rtol=0.05)
    is_sorted = len(row) > 7 and abs(np.sign(steps).sum()) == len(steps)
    if (is_even or is_sorted) and not (np.diff(under) * steps[0] > 0).all(axis=1).any():
        return "names" if has_words else "scale"
    return "unusual" if is_large or has_words or (is_over_fractions and len(row) > 2) else "sample"
