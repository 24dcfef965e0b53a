import io
import re
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphhaar as gh

FIT = "fit rooms.csv --label heating -o model.npz"
QUICK_FIT = f"{FIT} --no-validation"


def lines(labels):
    return "".join(f"{label}\n" for label in labels)


def test_fit_reports_and_predict_prints_only_labels(run, rooms):
    status, out, err = run(f"{FIT} --graph doors.csv")
    assert (status, err) == (0, "")
    X, model = rooms.drop(columns="heating"), gh.load("model.npz")
    assert out.startswith(model.summary())
    assert f"40 held-out samples, in 5 folds:\n{gh.validate(model, X, rooms.heating)}\n" in out
    assert model.graph.number_of_edges() == 7
    assert run("predict model.npz rooms.csv") == (0, lines(rooms.heating), "")
    assert gh.load("model.npz").score(rooms.drop(columns="heating"), rooms.heating) == 1


def test_predict_matches_columns_by_name(run, rooms):
    run(QUICK_FIT)
    rooms[list("hgfedcba")].assign(note="x").to_csv("new.csv", sep=";", decimal=",", index=False)
    assert run("predict model.npz new.csv") == (0, lines(rooms.heating), "")


@pytest.mark.parametrize(
    ("shape", "option", "n_times"),
    [((3, 16), "", 16), ((3, 2, 16), "", 16), ((3, 16), "--no-time", None), ((3, 4), "--time", 4)],
)
def test_the_last_axis_may_be_time(run, random, shape, option, n_times):
    y = np.arange(20) % 2
    np.savez("trials.npz", X=(random.normal(size=(20, *shape)).T + 5 * y).T, y=y)
    command = f"fit trials.npz --label y --graph ring -o model.npz --no-validation {option}"
    assert run(command).status == 0
    assert gh.load("model.npz").n_times_ == n_times
    assert run("predict model.npz trials.npz") == (0, lines(y), "")


def test_a_scorer_and_permutations(run, rooms):
    rooms.to_csv("rooms.csv", index=False)
    command = "fit rooms.csv --label heating --folds 2 -o model.npz --permutations 99 --scoring"
    out = run(f"{command} balanced_accuracy").out
    assert "balanced_accuracy" in out
    assert "p = 0.01, from 99 " in out
    assert "none of scikit-learn's scorers" in run(f"{command} auc").err


def test_numeric_targets_and_folds(run, rooms):
    X = rooms.drop(columns="heating")
    X.assign(bill=2 * X.a, loss=-X.b).to_csv("rooms.csv", index=False)
    out = run("fit rooms.csv --target bill --target loss --folds 2 -o model.npz").out
    model, y = gh.load("model.npz"), np.column_stack([2 * X.a, -X.b])
    assert str(gh.validate(model, X, y, cv=2)) in out
    predicted = np.loadtxt(io.StringIO(run("predict model.npz rooms.csv").out), delimiter=",")
    np.testing.assert_allclose(predicted, y, atol=1)
    header = run("predict model.npz rooms.csv --table").out.splitlines()[0]
    assert header == "bill,loss,predicted bill,predicted loss"
    assert "no probabilities" in run("predict model.npz rooms.csv --probabilities").err


def test_probabilities_and_missing_readings(run, rooms):
    rooms.loc[[3, 8], ["a", "g"]] = np.nan
    rooms.to_csv("rooms.csv", index=False)
    assert run(QUICK_FIT).status == 0
    out = run("predict model.npz rooms.csv --probabilities").out
    table = pd.read_csv(io.StringIO(out), dtype={"prediction": str}, keep_default_na=False)
    assert table.prediction.tolist() == rooms.heating.tolist()
    expected = gh.load("model.npz").predict_proba(rooms.drop(columns="heating"))
    np.testing.assert_allclose(table[["P(007)", "P(NA)"]], expected, atol=1e-6)


def test_a_file_without_a_header_takes_its_label_by_position(run, rooms):
    X, y = rooms.to_numpy()[:, :8].astype(float), 1 + (rooms.heating == "NA")
    np.savetxt("train.txt", np.column_stack([y, X]))
    np.save("new.npy", X)
    assert run("fit train.txt --label 0 --graph path -o model.npz --no-validation").status == 0
    for name in "train.txt", "new.npy":
        assert run(f"predict model.npz {name}") == (0, lines(y), "")


