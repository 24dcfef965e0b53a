"""Files of arrays: NumPy's (without pickle), MATLAB's, Matrix Market and ``.ts``."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.files.recordings import pad
from graphhaar.files.sources import FilePath, ending, file_error, opened, read_text


def is_array_file(path: FilePath) -> bool:
    return ending(path) in _READERS


def read_arrays(path: FilePath) -> dict[str, Any]:
    """The arrays of a file by name, dense or sparse. A lone array is called ``X``."""
    return _READERS[ending(path)](path)


def pop_signals(path: FilePath, arrays: dict[str, Any]) -> np.ndarray:
    """Take out the array ``X``, or else the only one with several axes."""
    tables = [name for name, array in arrays.items() if np.ndim(array) > 1]
    tables = [name for name in tables if name.upper() == "X"] or tables
    if len(tables) != 1:
        cause = f"one array must have several axes, or be called X; found {shapes_of(arrays)}."
        raise file_error(path, cause)
    X = arrays.pop(tables[0])
    X = X.toarray() if sparse.issparse(X) else X
    if X.dtype.kind not in "biuf" or not X.size:
        raise file_error(path, f"it must hold real numbers, not {X.dtype} of shape {X.shape}.")
    if X.dtype.kind == "f" and (is_infinite := np.isinf(X)).any():
        row, column, *_ = np.unravel_index(is_infinite.argmax(), X.shape)
        raise file_error(path, "the value is infinite.", f"row {row}", f"column {column} (from 0)")
    return X


def shapes_of(arrays: dict[str, Any]) -> str:
    return reprlib.repr({name: np.shape(array) for name, array in arrays.items()})


def _read_numpy(path: FilePath) -> dict[str, Any]:
    with opened(path) as file:
        content = np.load(file)
        if isinstance(content, np.ndarray):
            return {"X": content}
        if {"format", "shape", "data"} <= set(content):
            file.seek(0)
            return {"X": sparse.load_npz(file)}
        return dict(content)


def _read_matlab(path: FilePath) -> dict[str, Any]:
    from scipy.io import matlab

    with opened(path, matlab.MatReadError, TypeError, IndexError) as file:
        is_hdf5 = matlab.matfile_version(file)[0] == 2
        pending = {} if is_hdf5 else matlab.loadmat(file, simplify_cells=True)
    if is_hdf5:
        raise file_error(path, "this is MATLAB's format 7.3, which is not read. Save with '-v7'.")
    arrays = {}
    while pending:
        name, value = pending.popitem()
        if isinstance(value, dict):
            pending |= {f"{name}.{field}": item for field, item in value.items()}
        elif isinstance(value, list):
            pending |= {f"{name}({number})": item for number, item in enumerate(value, 1)}
        elif name.upper() == "X" and np.ndim(value) == 1:  # simplifying squeezes a single sample
            arrays[name] = np.atleast_2d(value)
        elif isinstance(value, np.ndarray) and value.dtype.kind in "OU":  # cells, or padded text
            arrays[name] = np.array([str(cell).strip() for cell in value.ravel()])
        elif np.ndim(value) > 0:
            arrays[name] = value
    return arrays


def _read_matrix_market(path: FilePath) -> dict[str, Any]:
    from scipy.io import mmread

    with opened(path) as file:
        return {"X": mmread(file)}


def _read_ts(path: FilePath) -> dict[str, Any]:
    """The format of aeon and sktime. ``y`` is text for classes, and numbers for targets."""
    lines = ((number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), 1))
    rows = ((number, line) for number, line in lines if line and not line.startswith(("#", "%")))
    flags = {}
    for _, line in rows:
        key, value, *_ = *line.lower().split(), ""
        flags[key] = value == "true"
        if key == "@data":
            break
    if flags.get("@timestamps"):
        raise file_error(path, "series with time stamps are not read. Resample them first.")
    has_targets = flags.get("@targetlabel", False)
    has_y = has_targets or flags.get("@classlabel", False)
    recordings: list[np.ndarray] = []
    y = []
    for number, line in rows:
        sensors = line.split(":")
        try:
            if has_y:
                y.append(_as_target(sensors.pop().strip(), has_targets))
            series = [np.array(cells.replace("?", "nan").split(","), float) for cells in sensors]
            if not series or (recordings and len(series) != len(recordings[0])):
                raise ValueError(f"it has {len(series)} series, unlike the first sample")
        except ValueError as error:
            raise file_error(path, f"{error}.", f"line {number}") from None
        recordings.append(pad(series))
    if not recordings:
        raise file_error(path, "no samples follow a line that says @data.")
    return {"X": pad(recordings)} | ({"y": np.array(y)} if has_y else {})


def _as_target(cell: str, is_number: bool) -> str | float:
    if not cell or "," in cell:
        raise ValueError("the label is missing from the end of the line")
    return float(cell) if is_number else cell


_READERS: dict[str, Callable[[FilePath], dict[str, Any]]] = {
    ".npy": _read_numpy,
    ".npz": _read_numpy,
    ".mat": _read_matlab,
    ".mtx": _read_matrix_market,
    ".ts": _read_ts,
}
