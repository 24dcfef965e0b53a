"""What a model is trained and scored on. Peers import this, so it must not import graphhaar."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

QUICK_SAMPLES = 2000


class Settings(NamedTuple):
    seed: int = 0
    quick: bool = False
    validation: bool = False


@dataclass(frozen=True)
class Split:
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    graph: Any = None
    groups: np.ndarray | None = None
    metric: str | None = None  # "auc", "balanced" or "rmse", in place of accuracy or R²

    @classmethod
    def of(cls, X, y, train, test, graph=None, groups=None):
        """Groups are kept only where training has several, so that one can be held out."""
        groups = groups[train] if groups is not None and len(set(groups[train])) > 1 else None
        return cls(X[train], y[train], X[test], y[test], graph, groups)

    def thinned(self, n_samples):
        """At most so many samples on each side, evenly spread, as files may be sorted by class."""
        train, test = (slice(None, None, -(-len(y) // n_samples)) for y in (self.y, self.y_test))
        groups = None if self.groups is None else self.groups[train]
        parts = self.X[train], self.y[train], self.X_test[test], self.y_test[test]
        return Split(*map(np.ascontiguousarray, parts), self.graph, groups, self.metric)

    def for_validation(self):
        """Score on training data: the last sixth of the groups, or else of each class."""
        if self.groups is not None:
            held_out = np.isin(self.groups, _last_sixth(np.unique(self.groups)))
        else:
            held_out = np.zeros(len(self.y), bool)
            classes = np.zeros(len(self.y)) if self.y.dtype.kind == "f" else self.y
            for each in np.unique(classes):
                held_out[_last_sixth(np.flatnonzero(classes == each))] = True
        split = Split.of(self.X, self.y, ~held_out, held_out, self.graph, self.groups)
        return replace(split, metric=self.metric)

    def changed(self, change):
        return replace(self, X=change(self.X), X_test=change(self.X_test))

    def scrambled(self, seed):
        order = np.random.default_rng(seed).permutation(self.X.shape[1])
        return replace(self.changed(lambda X: X.take(order, axis=1)), graph=None)


def _last_sixth(values):
    return values[max(1, len(values) * 5 // 6) :]
