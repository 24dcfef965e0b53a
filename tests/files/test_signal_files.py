import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from graphhaar.datasets import read_matching_signals, read_signals

pytestmark = pytest.mark.filterwarnings("error")

PLAIN = "a,b,c,state\n1.5,-2,3,on\n4,5.25,6,off\n7,8,1e-3,on\n"
VALUES = [[1.5, -2, 3], [4, 5.25, 6], [7, 8, 0.001]]
NOISE = np.random.default_rng(0).uniform(1, 70, (30, 8)).round(3)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace("1.5", '"1,5"').replace("5.25", '"5,25"'),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", ",,\n"),
        "\n" + PLAIN.replace("\n", "\n \n") + ",,,\n",
        "# rooms, all\n" + PLAIN,
        "#rooms\n#by hand\n" + PLAIN,
        PLAIN.replace("\n", ";\n"),
        PLAIN.replace("state", "State").replace("-2", "\N{MINUS SIGN}2"),
    ],
)
def test_every_way_of_saving_gives_the_same_signals(write, text):
    signals = read_signals(write(text), label="state")
    assert signals.columns == list(signals.X) == ["a", "b", "c"]
    assert_array_equal(signals.X, VALUES)
    assert signals.labels.tolist() == ["on", "off", "on"]
    assert_array_equal(read_matching_signals(write(text), ["c", "a"]), np.take(VALUES, [2, 0], 1))


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.integers(0, 999),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), (",", ",")]),
    st.booleans(),
    st.integers(0, 6),
    st.lists(st.sampled_from(["007", "NA", "1.50"]), min_size=1, max_size=4)
    | st.lists(st.sampled_from(["NA", "a b", 'x,"y"', "é"]), min_size=1, max_size=4),
)
def test_what_pandas_writes_comes_back(write, seed, marks, header, place, labels):
    X = np.random.default_rng(seed).normal(size=(len(labels), 6)) * 10.0 ** (seed % 13 - 6)
    table = pd.DataFrame(X, columns=list("abcdef"))
    table.insert(place, "y", labels)
    text = table.to_csv(sep=marks[0], decimal=marks[1], header=header, index=False)
    signals = read_signals(write(text), label=place)
    assert_allclose(signals.X, X, rtol=1e-7)
    assert signals.labels.tolist() == labels
    assert signals.columns == (list("abcdef") if header else 6)


@pytest.mark.parametrize("width", [3, 120])
@pytest.mark.parametrize("late", ["007", "1e3", "NA", ' "a,b"', ' "on"'])
@pytest.mark.parametrize("usual", ["8", "off", "0.50"])
def test_a_late_label_stays_as_written_in_a_table_of_any_width(write, width, usual, late):
    rows = ["0.5," * width + label for label in [usual] * 60 + [late]]
    assert read_signals(write("\n".join(rows)), -1).labels[-2:].tolist() == [
        usual,
        late.strip(' "'),
    ]


def test_a_class_called_average_is_no_summary(write):
    text = "a,y\n0.001,average\n0.002,good\n0.003,average\n"
    assert len(read_signals(write(text), "y").X) == 3


def test_the_ucr_layout(write):
    text = io.StringIO()
    np.savetxt(text, np.column_stack([[2, -1, 2], VALUES]), "%16.7e", delimiter="")
    signals = read_signals(write(text.getvalue()), label="0")
    assert_array_equal(signals.X, VALUES)
    assert (signals.labels.tolist(), signals.columns) == (["2", "-1", "2"], 3)


def test_label_and_group_by_name_or_position(write):
    signals = read_signals(write(PLAIN), label=-1, group="a", ignore=["1"])
    assert (signals.columns, signals.set_aside) == (["c"], [0, 1, 3])
    assert signals.groups.tolist() == ["1.5", "4", "7"]


@pytest.mark.parametrize(
    ("names", "prefix"),
    [(range(8), ""), (range(1, 9), ""), (range(773869, 700000, -9999), ""), ("abcdefgh", "# ")],
)
def test_headers_of_numbers_and_headers_in_a_comment(write, names, prefix):
    signals = read_signals(
        write(prefix + pd.DataFrame(NOISE, columns=list(names)).to_csv(index=False))
    )
    assert signals.columns == list(map(str, names))
    assert_array_equal(signals.X, NOISE)


@pytest.mark.parametrize("X", [NOISE, NOISE.astype(int), NOISE[:1], np.arange(40).reshape(5, 8)])
def test_a_first_sample_is_no_header(write, X):
    assert_array_equal(read_signals(write(pd.DataFrame(X).to_csv(index=False, header=False))).X, X)


