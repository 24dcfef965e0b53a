import gzip
import io
import struct
import tarfile
from hashlib import sha256

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphhaar.datasets import cifar, load_cifar10, load_cifar100, load_mnist, mnist, rgb_to_yuv

DIGITS = np.random.default_rng(0).integers(256, size=(3, 784), dtype=np.uint8)
PHOTOS = np.random.default_rng(1).integers(256, size=(5, 1024, 3), dtype=np.uint8)
IMAGES, LABELS = "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"
IDX = {
    IMAGES: struct.pack(">4i", 2051, 3, 28, 28) + DIGITS.tobytes(),
    LABELS: struct.pack(">2i", 2049, 3) + bytes([7, 2, 1]),
}


def place(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def record(index, *labels):
    return bytes(labels) + PHOTOS[index].T.tobytes()


def tar_gz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def test_bundled_digits_are_those_of_the_data_card():
    X, y = load_mnist()
    assert (X.dtype, y.dtype, X.flags.writeable) == (np.uint8, np.int64, True)
    digest = sha256(X.tobytes() + y.astype(np.uint8).tobytes()).hexdigest()
    assert digest == "e105751c18c6c9db045f885989831733518342b8f093a996ed69a32713ff1b7b"
    assert np.bincount(y[4000:]).min() > 70


def test_mnist_from_placed_files_packed_or_not(data_folder):
    place(data_folder / "mnist", {IMAGES: IDX[IMAGES], f"{LABELS}.gz": gzip.compress(IDX[LABELS])})
    X, y = load_mnist("test")
    assert_array_equal(X, DIGITS, strict=True)
    assert y.tolist() == [7, 2, 1]
    assert X.flags.writeable


def test_mnist_is_downloaded_once(server, monkeypatch):
    for name, content in IDX.items():
        server.files[f"{name}.gz"] = packed = gzip.compress(content)
        monkeypatch.setitem(mnist.SHA256, name, sha256(packed).hexdigest())
    monkeypatch.setattr(mnist, "MIRRORS", (f"{server.url}/good/",))
    for _ in range(2):
        assert_array_equal(load_mnist("test")[0], DIGITS)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (IMAGES, IDX[IMAGES][:-1], "2351 values, not 2352"),
        (IMAGES, b"", "magic number"),
        (IMAGES, IDX[LABELS], "magic number"),
        (LABELS, struct.pack(">2i", 2049, 2) + bytes(2), r"shape is \(2,\)"),
        (f"{IMAGES}.gz", gzip.compress(IDX[IMAGES])[:500], "ended before"),
        (f"{IMAGES}.gz", b"<html>", "Not a gzipped file"),
    ],
    ids=["cut", "empty", "swapped", "few labels", "cut gzip", "html"],
)
def test_a_damaged_mnist_file_is_named(data_folder, name, content, cause):
    intact = {other: IDX[other] for other in IDX if not name.startswith(other)}
    place(data_folder / "mnist", intact | {name: content})
    with pytest.raises(ValueError, match=f"{name} is cut or damaged.*{cause}"):
        load_mnist("test")


@pytest.mark.parametrize("load", [load_mnist, load_cifar10, load_cifar100])
def test_no_other_data_stands_in(load):
    with pytest.raises(OSError, match="Could not download"):
        load("train")
    with pytest.raises(ValueError, match="subset must be"):
        load("validation")


@pytest.mark.parametrize("source", ["unpacked", "archive", "download"])
def test_cifar10_batches_come_in_order(data_folder, server, monkeypatch, source):
    files = {f"cifar-10-batches-bin/data_batch_{i + 1}.bin": record(i, i) for i in (3, 0, 4, 2, 1)}
    archive = {"cifar-10-binary.tar.gz": tar_gz(files)}
    if source == "download":
        server.files.update(archive)
        digest = sha256(*archive.values()).hexdigest()
        monkeypatch.setattr(cifar, "CIFAR10", cifar.CIFAR10._replace(sha256=digest))
        monkeypatch.setattr(cifar, "MIRRORS", (f"{server.url}/good/",))
    else:
        place(data_folder / "cifar10", files if source == "unpacked" else archive)
    X, y = load_cifar10()
    assert_array_equal(X, PHOTOS, strict=True)
    assert y.tolist() == [0, 1, 2, 3, 4]


def test_cifar100_gives_the_fine_labels(data_folder):
    records = record(0, 19, 99) + record(1, 4, 30)
    place(data_folder / "cifar100", {"cifar-100-binary/test.bin": records})
    X, y = load_cifar100("test")
    assert_array_equal(X, PHOTOS[:2])
    assert y.tolist() == [99, 30]


BATCH = "cifar-10-batches-bin/test_batch.bin"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (BATCH, record(0, 1)[:-1], "not whole records"),
        (BATCH, record(0, 10), "out of range"),
        ("cifar-10-binary.tar.gz", tar_gz({BATCH: record(0, 1)})[:2000], ""),
        ("cifar-10-binary.tar.gz", tar_gz({"other": b"0"}), f"lacks {BATCH}"),
        ("cifar-10-binary.tar.gz", b"<html>", "not a gzip file"),
    ],
    ids=["cut", "label", "cut archive", "other archive", "html"],
)
def test_a_damaged_cifar_file_is_named(data_folder, name, content, cause):
    place(data_folder / "cifar10", {name: content})
    with pytest.raises(ValueError, match=f"is cut or damaged.*{cause}"):
        load_cifar10("test")


@pytest.mark.parametrize(("given", "returned"), [("u1", "f4"), ("f4", "f4"), ("f8", "f8")])
def test_rgb_to_yuv_follows_its_formula(given, returned):
    photos = np.tile(PHOTOS, (4, 1, 1))
    red, green, blue = np.moveaxis(photos.astype(float), -1, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    yuv = rgb_to_yuv(photos.astype(given))
    assert yuv.dtype == returned
    assert_allclose(yuv, np.dstack([luma, 0.492 * (blue - luma), 0.877 * (red - luma)]), atol=1e-4)


def test_rgb_to_yuv_needs_three_channels():
    with pytest.raises(ValueError, match="last axis"):
        rgb_to_yuv(np.zeros((2, 3, 1024)))


def test_a_zeroed_tail_is_damage(data_folder, monkeypatch):
    monkeypatch.setitem(mnist.N_SAMPLES, "t10k", 3)
    for name, content in IDX.items():
        monkeypatch.setitem(mnist.UNPACKED_SHA256, name, sha256(content).hexdigest())
    place(data_folder / "mnist", IDX)
    assert load_mnist("test")[1].tolist() == [7, 2, 1]
    place(data_folder / "mnist", {LABELS: IDX[LABELS][:-1] + b"\0"})
    with pytest.raises(ValueError, match=f"{LABELS} is cut or damaged.*hash"):
        load_mnist("test")
    batch = {"cifar-10-batches-bin/test_batch.bin": record(0, 1) + bytes(3073)}
    place(data_folder / "cifar10", batch)
    with pytest.raises(ValueError, match="ends in zeros"):
        load_cifar10("test")
