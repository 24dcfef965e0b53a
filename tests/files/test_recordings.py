import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from graphhaar.datasets import read_matching_signals, read_signals

pytestmark = pytest.mark.filterwarnings("error")

TS = "# Two sensors\n@problemName T\n@classLabel true up 07\n@DATA\n1,2,3:4,?,6:up\n\n7:8:07\n"


@pytest.fixture
def steps(write):
    """Writes a table in which the whole part of a reading is the number of its row."""

    def write_steps(header=True, **columns):
        n_rows = len(next(iter(columns.values())))
        X = np.arange(n_rows)[:, None] + np.random.default_rng(0).uniform(0.1, 0.9, (n_rows, 2))
        table = pd.DataFrame(X, columns=["a", "b"]).assign(**columns)
        return write(table.to_csv(index=False, header=header))

    return write_steps


def rows_of(recordings):
    return [[int(value) for value in first if not np.isnan(value)] for first, _ in recordings]


def test_ts_pads_unequal_lengths(write):
    signals = read_signals(write(TS, "t.ts"))
    nan = np.nan
    assert_array_equal(signals.X, [[[1, 2, 3], [4, nan, 6]], [[7, nan, nan], [8, nan, nan]]])
    assert (signals.labels.tolist(), signals.columns) == (["up", "07"], 2)


def test_ts_with_targets_or_no_labels(write):
    path = write("@targetLabel true\n@data\n1,2:0.5\n3,4:2\n", "t.ts")
    assert read_signals(path, targets=["y"]).labels.tolist() == [0.5, 2]
    assert read_signals(path).labels.tolist() == [0.5, 2]
    path = write("@classLabel false\n@data\n1,2:3,4\n", "t.ts")
    assert read_matching_signals(path, 2).tolist() == [[[1, 2], [3, 4]]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7:8:07", "7:07", "line 7: it has 1 series"),
        (":up\n", "\n", "line 5: the label is missing"),
        ("?", "x", "line 5: .*'x'"),
        ("@DATA", "", "no samples follow"),
        (":07\n", ":0\n", "line 7: the label '0' is not among"),
        ("@problemName T", "@equalLength true", "line 7: it is not as long"),
    ],
)
def test_a_bad_ts_file(write, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_signals(write(TS.replace(old, new), "t.ts"))


@pytest.mark.parametrize(
    ("text", "targets", "labels"),
    [
        ("@targetlabel false\n@data\n1,2:3,4:\n5,6:7,8:\n", [], None),
        ("@data\n1,2:3,4:1\n5,6:7,8:2\n", [], ["1", "2"]),
        ("@classLabel true 0.5 1.5\n@data\n1,2:3,4:0.5\n5,6:7,8:1.5\n", ["y"], [0.5, 1.5]),
        ("@timeStamps true\n@data\n(0,1),(5,2):(0,3),(5,4)\n(0,5),(5,6):(0,7),(5,8)", [], None),
    ],
)
def test_ts_as_its_writers_leave_it(write, text, targets, labels):
    signals = read_signals(write(text, "t.ts"), targets=targets)
    assert_array_equal(signals.X, np.arange(1, 9).reshape(2, 2, 2))
    assert (signals.labels if labels is None else signals.labels.tolist()) == labels


def test_ts_with_dates_must_be_evenly_spaced(write):
    text = "@timeStamps true\n@targetLabel true\n@data\n"
    text += ",".join(f"(2030-01-01 08:{minute}0:00,{minute})" for minute in range(3)) + ":7"
    assert read_signals(write(text, "t.ts")).X.tolist() == [[[0, 1, 2]]]
    text += ",".join(["\n(2030-01-01 08:00:00,5)", "(2030-01-01 08:10:00,6)"])
    with pytest.warns(UserWarning, match="interpolated at steps of 600"):
        X = read_signals(write(text + ",(2030-01-01 08:30:00,8):9", "t.ts")).X
    assert_array_equal(X[:, 0], [[0, 1, 2, np.nan], [5, 6, np.nan, 8]])


@pytest.mark.parametrize("padding", ["NaN", ""])
def test_ragged_series_keep_their_padding(write, padding):
    text = f"1\t0.5\t{padding}\t{padding}\n" * 50 + "2\t1.5\t2.5\t3.5\n"
    signals = read_signals(write(text), 0)
    assert_array_equal(signals.X, [[0.5, np.nan, np.nan]] * 50 + [[1.5, 2.5, 3.5]])


@pytest.mark.parametrize("header", [True, False])
def test_trials_end_where_the_trial_or_the_group_changes(steps, header):
    path = steps(header, y=list("uuuvvvv"), trial=[1, 1, 1, 2, 2, 2, 2], who=list("AAAAABB"))
    signals = read_signals(path, 2, -1, trial=3)
    assert rows_of(signals.X) == [[0, 1, 2], [3, 4], [5, 6]]
    assert (signals.labels.tolist(), signals.groups.tolist()) == (list("uvv"), list("AAB"))
    again = read_matching_signals(path, signals.columns, signals.set_aside, signals.cutting)
    assert_array_equal(again, signals.X)
    with pytest.raises(ValueError, match="lacks the column .* which marks the trials"):
        read_matching_signals(steps(header, a=np.arange(7) + 0.5), 2, [], signals.cutting)


def test_windows_span_no_change_of_label_and_new_files_are_cut_alike(steps):
    path = steps(y=list("uuuuuvvvvu"), who=list("AAAAABBBBB"))
    with pytest.warns(UserWarning, match=r"1 run\(s\) of rows have no room"):
        signals = read_signals(path, "y", "who", window=3, step=2)
    assert rows_of(signals.X) == [[0, 1, 2], [2, 3, 4], [5, 6, 7]]
    again = read_matching_signals(path, signals.columns, signals.set_aside, signals.cutting)
    assert rows_of(again) == [[0, 1, 2], [2, 3, 4], [5, 6, 7], [7, 8, 9]]


def test_a_window_takes_the_targets_of_its_last_row(steps):
    path = steps(u=[1, 2, 3, 4.5], v=[5, 6, 7, 8])
    assert read_signals(path, targets=["u", "v"], window=2).labels.tolist() == [[2, 6], [4.5, 8]]


@pytest.mark.parametrize("seed", range(20))
def test_no_time_step_is_in_two_groups(steps, seed):
    random = np.random.default_rng(seed)
    window, step, n_runs = random.integers([2, 1, 2], [12, 14, 12]).tolist()
    lengths = random.integers(10 * window, 20 * window, n_runs)
    y = np.repeat(np.arange(n_runs) % 2, lengths)
    with warnings.catch_warnings(action="ignore"):
        signals = read_signals(steps(y=y), "y", window=window, step=step)
    group_of = {}
    for rows, label, group in zip(rows_of(signals.X), signals.labels, signals.groups, strict=True):
        assert rows == list(range(rows[0], rows[0] + window))
        assert set(y[rows]) == {int(label)}
        assert all(group_of.setdefault(row, group) == group for row in rows)
    n_windows = sum((length - window) // step + 1 for length in lengths)
    assert len(signals.X) + (len(signals.spare.X) if signals.spare else 0) == n_windows
    assert all(len(set(signals.groups[signals.labels == label])) >= 4 for label in "01")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trial": "run"}, "line 2: the label changes within a trial"),
        ({"trial": "turn", "ignore": ["run"]}, "most trials have one row"),
        ({"window": 3, "ignore": ["run"]}, "the longest run .* has 2"),
        ({"step": 2}, "a step needs a window"),
    ],
)
def test_what_cannot_be_cut(steps, options, message):
    path = steps(y=list("uuvv"), run=[1] * 4, turn=[1, 2] * 2)
    with pytest.raises(ValueError, match=message):
        read_signals(path, "y", **options)


