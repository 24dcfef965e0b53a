"""Rows and columns that may or may not be data: each is right, or is asked about."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from graphhaar.datasets import read_matching_signals, read_signals

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(30, 8)).round(3)
COUNTS = RANDOM.integers(100, 900, (30, 8))
LABELS = ["elm", "oak"] * 15
NAMES = list("abcdefgh")


def csv(X, names=None, **more):
    return pd.DataFrame(X, columns=names).assign(**more).to_csv(index=False, header=bool(names))


@pytest.mark.parametrize("label", ["variety", -1])
def test_names_that_are_numbers_are_found_again_in_any_spelling(write, label):
    names = [f"{4000.5 - 2 * i:.2f}" for i in range(8)]
    signals = read_signals(write(csv(NOISE, names, variety=LABELS)), label)
    assert (signals.columns, signals.labels.tolist()) == (names, LABELS)
    new = write(csv(NOISE[:4, ::-1], [float(name) for name in names[::-1]]))
    assert_array_equal(read_matching_signals(new, names), NOISE[:4])
    with pytest.raises(ValueError, match="may be names or a sample"):
        read_matching_signals(write(csv(NOISE, [float(name) + 1 for name in names])), names)


@pytest.mark.parametrize("columns", [8, NAMES, list("01234567")])
def test_a_large_first_row_is_predicted_like_any_other(write, columns):
    X = COUNTS * np.where(np.arange(30) == 0, 1000, 1)[:, None]
    assert_array_equal(read_matching_signals(write(csv(X)), columns), X)


@pytest.mark.parametrize(
    "text",
    [
        csv(COUNTS, list(range(800, 720, -10))),
        csv(COUNTS, (1000 * COUNTS[0]).tolist()),
        csv(NOISE, (NOISE[0] + 1).tolist(), variety=LABELS),
    ],
    ids=["even steps", "large", "a label that never comes again"],
)
def test_a_first_row_in_doubt_is_asked_about(write, text):
    with pytest.raises(ValueError, match="line 1: .*--header"):
        read_signals(write(text))


@pytest.mark.parametrize("first", ["% humidity", "# of cars", "#cars"])
def test_a_name_may_start_like_a_comment(write, first):
    names = [first, *NAMES[1:]]
    signals = read_signals(write(csv(NOISE, names, state=LABELS)), "state")
    assert signals.columns == names
    for order in slice(None), slice(None, None, -1):
        new = write(csv(NOISE[:, order], names[order]))
        assert_array_equal(read_matching_signals(new, names), NOISE)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, COUNTS[:, 0]) for name in ("PatientID", "SUBJECT", "trial_no", "Sample Index")),
        ("tick", np.arange(30) / 250),
        ("Time (s)", np.arange(30) % 5 / 100),
    ],
)
def test_ids_counters_and_clocks_are_no_signal(write, name, cells):
    path = write(csv(NOISE, NAMES, **{name: cells}))
    with pytest.warns(UserWarning, match="left out, as it holds .*--keep"):
        assert read_signals(path).columns == NAMES
    assert read_signals(path, keep=[name]).columns == [*NAMES, name]


def test_measurements_stay_whatever_their_name_or_trend(write):
    names = ["s0", "time", "class", "grid_id", "row", "sample", "ID", "t"]
    X = np.column_stack([np.abs(NOISE[:, 0]).cumsum().round(3), NOISE[:, 1:]])
    assert read_signals(write(csv(X, names, humid=COUNTS[:, 0]))).columns == [*names, "humid"]


@pytest.mark.parametrize("cages", [np.repeat([17, 4, 90, 31, 8], 6), RANDOM.permutation(30) // 3])
def test_whole_numbers_in_runs_or_in_equal_shares_are_asked_about(write, cages):
    path = write(csv(NOISE, NAMES, cage=cages))
    with pytest.raises(ValueError, match="'cage': these may be ids, times or readings"):
        read_signals(path)
    assert read_signals(path, group="cage").columns == NAMES


@pytest.mark.parametrize("separator", ";\t")
def test_points_that_may_mark_thousands_are_asked_about(write, separator):
    text = "a;b\n1.099;999\n989;1.263\n".replace(";", separator)
    with pytest.raises(ValueError, match="line 2, column 'a': '1.099' is ambiguous.*--decimal"):
        read_signals(write(text))
    assert read_signals(write(text), decimal=",").X["a"].tolist() == [1099, 989]
    assert read_signals(write(text), decimal=".").X["a"].tolist() == [1.099, 989]


@pytest.mark.parametrize("row", ['"1,234.5";0.5', "1.234,5;0,5", "1\xa0234,5;0,5", "1'234.5;0.5"])
def test_thousands_beside_a_decimal_mark_are_read(write, row):
    assert read_signals(write(f"a;b\n{row}\n")).X.to_numpy().tolist() == [[1234.5, 0.5]]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('"a" "b" "y"\n"1" 0.5 1 "on"\n"2" 2.5 3 "off"\n', "holds ids"),
        ("a,b,y\nmV,°C,-\n0.5,1,on\n2.5,3,off\n", "line 2: .* row of units"),
        ("Rooms,,\n\na,b,y\n0.5,1,on\n2.5,3,off\n", "line 1: .* as a title"),
        ("sep=,\na,b,y\n0.5,1,on\n2.5,3,off\n", "as a title"),
        ("Exported by,Ana\nMarch\na,b,y\n0.5,1,on\n2.5,3,off\n", r"2 row\(s\) are left out"),
    ],
)
def test_what_is_set_aside_is_reported(write, text, reason):
    with pytest.warns(UserWarning, match=reason):
        signals = read_signals(write(text), -1)
    assert signals.X.to_dict("list") == {"a": [0.5, 2.5], "b": [1, 3]}


@pytest.mark.parametrize(
    ("names", "columns"), [("a,b,y", ["a", "b"]), ("a,a,y", ["hall a", "attic a"])]
)
def test_names_of_groups_above_the_header(write, names, columns):
    groups = "hall,hall,y" if names == "a,b,y" else "hall,attic,hall"
    signals = read_signals(write(f"{groups}\n{names}\n0.5,1,on\n2.5,3,off\n"), -1)
    assert (signals.columns, signals.labels.tolist()) == (columns, ["on", "off"])


def test_a_row_under_the_table_does_not_pass_for_a_sample(write):
    text = "id,a,b\n1,1.5,2\n2,2.5,3\n"
    with pytest.raises(ValueError, match="line 4: .*Remove"):
        read_matching_signals(write(text + "Total,4,"), ["a", "b"])
    with pytest.warns(UserWarning, match=r"1 sample\(s\) have no reading"):
        read_matching_signals(write(text + "Source: our survey,,"), ["a", "b"])


@pytest.mark.parametrize(
    ("text", "columns", "set_aside", "message"),
    [
        ("P1,,\nP2,1.5,2\nP3,1,2\n", 2, [0], "line 1: this may be a title"),
        ("1,0.5,\n2,0.7,\n", 2, [0], "column 2 .*Write NA"),
        ("1,2,3,4,5\n5,3,3,1,1\n", 5, [], "may be names or a sample"),
    ],
)
def test_prediction_never_shifts_a_row_or_a_column(write, text, columns, set_aside, message):
    with pytest.raises(ValueError, match=message):
        read_matching_signals(write(text), columns, set_aside)


def test_an_empty_row_among_new_samples_is_reported(write):
    with pytest.warns(UserWarning, match=r"1 row\(s\) of empty cells"):
        X = read_matching_signals(write("a,b\n1,2\n,\n\n3,4\n,\n"), ["a", "b"])
    assert X["a"].tolist() == [1, 3]


def test_a_title_above_numbers_is_no_header(write):
    with pytest.warns(UserWarning, match="as a title"):
        assert read_signals(write("Run 7,,\n9,2,3\n4,5,7\n")).X.tolist() == [[9, 2, 3], [4, 5, 7]]


@pytest.mark.parametrize("name", ["T_in", "T", "NO", "t_out", "wait_time", "step", "No."])
def test_a_name_alone_removes_no_column(write, name):
    assert read_signals(write(csv(NOISE, NAMES, **{name: COUNTS[:, 0] % 23}))).columns[-1] == name


def test_an_id_whose_values_do_not_show_it_is_asked_about(write):
    with pytest.raises(ValueError, match="'subject': these may be ids.*--group"):
        read_signals(write(csv(NOISE, NAMES, subject=COUNTS[:, 0] % 7)))


def test_words_are_inputs_in_training_and_in_prediction(write):
    valve = ["on", "Off", "none", "", "ON", "on"] * 5
    with pytest.warns(UserWarning, match="'valve': its words are an input"):
        signals = read_signals(write(csv(NOISE[:, :1], ["a"], valve=valve, y=LABELS)), "y")
    assert (signals.columns, signals.n_categories) == (
        ["a", "valve=Off", "valve=none", "valve=on"],
        3,
    )
    expected = [[0, 0, 1], [1, 0, 0], [0, 1, 0], [np.nan] * 3, [0, 0, 1]]
    assert_array_equal(signals.X.iloc[:5, 1:], expected)
    with pytest.warns(UserWarning, match="'stuck' did not occur in training"):
        X = read_matching_signals(write("valve,a\noff,1\nstuck,2\n"), signals.columns)
    assert_array_equal(X, [[1, 1, 0, 0], [2, 0, 0, 0]])


def test_words_in_a_file_without_a_header(write):
    path = write(csv(NOISE[:, :1], y=LABELS, valve=["on", "on", "off"] * 10, b=NOISE[:, 1]))
    signals = read_signals(path, 1, keep=[2])
    assert_array_equal(signals.X.iloc[:, 3], [1, 1, 0] * 10)
    assert_array_equal(read_matching_signals(path, signals.columns, signals.set_aside), signals.X)
    X = read_matching_signals(write("0.5,off,7\n"), signals.columns, signals.set_aside)
    assert_array_equal(X, [[0.5, 7, 1, 0]])


def test_one_subject_in_two_spellings_is_one_group(write):
    who = ["Anna"] * 14 + ["ANNA"] + ["1.1"] * 5 + ["1.10"] * 5 + ["7"] * 4 + ["7.0"]
    groups = read_signals(write(csv(NOISE, NAMES, who=who)), group="who").groups
    assert set(groups) == {"Anna", "1.1", "1.10", "7"}


@pytest.mark.parametrize("gap", ["", "nan", "#N/A", "?"])
def test_a_row_without_a_label_is_left_out_and_counted(write, gap):
    with pytest.warns(UserWarning, match=r"2 sample\(s\) have no label"):
        signals = read_signals(write(csv(NOISE, NAMES, y=[gap, gap, *LABELS[2:]])), "y")
    assert signals.labels.tolist() == LABELS[2:]
    assert_array_equal(signals.X, NOISE[2:])


def test_a_decimal_comma_may_show_only_in_the_first_row(write):
    assert read_signals(write("0,5;1\n2;3\n")).X.tolist() == [[0.5, 1], [2, 3]]
