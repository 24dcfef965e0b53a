"""Whole commands in a new process: the import, and the demo with and without compiling."""

import os
import subprocess
import sys

import pytest


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True).returncode


def test_import(benchmark):
    benchmark.group = "python -c 'import graphhaar'"
    assert benchmark.pedantic(python, ("-c", "import graphhaar"), rounds=5) == 0


@pytest.mark.parametrize("run", ["first", "later"])
def test_demo(benchmark, tmp_path, run):
    benchmark.group = f"graphhaar demo, {run} run"
    demo = ("-m", "graphhaar", "demo"), {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert benchmark.pedantic(python, *demo, warmup_rounds=int(run == "later")) == 0
