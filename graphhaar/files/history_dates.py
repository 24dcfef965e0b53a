"""What a forecast needs of a file's dates beyond their order, as it has to name the next ones."""

import re
from typing import Any

import numpy as np

from graphhaar.files.tables.table import Table
from graphhaar.inputs.clock import Clock

_MONTHS = "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%m/%Y", "%m.%Y", "%Y%m"
_DAY_AND_MONTH = re.compile(r"\d\d?([-/. ])\d\d?\1\d\d")
_FEWEST_LABELS = 3


def periods_in(cells: Any) -> Any:
    """Labels such as ``Jan 2024``, ``2024 Q1`` or ``2024`` as dates, or None if they are not."""
    import pandas as pd

    texts = pd.Index(cells).astype(str).str.strip().str.replace(r"\.0$", "", regex=True)
    if len(texts) < _FEWEST_LABELS or not texts.str.contains(r"(?:19|20)\d\d|\D-\d\d$").all():
        return None
    if texts.str.fullmatch(r"\d{4}\W?Q[1-4]|Q[1-4]\W?\d{4}").all():
        years, quarters = (texts.str.extract(each)[0] for each in (r"(\d{4})", r"(Q\d)"))
        return pd.PeriodIndex(years + quarters, freq="Q")
    for form in "%Y", *_MONTHS:
        if pd.isna(pd.to_datetime(texts[0], format=form, errors="coerce")):
            continue
        dates = pd.to_datetime(texts, format=form, errors="coerce")
        if not dates.hasnans:
            periods = dates.to_period("Y" if form == "%Y" else "M")
            is_steady = np.mean(abs(np.diff(periods.asi8)) == 1) > 0.75
            # Whole numbers may be readings, and Mar-12 a day, unless they go on one by one.
            is_in_doubt = texts[0].isdigit() or form.endswith("%y")
            return periods if is_steady or not is_in_doubt else None
    return None


def in_the_right_order(stamps: Any, table: Table, column: int, first: str | None) -> Any:
    """Settle whether 01/03/2012 has the day or the month ``first``, where both give dates."""
    import pandas as pd

    cells = table.frame[column].dropna().astype(str).str.strip()
    form = _DAY_AND_MONTH.match(cells.iloc[0])
    if not form or stamps.day.max() > 12 or (stamps.day == stamps.month).all():
        return stamps
    dates = pd.to_datetime({"year": stamps.year, "month": stamps.day, "day": stamps.month})
    swapped = pd.DatetimeIndex(dates) + (stamps - stamps.normalize())
    leads = cells.str.extract(r"(\d+)")[0].dropna().astype(int)
    is_day_first = list(leads) == list(stamps.day)
    readings = {"day": stamps, "month": swapped}
    if not is_day_first:
        readings = {"day": swapped, "month": stamps}
    if first is None and form[1] == ".":  # nobody puts the month first with dots
        first = "day"
    n_steps = {name: _n_steps(each) for name, each in readings.items()}
    if first is None and n_steps["day"] == n_steps["month"]:
        cause = f"{cells.iloc[0]!r} may have the day or the month first."
        raise table.error(f"{cause} Say which (--first day or --first month).", column=column)
    return readings[first or min(n_steps, key=lambda name: n_steps[name])]


def _n_steps(stamps: Any) -> int:
    """From the first stamp to the last. A wrong reading jumps about, and takes more."""
    if stamps.nunique() < 2:
        return 0
    return round(abs(Clock.of(stamps.sort_values()).steps_between(stamps)).sum())