def test_images_go_through_every_command(run, random):
    y = np.arange(20) % 2
    np.savez("images.npz", X=random.random((20, 4, 6)) + 5 * y[:, None, None], y=y)
    run("fit images.npz --label y --graph grid:4x6 -o model.npz --no-validation")
    assert gh.load("model.npz").n_features_in_ == 24
    assert run("predict model.npz images.npz").out == lines(y)
    assert "Paired 24 nodes" in run("connectivity images.npz --graph grid:4x6").out


def test_groups_are_held_out_whole(run, rooms):
    rooms.assign(day=np.arange(40) // 20).to_csv("rooms.csv", index=False)
    out = run(f"{FIT} --group day").out
    X, days = rooms.drop(columns="heating"), np.arange(40) // 20
    validation = gh.validate(gh.load("model.npz"), X, rooms.heating, days)
    assert validation.n_folds == 2
    assert str(validation) in out


def test_reading_options_reach_the_reader(run, rooms):
    rooms.assign(h=np.arange(40) / 4).rename(columns={"h": "time"}).to_csv("rooms.csv", index=False)
    status, _, err = run(f"{QUICK_FIT} --ignore a --ignore b")
    assert (status, gh.load("model.npz").n_features_in_) == (0, 5)
    assert re.fullmatch(r"graphhaar: warning: rooms.csv, column 'time': it is left out.*\n", err)
    assert run(f"{QUICK_FIT} --keep time").err == ""
    assert gh.load("model.npz").n_features_in_ == 8

    Path("odd.csv").write_text("1,500;2,500;0\n1,250;2,250;1\n1,125;2,125;0\n1,750;2,750;1\n")
    command = "fit odd.csv --label -1 -o model.npz --no-validation"
    assert run(command).status == 1
    assert "4 samples" in run(f"{command} --decimal , --no-header").out
    assert "3 samples" in run(f"{command} --decimal , --header").out


@pytest.mark.parametrize("is_table", [True, False])
def test_predict_takes_a_model_saved_from_python(is_table, run, rooms):
    X = rooms.drop(columns="heating")
    model = gh.HaarScatteringClassifier(nx.path_graph("abcdefgh"), scattering=None)
    gh.save(model.fit(X if is_table else X.to_numpy(), rooms.heating), "model.npz")
    rooms.iloc[:, ::-1].to_csv("new.csv", index=False)
    assert run("predict model.npz new.csv") == (0, lines(rooms.heating), "")


def test_connectivity_counts_connected_sets(run, rooms):
    # The learned pairs are ab, cd, ef and gh, and this graph lacks gh.
    Path("doors.csv").write_text("from,to\na,b\nb,c\nc,d\nd,e\ne,f\nf,g\na,h\n")
    status, out, err = run("connectivity rooms.csv --label heating --graph doors.csv")
    assert (status, err) == (0, "")
    assert [line.split() for line in out.splitlines()[3:]] == [
        ["1", "2", "4", "75.0%"],
        ["2", "4", "2", "50.0%"],
        ["3", "8", "1", "100.0%"],
    ]


def test_connectivity_allows_for_missing_readings_and_padding(run, rooms):
    X = rooms.drop(columns="heating").to_numpy(copy=True)
    X[3, 2] = np.nan
    np.save("table.npy", X)
    recordings = np.stack([X.T, X.T[:, ::-1]])
    recordings[1, :, 10:] = np.nan
    np.save("recordings.npy", recordings)
    for name in "table.npy", "recordings.npy":
        out = run(f"connectivity {name} --graph path --depth 1").out
        assert out.split()[-4:] == ["1", "2", "4", "100.0%"]


def test_connectivity_does_not_count_constant_nodes(run, rooms):
    rooms.assign(g=50, h=60).to_csv("rooms.csv", index=False)
    out = run("connectivity rooms.csv --ignore heating --graph path --depth 1").out
    assert "2 constant nodes" in out
    assert out.split()[-4:] == ["1", "2", "3", "100.0%"]


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (QUICK_FIT, "Learned graph"),
        (f"{QUICK_FIT} --graph doors.csv", "Given graph"),
        ("fit rooms.csv --ignore heating --target a -o model.npz --no-validation", "Learned"),
        ("connectivity rooms.csv --label heating --graph doors.csv", "level 3"),
    ],
)
def test_plots_are_written(command, title, run, rooms):
    pytest.importorskip("matplotlib")
    status, _, err = run(f"{command} --plot picture.svg")
    assert (status, err) == (0, "")
    assert title in Path("picture.svg").read_text()


