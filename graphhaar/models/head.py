"""The classifier's supervised half up to the SVM: select features, then scale the samples."""

from dataclasses import dataclass

import numpy as np

from graphhaar.learners.blocks import FeatureBlocks
from graphhaar.learners.ols.estimator import OrthogonalLeastSquares

MAX_UNSELECTED_VALUES = 2_000_000_000


@dataclass(frozen=True, eq=False)
class Spread:
    """Centres samples, then gives each unit norm, or gives all unit mean square norm."""

    centre: np.ndarray
    radius: float | None  # None for unit norm

    @classmethod
    def of(cls, table: np.ndarray, normalize: bool) -> "Spread":
        centre = table.mean(axis=0, dtype=np.float64).astype(np.float32)
        if normalize:
            return cls(centre, None)
        total = sum(_square_norms(rows - centre).sum() for rows in np.array_split(table, 16))
        return cls(centre, float(np.sqrt(total / len(table))) or 1.0)

    def __call__(self, table: np.ndarray, *, in_place: bool = False) -> np.ndarray:
        table = np.subtract(table, self.centre, out=table if in_place else None)
        radius = self.radius or np.sqrt(_square_norms(table))[:, None]
        table /= np.where(radius == 0, 1, radius).astype(np.float32)
        return table


def _square_norms(table: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", table, table).astype(np.float64)


def select(
    blocks: FeatureBlocks,
    y: np.ndarray,
    n_components: int | None,
    n_jobs: int | None,
    verbose: bool,
) -> tuple[OrthogonalLeastSquares | None, np.ndarray]:
    """Fit OLS if there is to be any, and return it with the training samples' features."""
    if n_components is not None:
        ols = OrthogonalLeastSquares(n_components, n_jobs=n_jobs, verbose=verbose)
        return ols, ols.set_output(transform="default").fit_transform_blocks(blocks, y)
    if blocks.n_samples * blocks.n_features > MAX_UNSELECTED_VALUES:
        raise ValueError(
            f"{blocks.n_samples:,} samples of {blocks.n_features:,} features are too many to give "
            "to the SVM without selection. Set n_components."
        )
    return None, blocks.gather(n_jobs=n_jobs, progress="Computing features" if verbose else None)


def usual_components(n_samples: int, n_classes: int) -> int:
    """Far fewer than the samples, since OLS that nears the rank fits noise."""
    n_targets = 1 if n_classes == 2 else n_classes
    per_target = np.clip(n_samples // 60, 2, 100)
    return int(min(n_targets * per_target, max(1000, 20 * n_targets), 4000))
