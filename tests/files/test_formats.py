import gzip
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat

from graphhaar.datasets import read_matching_signals, read_signals

pytestmark = pytest.mark.filterwarnings("error")

X = np.array([[1.099, -2, 3], [999, np.nan, 6], [7, 8, 0.001]])
LABELS = ["007", "NA", "geöffnet"]
TABLE = pd.DataFrame(X, columns=["Küche °C", "b", "c"]).assign(state=LABELS)


def assert_is_the_table(signals):
    assert (signals.columns, signals.labels.tolist()) == (["Küche °C", "b", "c"], LABELS)
    assert_array_equal(signals.X, X)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.csv.bz2", "T.CSV.XZ"])
def test_packed_text(tmp_path, name):
    TABLE.to_csv(tmp_path / name, index=False)
    assert_is_the_table(read_signals(tmp_path / name, "state"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_encodings(write, encoding):
    text = TABLE.to_csv(index=False, sep="\t")
    assert_is_the_table(read_signals(write(text.encode(encoding)), "state"))


@pytest.mark.parametrize(
    ("encoding", "label"), [("cp1250", "włączony"), ("cp1252", "é"), ("gbk", "开")]
)
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_a_code_page_is_asked_for(write, encoding, label, name):
    content = f"a,y\n1,{label}\n".encode(encoding)
    path = write(gzip.compress(content) if name.endswith("gz") else content, name)
    with pytest.raises(ValueError, match="no text in the expected encoding.*--encoding"):
        read_signals(path, "y")
    assert read_signals(path, "y", encoding=encoding).labels.tolist() == [label]


@pytest.mark.parametrize("label", ["włączony", "−", "开", "à", "°±µ", "Ã"])
def test_utf8_is_never_taken_for_a_code_page(write, label):
    assert read_signals(write(f"a,y\n1,{label}\n"), "y").labels.tolist() == [label]


def test_standard_input(monkeypatch):
    content = io.BytesIO(TABLE.to_csv(index=False).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
    assert_is_the_table(read_signals("-", "state"))


@pytest.mark.parametrize(("name", "module"), [("t.parquet", "pyarrow"), ("t.xlsx", "openpyxl")])
def test_parquet_and_excel_need_their_extra(tmp_path, monkeypatch, name, module):
    pytest.importorskip(module)
    (TABLE.to_parquet if module == "pyarrow" else TABLE.to_excel)(tmp_path / name, index=False)
    assert_is_the_table(read_signals(tmp_path / name, "state"))
    assert_array_equal(read_matching_signals(tmp_path / name, ["c", "b"]), X[:, [2, 1]])
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=r"pip install 'graphhaar\[(parquet|excel)\]'"):
        read_signals(tmp_path / name)


def test_parquet_with_dates_an_index_and_nullable_numbers(tmp_path):
    pytest.importorskip("pyarrow")
    table = TABLE.convert_dtypes().assign(when=pd.date_range("2024-01-01", periods=3))
    table.set_index("state").to_parquet(path := tmp_path / "t.parquet")
    with pytest.warns(UserWarning, match="'when': it is left out, as it holds dates"):
        assert_is_the_table(read_signals(path, "state"))


@pytest.mark.parametrize("labels", [np.array(LABELS[:2] + ["on"], object), ["007", "NA", "on"]])
def test_matlab_with_cells_or_padded_text(tmp_path, labels):
    savemat(
        path := tmp_path / "t.mat", {"data": {"values": X, "state": labels}, "day": [[1, 1, 2]]}
    )
    signals = read_signals(path, "data.state", "day")
    assert_array_equal(signals.X, X)
    assert (signals.labels.tolist(), signals.groups.tolist()) == (["007", "NA", "on"], [1, 1, 2])


def test_matrix_market(tmp_path):
    mmwrite(path := tmp_path / "t.mtx", sparse.coo_array([[0, 2.5, 1], [3, 0, 0]]))
    signals = read_signals(path, -1)
    assert (signals.X.tolist(), signals.labels.tolist()) == ([[0, 2.5], [3, 0]], [1, 0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.dat", b"\x89HDF\r\n\x1a\n", "no text"),
        ("t.csv", gzip.compress(b"1,2"), "no text"),
        ("t.json", b"[[1, 2]]", "format .json is not read"),
        ("t.edf", b"0       ", "format .edf is not read"),
        ("t.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM", "format 7.3"),
        ("t.csv.gz", gzip.compress(b"1,2\n" * 99)[:20], "cut, damaged"),
        *((f"t.{end}", b"1,2\n3,4\n", "cut, damaged") for end in ("zip", "gz", "mat", "mtx")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_called_by_its_name(write, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_signals(write(content, name))


def test_a_zip_archive_may_have_folders_and_hidden_files(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        for name, text in {"d/": "", "__MACOSX/d/._t.csv": "x", "d/t.csv": "PAR1,b\n1,2"}.items():
            archive.writestr(name, text)
    assert read_signals(path).columns == ["PAR1", "b"]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", "1,2")
    with pytest.raises(ValueError, match="unpack it first.* 2 files"):
        read_signals(path)


def test_parquet_indexes_and_nested_columns(tmp_path):
    pytest.importorskip("pyarrow")
    path = tmp_path / "t.parquet"
    TABLE.set_axis([7, 2, 5]).set_index("state", drop=False, append=True).to_parquet(path)
    with pytest.warns(UserWarning, match="column 0 .*holds ids"):
        assert_is_the_table(read_signals(path, "state"))
    TABLE.assign(s=[[0.5, 1], [2.0], [3.0]]).to_parquet(path)
    with pytest.raises(ValueError, match="column 's': .*--ignore"):
        read_signals(path, "state")
    assert_array_equal(read_matching_signals(path, ["c"]), X[:, 2:])


def test_merged_cells_hold_their_value_in_each_row_and_column(tmp_path):
    pytest.importorskip("openpyxl")
    index = pd.MultiIndex.from_tuples([("p", "u"), ("p", "v"), ("q", "u")], names=["who", "y"])
    pd.DataFrame(X, index, list("abc")).to_excel(path := tmp_path / "t.xlsx")
    assert read_signals(path, "y", "who").groups.tolist() == list("ppq")
    names = pd.MultiIndex.from_tuples([("s1", "x"), ("s1", "z"), ("s2", "x")])
    pd.DataFrame(X, columns=names).to_excel(path)
    signals = read_signals(path, ignore=[0])
    assert signals.columns == ["s1 x", "s1 z", "s2 x"]
    assert_array_equal(signals.X, X)


def test_a_formula_without_a_value_and_an_error_in_place_of_a_label(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in ["a", "y"], [1.5, "on"], [2.5, "#DIV/0!"]:
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    with pytest.warns(UserWarning, match=r"1 sample\(s\) have no label"):
        assert read_signals(path, "y").labels.tolist() == ["on"]
    book.active["A3"] = "=2*A2"
    book.save(path)
    with pytest.raises(ValueError, match="cell A3: the formula has no value"):
        read_signals(path, "y")


TRIALS = np.random.default_rng(0).normal(size=(5, 3, 8))
SIDES = np.array([1.0, 2, 1, 2, 2])


def cells(items):
    return np.fromiter(items, object)


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (
            {
                "ft": {
                    "trial": cells(TRIALS),
                    "time": cells(TRIALS[:, 0]),
                    "trialinfo": np.c_[SIDES, SIDES + 5],
                }
            },
            "ft.trialinfo(1)",
        ),
        (
            {
                "EEG": {
                    "data": TRIALS.transpose(1, 2, 0),
                    "nbchan": 3,
                    "icawinv": np.eye(3),
                    "epoch": np.array([(side,) for side in SIDES], [("type", object)]),
                }
            },
            "EEG.epoch.type",
        ),
        ({"epochs": TRIALS.transpose(1, 2, 0), "side": SIDES[:, None]}, "side"),
        ({"X": TRIALS, "x": np.arange(3), "side": SIDES}, "side"),
    ],
    ids=["FieldTrip", "EEGLAB", "trials last", "trials first"],
)
def test_trials_as_matlab_users_keep_them(tmp_path, content, label):
    savemat(path := tmp_path / "t.mat", content)
    signals = read_signals(path, label)
    assert_array_equal(signals.X, TRIALS)
    assert_array_equal(signals.labels, SIDES.astype(np.int64), strict=True)
    assert_array_equal(read_matching_signals(path, 3, [], signals.cutting), TRIALS)


def test_trials_stay_last_when_there_are_as_many_times_as_channels(tmp_path):
    savemat(path := tmp_path / "t.mat", {"X": TRIALS[..., :3].transpose(1, 2, 0), "y": SIDES})
    cutting = read_signals(path, "y").cutting
    assert_array_equal(read_matching_signals(path, 3, [], cutting), TRIALS[..., :3])


def test_a_single_trial_keeps_its_axes(tmp_path):
    path = tmp_path / "t.mat"
    for content, cutting in ({"X": TRIALS[:1]}, None), ({"X": TRIALS[0]}, {"trials_last": True}):
        savemat(path, content)
        assert_array_equal(read_matching_signals(path, 3, [], cutting), TRIALS[:1])


def test_an_option_picks_the_array_and_a_matrix_may_be_the_targets(tmp_path):
    np.savez(path := tmp_path / "t.npz", raw=TRIALS, clean=-TRIALS, Y=TRIALS[:, 0, :2])
    with pytest.raises(ValueError, match="--array"):
        read_signals(path)
    signals = read_signals(path, targets=["Y"], array="clean")
    assert_array_equal(signals.labels, TRIALS[:, 0, :2])
    assert_array_equal(read_matching_signals(path, 3, [], signals.cutting), -TRIALS)


def study(tool, trials, names, rate):
    if tool == "FieldTrip":
        times = cells([np.arange(8) / rate] * len(trials))
        return {"ft": {"trial": cells(trials), "time": times, "label": cells(names)}}
    places = np.array([(name,) for name in names], [("labels", object)])
    fields = {"data": trials.transpose(1, 2, 0), "nbchan": 3, "srate": rate, "chanlocs": places}
    return {"EEG": fields} if tool == "EEGLAB" else fields


@pytest.mark.parametrize("tool", ["FieldTrip", "EEGLAB", "EEGLAB without a struct"])
def test_a_study_brings_its_channel_names_and_its_rate(tmp_path, tool):
    savemat(path := tmp_path / "t.mat", study(tool, TRIALS, ["C3", "Cz", "Fp1"], 250))
    signals = read_signals(path)
    assert (signals.columns, signals.sampling_rate) == (["C3", "Cz", "Fp1"], 250)
    assert_array_equal(read_signals(path, ignore=["Cz"]).X, TRIALS[:, ::2])
    known = signals.columns, signals.set_aside, signals.cutting
    savemat(path, study(tool, TRIALS[:, ::-1], ["Fp1", "Cz", "C3"], 250))
    assert_array_equal(read_matching_signals(path, *known), TRIALS)
    savemat(path, study(tool, TRIALS, ["C3", "Cz", "Fp1"], 500))
    with pytest.raises(ValueError, match="it has 500.0 Hz, but training had 250.0"):
        read_matching_signals(path, *known)


def test_a_continuous_study_is_cut_by_its_own_rate(tmp_path):
    savemat(path := tmp_path / "t.mat", {"data": TRIALS[0], "nbchan": 3, "srate": 4})
    assert_array_equal(read_signals(path, window="1s").X, np.split(TRIALS[0], 2, axis=1))


def test_a_sheet_with_numbers_typed_as_text_in_decimal_commas(tmp_path):
    pytest.importorskip("openpyxl")
    table = pd.DataFrame({"a": ["0,5", "12,25"], "b": [1.099, 999]})
    table.to_excel(path := tmp_path / "t.xlsx", index=False)
    assert_array_equal(read_signals(path).X, [[0.5, 1.099], [12.25, 999]])
