"""Whole commands in a new process: the import, a prediction, and the demo, first and later.

If GRAPHHAAR_CHECKOUT names another checkout, that runs them too.
"""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.conftest import OURS
from benchmarks.support.processes import ROOT

FOLDERS = {OURS: ROOT, "the checkout": os.environ.get("GRAPHHAAR_CHECKOUT")}
each_checkout = pytest.mark.parametrize("who", [who for who in FOLDERS if FOLDERS[who]])


def python(who, *arguments, **environment):
    command, environment = [sys.executable, *arguments], os.environ | environment
    return subprocess.run(
        command, cwd=FOLDERS[who], env=environment, capture_output=True
    ).returncode


@each_checkout
def test_import(benchmark, who):
    benchmark.group, benchmark.extra_info["who"] = "python -c 'import graphhaar'", who
    assert benchmark.pedantic(python, (who, "-c", "import graphhaar"), rounds=5) == 0


@each_checkout
@pytest.mark.parametrize("run", ["first", "later"])
def test_demo(benchmark, tmp_path, run, who):
    benchmark.group, benchmark.extra_info["who"] = f"graphhaar demo, {run} run", who
    demo = (who, "-m", "graphhaar", "demo"), {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert benchmark.pedantic(python, *demo, warmup_rounds=int(run == "later")) == 0


@each_checkout
def test_predict_one_row(benchmark, tmp_path, who):
    benchmark.group, benchmark.extra_info["who"] = "graphhaar predict, one row", who
    table, row, model = (str(tmp_path / name) for name in ("all.csv", "one.csv", "model.npz"))
    X = np.random.default_rng(0).normal(size=(200, 16))
    samples = pd.DataFrame(X).add_prefix("s").assign(y=np.where(X[:, 0] > 0, "up", "down"))
    samples.to_csv(table, index=False)
    samples[:1].to_csv(row, index=False)
    program = who, "-m", "graphhaar"
    assert python(*program, "fit", table, "--label", "y", "-o", model, "--no-validation") == 0
    predict = *program, "predict", model, row
    assert benchmark.pedantic(python, predict, rounds=3, warmup_rounds=1) == 0
