"""The ``.ts`` format of aeon, sktime and the UEA and Monash archives."""

import re
from typing import Any

import numpy as np

from graphhaar.checks.names import plain_spelling
from graphhaar.files.sources import FilePath, file_error, read_text, warn_about
from graphhaar.files.tables.cells import DATE_OR_TIME
from graphhaar.files.timeline.dates import as_seconds
from graphhaar.files.timeline.recordings import pad
from graphhaar.files.timeline.runs import SAME_RATE, refuse_slower

STEP = "time step"  # among the arrays, in the unit of the stamps
_MOST_STEPS_A_READING = 100


def read_ts(path: FilePath, step: float | None = None) -> dict[str, Any]:
    """``y`` is numbers if the header declares targets, and else text.

    Readings with time stamps come a ``step`` apart, which by default is the file's usual one.
    """
    lines = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    remaining = ((number, line) for number, line in lines if line and line[0] not in "#%")
    tags = {}
    for _, line in remaining:
        tag, *words = line.split()
        tags[tag.lower()] = words
        if tag.lower() == "@data":
            break
    is_on = {tag for tag, words in tags.items() if words and words[0].lower() == "true"}
    colon = r"(?<=\)):" if "@timestamps" in is_on else ":"
    rows = [(number, re.split(colon, line.removesuffix(":"))) for number, line in remaining]
    if not rows:
        raise file_error(path, "no samples follow a line that says @data.")
    # Writers may leave the tag out, or set it to false above targets.
    ends_in_one = all("," in fields[0] and "," not in fields[-1] for _, fields in rows)
    has_y = ends_in_one or not is_on.isdisjoint(["@classlabel", "@targetlabel"])
    declared = {plain_spelling(word) for word in tags.get("@classlabel", [])[1:]}
    is_stamped = "@timestamps" in is_on
    recordings: list[Any] = []
    y = []
    for number, fields in rows:
        try:
            if has_y:
                y.append(_label(fields.pop().strip(), declared, "@targetlabel" in is_on))
            fields = [field.replace("?", "nan") for field in fields]
            series = [_stamped(f) if is_stamped else np.array(f.split(","), float) for f in fields]
            if not series or (recordings and len(series) != len(recordings[0])):
                raise ValueError(f"it has {len(series)} series, unlike the first sample")
            recordings.append(pad(series))
            if "@equallength" in is_on and recordings[-1].shape != recordings[0].shape:
                raise ValueError("it is not as long as the first sample, as @equalLength says")
        except ValueError as error:
            raise file_error(path, f"{error}.", f"line {number}") from None
    arrays: dict[str, Any] = {"y": np.array(y)} if set(y) - {"", np.nan} else {}
    if is_stamped:
        recordings, arrays[STEP] = _evenly_spaced(path, recordings, step)
    return {"X": pad(recordings)} | arrays


def _label(cell: str, declared: set[str], is_number: bool) -> str | float:
    if "," in cell:
        raise ValueError("the label is missing from the end of the line")
    if cell.lower() in ("", "?", "nan") and cell.lower() not in declared:
        return np.nan if is_number else ""
    if declared and not declared.issuperset(map(plain_spelling, cell.split())):
        raise ValueError(f"the label {cell!r} is not among those of @classLabel")
    return float(cell) if is_number else cell


def _stamped(field: str) -> np.ndarray:
    """A row of times and a row of readings, from ``(time,value),(time,value)``."""
    import pandas as pd

    stamps, values = zip(*re.findall(r"\(\s*([^()]*?)\s*,([^(),]*)\)", field), strict=True)
    are_dates = DATE_OR_TIME.search(stamps[0])
    times = as_seconds(pd.Series(stamps)) if are_dates else np.array(stamps, float)
    order = np.argsort(times)
    if not np.isfinite(times).all() or not np.diff(times[order]).all():
        raise ValueError("one of its time stamps is no time, or comes twice")
    return np.array([times, np.array(values, float)])[:, order]


def _evenly_spaced(path: FilePath, samples: list, step: float | None) -> tuple[list, float]:
    """Samples of sensors x (times, readings) x steps, as readings a step apart; and that step."""
    steps = np.concatenate([np.diff(sample[:, 0]).ravel() for sample in samples])
    own = float(np.nanmedian(steps)) if np.isfinite(steps).any() else step or 1
    step = step or own
    refuse_slower(path, own, step)
    is_even = not (np.abs(steps - own) > 0.15 * own).any()  # as even as months
    is_even &= all(np.ptp(sample[:, 0, 0]) < own / 2 for sample in samples)
    if is_even and np.isclose(own, step, SAME_RATE + np.nanstd([*steps, own]) / own, 0):
        return [sample[:, 1] for sample in samples], step
    cause = "are not as far apart as in training" if is_even else "are uneven"
    warn_about(path, f"its time stamps {cause}, so it is interpolated at steps of {step:.4g}.")
    recordings = []
    for sample in samples:
        first, last = np.nanmin(sample[:, 0]), np.nanmax(sample[:, 0])
        if (last - first) / step > _MOST_STEPS_A_READING * sample.shape[-1]:
            raise file_error(path, "a sample is nearly all pauses. Split it, or resample it.")
        grid = first + step * np.arange(round((last - first) / step) + 1)
        series = (each[:, ~np.isnan(each[0])] for each in sample)
        recordings.append(np.array([_interpolated(t, x, grid, step) for t, x in series]))
    return recordings, step


def _interpolated(times: np.ndarray, values: np.ndarray, grid: np.ndarray, step: float) -> Any:
    """NaN where no reading is less than a step away."""
    n_near = np.searchsorted(times, grid + step) - np.searchsorted(times, grid - step, "right")
    return np.where(n_near > 0, np.interp(grid, times, values), np.nan)
