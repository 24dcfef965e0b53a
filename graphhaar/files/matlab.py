"""MATLAB files: structs and cells as plain arrays, and FieldTrip's and EEGLAB's trials."""

from typing import Any

import numpy as np

from graphhaar.files.sources import FilePath, file_error, opened
from graphhaar.files.timeline.recordings import pad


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
    # FieldTrip's trials are cells of channels x times. EEGLAB's are channels x times x trials.
    studies = [
        array for name, array in arrays.items() if name.endswith(".trial") and array.ndim > 2
    ]
    for name in (n.removesuffix("nbchan") + "data" for n in arrays if n.endswith("nbchan")):
        if np.ndim(data := arrays.get(name, 0)) > 1:
            studies.append(np.moveaxis(data, 2, 0) if data.ndim > 2 else data.T)
    return {"X": studies[0]} | arrays if len(studies) == 1 else arrays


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
