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
    with pytest.raises(ValueError, match="'cage': these whole numbers may be ids or readings"):
        read_signals(path)
    assert read_signals(path, group="cage").columns == NAMES


@pytest.mark.parametrize("separator", ";\t")
def test_points_that_may_mark_thousands_are_asked_about(write, separator):
    text = "a;b\n1.099;999\n989;1.263\n".replace(";", separator)
    with pytest.raises(ValueError, match="line 2: '1.099' is ambiguous.*--decimal"):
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


def test_names_of_groups_above_the_header_are_pointed_out(write):
    with pytest.raises(ValueError, match="remove any rows above the header"):
        read_signals(write("Rooms,Rooms,Result\na,b,y\n0.5,1,on\n2.5,3,off\n"), "y")


@pytest.mark.parametrize("last", ["Total,4,", "Source: our survey,,"])
def test_a_row_under_the_table_is_not_predicted(write, last):
    with pytest.raises(ValueError, match="line 4: .*Remove"):
        read_matching_signals(write(f"id,a,b\n1,1.5,2\n2,2.5,3\n{last}\n"), ["a", "b"])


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
