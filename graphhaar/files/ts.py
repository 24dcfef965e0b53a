"""The ``.ts`` format of aeon, sktime and the UEA and Monash archives."""

import re
from typing import Any

import numpy as np

from graphhaar.checks.names import plain_spelling
from graphhaar.files.sources import FilePath, file_error, read_text
from graphhaar.files.tables.cells import DATE_OR_TIME
from graphhaar.files.timeline.dates import as_seconds
from graphhaar.files.timeline.recordings import pad


def read_ts(path: FilePath) -> dict[str, Any]:
    """``y`` is numbers if the header declares targets, and else text."""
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
    recordings: list[np.ndarray] = []
    y = []
    for number, fields in rows:
        try:
            if has_y:
                y.append(_label(fields.pop().strip(), declared, "@targetlabel" in is_on))
            fields = [field.replace("?", "nan") for field in fields]
            is_stamped = "@timestamps" in is_on
            series = [_stamped(f) if is_stamped else np.array(f.split(","), float) for f in fields]
            if not series or (recordings and len(series) != len(recordings[0])):
                raise ValueError(f"it has {len(series)} series, unlike the first sample")
            recordings.append(pad(series))
            if "@equallength" in is_on and recordings[-1].shape != recordings[0].shape:
                raise ValueError("it is not as long as the first sample, as @equalLength says")
        except ValueError as error:
            raise file_error(path, f"{error}.", f"line {number}") from None
    return {"X": pad(recordings)} | ({"y": np.array(y)} if set(y) - {"", np.nan} else {})


def _label(cell: str, declared: set[str], is_number: bool) -> str | float:
    if "," in cell:
        raise ValueError("the label is missing from the end of the line")
    if cell.lower() in ("", "?", "nan") and cell.lower() not in declared:
        return np.nan if is_number else ""
    if declared and not declared.issuperset(map(plain_spelling, cell.split())):
        raise ValueError(f"the label {cell!r} is not among those of @classLabel")
    return float(cell) if is_number else cell


def _stamped(field: str) -> np.ndarray:
    """The readings of ``(time,value),(time,value)``."""
    import pandas as pd

    stamps, values = zip(*re.findall(r"\(\s*([^()]*?)\s*,([^(),]*)\)", field), strict=True)
    are_dates = DATE_OR_TIME.search(stamps[0])
    steps = np.diff(as_seconds(pd.Series(stamps)) if are_dates else np.array(stamps, float))
    if not ((steps > 0).all() and np.allclose(steps, steps[:1], 0.15)):  # as even as months
        raise ValueError("its time stamps are not evenly spaced. Resample the series first")
    return np.array(values, float)
