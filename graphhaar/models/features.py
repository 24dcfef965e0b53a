"""A model's own features: what its learners read, as one table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphhaar.learners.ridge.kernels import Landmarks, is_scaled
from graphhaar.models.blend.members import Blend, Member
from graphhaar.models.blend.spread import Spread
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.scattering.transforms.columns import Column
from graphhaar.views.view import View

_ROWS_TO_SCALE = 48


@dataclass(frozen=True, eq=False)
class SampledSet(TrainingSet):
    """Keeps a few rows of each view's table, since linear ridge absorbs the view's scaling."""

    kept: dict[View, Any] = field(default_factory=dict)

    def table(self, view: View, blocks: list[Any]) -> Any:
        table = super().table(view, blocks)
        self.kept[view] = table[_some_rows(table)]
        return table

    def spreads(self, blend: Blend) -> tuple[Spread | None, ...]:
        """For each member that reads a whole, dense table, a scaling of it."""
        spreads = {}
        for view in blend.views:
            if isinstance(rows := self.kept.get(view), np.ndarray):
                rows = rows[rows.sum(axis=1).argsort()]  # their order would show in the rounding
                spreads[view] = Spread.of(rows, view.column_groups())
        return tuple(None if each.ols else spreads.get(each.view) for each in blend.members)


class Source(NamedTuple):
    """The columns that one member reads, and that others may read too."""

    member: Member
    weight: float  # of all those members
    landmarks: Landmarks | None
    spread: Spread | None  # in place of the member's own steps

    def __call__(self, block: Any) -> np.ndarray:
        table = self.member.view(block)
        if self.landmarks is not None:
            table = self.landmarks(table).astype(np.float32)
        table = self.member.inputs(table) if self.spread is None else self.spread(table)
        return table.astype(np.float32, copy=False) * np.float32(round(self.weight**0.5, 4))

    def describe_columns(self) -> list[Column]:
        view, ols = self.member.view, self.member.ols
        if self.landmarks is not None:
            n_landmarks = self.landmarks.points.shape[0]
            names = (f"{view.name} shared with landmark {i}" for i in range(n_landmarks))
            return [Column(name, None, None, (), None) for name in names]
        columns = list(view.describe_columns())
        return columns if ols is None else [columns[place] for place in ols.selected_]


def sources_of(blend: Blend, spreads: tuple[Spread | None, ...]) -> list[Source]:
    """In the order of the members. A model that was saved without ``spreads`` has none."""
    sources: dict[tuple, Source] = {}
    for member, spread in zip(blend.members, spreads or [None] * len(blend.members), strict=True):
        if (key := (member.view, member.ols)) in sources:
            sources[key] = sources[key]._replace(weight=sources[key].weight + member.weight)
            continue
        landmarks = _own_landmarks(member)
        if landmarks is not None:
            spread = Spread.of(landmarks(landmarks.points[_some_rows(landmarks.points)]))
        sources[key] = Source(member, member.weight, landmarks, spread)
    return list(sources.values())


def features_of(sources: list[Source], blend: Blend, block: Any) -> np.ndarray:
    return np.hstack([source(block) for source in sources])


def made_unique(names: Iterable[str]) -> Iterator[str]:
    """Two views may name a column alike. The second then ends in ``#2``."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}"


def _own_landmarks(member: Member) -> Landmarks | None:
    """A view with a kernel of its own has a vast, sparse table. The kernel stands in for it."""
    landmarks = getattr(member.learner, "landmarks", None)
    return None if landmarks is None or is_scaled(landmarks.kernel) else landmarks


def _some_rows(table: Any) -> np.ndarray:
    n_rows = table.shape[0]
    return np.linspace(0, n_rows - 1, min(n_rows, _ROWS_TO_SCALE)).astype(np.intp)
