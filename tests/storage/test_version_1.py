import numpy as np
import pytest

import graphhaar as gh
from graphhaar.storage import load_with_notes
from tests.storage.write_version_1 import FOLDER, cases, more_layouts, output

NAMES = [*cases(), *more_layouts(), "partition"]


@pytest.mark.parametrize("name", NAMES)
def test_a_version_1_file_gives_the_output_that_it_gave_when_written(name, tmp_path):
    model, notes = load_with_notes(FOLDER / f"{name}.npz")
    np.testing.assert_allclose(output(model, notes["input"]), notes["output"], atol=1e-4)
    if "names" in notes:
        table = model.feature_table()
        assert list(table.index) == notes["names"]
        assert [len(nodes) for nodes in table.nodes] == notes["n_nodes"]
    gh.save(model, tmp_path / "again.npz")
    again = output(gh.load(tmp_path / "again.npz"), notes["input"])
    np.testing.assert_array_equal(again, output(model, notes["input"]))


def test_the_files_cover_every_class_and_layout():
    models = [gh.load(FOLDER / f"{name}.npz") for name in NAMES]
    released = {type(model) for model, _ in cases().values()}
    assert set(map(type, models)) == {*released, gh.Partition}
    layouts = [each.layout_ for each in models if isinstance(each, gh.PooledHaarScattering)]
    assert {each and each.kind for each in layouts} == {"line", "ring", "plane", "sphere", None}
