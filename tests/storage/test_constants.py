"""A saved model holds all that prediction needs: no constant of the package can move it."""

import importlib
import pkgutil
import sys

import numpy as np
import pytest

import graphhaar as gh
from graphhaar.storage import load_with_notes
from tests.simulated import ignores_doubts
from tests.storage.test_released_files import PATHS
from tests.storage.write_models import answers, noted_input

# These number things or are fixed by the hardware. They are no settings.
CODES = {
    "graphhaar.cleaning.bridging",
    "graphhaar.cleaning.readings",
    "graphhaar.inputs.time_axis",
    "graphhaar.runtime.vectors",
    "graphhaar.scattering.engine.circuit",
    "graphhaar.scattering.engine.lone",
    "graphhaar.scattering.neighbors.step",
    "graphhaar.scattering.transforms.collections.pooling",
}


def constants():
    """Each module and name that holds a named number, also where it was only imported."""
    for each in pkgutil.walk_packages(gh.__path__, "graphhaar."):
        if not each.name.endswith("__main__"):
            importlib.import_module(each.name)
    codes = {name for module in CODES for name in vars(sys.modules[module]) if name[0] != "_"}
    for module_name, module in list(sys.modules.items()):
        for name, value in vars(module).items() if module_name.startswith("graphhaar.") else ():
            if name.isupper() and type(value) in (int, float) and name not in codes:
                yield module, name


def inputs(model, notes):
    """The file's own input, and for a model that cleans, a damaged copy."""
    X = noted_input(notes)
    yield X
    if isinstance(X, np.ndarray) and getattr(model, "training_", None):
        damaged = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
        damaged[0, 0], damaged[1, 1] = np.nan, -9999
        yield damaged


@ignores_doubts
@pytest.mark.filterwarnings("ignore:The features differ")  # they are damaged on purpose
def test_doubling_every_constant_moves_no_saved_model(monkeypatch):
    def all_answers():
        for path in PATHS:
            model, notes = load_with_notes(path)
            for X in inputs(model, notes):
                yield path.name, answers(model, X)

    expected = list(all_answers())  # this also compiles each kernel, with the true constants
    places = list(constants())
    assert len(places) > 300
    for module, name in places:
        # The migrations' own constants are part of their formats.
        if not module.__name__.startswith("graphhaar.storage."):
            monkeypatch.setattr(module, name, 2 * getattr(module, name))
    for (file, before), (_, after) in zip(expected, all_answers(), strict=True):
        for name in before.keys() & {"output", "probabilities"}:
            np.testing.assert_allclose(after[name], before[name], atol=1e-4, err_msg=file)
