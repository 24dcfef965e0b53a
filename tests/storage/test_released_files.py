import re

import numpy as np
import pytest

import graphhaar as gh
from graphhaar.storage import load_with_notes
from graphhaar.storage.archive import FORMAT_VERSION
from graphhaar.storage.schema import SCHEMA
from tests.simulated import ignores_doubts
from tests.storage.write_models import answers, cases, folder, noted_input, output

PATHS = [path for n in range(FORMAT_VERSION) for path in sorted(folder(n + 1).glob("*.npz"))]


@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
@ignores_doubts
def test_a_file_gives_the_answers_that_it_gave_when_written(path, tmp_path):
    model, notes = load_with_notes(path)
    X = noted_input(notes)
    found = answers(model, X)
    for name in notes.keys() - {"input", "columns"}:
        if name in ("output", "probabilities"):
            np.testing.assert_allclose(found[name], notes[name], atol=1e-4, err_msg=name)
        else:
            assert list(found[name]) == list(notes[name]), name
    gh.save(model, tmp_path / "again.npz")
    np.testing.assert_array_equal(output(gh.load(tmp_path / "again.npz"), X), found["output"])


def test_the_current_files_cover_every_case_and_class():
    paths, kinds = list(folder().glob("*.npz")), set()
    assert {path.stem for path in paths} == {*cases(), "partition"}
    for path in paths:
        with np.load(path) as archive:
            kinds.update(re.findall(r'{"(\w+)":', archive["header"].item().decode()))
    assert not SCHEMA.keys() - kinds


def test_the_version_1_files_cover_every_layout():
    layouts = [gh.load(path).layout_ for path in folder(1).glob("pooled_*.npz")]
    assert {each and each.kind for each in layouts} == {"line", "ring", "plane", "sphere", None}


def test_a_version_1_classifier_is_an_uncalibrated_blend_of_one():
    model, notes = load_with_notes(folder(1) / "classifier_beside_signals.npz")
    (member,) = model.members_
    assert member.view.signal_weight > 0
    assert model.cv_results_["with_signal"][model.best_index_]
    assert not hasattr(model, "predict_proba")
    assert "beside the signals" in model.summary()
    with pytest.raises(ValueError, match="NaN"):
        model.predict(notes["input"] * np.nan)


def test_the_many_channels_of_version_1_stay_channels_in_a_new_fit():
    model, notes = load_with_notes(folder(1) / "classifier_eight_channels.npz")
    model.fit(notes["input"], np.arange(8) % 2)
    assert (model.n_channels_, model.n_times_) == (8, None)
    assert model.predict_proba(notes["input"]).shape == (8, 2)
