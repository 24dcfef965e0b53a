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


def next_label(run, stamps, options="", **form):
    pd.DataFrame({"sales": 5 + np.arange(len(stamps)) % 3 * 1.5}, stamps).to_csv("in.csv", **form)
    result = run(f"forecast in.csv --horizon 1 {options}")
    return result.out.splitlines()[1].split(",")[0] if result.status == 0 else result.err


@pytest.mark.parametrize(("freq", "day_first"), [("h", "2012-03-01 12"), ("MS", "2013-01-01")])
def test_dates_that_read_both_ways_are_asked_about(run, freq, day_first):
    stamps = pd.date_range("2012-03-01" if freq == "h" else "2012", None, 12, freq, name="when")
    slashes = {"date_format": "%d/%m/%Y %H:%M"}
    assert "day or the month first" in next_label(run, stamps, **slashes)
    assert next_label(run, stamps, "--first day", **slashes).startswith(day_first)
    assert next_label(run, stamps, "--first month", **slashes).startswith("2012-01-")
    assert next_label(run, stamps, date_format="%d.%m.%Y %H:%M").startswith(day_first)


@pytest.mark.parametrize(
    ("freq", "form", "label"),
    [
        *(("M", form, "2021-01") for form in ("%b %Y", "%b-%y", "%m/%Y", "%Y%m")),
        ("Q", "Q%q %Y", "2025Q1"),
        ("Y", "%Y", "2043"),
    ],
)
def test_months_quarters_and_years_are_a_clock(run, freq, form, label):
    labels = pd.period_range("2019-01", periods=24, freq=freq).strftime(form)
    assert next_label(run, labels.rename("when")) == label


@pytest.mark.parametrize(
    ("freq", "label"), [("D", "2024-04-19"), ("h", "2024-03-30 20:00:00+01:00")]
)
def test_offsets_keep_the_local_time(run, freq, label):
    stamps = pd.date_range("2024-03-30", periods=20, freq=freq, tz="Europe/Paris", name="when")
    assert next_label(run, stamps) == label


@pytest.mark.parametrize("ids", [["773869"], ["773869", "767541"]])
def test_long_ids_over_counts_are_names(run, ids):
    counts = np.random.default_rng(0).poisson(60, (30, len(ids)))
    pd.DataFrame(counts, columns=ids).to_csv("in.csv", index=False)
    assert run("forecast in.csv").out.splitlines()[0].split(",")[1:] == ids
