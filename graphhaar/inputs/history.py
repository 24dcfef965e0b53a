"""A table with a row for each time and a column for each sensor, read onto even steps."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from graphhaar.checks.arrays import column_names, require_finite
from graphhaar.inputs.clock import Clock, in_local_time
from graphhaar.inputs.containers import in_memory_table
from graphhaar.inputs.signals import as_real_array

_MOST_STEPS_A_ROW = 100


class History(NamedTuple):
    values: np.ndarray  # (times, sensors), oldest first
    names: list[str] | None
    stamps: Any  # a DatetimeIndex, or None
    given: Any  # the container, without any column of times

    def on_steps(self, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
        """The readings with a row for every step, and the row that each stamp went to.

        A step that has no stamp is NaN, and one that has several gets their mean.
        """
        steps = clock.steps_between(self.stamps)
        # Rounding each gap keeps a clock that drifts in step, but would lose many short gaps.
        is_dense = ((steps > 0) & (steps <= 0.5)).any()
        rows = np.r_[0, np.cumsum(steps if is_dense else steps.round())].round().astype(np.int64)
        if rows[-1] > _MOST_STEPS_A_ROW * len(rows):
            first, second = self.stamps[steps.argmax() :][:2]
            raise ValueError(
                f"The rows come every {clock}, but there is none between {first} and {second}. "
                "Correct those times, or leave out the older rows."
            )
        totals, counts = np.zeros((2, rows[-1] + 1, self.values.shape[1]))
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        totals[rows[firsts]] = np.add.reduceat(np.nan_to_num(self.values), firsts)
        counts[rows[firsts]] = np.add.reduceat(1.0 * ~np.isnan(self.values), firsts)
        return totals / np.where(counts > 0, counts, np.nan), rows


def read_history(X: Any) -> History:
    """The clock is an index of times, or the one column that holds times."""
    X, stamps = in_memory_table(X), None
    if hasattr(X, "columns") and len(clocks := X.select_dtypes(["datetime", "datetimetz"]).columns):
        X = X.set_index(clocks[0])
    values = as_real_array(X.to_frame() if hasattr(X, "to_frame") else X).astype(np.float64)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"Expected a row for each time and a column for each sensor, got shape {values.shape}."
        )
    values = values.reshape(len(values), -1)
    require_finite(values, column_names(X), allow_nan=True)
    if hasattr(X, "iloc") and (stamps := stamps_of(X.index)) is not None:
        order = stamps.argsort(kind="stable")
        values, stamps = values[order], stamps[order]
    return History(values, column_names(X), stamps, X)


def stamps_of(index: Any) -> Any:
    """A pandas index as a ``DatetimeIndex``, or None if it holds no dates."""
    import pandas as pd

    if isinstance(index, pd.MultiIndex):
        raise ValueError("The rows have several index levels. Give each sensor a column: unstack.")
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    elif isinstance(index, pd.TimedeltaIndex):
        index = pd.Timestamp(0) + index
    elif index.inferred_type in ("date", "datetime") or (
        index.inferred_type == "string" and index.str.match(r"\d{4}-\d\d").all()
    ):
        has_offset = pd.Timestamp(index[0]).tz is not None  # which may change with summer time
        texts, index = index, pd.to_datetime(index, format="ISO8601", utc=has_offset)
        if has_offset and not str(texts[0]).endswith("Z"):
            index = in_local_time(index.tz_localize(None), texts)
    if not isinstance(index, pd.DatetimeIndex):
        if index.inferred_type == "string" and index.str.match(r"\d+([-/.])\w+\1\d+").all():
            advice = "If they are dates, convert them with pandas.to_datetime."
            warnings.warn(f"The rows' labels are text, and are no clock. {advice}", stacklevel=4)
        return None
    if index.hasnans:
        raise ValueError(f"Row {index.isna().argmax()} (from 0) has no time stamp.")
    return index
