"""Labels and groups."""

import re
import reprlib

import numpy as np

from graphhaar.checks.names import first_repeated, plain_spelling
from graphhaar.files.arrays import ArrayTable
from graphhaar.files.columns import is_gap
from graphhaar.files.tables.table import Table

_MANY_CLASSES = 10, 100  # between these, it takes a new one in every other row


def labels_in_table(table: Table, column: int) -> np.ndarray:
    """Labels as written, or "" where missing; but ``2.000e+00``, from NumPy or MATLAB, is ``2``."""
    classes, codes = table.distinct(column)
    are_many = len(classes) > np.clip(len(codes) / 2, *_MANY_CLASSES)
    is_numeric = isinstance(table, ArrayTable) and table.frame[column].dtype.kind in "biuf"
    if (are_many or is_numeric) and any(table.number(cell) % 1 > 0 for cell in classes):
        cause = "it holds measurements, not class labels. To predict numbers, use --target."
        raise table.error(cause, column=column)
    if isinstance(table, ArrayTable) and table.X.ndim > 2 and column < table.width:
        raise table.error("it is a sensor of recordings. Name an array of labels.", column=column)
    if is_numeric:
        return table.frame[column].to_numpy()
    classes = ["" if is_gap(cell) and cell != "NA" else cell for cell in classes]
    if all(re.fullmatch(r"(-?\d\.\d+[eE][+-]\d+)?", cell) for cell in classes):
        classes = list(map(plain_spelling, classes))
    if twin := first_repeated(map(plain_spelling, set(classes))):
        twins = reprlib.repr([cell for cell in classes if plain_spelling(cell) == twin])
        table.warn(f"the labels {twins} look alike, but count as different classes.", column=column)
    return np.take(classes, codes)


def groups_in_table(table: Table, column: int) -> np.ndarray:
    """Groups or trials. Anna and ANNA are one, or one subject would be on both sides of a split."""
    cells, codes = table.distinct(column, may_be_empty=False)
    if isinstance(table, ArrayTable) and table.frame[column].dtype.kind in "iuf":
        return table.frame[column].to_numpy()
    # 7 and 7.0 are one too, but sessions 1.1 and 1.10 are two.
    keys = [cell if re.search(r"\.0*[1-9]", cell) else plain_spelling(cell) for cell in cells]
    commonest = {keys[place]: cells[place] for place in np.argsort(np.bincount(codes))}
    return np.take([commonest[key] for key in keys], codes)


def is_known(labels: np.ndarray) -> np.ndarray:
    """Which rows have a label, or at least one target."""
    if labels.dtype.kind == "f":
        return ~np.isnan(labels.reshape(len(labels), -1)).all(axis=1)
    return labels != "" if labels.dtype.kind == "U" else np.ones(len(labels), bool)
