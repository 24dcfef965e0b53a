import io

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def meters():
    hours = np.arange(60)
    stamps = pd.date_range("2024-03-01", periods=60, freq="h", name="when")
    return pd.DataFrame({"a": hours % 4 * 1.5, "b": hours % 4 + 0.5, "c": 7 - hours % 2}, stamps)


@pytest.mark.parametrize("form", ["plain", "newest first", "long", "semicolons", "serial days"])
def test_the_next_rows_are_printed(run, meters, form):
    history = meters[:-4].drop(meters.index[9])
    if form == "long":
        history = history.melt(ignore_index=False, var_name="meter")
    if form == "serial days":
        days = (history.index - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
        history = history.set_axis(days.rename("date"))
    if form == "semicolons":
        history.to_csv("in.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    else:
        history[:: -1 if form == "newest first" else 1].to_csv("in.csv")
    status, out, err = run("forecast in.csv --horizon 4")
    assert status == 0
    assert "the last reading" in err
    assert "left out" not in err
    found = pd.read_csv(io.StringIO(out), index_col=0, parse_dates=True)
    assert list(found.index) == list(meters.index[-4:])
    np.testing.assert_allclose(found[list("abc")], meters[-4:], atol=0.1)


def test_intervals_and_a_plot_are_written(run, meters, tmp_path):
    meters.to_csv("in.csv")
    result = run("forecast in.csv --graph path --coverage 80 -o next.csv --plot next.png")
    assert result.status == 0
    assert "2 edges" in result.out
    found = pd.read_csv("next.csv")
    assert len(found) == 12
    assert (found["a low"] <= found["a high"]).all()
    assert (tmp_path / "next.png").read_bytes().startswith(b"\x89PNG")
    assert "would overwrite" in run("forecast in.csv -o in.csv").err
