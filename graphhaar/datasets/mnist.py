"""Handwritten digits: the 5,000 that ship with the package, and all of MNIST."""

import gzip
import hashlib
import math
from importlib import resources

import numpy as np

from graphhaar.datasets.downloads import download, find, reporting_damage

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
SHA256 = {  # of the gzip files
    "train-images-idx3-ubyte": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
UNPACKED_SHA256 = {  # of their content, since users unpack them, and mirrors pack them anew
    "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
N_SAMPLES = {"train": 60_000, "t10k": 10_000}
SIDE = 28


def load_mnist(subset: str = "bundled") -> tuple[np.ndarray, np.ndarray]:
    """Load handwritten digits from MNIST, by LeCun, Cortes and Burges (CC BY-SA 3.0).

    Parameters
    ----------
    subset : {"bundled", "train", "test"}, default="bundled"
        ``"bundled"`` is 500 training images of each digit in a fixed shuffled order, and needs no
        network. The 60,000 of ``"train"`` and the 10,000 of ``"test"`` come from
        ``$GRAPHHAAR_DATA/mnist``, else from the user's cache, else from a verified download.

    Returns
    -------
    X : ndarray of shape (n_samples, 784), uint8
        Pixels row by row, which is the node order of ``Grid(28, 28)``.
    y : ndarray of shape (n_samples,), int64

    Examples
    --------
    >>> X, y = load_mnist()
    >>> X.shape, np.bincount(y).tolist() == [500] * 10
    ((5000, 784), True)
    """
    if subset == "bundled":
        with (resources.files(__package__) / "digits.npz").open("rb") as file:
            arrays = np.load(file)
            return arrays["images"], arrays["labels"].astype(np.int64)
    if subset not in ("train", "test"):
        raise ValueError(f"subset must be 'bundled', 'train' or 'test', got {subset!r}.")
    prefix = "train" if subset == "train" else "t10k"
    images = _read_idx(f"{prefix}-images-idx3-ubyte", (None, SIDE, SIDE))
    labels = _read_idx(f"{prefix}-labels-idx1-ubyte", (len(images),))
    return images.reshape(-1, SIDE * SIDE).copy(), labels.astype(np.int64)


def _read_idx(name: str, expected: tuple[int | None, ...]) -> np.ndarray:
    """Read an IDX file of bytes: a magic number, one big-endian length an axis, then the data."""
    packed = f"{name}.gz"
    path = find("mnist", name, packed) or download("mnist", packed, SHA256[name], MIRRORS)
    with reporting_damage(path):
        content = gzip.decompress(path.read_bytes()) if path.name == packed else path.read_bytes()
        start = 4 + 4 * len(expected)
        if len(content) < start or content[:4] != bytes([0, 0, 8, len(expected)]):
            raise ValueError("it does not start with the magic number of an IDX file")
        shape = tuple(np.frombuffer(content[4:start], ">u4").tolist())
        if any(size not in (None, found) for size, found in zip(expected, shape, strict=True)):
            raise ValueError(f"its shape is {shape}, not {expected}")
        if len(content) - start != math.prod(shape):
            raise ValueError(f"it holds {len(content) - start} values, not {math.prod(shape)}")
        # A download that stopped can leave a file of the full length, with zeros at its end.
        is_full_size = shape[0] == N_SAMPLES[name.split("-")[0]]
        if is_full_size and hashlib.sha256(content).hexdigest() != UNPACKED_SHA256[name]:
            raise ValueError("its SHA-256 hash is not that of MNIST's file")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)