def test_the_last_window_may_end_on_the_last_row(steps):
    path = steps(y=list("uuuuuvvv"))
    signals = read_signals(path, "y", window=3, last_window=True, keep=["a", "b"], group="y")
    assert rows_of(signals.X) == [[0, 1, 2], [2, 3, 4], [5, 6, 7]]


def test_a_window_needs_only_the_target_of_its_last_row(steps):
    path = steps(u=[np.nan, 7.5, 1, np.nan, 3, 2])
    with pytest.warns(UserWarning, match=r"1 sample\(s\) have no label or target"):
        signals = read_signals(path, targets=["u"], window=2)
    assert (rows_of(signals.X), signals.labels.tolist()) == ([[0, 1], [4, 5]], [7.5, 2])


def test_windows_end_on_rare_targets(steps):
    path = steps(u=pd.Series({2: 7.5, 8: 1.5}, range(12)))
    assert rows_of(read_signals(path, targets=["u"], window=2).X) == [[1, 2], [7, 8]]


def test_a_trial_may_have_its_label_in_one_row(steps):
    signals = read_signals(
        steps(y=["u", "", "", "", "v", ""], run=[1, 1, 1, 2, 2, 2]), "y", trial="run"
    )
    assert (rows_of(signals.X), signals.labels.tolist()) == ([[0, 1, 2], [3, 4, 5]], ["u", "v"])


@pytest.mark.parametrize("quiet", ["", "0"])
@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"window": 2}, [[1, 2], [5, 6], [8, 9]]),
        ({"trial": "y"}, [[1, 2, 3, 4], [5, 6, 7], [8, 9, 10]]),
    ],
)
def test_event_markers_start_trials(steps, quiet, options, rows):
    path = steps(y=pd.Series({1: "2", 5: "1", 8: "2"}, range(11)).fillna(quiet))
    with pytest.warns(UserWarning, match="it marks events"):
        signals = read_signals(path, "y", **options)
    assert (rows_of(signals.X), signals.labels.tolist()) == (rows, ["2", "1", "2"])
    assert rows_of(read_matching_signals(path, signals.columns, [2], signals.cutting)) == rows


def test_a_new_ts_file_is_brought_to_the_step_of_training(write):
    def stamped(times):
        return write("@timeStamps true\n@data\n" + ",".join(f"({t},{t})" for t in times), "t.ts")

    signals = read_signals(stamped([0, 10, 20, 30]))
    for times in range(0, 31, 5), [0, 4, 9, 12, 19, 24, 30], [0, 14, 20, 34]:
        with pytest.warns(UserWarning, match="interpolated at steps of 10"):
            X = read_matching_signals(stamped(times), 1, [], signals.cutting)
        assert_array_equal(X, signals.X)
    with pytest.raises(ValueError, match="20 apart in time, and those of training were 10"):
        read_matching_signals(stamped([0, 20, 40]), 1, [], signals.cutting)
