"""A fitted model in words."""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from graphhaar.inputs.axes import counted
from graphhaar.models.blend.members import Member
from graphhaar.views.view import row_size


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
    return [f"Read {training.n_samples:,} {kind}, and {graph}.", *_what_was_changed(training)]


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
