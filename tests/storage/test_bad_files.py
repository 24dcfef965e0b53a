import errno
import json
import pickle
import shutil

import numpy as np
import pytest

import graphhaar as gh
from graphhaar.storage import load_with_notes
from tests.storage.write_version_1 import FOLDER, output


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def contents(name):
    with np.load(FOLDER / f"{name}.npz") as archive:
        arrays = dict(archive)
    return arrays.pop("header").item().decode(), arrays


def test_a_cut_file_is_refused(path):
    whole = (FOLDER / "svm.npz").read_bytes()
    for length in range(0, len(whole), 97):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="model.npz: the file is cut short"):
            gh.load(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    whole, messages = (FOLDER / "svm.npz").read_bytes(), []
    for place in range(0, len(whole), 23):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            model, notes = load_with_notes(path)
        except ValueError as error:
            messages.append(str(error))
        else:
            np.testing.assert_allclose(output(model, notes["input"]), notes["output"], atol=1e-4)
    assert len(messages) > len(whole) / 23 / 2
    assert all(message.startswith(str(path)) for message in messages)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_text("a,b\n1,2\n"),
        lambda path: path.write_bytes(pickle.dumps(gh.GaussianSVC())),
        lambda path: np.savez(path, X=np.eye(2)),
        lambda path: np.savez(path, header=np.eye(2)),
        lambda path: np.savez(path, header='{"format": "other", "version": 7}'),
    ],
)
def test_a_foreign_file_is_refused(write, path):
    write(path)
    with pytest.raises(ValueError, match="model.npz: this is not a graphhaar model"):
        gh.load(path)


def test_a_newer_file_is_refused(path):
    header, arrays = contents("svm")
    np.savez(path, header=json.dumps(json.loads(header) | {"version": 2}), **arrays)
    with pytest.raises(ValueError, match="newer format version 2.*Upgrade"):
        gh.load(path)


def test_a_pickled_array_is_not_unpickled(path):
    header, arrays = contents("svm")
    np.savez(path, header=header, **arrays | {"array0": np.array([None])})
    with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
        gh.load(path)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("svm", '"GaussianSVC"', '"pathlib.Path"', "'pathlib.Path' is not a kind"),
        ("svm", '"gamma_"', '"predict"', "'predict' is no attribute"),
        ("svm", '"gamma_"', '"other_"', "gamma_"),
        ("svm", '"array1"', '"array99"', "'array99' is missing"),
        ("svm", '"n_features_in_":4', '"n_features_in_":3', "does not fit"),
        ("structured", '"n_nodes":8', '"n_nodes":9', "names for 9 nodes"),
        ("structured", '"n_channels_":2', '"n_channels_":1', "number of nodes"),
        ("free", '"n_features_in_":7', '"n_features_in_":3', "A layer holds"),
        ("free", '"pos":', '"pos":99', "RandomState"),
        ("pooled_plane", '"n_channels_":2', '"n_channels_":1', "number of nodes"),
        ("classifier_selected", '"n_nodes":8', '"n_nodes":800', "number of nodes"),
        ("classifier_selected", '"n_components_":6', '"n_components_":5', "selected_"),
    ],
)
def test_an_edited_header_is_refused(name, old, new, cause, path):
    header, arrays = contents(name)
    assert old in header
    np.savez(path, header=header.replace(old, new), **arrays)
    with pytest.raises(ValueError, match=f"inconsistent: .*{cause}"):
        gh.load(path)


@pytest.mark.parametrize("name", ["classifier_selected", "classifier_pooled", "free"])
def test_an_edited_array_is_refused_or_leaves_a_model_that_runs(name, path):
    header, arrays = contents(name)
    notes = load_with_notes(FOLDER / f"{name}.npz")[1]
    n_refused = 0
    for key, array in arrays.items():
        far_out = [array + 10**6, -array - 1] if array.dtype.kind == "i" else []
        for edited in array[1:], array[..., None], np.concatenate([array, array]), *far_out:
            np.savez(path, header=header, **arrays | {key: edited})
            try:
                model = gh.load(path)
            except ValueError:
                n_refused += 1
            else:
                assert np.isfinite(output(model, notes["input"])).all()
    assert n_refused > len(arrays)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(failure, path, monkeypatch):
    def write_half(file, **arrays):
        file.write(b"PK")
        raise failure

    shutil.copy(FOLDER / "svm.npz", path)
    monkeypatch.setattr(np, "savez", write_half)
    with pytest.raises(type(failure)):
        gh.save(gh.Partition(2, []), path)
    assert path.read_bytes() == (FOLDER / "svm.npz").read_bytes()
    assert list(path.parent.iterdir()) == [path]


def test_saving_writes_through_a_link_and_keeps_permissions(path):
    path.touch(0o600)
    (link := path.with_name("latest.npz")).symlink_to(path)
    gh.save(gh.Partition(2, []), link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert gh.load(path).n_nodes == 2


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/model.npz"):
        gh.save(gh.Partition(2, []), tmp_path / "absent/model.npz")
    with pytest.raises(OSError, match="not a regular file"):
        gh.save(gh.Partition(2, []), tmp_path)
