"""Colour photographs: CIFAR-10 and CIFAR-100, from their binary archives."""

import tarfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphhaar.datasets.downloads import download, find, reporting_damage
from graphhaar.runtime.parallel import slices


class Release(NamedTuple):
    folder: str
    archive: str
    sha256: str
    batches: dict[str, list[str]]
    class_counts: tuple[int, ...]  # one for each label byte that starts a record


MIRRORS = ("https://www.cs.toronto.edu/~kriz/",)
CIFAR10 = Release(
    folder="cifar10",
    archive="cifar-10-binary.tar.gz",
    sha256="c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    batches={
        "train": [f"cifar-10-batches-bin/data_batch_{number}.bin" for number in range(1, 6)],
        "test": ["cifar-10-batches-bin/test_batch.bin"],
    },
    class_counts=(10,),
)
CIFAR100 = Release(
    folder="cifar100",
    archive="cifar-100-binary.tar.gz",
    sha256="58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
    batches={"train": ["cifar-100-binary/train.bin"], "test": ["cifar-100-binary/test.bin"]},
    class_counts=(20, 100),
)
N_PIXELS = 32 * 32


def load_cifar10(subset: str = "train") -> tuple[np.ndarray, np.ndarray]:
    """Load CIFAR-10, by Krizhevsky, Nair and Hinton: 32 x 32 colour images in 10 classes.

    The binary archive, packed or unpacked, comes from ``$GRAPHHAAR_DATA/cifar10``, else from the
    user's cache, else from a verified download.

    Parameters
    ----------
    subset : {"train", "test"}, default="train"
        50,000 or 10,000 images.

    Returns
    -------
    X : ndarray of shape (n_samples, 1024, 3), uint8
        RGB pixels row by row, which is the node order of ``Grid(32, 32)``.
    y : ndarray of shape (n_samples,), int64
    """
    return _load(CIFAR10, subset)


def load_cifar100(subset: str = "train") -> tuple[np.ndarray, np.ndarray]:
    """Load CIFAR-100 with its 100 fine labels, as :func:`load_cifar10` loads CIFAR-10.

    Its folder is ``$GRAPHHAAR_DATA/cifar100``.
    """
    return _load(CIFAR100, subset)


def rgb_to_yuv(X: ArrayLike) -> np.ndarray:
    """Turn a last axis of red, green and blue into brightness and two colour differences.

    ``Y = 0.299 R + 0.587 G + 0.114 B``, ``U = 0.492 (B - Y)`` and ``V = 0.877 (R - Y)``, on the
    scale of the input. The result is float32 for float32 and small integers, else float64.

    Examples
    --------
    >>> rgb_to_yuv([[100, 0, 0]]).round(1).tolist()
    [[29.9, -14.7, 61.5]]
    """
    X = np.asarray(X)
    if X.shape[-1:] != (3,):
        raise ValueError(f"The last axis must hold red, green and blue, got shape {X.shape}.")
    red, _, blue = np.eye(3)
    luma = np.array([0.299, 0.587, 0.114])
    weights = np.column_stack([luma, 0.492 * (blue - luma), 0.877 * (red - luma)])
    weights = weights.astype(np.promote_types(X.dtype, np.float32))
    pixels = X.reshape(-1, 3)
    yuv = np.empty(pixels.shape, weights.dtype)
    for block in slices(len(pixels), 1 << 14):  # spares a float copy of the whole input
        np.matmul(pixels[block].astype(weights.dtype), weights, out=yuv[block])
    return yuv.reshape(X.shape)


def _load(release: Release, subset: str) -> tuple[np.ndarray, np.ndarray]:
    if subset not in release.batches:
        raise ValueError(f"subset must be 'train' or 'test', got {subset!r}.")
    names = release.batches[subset]
    unpacked = [path for name in names if (path := find(release.folder, name))]
    if len(unpacked) == len(names):
        batches = [_read_batch(path, release) for path in unpacked]
    else:
        archive = find(release.folder, release.archive) or download(
            release.folder, release.archive, release.sha256, MIRRORS
        )
        batches = _read_archive(archive, names, release)
    records = np.concatenate(batches)
    n_labels = len(release.class_counts)
    planes = np.split(records[:, n_labels:], 3, axis=1)
    return np.stack(planes, axis=-1), records[:, n_labels - 1].astype(np.int64)


def _read_batch(path: Path, release: Release) -> np.ndarray:
    with reporting_damage(path):
        return _records(path.read_bytes(), release)


def _read_archive(path: Path, names: list[str], release: Release) -> list[np.ndarray]:
    batches = {}
    with reporting_damage(path), tarfile.open(path, "r:gz") as archive:
        for member in archive:  # in stored order, since gzip cannot seek back
            if member.name in names and (file := archive.extractfile(member)):
                batches[member.name] = _records(file.read(), release)
        if missing := [name for name in names if name not in batches]:
            raise ValueError(f"it lacks {missing[0]}")
    return [batches[name] for name in names]


def _records(content: bytes, release: Release) -> np.ndarray:
    """One row a record: its labels, then the red, green and blue planes."""
    n_labels = len(release.class_counts)
    length = n_labels + 3 * N_PIXELS
    if not content or len(content) % length:
        raise ValueError(f"its {len(content)} bytes are not whole records of {length}")
    records = np.frombuffer(content, np.uint8).reshape(-1, length)
    if (records[:, :n_labels] >= release.class_counts).any():
        raise ValueError("it holds a label that is out of range")
    if not records[-1].any():  # as a download that stopped may leave a file of the full length
        raise ValueError("it ends in zeros")
    return records
