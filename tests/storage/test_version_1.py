import numpy as np
import pytest

import graphhaar as gh
from graphhaar.storage import load_with_notes
from graphhaar.storage.kinds import ESTIMATORS
from tests.storage.write_version_1 import FOLDER, cases, output

NAMES = [*cases(), "partition"]


@pytest.mark.parametrize("name", NAMES)
def test_a_version_1_file_gives_the_output_that_it_gave_when_written(name):
    model, notes = load_with_notes(FOLDER / f"{name}.npz")
    np.testing.assert_allclose(output(model, notes["input"]), notes["output"], atol=1e-4)


def test_the_files_cover_every_class_and_layout():
    models = [gh.load(FOLDER / f"{name}.npz") for name in NAMES]
    assert set(map(type, models)) == {*ESTIMATORS.values(), gh.Partition}
    layouts = [each.layout_ for each in models if isinstance(each, gh.PooledHaarScattering)]
    assert {each and each.kind for each in layouts} == {"line", "ring", "plane", "sphere", None}
