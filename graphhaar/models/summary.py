"""A fitted model in words."""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphhaar.checks.require import require
from graphhaar.inputs.axes import counted
from graphhaar.models.blend.fitting import Fitted
from graphhaar.models.blend.members import Member
from graphhaar.models.blend.targets import Targets
from graphhaar.views.view import row_size

_MOST_LISTED = 10  # classes
_WORST_LISTED = 5  # of more


@dataclass(frozen=True)
class Training:
    """What a fit saw, what it changed, and how it was checked."""

    n_samples: int
    n_distinct: int  # of those that were used
    n_edges: int | None  # None without a graph
    held_out_by: str
    score: float  # of the blend on held-out samples
    n_unused: int = 0  # samples without a target or a weight
    n_missing: int = 0  # readings
    n_out_of_range: int = 0
    n_stuck: int = 0
    n_missing_targets: int = 0
    target_codes: tuple[float, ...] = ()
    class_counts: tuple[int, ...] = ()
    recalls: tuple[float, ...] = ()  # NaN for a class that was never held out
    chance: float = math.nan  # the score of always answering the largest class

    def check(self) -> None:
        require(len(self.class_counts) == len(self.recalls), "recalls")


def class_figures(fitted: Fitted, targets: Targets) -> dict[str, Any]:
    """The fields of :class:`Training` on classes, from the answers that its score counts."""
    if targets.classes is None:
        return {}
    last, n_classes = fitted.last, len(targets.classes)
    scores = last.as_reported(fitted.held_out, fitted.weights.sum())
    truth, weights = last.targets.values, last.targets.weights
    totals = np.bincount(truth, weights, n_classes)
    found = np.bincount(truth, weights * (scores.argmax(axis=1) == truth), n_classes)
    counts = np.bincount(targets.values[targets.weights > 0], minlength=n_classes)
    return {
        "class_counts": tuple(counts.tolist()),
        "recalls": tuple((found / np.where(totals > 0, totals, np.nan)).tolist()),
        "chance": float(totals.max() / totals.sum()) if totals.any() else math.nan,
    }


class Summary(str):
    """Text that a prompt and a notebook show as it is."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"


def summarise(model: Any) -> Summary:
    read = _what_was_read(model, model.training_)
    return Summary("\n".join([type(model).__name__, *read, *describe_blend(model)]))


def describe_blend(model: Any) -> list[str]:
    training, members = model.training_, model.members_
    total = sum(member.weight for member in members)
    lines = [
        "Blends these views:" if len(members) > 1 else "Uses one view:",
        *(f"  {member.weight / total:4.0%}  {_describe(member)}" for member in members),
    ]
    if training is not None and training.class_counts:
        lines += _describe_classes(model.classes_, training)
    if training is not None and not math.isnan(training.score):
        score = (
            f"accuracy {training.score:.1%}"
            if hasattr(model, "classes_")
            else f"R² {training.score:.3f}"
        )
        lines.append(f"Holding out {training.held_out_by} gave {score}.")
    return lines


def _what_was_read(model: Any, training: Training | None) -> list[str]:
    channels = getattr(model, "channels_", None)
    kind, time = ("graphs", None) if channels else (str(model.axes_), model.blend_.cleaning.time)
    if time is not None and time.usual:
        kind += f" at most, and usually {time.usual:,}"
    if hasattr(model, "classes_"):
        kind += f", in {len(model.classes_):,} classes"
    else:
        kind += f", with {counted(len(model.target_scale_), 'target')}"
    if training is None:
        return [f"Reads {kind}."]
    if channels:
        read = f"Read {training.n_samples:,} {kind}."
        return [read, *channels.describe(), *_what_was_changed(training)]
    graph = "no graph"
    if training.n_edges is not None:
        graph = f"a graph of {counted(training.n_edges, 'edge')}"
    lines = [f"Read {training.n_samples:,} {kind}, and {graph}."]
    if time is not None and (rate := model.axes_.sampling_rate):
        longest = f"{time.longest / rate:.4g} s"
        usual = f" at most, and usually {time.usual / rate:.4g} s" if time.usual else ""
        lines.append(f"A sample lasts {longest}{usual}.")
    return [*lines, *_what_was_changed(training)]


def _describe_classes(classes: np.ndarray, training: Training) -> Iterator[str]:
    counts, recalls = training.class_counts, np.array(training.recalls)
    if not math.isnan(training.chance):
        yield f"Chance, always answering the largest class, gives {training.chance:.1%}."
    listed = np.arange(len(counts))
    if len(counts) > _MOST_LISTED:
        listed = np.argsort(recalls, stable=True)[:_WORST_LISTED]
        yield (
            f"Classes have {min(counts):,} to {max(counts):,} samples. "
            f"Never found when held out: {np.sum(recalls == 0):,}. The hardest:"
        )
    rows = [("class", "samples", "recall")]
    for code in listed:
        recall = "unknown" if np.isnan(recalls[code]) else f"{recalls[code]:.1%}"
        rows.append((str(classes[code]), f"{counts[code]:,}", recall))
    width = max(len(name) for name, _, _ in rows)
    yield from (f"  {name:<{width}}  {count:>9}  {recall:>7}" for name, count, recall in rows)


def _what_was_changed(training: Training) -> Iterator[str]:
    n_copies = training.n_samples - training.n_unused - training.n_distinct
    codes = "".join(f" or {code:g}" for code in training.target_codes)
    for count, noun, sentence in [
        (training.n_missing_targets, "target", "Took {} for unknown: NaN" + codes + "."),
        (training.n_unused, "sample", "Left out {} without a target or a weight."),
        (n_copies, "repeated sample", "Merged {} with the first of each."),
        (training.n_missing, "missing reading", "Filled in {}."),
        (training.n_out_of_range, "reading", "Replaced {} far from all others, as faults."),
        (training.n_stuck, "reading", "Replaced {} of stuck sensors."),
    ]:
        if count:
            yield sentence.format(counted(count, noun))


def _describe(member: Member) -> str:
    features = counted(member.view.n_columns, "feature")
    if row_size(member.view) < member.view.n_columns:
        features = "sparse counts"
    if member.ols is not None:
        features = f"{len(set(member.ols.selected_.tolist())):,} selected from {features}"
    return f"{member.view.name}: {features}, {member.learner.description}"
