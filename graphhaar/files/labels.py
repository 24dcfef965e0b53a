"""Labels, groups and numeric targets, from a column of a table or from an array."""

import re
import reprlib

import numpy as np

from graphhaar.checks.names import first_repeated, plain_spelling
from graphhaar.files.sources import FilePath, file_error
from graphhaar.files.tables.table import Table

_TARGET_ADVICE = "To predict numbers, give them as a target (--target)."


def labels_in_table(table: Table, column: int) -> np.ndarray:
    """Labels as they are written, except that ``2.000e+00``, from NumPy or MATLAB, is ``2``."""
    classes, codes = table.distinct(column, may_be_empty=False)
    are_many = len(classes) > np.clip(len(codes) / 2, 10, 100)
    if are_many and any(table.number(cell) % 1 > 0 for cell in classes):
        cause = f"it holds measurements, not class labels. {_TARGET_ADVICE}"
        raise table.error(cause, column=column)
    if all(re.fullmatch(r"-?\d\.\d+[eE][+-]\d+", cell) for cell in classes):
        classes = list(map(plain_spelling, classes))
    if twin := first_repeated(map(plain_spelling, set(classes))):
        twins = [cell for cell in classes if plain_spelling(cell) == twin]
        message = f"the labels {reprlib.repr(twins)} look alike, but count as different classes."
        table.warn(message, column=column)
    return np.array(classes)[codes]


def labels_in_array(path: FilePath, name: str | int, values: np.ndarray, count: int) -> np.ndarray:
    """One label or group for each of ``count`` samples; whole floats become integers."""
    values = _one_row_each(path, name, values, count, (count, 1))[:, 0]
    if values.dtype.kind != "f":
        return values.astype(str) if values.dtype.kind == "S" else values
    if (is_bad := ~np.isfinite(values) | (values != values.round())).any():
        row = is_bad.argmax()
        cause = f"{values[row]} is not a whole number. {_TARGET_ADVICE}"
        raise file_error(path, cause, f"column {name!r}", f"row {row}")
    return values.astype(np.int64)


def targets_in_array(path: FilePath, name: str | int, values: np.ndarray, count: int) -> np.ndarray:
    """A row of one or several numbers for each of ``count`` samples."""
    values = _one_row_each(path, name, values, count, (count, *np.shape(values)[1:2]))
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise file_error(path, "a target must hold finite numbers.", f"column {name!r}")
    return values.astype(np.float64)


def _one_row_each(
    path: FilePath, name: str | int, values: np.ndarray, count: int, shape: tuple[int, ...]
) -> np.ndarray:
    if np.shape(values) not in ((count,), shape):
        hint = " The signals may be transposed." if np.ndim(values) == 1 else ""
        cause = f"its shape is {np.shape(values)}, but there are {count} samples.{hint}"
        raise file_error(path, cause, f"column {name!r}")
    return values.reshape(count, -1)
