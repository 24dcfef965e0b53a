"""How a model's scores lean when many readings are filled in, so that it can lean back.

A filled series is smoother than a real one. That favours the smoothest class, whatever the truth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats
from graphhaar.cleaning.readings import Readings
from graphhaar.models.blend.training_set import TrainingSet

_SAMPLES = 32
_REMOVED = 0.6  # the share of their readings


@dataclass(frozen=True, eq=False)
class GapDrift:
    """The scores move by ``shift`` as the share of gaps goes from ``usual`` to ``tested``."""

    usual: float
    tested: float
    shift: np.ndarray

    @classmethod
    def measure(cls, data: TrainingSet, scores_of: Callable[[Readings], np.ndarray]) -> Self:
        """Score some training recordings with many readings removed."""
        random = np.random.default_rng(0)
        rows = np.sort(random.choice(len(data), min(_SAMPLES, len(data)), replace=False))
        samples, targets = data.take(rows), data.targets.at(rows)
        is_removed = random.random(samples.shape, np.float32) < _REMOVED
        blocks = data.clean(samples), data.clean(np.where(is_removed, np.nan, samples))
        usual, tested = (float(_gap_shares(block).mean()) for block in blocks)
        # Scores also shrink toward the mean, which is as it should be. What remains is the lean.
        truth, scores = (
            each - data.targets.mean() for each in (targets.matrix(), scores_of(blocks[1]))
        )
        varying = truth - truth.mean(axis=0)
        slope = np.vdot(varying, scores) / (np.vdot(varying, varying) or 1)
        return cls(usual, max(tested, usual + 0.01), (scores - slope * truth).mean(axis=0))

    def __call__(self, block: Readings) -> np.ndarray:
        """It grows as the square, since a lone gap is filled well and two in a row are not."""
        excess = (_gap_shares(block) - self.usual).clip(0) / (self.tested - self.usual)
        return np.minimum(excess, 1.5)[:, None] ** 2 * self.shift

    def check(self) -> None:
        require(0 <= self.usual < self.tested, "the share of gaps")
        require_floats(self.shift, (None,), "shift")


def _gap_shares(block: Readings) -> np.ndarray:
    """Of each sample's readings. A sensor that is lost altogether is made up in another way."""
    if block.states is None:
        return np.zeros(len(block))
    shares = np.count_nonzero(block.states, axis=2) / block.lengths[:, None]
    return np.mean(shares * (shares < 1), axis=1)
