"""MATLAB files: structs and cells as plain arrays, and FieldTrip's and EEGLAB's trials."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphhaar.files.sources import FilePath, file_error, opened
from graphhaar.files.timeline.recordings import pad

CHANNEL_NAMES, SAMPLING_RATE = "channel names", "sampling rate"  # no MATLAB name has a space


def read_matlab(path: FilePath) -> dict[str, Any]:
    from scipy.io import matlab

    with opened(path, matlab.MatReadError, TypeError, IndexError) as file:
        is_hdf5 = matlab.matfile_version(file)[0] == 2
        content = {} if is_hdf5 else matlab.loadmat(file)
    if is_hdf5:
        raise file_error(path, "this is MATLAB's format 7.3, which is not read. Save with '-v7'.")
    arrays: dict[str, Any] = {}
    for name, value in content.items():
        if not name.startswith("__"):
            arrays |= _flatten(name, value)
    studies = list(_studies(arrays))
    return studies[0] | arrays if len(studies) == 1 else arrays


def _studies(arrays: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """FieldTrip's trials are cells of channels x times. EEGLAB's are channels x times x trials."""
    for name, X in arrays.items():
        struct, _, field = name.rpartition(".")
        beside = {key.removeprefix(f"{struct}."): arrays[key] for key in arrays if struct in key}
        if field == "trial" and struct and X.ndim > 2:
            names, rate = beside.get("label"), beside.get("fsample")
            if rate is None and "time" in beside and X.shape[-1] > 1:  # fsample is optional
                rate = 1 / np.diff(beside["time"].ravel()[:2])
        elif field == "data" and "nbchan" in beside and X.ndim > 1:
            X = np.moveaxis(X, 2, 0) if X.ndim > 2 else X.T
            names, rate = beside.get("chanlocs.labels"), beside.get("srate")
        else:
            continue
        found = {"X": X, CHANNEL_NAMES: names, SAMPLING_RATE: rate}
        yield {key: array for key, array in found.items() if array is not None and array.size}


def _flatten(name: str, value: Any) -> dict[str, Any]:
    """A struct's field is ``name.field``. Like cells make one array, and others ``name(1)``."""
    if value.dtype.names:
        fields = (_flatten(f"{name}.{field}", value[field]) for field in value.dtype.names)
        return {key: array for each in fields for key, array in each.items()}
    if value.dtype.kind != "O":
        return {name: np.char.strip(value) if value.dtype.kind == "U" else value}
    cells = [cell for cell in value.ravel("F") if hasattr(cell, "dtype")]
    if len(cells) == 1 and not (name.endswith(".trial") and cells[0].dtype.kind == "f"):
        return _flatten(name, cells[0])
    cells = [cell.item() if cell.dtype == object and cell.size == 1 else cell for cell in cells]
    if all(cell.size <= 1 and cell.dtype.kind in "biufU" for cell in cells):
        has_text = any(cell.dtype.kind == "U" for cell in cells)
        items = [cell.item() if cell.size else "" if has_text else np.nan for cell in cells]
        return {name: np.char.strip(np.array(items)) if has_text else np.array(items)}
    if all(type(cell) is np.ndarray and cell.dtype.kind in "biuf" for cell in cells):
        trials = [cell.T if cell.shape[1:] == (1,) else cell for cell in cells]
        if len({trial.shape[:-1] for trial in trials}) == 1:
            return {name: pad(trials)}
    parts = (_flatten(f"{name}({number})", cell) for number, cell in enumerate(cells, 1))
    return {key: array for each in parts for key, array in each.items()}
