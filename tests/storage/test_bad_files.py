import errno
import json
import pickle
import re
import shutil

import numpy as np
import pytest

import graphhaar as gh
from graphhaar.scattering.engine.circuit import Butterflies, Stage, Sums
from graphhaar.storage import load_with_notes
from graphhaar.storage.circuits import checked_circuit
from graphhaar.storage.encoding import Decoder
from tests.simulated import ignores_doubts
from tests.storage.write_models import folder, output

FOLDER = folder(1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.fixture(params=[1, 3])
def saved(request, tmp_path):
    """Gives the path of a named model, in each version of the format."""

    def path_of(name):
        if request.param == 1:
            return FOLDER / f"{name}.npz"
        gh.save(gh.load(FOLDER / f"{name}.npz"), tmp_path / "saved.npz")
        return tmp_path / "saved.npz"

    return path_of


def contents(source):
    with np.load(source) as archive:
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
    header, arrays = contents(FOLDER / "svm.npz")
    np.savez(path, header=json.dumps(json.loads(header) | {"version": 4}), **arrays)
    with pytest.raises(ValueError, match="newer format version 4.*Upgrade"):
        gh.load(path)


def test_a_pickled_array_is_not_unpickled(path):
    header, arrays = contents(FOLDER / "svm.npz")
    np.savez(path, header=header, **arrays | {"array0": np.array([None])})
    with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
        gh.load(path)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("svm", '"GaussianSVC"', '"pathlib.Path"', "'pathlib.Path' is not a kind"),
        ("svm", '"gamma_"', '"predict"', "'predict' is no field"),
        ("svm", '"gamma_"', '"other_"', "'other_' is no field"),
        ("svm", '"gamma_"', '"gamma"', "'gamma_' is missing"),
        ("svm", '"array1"', '"array99"', "'array99' is missing"),
        ("svm", '"n_features_in_":4', '"n_features_in_":3', "does not fit"),
        ("structured", '"n_nodes":8', '"n_nodes":9', "names for 9 nodes"),
        ("structured", '"n_channels_":2', '"n_channels_":1', "number of nodes"),
        ("free", '"n_features_in_":7', '"n_features_in_":3', "A layer holds|number of nodes"),
        ("free", '"pos":', '"pos":99', "RandomState"),
        ("pooled_plane", '"n_channels_":2', '"n_channels_":1', "channel_mix_|number of nodes"),
        ("pooled_line", '"depth_":2', '"depth_":1000000', "depth_"),
        ("pooled_line", '"steps_":[1.0]', '"steps_":[1e-9]', "steps_"),
        ("pooled_line", '"window_":2.0', '"window_":1e-9', "window_"),
        ("structured", '"depth_":3', '"depth_":1000000', "depth_"),
        ("classifier_selected", '"n_nodes":8', '"n_nodes":800', "number of nodes"),
        ("classifier_selected", '"n_components_":6', '"n_components_":5', "selected_"),
    ],
)
def test_an_edited_header_is_refused(name, old, new, cause, path, saved):
    header, arrays = contents(saved(name))
    if "n_channels_" in old and "axes_" in header:  # they are now the last number of a shape
        old = re.search(r'"shape":{"tuple":\[\d+,2', header)[0]
        new = old[:-1] + "1"
    assert old in header
    np.savez(path, header=header.replace(old, new), **arrays)
    with pytest.raises(ValueError, match=f"inconsistent: .*({cause})"):
        gh.load(path)


@pytest.mark.parametrize("name", ["svm", "ols", "pooled_ring", "free"])
def test_an_edited_array_is_refused_or_leaves_a_model_that_runs(name, path, saved):
    header, arrays = contents(saved(name))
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
    assert n_refused > len(arrays) / 2


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("words_recordings", '"n_times_":8', '"n_times_":7', "layout_"),
        (
            "words_recordings",
            '"n_features_in_":2',
            '"n_features_in_":3',
            "number of (sensors|nodes)",
        ),
        ("words_ring", '"n_letters":5', '"n_letters":500', "a group of words"),
        ("regressor_recordings", '"n_steps":8', '"n_steps":1000000000', "cleaning"),
        ("regressor_recordings", '"stretched":false', '"stretched":true', "stretched"),
        ("classifier_unequal", '"usual_steps":', '"usual_steps":1', "usual length"),
        ("classifier_table", '"slope_":', '"slope_":-', "slope"),
        ("classifier_table", '"gamma":1.0', '"gamma":-1.0', "gamma"),
        ("classifier_table", '{"shared":0}', '{"shared":99}', "shared object 99"),
        ("classifier_table", '{"shared":0}', '{"shared":1}', "shared object|does not fit"),
    ],
)
def test_an_edited_blend_or_word_of_version_2_is_refused(name, old, new, cause, path):
    refuse_edited(folder(2) / f"{name}.npz", old, new, cause, path)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("words_recordings", "[2,1,8]", "[2,1,7]", "layout_"),
        ("words_recordings", '"n_features_in_":2', '"n_features_in_":3', "number of nodes"),
        ("regressor_recordings", '"longest":8', '"longest":1000000000', "cleaning"),
        ("regressor_recordings", '"stretched":false', '"stretched":true', "stretched"),
        ("regressor_recordings", '"floor":0.1', '"floor":-0.1', "bands"),
        ("classifier_unequal", '"longest":8', '"longest":2', "usual length"),
        ("classifier_table", '"slope":', '"slope":-', "slope"),
        ("classifier_table", '"gamma":0.25', '"gamma":-0.25', "gamma"),
        ("classifier_table", '"n_channels":1', '"n_channels":2', "n_channels"),
    ],
)
def test_an_edited_blend_or_word_is_refused(name, old, new, cause, path):
    refuse_edited(folder() / f"{name}.npz", old, new, cause, path)


