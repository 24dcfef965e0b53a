"""NumPy's ``.npy`` and ``.npz`` files, read without pickle."""

import reprlib
import zipfile
import zlib
from pathlib import Path

import numpy as np

from graphhaar.datasets.files.tables import FilePath, file_error
from graphhaar.signals import require_finite


def is_array_file(path: FilePath) -> bool:
    return Path(path).suffix.lower() in (".npy", ".npz")


def read_arrays(path: FilePath) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the main array, which is ``X`` or the only one of several axes, and the others."""
    try:
        with open(path, "rb") as file:
            content = np.load(file)
            arrays = {"X": content} if isinstance(content, np.ndarray) else dict(content)
    except OSError as error:
        raise file_error(path, f"{error.strerror or error}.") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it holds no NumPy arrays of numbers or text" if "pickle" in str(error) else error
        raise file_error(path, f"the file is cut, damaged or of another kind: {cause}.") from None
    tables = [name for name, array in arrays.items() if np.ndim(array) > 1]
    tables = [name for name in tables if name.upper() == "X"] or tables
    if len(tables) != 1:
        shapes = reprlib.repr({name: np.shape(array) for name, array in arrays.items()})
        raise file_error(path, f"one array must have several axes, or be called X; found {shapes}.")
    main = arrays.pop(tables[0])
    if main.dtype.kind not in "biuf" or not main.size:
        raise file_error(
            path, f"it must hold real numbers, not {main.dtype} of shape {main.shape}."
        )
    return main, arrays


def take_signals(path: FilePath, array: np.ndarray, columns: list[int]) -> np.ndarray:
    """The given columns, which must be finite; no copy is made when they are all."""
    if not columns:
        raise file_error(path, "no column is left to be a signal.")
    signals = array if len(columns) == array.shape[1] else array[:, columns]
    try:
        require_finite(signals.reshape(*signals.shape[:2], -1), list(map(str, columns)))
    except ValueError as error:
        raise file_error(path, error) from None
    return signals


def as_categories(path: FilePath, name: str | int, values: np.ndarray, count: int) -> np.ndarray:
    """One label or group for each of ``count`` samples; whole floats become integers."""
    place = f"column {name!r}"
    if np.shape(values) not in ((count,), (count, 1)):
        hint = " The signals may be transposed." if np.ndim(values) == 1 else ""
        cause = f"its shape is {np.shape(values)}, but there are {count} samples.{hint}"
        raise file_error(path, cause, place)
    values = values.reshape(count)
    if values.dtype.kind != "f":
        return values.astype(str) if values.dtype.kind == "S" else values
    if (is_bad := ~np.isfinite(values) | (values != values.round())).any():
        row = is_bad.argmax()
        raise file_error(path, f"{values[row]} is not a whole number.", place, f"row {row}")
    return values.astype(np.int64)
