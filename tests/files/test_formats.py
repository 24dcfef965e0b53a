import gzip
import io
import sys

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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(write, encoding):
    text = TABLE.to_csv(index=False, sep="\t")
    assert_is_the_table(read_signals(write(text.encode(encoding)), "state"))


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
        ("t.dat", b"\x89HDF\r\n\x1a\n", "this is an HDF5 file"),
        ("t.csv", b"\xd0\xcf\x11\xe0\xa1", "Excel workbook"),
        ("t.csv", gzip.compress(b"1,2"), "gzip without the ending"),
        ("t.json", b"[[1, 2]]", "this is JSON"),
        ("t.edf", b"0       ", "EEG recording"),
        ("t.csv", b"\x81\x8d\xff", "no text"),
        ("t.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM", "format 7.3"),
        ("t.csv.gz", gzip.compress(b"1,2\n" * 99)[:20], "cut, damaged"),
        *((f"t.{end}", b"1,2\n3,4\n", "cut, damaged") for end in ("zip", "gz", "mat", "mtx")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_called_by_its_name(write, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_signals(write(content, name))
