"""Clocks order the rows, end windows, and give a rate. Sensor a reads the number of its step."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphhaar.datasets import read_matching_signals, read_signals

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

STEPS = np.arange(400)
START = pd.Timestamp("2024-02-01 23:59:56")


def log(steps=STEPS, **columns):
    noise = np.random.default_rng(0).normal(size=(3, len(steps)))
    return pd.DataFrame({"a": steps + 0.0, "b": noise[0], "c": noise[1], "d": noise[2], **columns})


def dates(steps, interval="20ms"):
    return START + pd.to_timedelta(steps * pd.Timedelta(interval))


@pytest.fixture
def read(write):
    def read_table(table, **options):
        return read_signals(write(table.to_csv(index=False)), keep=["a"], **options)

    return read_table


@pytest.fixture
def match(write):
    def match_table(table, signals):
        path = write(table.to_csv(index=False))
        return read_matching_signals(path, signals.columns, signals.set_aside, signals.cutting)

    return match_table


CLOCKS = {
    "dates": lambda steps: {"when": dates(steps)},
    "with a zone": lambda steps: {"when": dates(steps).strftime("%Y-%m-%dT%H:%M:%S.%f+01:00")},
    "day first": lambda steps: {"when": dates(steps).strftime("%d/%m/%Y %H:%M:%S.%f")},
    "month first": lambda steps: {"when": dates(steps).strftime("%m/%d/%Y %H:%M:%S.%f")},
    "past midnight": lambda steps: {"when": dates(steps).strftime("%H:%M:%S.%f")},
    "AM and PM": lambda steps: {"when": dates(steps).strftime("%m/%d/%Y %I:%M:%S.%f %p")},
    "two columns": lambda steps: {
        "Date": dates(steps).strftime("%d.%m.%Y"),
        "Time": dates(steps).time,
    },
    "seconds": lambda steps: {"timestamps": 45000 + steps / 50},
    "named unit": lambda steps: {"Time (ms)": 20 * steps},
    "since 1970": lambda steps: {"ts": 1_700_000_000_000 + 20 * steps},
    "colons": lambda steps: {"when": dates(steps).strftime("%H:%M:%S:%f").str[:-3]},
    "two clocks": lambda steps: {"time": dates(steps).floor("s"), "seconds_elapsed": steps / 50},
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_every_clock_orders_rows_ends_windows_and_gives_the_rate(read, match, clock, order):
    steps = np.r_[0:70, 150:400]
    table = log(steps, **CLOCKS[clock](steps))[::order]
    signals = read(table, window="1s", step="1000ms")
    assert (signals.columns, signals.sampling_rate) == (list("abcd"), 50)
    assert_array_equal(signals.X[:, 0], np.r_[0:50, 150:400].reshape(-1, 50))
    assert_array_equal(match(table, signals), signals.X)


@pytest.mark.parametrize(
    "times",
    [
        (STEPS / 256).round(3),
        STEPS / 256 + np.random.default_rng(0).uniform(0, 0.003, 400),
        STEPS // 12 * 12 / 256 + STEPS % 12 * 1e-5,
        np.where(STEPS % 97 == 5, np.nan, STEPS / 256),
    ],
    ids=["rounded", "jitter", "bunches", "empty cells"],
)
def test_a_rough_clock_ends_no_window(read, times):
    signals = read(log(time=times), window=40)
    assert_array_equal(signals.X[:, 0].ravel(), STEPS)
    assert signals.sampling_rate == pytest.approx(256, rel=0.03)


@pytest.mark.parametrize("order", [1, -1])
def test_a_clock_coarser_than_the_rows(read, order):
    signals = read(log(time=dates(STEPS, "100ms").floor("s"))[::order], window="4s")
    assert_array_equal(signals.X[:, 0].ravel(), STEPS)


@pytest.mark.parametrize("jitter", [0, 0.004])
def test_a_clock_that_starts_again_is_not_sorted(read, jitter):
    times = STEPS % 100 / 50 + np.random.default_rng(0).uniform(0, jitter, 400)
    X = read(log(time=times), window=40).X
    assert X[:, 0, 0].tolist() == [start + each for start in range(0, 400, 100) for each in (0, 40)]
    assert (np.diff(X[:, 0]) == 1).all()


def test_short_bursts_are_not_joined(read):
    X = read(log(time=STEPS + STEPS // 10 * 3600), window=8).X
    assert_array_equal(X[:, 0, 0], STEPS[::10])


@pytest.mark.parametrize("packet", [1, 5])
@pytest.mark.parametrize("is_relative", [True, False])
def test_shuffled_rows_find_their_trials(read, packet, is_relative):
    table = log(trial=STEPS // 40, time=20 * (STEPS % 40 if is_relative else STEPS))
    order = np.random.default_rng(0).permutation(STEPS.reshape(-1, packet)).ravel()
    X = read(table.iloc[order], trial="trial").X[:, 0]
    assert_array_equal(X[X[:, 0].argsort()].ravel(), STEPS)


@pytest.mark.parametrize("times", [STEPS % 40 / 50, STEPS / 50])
def test_a_trial_number_that_comes_again_is_another_trial(read, times):
    X = read(log(trial=STEPS // 40 % 3, time=times), trial="trial").X
    assert_array_equal(X[:, 0].ravel(), STEPS)


def test_devices_that_log_in_turn(read):
    table = log(device=np.array(["left", "right"])[STEPS % 2], time=dates(STEPS // 2))
    with pytest.raises(ValueError, match="'device': .*--pivot.*--group"):
        read(table, window=50)
    assert (np.diff(read(table, group="device", window=50).X[:, 0]) == 2).all()
    wide = read(table, pivot="device", window=50)
    assert_allclose(wide.X[:, wide.columns.index("right b")].ravel(), table.b[1::2])


def test_a_counter_of_packets_is_no_clock(read):
    signals = read(log(**{"Sample Index": STEPS % 64}), window=100)
    assert (signals.columns, signals.X.shape) == (list("abcd"), (4, 4, 100))


def test_an_option_settles_a_clock_in_doubt(read):
    table = log(moment=np.random.default_rng(0).uniform(0.01, 0.03, 400).cumsum())[::-1]
    with pytest.raises(ValueError, match="'moment': .*--time-column"):
        read(table, window=40)
    with warnings.catch_warnings(record=True, action="always") as said:
        signals = read(table, window=40, time_column="moment")
    assert_array_equal(signals.X[:, 0].ravel(), STEPS)
    assert ["sorted" in str(each.message) for each in said] == [True]


def test_an_even_column_of_any_name_is_a_clock_but_is_not_trusted_to_turn_the_rows(read):
    steps = np.r_[0:70, 150:400]
    assert read(log(steps, Zeit=steps / 50), window="1s").X[1, 0, 0] == 150
    with pytest.raises(ValueError, match="'Zeit': .*--time-column"):
        read(log(steps, Zeit=-steps / 50), window="1s")


def test_two_clocks_that_disagree_are_asked_about(read):
    with pytest.raises(ValueError, match="orders the rows otherwise.*--time-column"):
        read(log(sent=dates(STEPS ^ 4), received=dates(STEPS)), window=40)
    assert read(log(time=STEPS % 40 / 50, stamp=dates(STEPS)), window=100).X.shape == (4, 4, 100)


def test_a_meter_beside_a_clock_is_a_sensor(read):
    meter = np.random.default_rng(0).exponential(size=400).cumsum()
    assert read(log(kWh=meter, time=STEPS / 50), window=40).columns == [*"abcd", "kWh"]


FORMS = {
    "%Y%m%d": "1D",
    "%Y%m%d%H": "1h",
    "%Y%m%d%H%M": "30min",
    "%Y%m%d%H%M%S": "1s",
    "%Y%m%dT%H%M%SZ": "1s",
    "%d/%m/%y %H:%M": "1h",
    "%m/%d/%y %H:%M": "1h",
    "%m/%d/%Y %I:%M:%S %p": "7min",
    "%I:%M:%S %p": "7min",
    "%Y-%m-%d %I:%M %p": "7min",
    "%Y-%m-%d %H:%M:%S,%f": "20ms",
    "%Y-%m-%d %H:%M:%S UTC": "1s",
    "%Y-%m-%d %H:%M:%S CEST": "1h",
    "%Y-%m-%d_%H-%M-%S": "1min",
    "%Y%m%d_%H%M%S": "1min",
    "%y/%m/%d %H:%M": "1h",
    "%d/%m/%Y %H.%M.%S": "1h",
    "%d-%b-%y %H:%M:%S": "1h",
    "[%a %b %d %H:%M:%S %Y]": "1h",
    "%M:%S.%f": "20ms",
}


@pytest.mark.parametrize("start", ["2024-03-01 10:00", "2024-03-01 00:00", "2024-03-01 15:00"])
def test_a_date_beside_a_time_with_am_and_pm(read, start):
    when = pd.date_range(start, periods=400, freq="10min")
    table = log(Date=when.strftime("%m/%d/%Y"), Time=when.strftime("%I:%M:%S %p"))
    assert_array_equal(read(table[::-1], window="1000min").X[:, 0].ravel(), STEPS)


@pytest.mark.parametrize(
    ("name", "first", "seconds"),
    [("time", 45300, 1), ("time", 45300, 60), ("Date", 45300, 420), ("time", 739000, 60)],
)
def test_days_as_spreadsheets_and_matlab_count_them(read, name, first, seconds):
    signals = read(log(**{name: first + STEPS * seconds / 86400}), window=f"{50 * seconds}s")
    assert signals.X.shape == (8, 4, 50)


def test_a_date_in_parts_is_a_clock_and_no_sensor(read, match):
    when = dates(STEPS, "1h")
    table = log(Year=when.year, Month=when.month, Day=when.day, Hour=when.hour)[::-1]
    signals = read(table, window="50h")
    assert signals.columns == read(table).columns == list("abcd")
    assert_array_equal(signals.X[:, 0].ravel(), STEPS)
    assert_array_equal(match(table, signals), signals.X)


@pytest.mark.parametrize("idle", ["", "0.000", "-1"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_marker_that_is_held_starts_one_sample(read, match, idle, order):
    marks = np.where(np.isin(STEPS % 100, [10, 11, 12]), (1 + STEPS // 100 % 2).astype(str), idle)
    table = log(time=STEPS / 50, marker=marks)[::order]
    signals = read(table, label="marker", window="1s")
    assert (signals.X[:, 0, 0].tolist(), "".join(signals.labels)) == ([10, 110, 210, 310], "1212")
    assert_array_equal(match(table, signals), signals.X)


@pytest.mark.parametrize(("form", "interval"), FORMS.items())
def test_dates_as_loggers_write_them(read, form, interval):
    signals = read(log(date=dates(STEPS, interval).strftime(form)), window=100)
    assert_array_equal(signals.X[:, 0].ravel(), STEPS)
    assert 1 / signals.sampling_rate == pytest.approx(pd.Timedelta(interval).total_seconds(), 1e-3)


@pytest.mark.parametrize("times", [20 * STEPS, 2_100_000_000 + 20_000 * STEPS], ids=["ms", "us"])
def test_a_length_in_time_needs_a_unit_or_a_rate(read, times):
    with pytest.raises(ValueError, match="--sampling-rate"):
        read(log(time=times), window="2s")
    assert read(log(time=times), window="2s", sampling_rate=50).X.shape == (4, 4, 100)


@pytest.mark.parametrize("rate", [100, 64, 40])
def test_a_file_at_another_rate_is_resampled(read, match, rate):
    signals = read(log(time=STEPS / 50), window="2s")
    steps = np.arange(8 * rate)
    with pytest.warns(UserWarning, match="resampled"):
        X = match(log(steps * 50 / rate, time=dates(steps, f"{1 / rate}s")), signals)
    assert_allclose(X[:, 0], signals.X[:, 0], atol=0.3)


def test_a_much_slower_file_is_refused(read, match):
    with pytest.raises(ValueError, match="record at the training rate"):
        match(log(time=STEPS / 10), read(log(time=STEPS / 50), window=20))


def test_subjects_at_two_rates_are_brought_to_one(read):
    slow, fast = (
        log(time=STEPS / 50, who="p"),
        log(STEPS[:200] / 2, time=STEPS[:200] / 100, who="q"),
    )
    X = read(pd.concat([slow, fast]), group="who", window="1s").X
    assert_allclose(X[-2:, 0], X[:2, 0], atol=0.3)


def long_table(wide, keys):
    return wide.melt(keys, var_name="tag", value_name="reading")


@pytest.mark.parametrize("by", [["tag"], ["time"]])
@pytest.mark.parametrize("are_numbered", [False, True])
def test_a_long_table_is_made_wide(write, match, by, are_numbered):
    wide = log(time=dates(STEPS), y=np.repeat(["u", "v"], 200)).assign(a=np.sin(STEPS))
    wide = wide.rename(columns=dict(zip("abcd", "1234", strict=True)) if are_numbered else {})
    table = long_table(wide, ["time", "y"]).sort_values(by, kind="stable").assign(unit="V")
    signals = read_signals(write(table.to_csv(index=False)), "y", window=50)
    assert signals.columns == list(wide)[:4]
    assert_allclose(signals.X, wide.iloc[:, :4].to_numpy().reshape(8, 50, 4).transpose(0, 2, 1))
    assert_allclose(match(table[::-1], signals), signals.X)
    assert_allclose(match(wide, signals), signals.X)
    assert np.isnan(match(table[table.tag != list(wide)[1]], signals)[:, 1]).all()


def test_a_long_table_may_hold_its_target_and_a_category(write):
    wide = log(time=dates(STEPS), valve=np.array(["on", "off"])[STEPS // 7 % 2]).drop(columns="a")
    signals = read_signals(write(long_table(wide, ["time"]).to_csv(index=False)), targets=["d"])
    assert signals.columns == ["b", "c", "valve=off", "valve=on"]
    assert_allclose(signals.labels, wide.d)


def test_one_sensor_and_a_valve_are_no_long_table(write):
    table = log(time=dates(STEPS), valve=np.array(["on", "off"])[STEPS // 7 % 2])
    signals = read_signals(write(table[["time", "valve", "b"]].to_csv(index=False)), window=50)
    assert signals.columns == ["b", "valve=off", "valve=on"]


@pytest.mark.parametrize("name", ["tag", "entity_id"])
def test_sensors_that_report_at_times_of_their_own_are_not_mixed(write, name):
    table = long_table(log(time=STEPS / 10), ["time"]).rename(columns={"tag": name})
    table["time"] += table.index // 400 / 100
    path = write(table.to_csv(index=False))
    with pytest.raises(ValueError, match=f"'{name}': .*--pivot"):
        read_signals(path, window=40)
    assert read_signals(path, window=40, pivot=name, keep=["a"]).columns == list("abcd")
    X = read_signals(path, window=40, pivot=name, keep=["a"]).X
    assert (np.isfinite(X).sum(axis=2) == 10).all()


def test_summer_time_and_a_midnight_with_no_time(read):
    when = pd.date_range("2024-10-26", periods=400, freq="10min", tz="Europe/Berlin")
    bare = dates(STEPS, "1h").ceil("h").strftime("%d.%m.%Y %H:%M").str.removesuffix(" 00:00")
    for clock in when, when.strftime("%d.%m.%Y %H:%M %z"), bare:
        assert_array_equal(read(log(time=clock)[::-1], window=100).X[:, 0].ravel(), STEPS)


def test_exports_that_overlap_give_each_row_once(read):
    table = log(time=dates(STEPS))
    with pytest.warns(UserWarning, match="repeat another's time and readings"):
        X = read(pd.concat([table[:250], table[200:]]), window=50).X
    assert_array_equal(X[:, 0].ravel(), STEPS)


def test_a_logger_with_a_long_title_two_rows_of_units_and_a_failed_reading(write):
    table = log(time=dates(STEPS)).astype({"b": object})
    table.loc[70, "b"] = "I/O Timeout"
    top = "TOA5,hill,CR1000,1,os,program,3,table\na,b,c,d,time\nC,C,V,V,TS\nAvg,Avg,Smp,Smp,\n"
    X = read_signals(write(top + table.to_csv(index=False, header=False)), keep=["a"], window=50).X
    assert_array_equal(X[:, 0].ravel(), STEPS)
    assert np.argwhere(np.isnan(X)).tolist() == [[1, 1, 20]]


@pytest.mark.parametrize("packet", [12, 32, 73])
@pytest.mark.parametrize("spacing", [0, 1e-5, 5e-4])
@pytest.mark.parametrize("window", [16, 128])
def test_packets_are_no_pauses_but_an_outage_among_them_is(read, match, packet, spacing, window):
    steps = np.arange(128 * packet)
    delays = np.random.default_rng(0).uniform(0, packet / 512, 128)[steps // packet]
    times = 1.7e9 + steps // packet * packet / 256 + steps % packet * spacing + delays
    table = log(steps, time=times + 60 * (steps >= 64 * packet))
    signals = read(table, window=window)
    half = steps[: 64 * packet // window * window]
    assert_array_equal(signals.X[:, 0].ravel(), np.r_[half, half + 64 * packet])
    assert signals.sampling_rate == pytest.approx(256, rel=0.01)
    assert_array_equal(match(table, signals), signals.X)


def test_epochs_with_brief_pauses_are_no_packets(read):
    signals = read(log(time=STEPS / 250 + STEPS // 100 * 0.5), window=80)
    assert (signals.X[:, 0, 0].tolist(), signals.sampling_rate) == ([0, 100, 200, 300], 250)


@pytest.mark.parametrize("end", [",\n", "\n"], ids=["padded", "short"])
def test_rows_that_hold_only_a_note_are_no_time_steps(write, end):
    table = log(time=dates(STEPS), y=np.repeat(["u", "v"], 200))[["time", *"abcdy"]]
    notes = table.iloc[::110, :1].assign(Elements=["blink", "jaw"] * 2)
    text = pd.concat([notes, table])[[*table, "Elements"]].sort_index(kind="stable")
    path = write(text.to_csv(index=False, lineterminator="\n").replace(",\n", end))
    with pytest.warns(UserWarning, match="hold only a note"):
        signals = read_signals(path, "y", keep=["a"], window="1s")
    assert (signals.columns, "".join(signals.labels)) == (list("abcd"), "uuuuvvvv")
    assert_array_equal(signals.X[:, 0].ravel(), STEPS)
    assert_array_equal(read_matching_signals(path, signals.columns, [], signals.cutting), signals.X)
    marked = read_signals(path, "Elements", keep=["a"], ignore=["y"], window="1s")
    assert marked.X[:, 0, 0].tolist() == [0, 110, 220, 330]
    assert marked.labels.tolist() == ["blink", "jaw"] * 2
    kept = read_signals(path, "y", keep=["a", "Elements"], window="1s")
    assert np.argwhere(kept.X[:, kept.columns.index("Elements=jaw")] == 1).tolist() == [
        [2, 10],
        [6, 30],
    ]


def test_a_valve_with_times_of_its_own_in_a_long_table_is_no_note(write, match):
    wide = log(time=STEPS / 10, valve=np.array(["on", "off"])[STEPS // 7 % 2]).drop(columns="a")
    table = long_table(wide, ["time"]).rename(columns={"reading": "value"})
    table["time"] += table.index // 400 / 100
    signals = read_signals(write(table.to_csv(index=False)), window=40)
    assert np.nansum(signals.X[:, signals.columns.index("valve=on")]) == sum(wide.valve == "on")
    assert_array_equal(match(table, signals), signals.X)