@pytest.mark.parametrize("names", [[12, 7, 31, 40, 2, 19, 55, 23], np.arange(8) + 400.5])
def test_a_doubtful_header_is_asked_about(write, names):
    path = write(pd.DataFrame(NOISE, columns=names).to_csv(index=False))
    with pytest.raises(ValueError, match="line 1: these numbers may be names or a sample"):
        read_signals(path)
    assert [len(read_signals(path, header=header).X) for header in (True, False)] == [30, 31]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(30)),
        ("Unnamed: 0", np.arange(30) * 7 % 30),
        ("Sample ID", np.arange(30) * 7 % 30),
        ("t", 1.7e9 + NOISE[:, 0].cumsum()),
        ("when", pd.date_range("2024-01-01", periods=30, freq="h")),
        ("when", ["31.12.2024"] * 30),
        ("note", [f"sample number {row}" for row in range(30)]),
    ],
)
def test_index_time_and_word_columns_are_left_out_aloud(write, name, cells):
    table = pd.DataFrame(NOISE, columns=list("abcdefgh"))
    table.insert(0, name, cells)
    with pytest.warns(UserWarning, match="left out"):
        signals = read_signals(write(table.to_csv(index=False)))
    assert_array_equal(signals.X, NOISE)


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "?", "nULL"])
def test_missing_readings_pass_and_make_no_header(write, mark):
    signals = read_signals(write(f"{mark},1.5\n2.5,{mark}\n3.5,4.5\n"))
    assert_array_equal(signals.X, [[np.nan, 1.5], [2.5, np.nan], [3.5, 4.5]])


def test_a_signal_that_looks_like_an_id_can_be_kept(write):
    assert read_signals(write("HI,ID,IL\n1,2,3\n"), keep=["ID"]).columns == ["HI", "ID", "IL"]


def test_an_ambiguous_comma_needs_the_option_or_other_evidence(write):
    text = "a;b\n" + "1,234;5\n" * 42
    with pytest.raises(ValueError, match="line 2, column 'a': '1,234' is ambiguous"):
        read_signals(write(text))
    assert read_signals(write(text), decimal=",").X["a"][0] == 1.234
    assert read_signals(write(text + "0,5;1\n")).X["a"][0] == 1.234


def test_labels_that_look_alike_stay_apart_aloud(write):
    with pytest.warns(UserWarning, match="look alike"):
        signals = read_signals(write(PLAIN.replace("off", "On")), "state")
    assert signals.labels.tolist() == ["on", "On", "on"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("5.25", "#DIV/0!"), "line 3, column 'b': '#DIV/0!' is not a finite"),
        (PLAIN.replace("1.5", "high"), "line 2, column 'a': 'high' is not a finite number"),
        (PLAIN.replace("-2", "high"), "line 2, column 'b': 'high' is not a finite number"),
        (PLAIN.replace("5.25", "inf"), "line 3, column 'b': 'inf' is not a finite"),
        (PLAIN.replace("off", "").replace("on", ""), "no sample has both"),
        (PLAIN.replace("5.25", "5,25"), "line 3: the row has 5 cell"),
        (PLAIN.replace(".", ","), "line 2: the row has 5 cell"),
        (PLAIN + "1,2,3,on\n" * 50 + "1,2,3,4,on", "line 55: the row has 5 cell"),
        (PLAIN + "1,2,on", "line 5: the row has 3 cell"),
        (PLAIN + "1,2,3,on\n" * 50 + '1,2,3,"on\n1,2,3,on"', "line 55: a quote is not closed"),
        (PLAIN + "12.5,11.25,9.001,Total", "line 5: 'Total' marks a summary"),
        (PLAIN.replace("b", "a"), "two columns are named 'a'"),
        (PLAIN.replace("b", ""), r"column 1 \(from 0\): the header gives it no name"),
        (PLAIN.replace("state", "mode"), "nothing is named 'state'; the names are"),
        ("a,1,4,7\nb,2,5,8\nstate,on,off,on\n", "transposed"),
        ("a,state\n" + "".join(f"1,{x}\n" for x in NOISE[:, 0]), "measurements, not class"),
        ("a,b,state\n", "no rows under the header"),
        (" \n", "the file is empty"),
        (PLAIN.replace("5.25", "5\0.25"), "line 3: a NUL byte"),
    ],
)
def test_an_error_is_one_line_with_file_place_and_cause(write, content, message):
    path = write(content)
    with pytest.raises(ValueError, match=message) as caught:
        read_signals(path, label="state")
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["absent.csv", "absent.npy"])
def test_a_missing_file(tmp_path, name):
    with pytest.raises(ValueError, match=f"{name}: No such file"):
        read_signals(tmp_path / name)


@pytest.mark.parametrize("columns", [["a", "b", "c"], 3])
@pytest.mark.parametrize("row", ["1.5,-2,3", "1.5,-2,3,on", "1.5,-2,3,0", "A,B,C,y\n1.5,-2,3,"])
def test_a_file_for_prediction_may_keep_its_label(write, columns, row):
    assert_array_equal(read_matching_signals(write(row), columns, set_aside=[3]), VALUES[:1])


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        (PLAIN, ["a", "d"], r"lacks 1 of the training columns: \['d'\]"),
        (PLAIN, ["a", "A"], r"lacks 1 of the training columns: \['A'\]"),
        ("".join(f"{i},5,6\n" for i in range(9)), 2, "column 0 .* is no signal"),
        ("1,1,2,2\n3,3,4,4\n", 2, "4 columns, but the training signals have 2. .* transposed"),
    ],
)
def test_a_file_for_prediction_needs_the_training_columns(write, text, columns, message):
    with pytest.raises(ValueError, match=message):
        read_matching_signals(write(text), columns, set_aside=[2])


