"""The model file: a NumPy archive with one JSON header, and the arrays that it names."""

import json
import zipfile
import zlib
from typing import Any, BinaryIO

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from graphhaar.scattering.pairing.partition import Partition
from graphhaar.storage.atomic import FilePath, replacing
from graphhaar.storage.encoding import Decoder, Encoder
from graphhaar.storage.kinds import BUILDERS
from graphhaar.storage.schema import ESTIMATORS
from graphhaar.storage.version_1 import BUILDERS_OF_VERSION_1
from graphhaar.storage.version_2 import BUILDERS_OF_VERSION_2
from graphhaar.version import __version__

FORMAT_VERSION = 3

_TRIAL_VALUES = 1 << 14
_BUILDERS: dict[int, Any] = {
    1: BUILDERS_OF_VERSION_1,
    2: BUILDERS_OF_VERSION_2,
    FORMAT_VERSION: BUILDERS,
}
_MODELS = (*(entry.cls for entry in ESTIMATORS.values()), Partition)


def save(model: Any, path: FilePath, *, notes: Any = None) -> None:
    """Write a fitted estimator or a partition to one file, without pickle.

    If writing fails, a file that was at ``path`` stays as it was.

    Parameters
    ----------
    model : a fitted graphhaar estimator, or a Partition
    path : path
        Used as it is; ``.npz`` is the usual ending.
    notes : optional
        Numbers, text, lists and dicts to keep with the model; see
        :func:`graphhaar.storage.load_with_notes`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from graphhaar import GaussianSVC
    >>> svm = GaussianSVC().fit([[0], [1]], ["off", "on"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(svm, pathlib.Path(folder, "model.npz"))
    ...     load(pathlib.Path(folder, "model.npz")).predict([[0.9]]).tolist()
    ['on']
    """
    if type(model) not in _MODELS:
        raise TypeError(
            f"save(model, path) takes one of {', '.join(each.__name__ for each in _MODELS)}; "
            f"got {type(model).__name__}. Save a Pipeline step by step, or pickle it."
        )
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    encoder = Encoder()
    header = {
        "format": "graphhaar",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": encoder.encode(model),
        "notes": encoder.encode(notes),
        "shared": encoder.shared,
    }
    text = json.dumps(header, allow_nan=False, separators=(",", ":"))
    members: dict[str, Any] = {"header": np.array(text.encode()), **encoder.arrays}
    with replacing(path) as file:
        _write(file, members)


def load(path: FilePath) -> Any:
    """Read what :func:`save` wrote. No code in the file is run, and nothing is imported for it.

    Raises
    ------
    ValueError
        If the file is cut, damaged, of another kind, or from a newer version of the format.
    """
    return load_with_notes(path)[0]


def load_with_notes(path: FilePath) -> tuple[Any, Any]:
    """Like :func:`load`, but return the model and the ``notes`` that were saved with it."""
    with open(path, "rb") as file:
        header, arrays = _read(file, path)
    try:
        decoder = Decoder(arrays, header.get("shared", ()), _BUILDERS[header["version"]])
        model, notes = decoder.decode(header["model"]), decoder.decode(header["notes"])
        if type(model) not in _MODELS:
            raise TypeError(f"it holds a {type(model).__name__}")
        if isinstance(model, BaseEstimator):
            check_is_fitted(model)
    except Exception as error:  # any value may be wrong, so anything may have been raised
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path}: the model in this file is inconsistent: {cause}.") from error
    return model, notes


def _write(file: BinaryIO, members: dict[str, np.ndarray]) -> None:
    """Like ``numpy.savez``, but deflate the members that gain from it: measurements do not."""
    with zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        for name, array in members.items():
            sample = array.flat[:_TRIAL_VALUES].tobytes()
            shrinks = len(zlib.compress(sample, 1)) < len(sample) / 2
            archive.compression = zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read(file: BinaryIO, path: FilePath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    foreign = ValueError(f"{path}: this is not a graphhaar model file.")
    if not b"PK\x03\x04".startswith(file.read(4)):
        raise foreign
    try:
        with zipfile.ZipFile(file) as archive:
            if "header.npy" not in archive.namelist():
                raise foreign
            arrays = {name[:-4]: _read_array(archive, name) for name in archive.namelist()}
    except Exception as error:  # zipfile and NumPy raise many kinds for damaged bytes
        if error is foreign:
            raise
        raise ValueError(f"{path}: the file is cut short or damaged ({error}).") from error

    try:
        header = json.loads(arrays.pop("header").item())
        is_ours, is_newer = header["format"] == "graphhaar", header["version"] > FORMAT_VERSION
    except (ValueError, TypeError, KeyError, RecursionError):
        raise foreign from None
    if not is_ours or not (is_newer or header["version"] in _BUILDERS):
        raise foreign
    if is_newer:
        raise ValueError(
            f"{path}: the file has the newer format version {header['version']}, and graphhaar "
            f"{__version__} reads up to version {FORMAT_VERSION}. Upgrade graphhaar."
        )
    return header, arrays


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is compared only at the end of a member
            raise ValueError(f"{name} is longer than its array")
    return array
