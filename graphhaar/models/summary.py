"""A fitted model in words."""

import html
from dataclasses import dataclass
from typing import Any

from graphhaar.learners import GaussianSVC
from graphhaar.learners.ridge.kernels import LinearRidge
from graphhaar.models.blend.members import Member


@dataclass(frozen=True)
class Training:
    """What a fit saw, and how it was checked."""

    n_samples: int
    n_distinct: int
    n_missing: int  # readings
    n_edges: int | None  # None without a graph
    held_out_by: str
    score: float  # of the blend on held-out samples


class Summary(str):
    """Text that a prompt and a notebook show as it is."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"


def summarise(model: Any) -> Summary:
    training, members = model.training_, model.members_
    total = sum(member.weight for member in members)
    lines = [
        type(model).__name__,
        *_what_was_read(model, training),
        "Blends these views:" if len(members) > 1 else "Uses one view:",
        *(f"  {member.weight / total:4.0%}  {_describe(member)}" for member in members),
    ]
    if training is not None and training.score == training.score:
        score = (
            f"accuracy {training.score:.1%}"
            if hasattr(model, "classes_")
            else f"R² {training.score:.3f}"
        )
        lines.append(f"Holding out {training.held_out_by} gave {score}.")
    return Summary("\n".join(lines))


def _what_was_read(model: Any, training: Training | None) -> list[str]:
    cleaning = model.blend_.cleaning
    steps = _counted(cleaning.n_steps if cleaning else 0, "step")
    if cleaning and cleaning.usual_steps:
        steps = f"up to {steps}"
    if model.n_times_ is not None:
        kind = f"recordings of {_counted(model.n_features_in_, 'sensor')} over {steps}"
    elif cleaning and cleaning.n_steps:
        kind = f"series of {steps}"
    else:
        kind = f"samples of {_counted(model.n_features_in_, 'node')}"
    if model.n_channels_ > 1:
        kind += f", with {model.n_channels_} channels"
    if hasattr(model, "classes_"):
        kind += f", in {len(model.classes_):,} classes"
    else:
        kind += f", with {_counted(len(model.target_scale_), 'target')}"
    if training is None:
        return [f"Reads {kind}."]
    graph = (
        "no graph"
        if training.n_edges is None
        else f"a graph of {_counted(training.n_edges, 'edge')}"
    )
    lines = [f"Read {training.n_samples:,} {kind}, and {graph}."]
    if n_copies := training.n_samples - training.n_distinct:
        lines.append(f"Merged {_counted(n_copies, 'repeated sample')} with the first of each.")
    if training.n_missing:
        lines.append(f"Filled in {_counted(training.n_missing, 'missing reading')}.")
    return lines


def _describe(member: Member) -> str:
    features = _counted(member.view.n_columns, "feature")
    if member.ols is not None:
        features = f"{len(set(member.ols.selected_.tolist())):,} selected from {features}"
    if isinstance(member.learner, GaussianSVC):
        learner = f"Gaussian SVM with C = {member.learner.C:g}"
    else:
        learner = "linear ridge" if isinstance(member.learner, LinearRidge) else "Gaussian ridge"
    return f"{member.view.name}: {features}, {learner}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
