"""Whole commands in a new process: the import, and the demo with and without compiling.

If GRAPHHAAR_CHECKOUT names another checkout, that runs them too.
"""

import os
import subprocess
import sys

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
