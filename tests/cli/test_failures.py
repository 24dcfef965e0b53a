import errno
import os
import signal
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import graphhaar as gh

FIT = "fit rooms.csv --label heating -o model.npz --no-validation"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture
def refused(run):
    """Checks that a command fails in one line and changes no file, and returns the line."""

    def run_refused(line):
        before = {path: path.read_bytes() for path in Path().iterdir()}
        status, out, err = run(line)
        assert status != 0
        assert out == ""
        assert err.startswith("graphhaar: error: ")
        assert err.count("\n") == 1
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
        return err

    return run_refused


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: command"),
        ("fit rooms.csv -o model.npz", "required: --label"),
        ("fit absent.csv --label 0 -o model.npz", "absent.csv: No such file"),
        ("fit rooms.csv --label state -o model.npz", "rooms.csv: nothing is named 'state'"),
        (f"{FIT} --graph grid:3x3", "9 nodes, but the signals have 8"),
        (
            f"{FIT} --graph doors.csv --ignore c",
            "doors.csv: 1 nodes have no column in the signals: 'c'",
        ),
        (f"{FIT} -o rooms.csv", "rooms.csv: --output would overwrite the signals"),
        (f"{FIT} -o a.png --plot ./a.png", "--plot would overwrite the output"),
        (f"{FIT} -o absent/model.npz", "absent/model.npz: its folder does not exist"),
        (f"{FIT} -o .", "this is a folder"),
        (f"{FIT} --plot picture", "picture: end it in one of .png"),
        (f"{FIT} --target a", "not allowed with argument --label"),
        (f"{FIT} --folds 1", "--folds must be 2 or more"),
        (f"{FIT} --class-weight heavy", "neither 'balanced' nor"),
        (f"{FIT} --class-weight on=2", "must name some of '007', 'NA'"),
        (f"{FIT} --window 2weeks", "nor a time such as 250ms"),
        (f"{FIT} --window 2s", "needs a clock with a unit, or --sampling-rate"),
        (f"{FIT} --encoding klingon", "unknown encoding"),
        (f"{FIT} --step 2", "--step needs --window"),
        (f"{FIT} --window 0", "'0' is not a whole number from 1 up"),
        ("fit - --label 0 --graph - -o model.npz", "only one of the signals and the graph"),
        ("predict model.npz rooms.csv -o rooms.csv", "--output would overwrite the signals"),
        ("predict model.npz rooms.csv -o labels.pdf", "end it in .csv or .xlsx"),
        ("predict absent.npz rooms.csv", "absent.npz: No such file"),
        ("predict rooms.csv rooms.csv", "rooms.csv: this is not a graphhaar model"),
        ("connectivity rooms.csv --label heating --graph path --depth 4", "limit for 8 nodes is 3"),
    ],
)
def test_a_bad_command_is_refused(line, message, refused, rooms):
    assert message in refused(line)


@pytest.mark.parametrize("cell", ["inf", "warm"])
def test_a_bad_cell_is_located_and_the_old_model_stays(cell, run, refused, rooms):
    run(FIT)
    rooms = rooms.astype(object)
    rooms.loc[38, "c"] = cell
    rooms.to_csv("rooms.csv", index=False)
    for line in FIT, "predict model.npz rooms.csv":
        assert "rooms.csv, line 40, column 'c'" in refused(line)


def test_an_error_from_the_classifier_names_the_file(refused, rooms):
    rooms.assign(heating="on").to_csv("rooms.csv", index=False)
    assert "rooms.csv: y has only one class, on" in refused(FIT)


def test_rounded_measurements_are_not_taken_for_hundreds_of_classes(refused, random):
    np.savetxt("speeds.txt", random.uniform(50, 70, (2000, 3)), "%.1f")
    assert "measurements, not class labels" in refused("fit speeds.txt --label 0 -o model.npz")


def test_predict_refuses_the_wrong_model_or_columns(run, refused, rooms):
    run(FIT)
    rooms.drop(columns="d").to_csv("fewer.csv", index=False)
    rooms.T.to_csv("transposed.csv")
    gh.save(gh.Partition(8, []), "partition.npz")
    assert "lacks 1 of the training columns: ['d']" in refused("predict model.npz fewer.csv")
    assert "file transposed" in refused("predict model.npz transposed.csv")
    assert "a Partition, not a classifier" in refused("predict partition.npz rooms.csv")


def test_a_plot_without_matplotlib_is_refused_before_the_work(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "graphhaar[plot]" in refused("demo --plot digits.png")


def test_a_model_that_cannot_be_written_leaves_no_picture(refused, rooms, monkeypatch):
    def fail(*arguments, **arrays):
        raise OSError(errno.ENOSPC, "No space left on device")

    pytest.importorskip("matplotlib")
    monkeypatch.setattr(zipfile.ZipFile, "open", fail)
    assert "model.npz: No space left" in refused(f"{FIT} --plot picture.png")


@pytest.mark.parametrize("line", ["--version", "--help", "fit --help"])
def test_help_imports_no_library(line, start):
    process = start("-X", "importtime", "-m", "graphhaar", *line.split())
    out, imports = process.communicate()
    assert process.returncode == 0
    assert (f"graphhaar {gh.__version__}" if line == "--version" else "examples:") in out
    assert "argparse" in imports
    assert "numpy" not in imports


@posix_only
def test_a_closed_pipe_is_quiet(run, start, rooms):
    run(FIT)
    with start("-m", "graphhaar", "predict", "model.npz", "rooms.csv") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@posix_only
def test_a_terminal_shows_progress_and_ctrl_c_is_quiet(start):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with start("-m", "graphhaar", "demo", stderr=terminal) as process, open(screen, "rb", 0) as tty:
        os.close(terminal)
        shown = b""
        while b"%|" not in shown:
            shown += tty.read(1000)
        process.send_signal(signal.SIGINT)
        assert (process.wait(2), process.stdout.read()) == (-signal.SIGINT, "")
