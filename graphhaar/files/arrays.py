"""Files of arrays: NumPy's (without pickle), MATLAB's, Matrix Market and ``.ts``."""

import reprlib
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.files.matlab import CHANNEL_NAMES, SAMPLING_RATE, read_matlab
from graphhaar.files.sources import FilePath, ending, file_error, opened
from graphhaar.files.tables.table import Table
from graphhaar.files.ts import STEP, read_ts


class ArrayTable(Table):
    """A table of the signals ``X`` at their first moment, and then of the file's other vectors.

    A matrix that is ``asked`` for has the columns ``name(1)``, ``name(2)`` and so on. ``cutting``
    says how to read the file, and afterwards how it was read. At prediction ``n_sensors`` is known.
    """

    def __init__(
        self, path: FilePath, cutting: dict, asked: Collection[str] = (), n_sensors: int = 0
    ) -> None:
        import pandas as pd

        arrays = read_arrays(path, cutting.get("stamp_step"))
        if STEP in arrays:
            cutting["stamp_step"] = arrays.pop(STEP)
        sensors, rate = np.ravel(arrays.pop(CHANNEL_NAMES, [])), arrays.pop(SAMPLING_RATE, None)
        if rate is not None and rate.dtype.kind in "iuf" and 0 < rate.flat[0] < np.inf:
            self.rate = float(f"{rate.flat[0]:.6g}")
        asked = [name.split("(")[0] for name in asked]
        X = _pop_signals(path, arrays, cutting.get("array"), asked)
        # MATLAB's users keep trials on the last axis, as the labels or the sensors' count show.
        sizes = {arrays[name].size for name in asked if name in arrays}
        by_labels = X.ndim == 3 and X.shape[2] in sizes and len(X) not in sizes
        is_unfit = X.ndim == 3 and X.shape[1] != n_sensors
        by_sensors = len(X) == n_sensors and (cutting.get("trials_last") or is_unfit)
        if ending(path) == ".mat" and (by_labels or by_sensors):
            X, cutting["trials_last"] = np.moveaxis(np.atleast_3d(X), 2, 0), True
        self.X = X
        others = {}
        for name, values in arrays.items():
            values = values.astype(str) if values.dtype.kind == "S" else values
            if values.size == len(X) and isinstance(values, np.ndarray):
                others[name] = values.ravel()
            elif name in asked and values.ndim == 2 and values.shape[0] == len(X):
                others |= {f"{name}({n})": column for n, column in enumerate(values.T, 1)}
            elif name in asked:
                cause = f"{name!r} has shape {values.shape}, but there are {len(X)} samples."
                raise file_error(path, f"{cause} Are the signals transposed?")
        first_moment = pd.DataFrame(X.reshape(*X.shape[:2], -1)[..., 0], copy=False)
        n_names = len(set(sensors) - {""}) if sensors.dtype.kind == "U" else 0
        self.head = [
            sensors.tolist() if n_names == X.shape[1] == len(sensors) else [""] * X.shape[1]
        ]
        self.path, self.has_header, self.names = path, True, self.head[0] + list(others)
        self.take(pd.concat([first_moment, pd.DataFrame(others)], axis=1))
        self.width = X.shape[1]  # positions count among the signals

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        """An array needs none."""

    def answers(self, label: Any, targets: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
        """A ``.ts`` file has its own, whatever the caller calls them. Targets may be a matrix."""
        names = self.names or []
        if ending(self.path) == ".ts" and "y" in names:
            are_numbers = targets or self.frame[self.width].dtype.kind == "f"
            return (None, ["y"]) if are_numbers else ("y", ())
        parts = ([name for name in names if name.startswith(f"{t}(")] or [t] for t in targets)
        return label, sum(parts, [])


def is_array_file(path: FilePath) -> bool:
    return ending(path) in (".npy", ".npz", ".mat", ".set", ".mtx", ".ts")


def read_arrays(path: FilePath, stamp_step: float | None = None) -> dict[str, Any]:
    """The arrays of a file by name, dense or sparse. ``X`` is the signals, if the format says."""
    from scipy.io import mmread

    if ending(path) in (".ts", ".mat", ".set"):
        return read_ts(path, stamp_step) if ending(path) == ".ts" else read_matlab(path)
    with opened(path) as file:
        content = mmread(file) if ending(path) == ".mtx" else np.load(file)
        if not isinstance(content, np.lib.npyio.NpzFile):
            return {"X": content}
        if {"format", "shape", "data"} <= set(content):
            file.seek(0)
            return {"X": sparse.load_npz(file)}
        return {name: np.asarray(value) for name, value in content.items()}


def shapes_of(arrays: dict[str, Any]) -> str:
    return reprlib.repr({name: array.shape for name, array in arrays.items()})


def _pop_signals(path: FilePath, arrays: dict, name: str | None, asked: list[str]) -> np.ndarray:
    """Take out the array ``name`` or ``X``, or else the only one with several axes."""
    names = [key for key in arrays if sum(n > 1 for n in arrays[key].shape) > 1]
    names = [key for key in names if key not in asked] or [k for k in arrays if arrays[k].size > 1]
    if name or "X" in arrays or "x" in names:
        names = [name or ("X" if "X" in arrays else "x")]
    if len(names) != 1 or np.ndim(arrays.get(names[0], 0)) < 2:
        cause = "one array must have several axes, be called X, or be picked (--array)"
        raise file_error(path, f"{cause}; found {shapes_of(arrays)}.")
    X = arrays.pop(names[0])
    X = X.toarray() if sparse.issparse(X) else X
    if X.dtype.kind not in "biuf" or not X.size:
        raise file_error(path, f"it must hold real numbers, not {X.dtype} of shape {X.shape}.")
    if X.dtype.kind == "f" and (is_infinite := np.isinf(X)).any():
        row, column, *_ = np.unravel_index(is_infinite.argmax(), X.shape)
        raise file_error(path, "the value is infinite.", f"row {row}", f"column {column} (from 0)")
    return X
