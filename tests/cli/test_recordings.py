import io
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphhaar as gh
from graphhaar.cli import stream

FIT = "fit log.csv -o model.npz --no-validation"


@pytest.fixture
def log(tmp_path):
    """Ten stretches of 32 rows at 16 Hz, with an hour's pause in the sixth."""
    rows = np.arange(320)
    state = np.repeat(["rest", "move"] * 5, 32)
    X = np.random.default_rng(0).normal(size=(320, 3)) + 5 * (state == "move")[:, None]
    table = pd.DataFrame(X.round(3), columns=list("abc"))
    table = table.assign(time=rows / 16 + 3600 * (rows > 170), state=state, run=rows // 16)
    table.to_csv(tmp_path / "log.csv", index=False)
    return table


def table_of(result):
    return pd.read_csv(io.StringIO(result.out))


def test_lengths_in_time_and_a_window_without_readings(run, log):
    assert run(f"{FIT} --label state --window 1s --step 500ms").status == 0
    assert gh.load("model.npz").axes_.sampling_rate == 16
    log.loc[16:39, list("abc")] = np.nan
    log[:48][::-1].to_csv("new.csv", index=False)
    status, out, err = run("predict model.npz new.csv")
    assert (status, out.splitlines()[:4]) == (0, ["rest", "rest", "", ""])
    assert "2 sample(s) have no reading" in err
    table = table_of(run("predict model.npz new.csv --probabilities"))
    assert table["P(rest)"].isna().tolist() == [False, False, True, True, False]
    assert table["first row"].tolist() == [47, 39, 31, 23, 15]


def test_the_table_shows_the_target_that_is_predicted(run, log):
    run(f"{FIT} --target a --ignore state --window 8")
    table = table_of(run("predict model.npz log.csv --table"))
    assert table.a.tolist() == log.a[table["last row"]].tolist()
    assert table.time.tolist() == log.time[table["first row"]].tolist()


def test_the_final_model_has_every_window(run, log):
    log.assign(state=np.repeat(["rest", "move"], 160), time=log.index / 16).to_csv("log.csv")
    assert f"Read {2 * 37} recordings" in run(f"{FIT} --label state --window 16 --step 4").out


def test_trials_of_other_lengths(run, log):
    run(f"{FIT} --label state --trial run")
    log[:47].assign(run=np.arange(47) // 32).to_csv("new.csv", index=False)
    assert run("predict model.npz new.csv").out == "rest\nmove\n"


@pytest.mark.parametrize("trial", [None, "run", 5, "-1"])
def test_the_notes_of_version_2_still_serve(run, log, trial):
    X = log[list("abc")].to_numpy().reshape(20, 16, 3).transpose(0, 2, 1)
    cutting = {"trial": trial, "group": None, "window": None if trial else 16, "step": None}
    notes = {"columns": list("abc"), "set_aside": [3, 4, 5], "cutting": cutting, "targets": []}
    gh.save(gh.HaarScatteringClassifier().fit(X, log.state[::16]), "model.npz", notes=notes)
    log[:160].to_csv("new.csv", index=False)
    assert run("predict model.npz new.csv") == (0, "\n".join([*log.state[:160:16], ""]), "")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--trial run",
        "--window 16 --step 6",
        "--window 8 --step 20",
        "--window 12 --last-window",
        "--window 16 --pivot variable",
    ],
)
def test_rows_that_arrive_in_pieces_get_the_answers_of_a_file(run, log, monkeypatch, options):
    if "pivot" in options:
        log = log.drop(columns="run").melt(["time", "state"]).sort_values("time", kind="stable")
    Path("log.csv").write_text("# exported\n" + log.to_csv(index=False))
    assert run(f"{FIT} --label state {options}").status == 0
    lines = Path("log.csv").read_text().splitlines(keepends=True)
    stops = [*range(5), *np.random.default_rng(0).choice(len(lines), 25).tolist(), len(lines)]
    pieces = [(lines[start:stop], True) for start, stop in pairwise(sorted(stops))]
    monkeypatch.setattr(stream, "_batches", lambda encoding: iter([*pieces, ([], False)]))
    monkeypatch.setattr(sys, "stdin", io.TextIOBase())
    assert run("predict model.npz - --table").out == run("predict model.npz log.csv --table").out


def test_a_pipe_may_have_rows_of_notes_and_leave_their_cell_off_the_others(run, log, monkeypatch):
    run(f"{FIT} --label state --window 32")
    header, *rows = log[["time", *"abc"]][:128].to_csv(index=False).splitlines(keepends=True)
    note = f"{log.time[0]},,,,connected\n"
    pieces = [header.rstrip() + ",note\n", note, *rows[:40]], rows[40:100], rows[100:]
    batches = [*((piece, True) for piece in pieces), ([], False)]
    monkeypatch.setattr(stream, "_batches", lambda encoding: iter(batches))
    monkeypatch.setattr(sys, "stdin", io.TextIOBase())
    assert run("predict model.npz -").out.split() == ["rest", "move"] * 2


def test_a_late_row_holds_up_no_answer(run, log, monkeypatch, capsys):
    run(f"{FIT} --label state --window 32")
    header, *rows = log[:128].to_csv(index=False).splitlines(keepends=True)
    rows[10:12], rows[60:70] = rows[11:9:-1], [*rows[61:70], rows[60]]
    printed = []

    def batches(encoding):
        for piece in [header, *rows[:40]], rows[40:66], rows[66:100], rows[100:]:
            yield piece, True
            printed.append(capsys.readouterr().out)
        yield [], False

    monkeypatch.setattr(stream, "_batches", batches)
    monkeypatch.setattr(sys, "stdin", io.TextIOBase())
    assert run("predict model.npz -").out == ""
    assert printed == ["rest\n", "move\n"] * 2


@pytest.mark.skipif(os.name != "posix", reason="waits on a pipe")
def test_a_window_is_answered_before_the_pipe_closes(run, start, log):
    import select

    run(f"{FIT} --label state --window 32")
    header, *rows = log.to_csv(index=False).splitlines(keepends=True)
    with start("-m", "graphhaar", "predict", "model.npz", "-", stdin=subprocess.PIPE) as process:
        for piece, answer in ([header, *rows[:40]], "rest\n"), (rows[40:64], "move\n"):
            print(*piece, sep="", end="", file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 120)[0]
            assert process.stdout.readline() == answer
        print("1,warm,3,4,rest,4", file=process.stdin, flush=True)
        assert "standard input, line 66, column 'b'" in process.stderr.read()
        assert process.wait() == 1
