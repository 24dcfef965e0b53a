"""The even steps that time stamps stand for: fixed lengths, working days or calendar months."""

from dataclasses import dataclass
from datetime import timezone
from typing import Any, Self

import numpy as np

from graphhaar.checks.require import require

_DAY = 86400  # seconds
_SHORTEST_DAY, _SHORTEST_MONTH = 23 * 3600, 28 * _DAY - 3600  # when summer time begins
# The day, the week and the year, in each unit.
_CYCLES = {"second": (_DAY, 7 * _DAY), "day": (7, 365), "working day": (5,), "month": (12,)}
_SPOKEN = ("hour", 3600), ("minute", 60)


@dataclass(frozen=True)
class Clock:
    """A step lasts ``step`` units. Stamps are a sorted ``DatetimeIndex``."""

    unit: str
    step: float

    @classmethod
    def of(cls, stamps: Any) -> Self:
        """The usual step between at least two different stamps."""
        stamps = stamps.unique()
        gaps = cls("second", 1).steps_between(stamps)
        unit, usual = "second", np.quantile(gaps, 0.5, method="lower")
        days_of_month = np.where(stamps.is_month_end, 0, stamps.day)
        if gaps.min() >= _SHORTEST_MONTH and min(np.ptp(days_of_month), np.ptp(stamps.day)) <= 3:
            unit = "month"
        elif usual >= _SHORTEST_DAY and abs(usual - _DAY * round(usual / _DAY)) <= 3600:
            lacks_weekends = (
                stamps.day_of_week.max() < 5 < len(stamps) and usual < 2 * _SHORTEST_DAY
            )
            unit = "working day" if lacks_weekends else "day"
        gaps = cls(unit, 1).steps_between(stamps)
        usual = np.quantile(gaps[gaps > 0], 0.5, method="lower")
        if unit == "second" and np.mean(gaps == usual) < 0.5:  # the stamps jitter
            usual = np.mean(gaps[abs(gaps - usual) < usual / 2])
        return cls(unit, float(usual))

    def steps_between(self, stamps: Any) -> np.ndarray:
        """From each stamp to the next."""
        if self.unit == "second":
            return np.array((stamps[1:] - stamps[:-1]) / np.timedelta64(1, "s")) / self.step
        local = stamps.tz_localize(None).to_numpy()
        dates = local.astype("datetime64[M]" if self.unit == "month" else "datetime64[D]")
        if self.unit == "working day":
            return np.busday_count(dates[:-1], dates[1:]) / self.step
        return np.diff(dates).astype(float) / self.step

    def after(self, stamps: Any, count: int) -> Any:
        """The stamps of the next ``count`` steps."""
        import pandas as pd

        if self.unit == "second":
            lengths = pd.to_timedelta(np.arange(1, count + 1) * self.step, "s").round("ns")
            return (stamps[-1] + lengths).as_unit(stamps.unit)
        kind = {"day": pd.DateOffset, "working day": pd.offsets.BDay}.get(self.unit)
        if self.unit == "month" and stamps.is_month_end.all():
            kind = pd.offsets.MonthEnd
        last, sizes = stamps[-1].tz_localize(None), int(self.step) * np.arange(1, count + 1)
        offsets = [kind(n) if kind else pd.DateOffset(months=n) for n in sizes.tolist()]
        local = pd.DatetimeIndex([last + offset for offset in offsets]).as_unit(stamps.unit)
        return local.tz_localize(stamps.tz, np.ones(count, bool), "shift_forward")

    def periods(self) -> list[int]:
        """The cycles of the calendar that take a whole number of steps."""
        if (self.unit, self.step) == ("day", 7):
            return [52]
        counts = np.array(_CYCLES[self.unit]) / self.step
        is_whole = np.isclose(counts, counts.round(), rtol=1e-3) & (counts > 1.5)
        return [round(count) for count in counts[is_whole]]

    def __str__(self) -> str:
        unit, count = self.unit, self.step
        for name, seconds in _SPOKEN:
            if unit == "second" and count % seconds == 0:
                unit, count = name, count / seconds
        return unit if count == 1 else f"{count:g} {unit}s"

    def check(self) -> None:
        require(self.unit in _CYCLES and 0 < self.step < np.inf, "the clock")


def in_local_time(stamps: Any, texts: Any) -> Any:
    """Stamps in UTC without a zone, put back on the offsets that their ``texts`` end in, if any.

    An offset changes with summer time. Days and months keep their dates, and shorter steps their
    lengths, at the latest offset.
    """
    import pandas as pd

    parts = pd.Index(texts).astype(str).str.extract(r":\d\d(?:\.\d+)? ?([+-]\d\d):?(\d\d)?$")
    if parts[0].isna().all():
        return stamps
    hours, minutes = parts.astype(float).fillna(0).to_numpy().T
    offsets = pd.to_timedelta(60 * hours + np.copysign(minutes, hours), "min")
    if stamps.nunique() > 1 and Clock.of(stamps.sort_values()).unit != "second":
        return stamps + offsets
    return stamps.tz_localize("UTC").tz_convert(timezone(offsets[stamps.argmax()]))


def calendar_of(stamps: Any) -> np.ndarray:
    """The local hour of the day, and whether it is the weekend, in a row for each stamp."""
    return np.column_stack([stamps.hour + stamps.minute / 60, stamps.day_of_week >= 5])
