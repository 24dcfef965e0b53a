"""A fitted model: a weighted list of members, each view → optional OLS → learner."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from graphhaar.checks.require import require, require_floats
from graphhaar.learners import OrthogonalLeastSquares
from graphhaar.learners.ridge.kernels import KernelRidge, LinearRidge
from graphhaar.models.blend.calibration import Curve
from graphhaar.models.blend.gap_drift import GapDrift
from graphhaar.models.blend.spread import Spread
from graphhaar.views.view import Candidate, View, row_size


@runtime_checkable
class Learner(Protocol):
    """Gives each row of a table a score for each class or target."""

    @property
    def description(self) -> str: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """How many columns it reads, and how many scores it gives."""

    def scores(self, table: Any) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Member:
    """Scores from one view: standardised targets, or about twice each probability less 1."""

    view: View
    ols: OrthogonalLeastSquares | None
    spread: Spread | None
    learner: Learner
    curve: Curve | None = None  # turns the learner's own scores into probabilities
    weights: np.ndarray = field(default_factory=lambda: np.ones(1))  # for all targets, or for each

    @classmethod
    def of_ridge(cls, view: View, spread: Spread | None, ridge: Any) -> "Member":
        if isinstance(ridge, KernelRidge) or spread is None:
            return cls(view, None, spread, ridge)
        assert isinstance(ridge, LinearRidge)
        return cls(view, None, None, spread.folded_into(ridge))

    @property
    def weight(self) -> float:
        return float(self.weights.mean())

    def inputs(self, table: Any) -> Any:
        """What the learner reads of the view's table."""
        table = table if self.ols is None else self.ols.transform(table)
        return table if self.spread is None else self.spread(table)

    def scores(self, table: Any) -> np.ndarray:
        scores = self.learner.scores(self.inputs(table))
        return scores if self.curve is None else 2 * self.curve(scores) - 1

    def check(self) -> None:
        require(isinstance(self.view, View) and isinstance(self.learner, Learner), "a member")
        width, n_scores = self.view.n_columns, self.learner.shape[1]
        require_floats(self.weights, (None,), "weight")
        require(len(self.weights) in (1, n_scores) and self.weight > 0, "weight")
        require(self.curve is None or self.curve.offsets.shape == (n_scores,), "curve")
        if self.ols is not None:
            require(type(self.ols) is OrthogonalLeastSquares, "ols")
            require(self.ols.n_features_in_ == width, "ols")
            width = self.ols.n_components_
        if self.spread is not None:
            require(type(self.spread) is Spread and len(self.spread.centre) == width, "spread")
        require(self.learner.shape[0] == width, "learner")


class Outcome(NamedTuple):
    """What a learner made of a candidate."""

    candidate: Candidate  # with the width that its kernel ended on
    member: Member  # fitted on every sample
    rows: np.ndarray  # the samples that were held out, in rising order
    held_out: np.ndarray  # their scores, from fits without them
    penalties: np.ndarray | None = None  # ridge's, for each target
    freedom: float = 0.0  # ridge's degrees of freedom


@dataclass(frozen=True, eq=False)
class Blend:
    """The members, heaviest first. ``cleaning`` turns samples into the block that they read."""

    cleaning: Any
    members: tuple[Member, ...]
    intercept: np.ndarray
    gap_drift: GapDrift | None = None

    def scores(self, samples: Any) -> np.ndarray:
        return self.scores_of(self.cleaning(samples))

    def scores_of(self, block: Any) -> np.ndarray:
        tables = {view: view(block) for view in self.views}
        start = self.intercept - (0 if self.gap_drift is None else self.gap_drift(block))
        return sum((m.weights * m.scores(tables[m.view]) for m in self.members), start)

    @property
    def views(self) -> list[View]:
        """Members may share one."""
        return list(dict.fromkeys(member.view for member in self.members))

    @property
    def width(self) -> int:
        return max(map(row_size, self.views))

    def check(self) -> None:
        require({type(member) for member in self.members} == {Member}, "members")
        require(
            self.gap_drift is None or self.gap_drift.shift.shape == self.intercept.shape, "shift"
        )
        for member in self.members:
            require_floats(self.intercept, member.learner.shape[1:], "intercept")

    def check_reads(self, shape: tuple[int, ...]) -> None:
        """Each step must take what the one before gives."""
        self.cleaning.check_reads(shape)
        for view in self.views:
            view.check_reads(self.cleaning, shape)