def test_the_demo_beats_a_plain_svm_and_recovers_the_grid(run):
    pytest.importorskip("matplotlib")
    status, out, err = run("demo --plot digits.png")
    assert (status, err) == (0, "")
    plain, paper, default = map(float, re.findall(r"([\d.]+)% +[\d.]+ s", out))
    assert default < 2.2 < paper < plain < 6
    assert float(re.search(r"^ +1 +2 +\d+ +([\d.]+)%", out, re.MULTILINE)[1]) >= 95
    assert float(re.search(r"median error ([\d.]+)", out)[1]) < 0.7
    assert Path("digits.png").read_bytes().startswith(b"\x89PNG")


def test_a_mistyped_label_gets_a_warning(run, rooms):
    rooms.loc[0, "heating"] = "NA."
    rooms.to_csv("rooms.csv", index=False)
    status, _, err = run(FIT)
    assert (status, err.count("\n")) == (0, 1)
    assert "only once, as a typo would: 'NA.'" in err


def test_the_table_has_the_ids_as_written_and_no_formula(run, rooms):
    run(QUICK_FIT)
    ids = ["007", "=1+1", "-5", "@home, upstairs"]
    rooms[:4].drop(columns="heating").assign(id=ids).to_csv("new.csv", index=False)
    expected = """id,prediction\n007,NA\n'=1+1,007\n-5,NA\n"'@home, upstairs",007\n"""
    assert run("predict model.npz new.csv --table") == (0, expected, "")
    assert run("predict model.npz new.csv -o out.csv").out == "Wrote 4 rows to out.csv.\n"
    assert Path("out.csv").read_text("utf-8-sig") == expected

    openpyxl = pytest.importorskip("openpyxl")
    run("predict model.npz new.csv -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert list(sheet.values)[1:] == list(zip(ids, rooms.heating[:4], strict=True))
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


def test_a_pipe_gets_any_label(run, rooms, monkeypatch):
    rooms.replace({"007": "włączony"}).to_csv("rooms.csv", index=False)
    run(QUICK_FIT)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252"))
    assert run("predict model.npz rooms.csv").status == 0
    assert pipe.getvalue().decode().split() == ["NA", "włączony"] * 20


def test_the_notes_of_version_1_still_serve(run, rooms):
    X = rooms.drop(columns="heating").to_numpy()
    model = gh.HaarScatteringClassifier(scattering=None).fit(X, rooms.heating)
    gh.save(model, "model.npz", notes={"columns": 8, "set_aside": [8]})
    rooms.to_csv("new.csv", index=False, header=False)
    assert run("predict model.npz new.csv") == (0, lines(rooms.heating), "")


def test_a_continuous_table_is_cut_alike_for_fit_and_predict(run, random):
    state = np.repeat(["rest", "move"] * 5, 32)
    X = random.normal(size=(320, 3)) + 5 * (state == "move")[:, None]
    pd.DataFrame(X, columns=list("abc")).assign(state=state).to_csv("steps.csv", index=False)
    command = "fit steps.csv --label state --window 16 --step 8 --graph ring -o model.npz"
    assert run(f"{command} --no-validation").status == 0
    table = pd.read_csv(io.StringIO(run("predict model.npz steps.csv --table").out))
    assert table["first row"].tolist() == list(range(0, 305, 8))
    is_whole = state[table["first row"]] == state[table["last row"]]
    assert (table.prediction == table.state)[is_whole].all()


def test_a_ts_file_brings_its_labels(run, random):
    y = ["up", "down"] * 10
    X = random.normal(size=(20, 2, 16)) + 5 * (np.array(y) == "up")[:, None, None]
    rows = [":".join(",".join(map(str, series)) for series in sample) for sample in X]
    Path("t.ts").write_text(
        lines(["@classLabel true up down", "@data", *map("{}:{}".format, rows, y)])
    )
    assert run("fit t.ts -o model.npz --no-validation --plot sensors.png").status == 0
    assert run("predict model.npz t.ts") == (0, lines(y), "")


def test_class_weights_reach_the_model(run, rooms):
    for option, weights in ("balanced", "balanced"), ("7=2.5,NA=1", {"007": 2.5, "NA": 1}):
        assert run(f"{QUICK_FIT} --class-weight {option}").status == 0
        assert gh.load("model.npz").class_weight == weights


def test_a_ts_file_of_whole_targets_trains_a_regressor(run, random):
    rows = [",".join(map(str, random.normal(y, 0.1, 9))) + f":{y}" for y in range(20)]
    Path("t.ts").write_text(lines(["@targetLabel true", "@data", *rows]))
    assert run("fit t.ts -o model.npz --no-validation").out.startswith("HaarScatteringRegressor")
