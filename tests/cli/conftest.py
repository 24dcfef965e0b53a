import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import graphhaar as gh
from graphhaar.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run_command


@pytest.fixture
def start(tmp_path):
    """Starts Python in a process of its own, in the same folder."""

    def start_python(*arguments, **streams):
        environment = os.environ | {"PYTHONPATH": str(Path(gh.__file__).parents[1])}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, *arguments]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **streams)

    return start_python


@pytest.fixture
def rooms(tmp_path):
    """Eight rooms in a row, of which the first four are warm when the heating is on."""
    is_on = np.arange(40) % 2 == 1
    noise = np.random.default_rng(0).normal(size=(40, 4)).repeat(2, axis=1)
    noise += np.random.default_rng(1).normal(scale=0.1, size=noise.shape)
    table = pd.DataFrame(noise + 10 * np.outer(is_on, np.arange(8) < 4), columns=list("abcdefgh"))
    table = table.round(3).assign(heating=np.where(is_on, "007", "NA"))
    table.to_csv(tmp_path / "rooms.csv", index=False)
    (tmp_path / "doors.csv").write_text("from,to\na,b\nb,c\nc,d\nd,e\ne,f\nf,g\ng,h\n")
    return table
