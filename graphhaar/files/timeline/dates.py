"""Dates and times of day, however they are written, as seconds."""

import re
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

DAY = 86400  # seconds
_TIME = re.compile(
    r"(?P<before>.*?)(?:(?P<days>-?\d+) DAYS?,? \+?)?"
    r"(?:(?P<hours>\d+):(?P<minutes>\d\d)(?::(?P<seconds>\d\d))?(?:[.,:](?P<fraction>\d+))?"
    r" ?(?P<half>[AP]M)?[ A-Z]*(?:(?P<zone_hours>[+-]\d\d?):?(?P<zone_minutes>\d\d)?\b)?"
    r"(?P<after>.*))?$"
)
_TIME_WITHOUT_COLONS = r"(\d[-/.]\d+[-/.]\d+|\d{8})[ _T-](\d\d)[-.]?(\d\d)[-.]?(\d\d)?"
_PART_OF_DATE = re.compile(r"\d+|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC")
_ORDERS = "M %d Y", "%d M Y", "Y M %d", "YM%d", "Y M", "M %d"  # M is the month, and Y the year


def as_seconds(cells: Any, may_wrap: bool = False) -> np.ndarray:
    """A Series of dates or times, with NaN for those that cannot be read like the others.

    If they ``may_wrap``, times with no date go on past midnight, or past the hour.
    """
    import pandas as pd

    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy()
    if cells.dtype.kind == "M" or re.match(r"\d{4}-\d\d", str(cells.iloc[0])):
        with suppress(ImportError, ValueError, TypeError):  # Arrow is ten times as fast
            return _since_1970(cells.astype("timestamp[ns][pyarrow]"))
        with suppress(ValueError):
            return _since_1970(pd.to_datetime(cells, format="ISO8601", utc=True))
    texts = cells.astype(object).fillna("").astype(str).str.upper()
    parts = texts.str.replace(_TIME_WITHOUT_COLONS, r"\1 \2:\3:\4", regex=True).str.extract(_TIME)
    times, period = _time_of_day(parts)
    codes, dates = (parts.before + " " + parts.after.fillna("")).factorize()
    dates = pd.Series([" ".join(_PART_OF_DATE.findall(date)) for date in dates])
    if dates.any():
        return _on_dates(np.nan_to_num(times), dates, codes)
    if may_wrap and np.nanmax(times) - np.nanmin(times) < period:
        is_known = ~np.isnan(times)  # only a step back of nearly a period is a step forward
        times[is_known] = np.unwrap(times[is_known], period * 5 / 6, period=period)
    return times


def _time_of_day(parts: Any) -> tuple[np.ndarray, int]:
    """In seconds, less the zone's offset; and after how many such a clock starts again."""

    def number(name: str) -> np.ndarray:
        return np.nan_to_num(parts[name].to_numpy(np.float64, na_value=np.nan))

    hours = parts.hours.to_numpy(np.float64, na_value=np.nan)
    hours = np.where(parts.half.notna(), hours % 12 + 12 * (parts.half == "PM"), hours)
    times = 3600 * hours + 60 * number("minutes") + number("seconds")
    fractions = ("0." + parts.fraction.fillna("").astype(str)).to_numpy(np.float64)
    if fractions.any() and parts.seconds.isna().all():  # 59:58.3 has minutes and seconds
        return times / 60 + fractions, 3600
    zones = 3600 * number("zone_hours")
    zones += np.copysign(60 * number("zone_minutes"), zones)
    return DAY * number("days") + times + fractions - zones, DAY


def _on_dates(times: np.ndarray, dates: Any, codes: np.ndarray) -> np.ndarray:
    """Add ``dates[codes]``. Of 01 02 03 in its three orders, the wrong ones jump about."""
    import pandas as pd

    readings = []
    for order, month, year in product(_ORDERS, ["%m", "%b"], ["%Y", "%y"]):
        form = order.replace("M", month).replace("Y", year)
        days = _since_1970(pd.to_datetime(dates, format=form, errors="coerce"))
        if not np.isnan(days).all():
            readings.append(days[codes] + times)

    def roughness(reading: np.ndarray) -> tuple[int, float]:
        steps = np.abs(np.diff(reading))
        return np.isnan(reading).sum(), np.nansum(steps) / np.min(steps[steps > 0], initial=np.inf)

    return min(readings, key=roughness, default=times * np.nan)


def _since_1970(dates: Any) -> np.ndarray:
    moments = dates.to_numpy("datetime64[us]", na_value=np.datetime64("NaT"))
    return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