def refuse_edited(source, old, new, cause, path):
    header, arrays = contents(source)
    assert old in header
    np.savez(path, header=header.replace(old, new), **arrays)
    with pytest.raises(ValueError, match=f"inconsistent: .*({cause})"):
        gh.load(path)


def test_a_mix_with_fewer_signals_than_the_circuit_reads_is_refused(path):
    model = gh.load(folder() / "words_recordings.npz")
    model.mix_, model.words_ = model.mix_[:-1], []
    gh.save(model, path)
    with pytest.raises(ValueError, match="mix_ does not fit"):
        gh.load(path)


@pytest.mark.parametrize("name", ["classifier_table", "regressor_recordings"])
@ignores_doubts
def test_an_edited_array_of_a_blend_is_refused_or_leaves_a_model_that_runs(name):
    header, arrays = contents(folder() / f"{name}.npz")
    header, X = json.loads(header), load_with_notes(folder() / f"{name}.npz")[1]["input"]
    # Hundreds of the arrays describe words alike: one of each shape and type will do.
    unlike = {(array.shape, array.dtype): key for key, array in arrays.items() if array.ndim}
    n_refused = 0
    for key in unlike.values():
        array = arrays[key]
        for edited in array[1:], array + 10**6 if array.dtype.kind == "i" else array[..., 1:]:
            try:
                model = Decoder(arrays | {key: edited}, header["shared"]).decode(header["model"])
            except (ValueError, IndexError):
                n_refused += 1
            else:
                assert np.isfinite(output(model, X)).all()
    assert n_refused > len(unlike)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(failure, path, monkeypatch):
    def write_half(file, *_, **__):
        file.write(b"PK")
        raise failure

    shutil.copy(FOLDER / "svm.npz", path)
    monkeypatch.setattr(np.lib.format, "write_array", write_half)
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


def test_a_version_1_file_cannot_ask_for_endless_rotations(path):
    header, arrays = contents(FOLDER / "pooled_plane.npz")
    np.savez(path, header=header.replace('"n_rotations":2', '"n_rotations":1000000'), **arrays)
    with pytest.raises(ValueError, match="n_rotations does not fit"):
        gh.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"words": np.array([[0, 1, 3]])}, "a word"),
        ({"words": np.array([[0, 1]])}, "a word"),
        ({"words": np.zeros((1, 60), int)}, "a word"),
        ({"thresholds": np.zeros(2)}, "a threshold"),
        ({"copies": np.array([9])}, "a copy"),
        ({"copies": np.array([0]), "copy_to": -1}, "a copy"),
        ({"copies": np.array([0]), "copy_to": 10**9}, "the number of cells"),
        ({"taps": np.array([0, 1, 3])}, "a window"),
        ({"windows": Sums(np.array([0, 2, 1, 2]), np.zeros(2, int), np.ones(2))}, "a window"),
        ({"butterflies": Butterflies(np.array([[0, 1, 0, 1, 0]]), np.ones((1, 2)))}, "a pairing"),
        ({"carried": True}, "a carried stage"),
    ],
)
def test_a_stage_that_would_leave_its_cells_is_refused(change, cause):
    plain = Stage(Sums.picking(np.arange(3)), taps=np.arange(3))
    words = plain._replace(words=np.array([[0, 1, 2]]), thresholds=np.zeros(3))
    assert checked_circuit([words, plain]).n_columns == 8 + 3
    with pytest.raises(ValueError, match=cause):
        checked_circuit([words._replace(**change), plain])


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/model.npz"):
        gh.save(gh.Partition(2, []), tmp_path / "absent/model.npz")
    with pytest.raises(OSError, match="not a regular file"):
        gh.save(gh.Partition(2, []), tmp_path)