def test_npy_with_a_label_column(tmp_path):
    np.save(path := tmp_path / "signals.npy", np.column_stack([VALUES, [2, 1, 2]]))
    signals = read_signals(path, label="-1")
    assert_array_equal(signals.X, VALUES)
    assert_array_equal(signals.labels, np.array([2, 1, 2]), strict=True)
    assert_array_equal(read_matching_signals(path, signals.columns, signals.set_aside), VALUES)
    with pytest.raises(ValueError, match="column 0 .*measurements, not class labels"):
        read_signals(path, label=0)


def test_npz_with_named_arrays(tmp_path):
    images = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    np.savez(path := tmp_path / "signals.npz", images=images, y=["007", "NA"], day=[1, 2])
    signals = read_signals(path, label="y", group="day")
    assert_array_equal(signals.X, images, strict=True)
    assert (signals.labels.tolist(), signals.groups.tolist()) == (["007", "NA"], [1, 2])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": NOISE, "target": np.ones(30)}, r"nothing is named 'y'; the names are \['target'\]"),
        ({"X": NOISE.T, "y": np.ones(30)}, "transposed"),
        ({"a": NOISE, "b": NOISE}, "one array must have several axes"),
        ({"X": [[1, np.inf]], "y": [1]}, "row 0, column 1 .* infinite"),
        ({"X": [["a"]], "y": [1]}, "real numbers"),
        ({"X": [[None]], "y": [1]}, "no NumPy arrays of numbers"),
    ],
)
def test_bad_arrays(tmp_path, arrays, message):
    np.savez(path := tmp_path / "signals.npz", **arrays)
    with pytest.raises(ValueError, match=f"signals.npz.*{message}"):
        read_signals(path, label="y")


@pytest.mark.parametrize(("name", "save"), [("cut.npy", np.save), ("cut.npz", np.savez)])
@pytest.mark.parametrize("length", [0, 3, 20, 300])
def test_cut_arrays(write, name, save, length):
    save(whole := io.BytesIO(), NOISE)
    with pytest.raises(ValueError, match=f"{name}: the file is cut"):
        read_signals(write(whole.getvalue()[:length], name))


def test_rows_may_differ_in_type_and_trailing_separators(write):
    rows = ["1,True,8,,"] * 50 + ["2.5,0,007"] * 50 + ["\N{MINUS SIGN}3,1e2,NA"] * 9
    signals = read_signals(write("\n".join(["a,b,y", *rows])), "y")
    assert_array_equal(signals.X, [[1, 1]] * 50 + [[2.5, 0]] * 50 + [[-3, 100]] * 9)
    assert signals.labels.tolist() == ["8"] * 50 + ["007"] * 50 + ["NA"] * 9


@pytest.mark.parametrize("bad", [b"1,2,3", b"1", b"1,x", b'1,"2'])
@pytest.mark.parametrize("line", [2, 52, 301])
def test_a_bad_row_is_found_anywhere(write, bad, line):
    lines = [b"a,b"] + [b"1.5,2." + b"5" * 60] * 300
    lines[line - 1] = bad
    with pytest.raises(ValueError, match=rf"csv, line {line}\b"):
        read_signals(write(b"\n".join(lines)))


@pytest.mark.parametrize("line", [",,", "", "0.5,,on", "0.5,1.5,NA", '0.5,1.5,"é"'])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_late_row_of_another_kind(write, line, encoding):
    lines = ['# 5" rooms', "", "a,b,y", *["0.5,1.5,on"] * 60, line, "0.5,2.5,off"]
    signals = read_signals(write("\r\n".join(lines).encode(encoding)), "y", encoding=encoding)
    late = [line.split(",")[-1].strip('"')] if line.strip(",") else []
    assert signals.labels.tolist() == ["on"] * 60 + late + ["off"]
    assert signals.X.to_numpy()[-1].tolist() == [0.5, 2.5]


@pytest.mark.parametrize("usual", ["7", "on"])
@pytest.mark.parametrize("late", ["007", ""])
def test_labels_stay_as_written_in_a_file_that_pandas_reads_in_parts(write, usual, late):
    path = write("a,y\n" + f"0.5,{usual}\n" * 50 + f"0.5,{late}\n" * 1_100_000)
    with warnings.catch_warnings(action="ignore"):  # of the rows without a label
        labels = read_signals(path, "y").labels
    assert (labels[0], labels[-1]) == (usual, late or usual)
