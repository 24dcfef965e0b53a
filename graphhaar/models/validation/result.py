"""What ``validate`` found, and its table."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Validation:
    """The model's score and each baseline's on every fold, by name; the model is first.

    If ``is_pooled``, each has one score, of all held-out answers together.
    """

    metric: str
    scores: dict[str, np.ndarray]
    fold_sizes: np.ndarray
    is_pooled: bool = False
    p_value: float | None = None
    permuted: str = ""  # what the test did, in words

    @property
    def n_folds(self) -> int:
        return len(self.fold_sizes)

    @property
    def n_samples(self) -> int:
        return int(self.fold_sizes.sum())

    @property
    def means(self) -> dict[str, float]:
        """Over the folds, each weighted by its size."""
        sizes = None if self.is_pooled else self.fold_sizes
        return {name: float(np.average(each, weights=sizes)) for name, each in self.scores.items()}

    @property
    def spreads(self) -> dict[str, float]:
        """The standard deviation over the folds; NaN if they were pooled."""
        return {k: np.nan if self.is_pooled else float(v.std()) for k, v in self.scores.items()}

    @property
    def score(self) -> float:
        return next(iter(self.means.values()))

    def __repr__(self) -> str:
        form = ".1%" if self.metric.endswith("accuracy") else ".3f"
        columns = {self.metric: self.means}
        if self.n_folds > 1 and not self.is_pooled:
            columns["spread"] = self.spreads
        left, width = max(20, *map(len, self.scores)), max(10, len(self.metric))
        lines = [" " * left + "".join(f"{title:>{width}}" for title in columns)]
        for name in self.scores:
            cells = (f"{column[name]:>{width}{form}}" for column in columns.values())
            lines.append(f"{name:<{left}}" + "".join(cells))
        if self.is_pooled:
            lines.append("The folds were scored together, as not all of them can be scored alone.")
        if self.p_value is not None:
            lines.append(f"p = {self.p_value:.3g}, from {self.permuted}.")
        return "\n".join(lines)
