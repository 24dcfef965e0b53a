"""The regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.learners.labels import check_numbers
from graphhaar.models.blend.targets import Targets
from graphhaar.models.model import BlendModel


class HaarScatteringRegressor(MultiOutputMixin, RegressorMixin, BlendModel):
    """Predict one number or several from series, recordings, images, or signals on any graph.

    It is the blend of :class:`HaarScatteringClassifier`, and reads the same input. Several targets
    are standardised, and share the views' weights.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
    scattering : "auto", None or a transformer, default="auto"
        Anything but ``"auto"`` blends only that transform, or only the signals.
    standardize, cv, time, random_state, n_jobs, verbose
        As for :class:`HaarScatteringClassifier`.

    Attributes
    ----------
    members_, scattering_, cv_results_, best_index_
        As for :class:`HaarScatteringClassifier`; scores are R².

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> frequency = random.uniform(0.2, 1, 120)
    >>> X = np.sin(frequency[:, None] * np.arange(80) + random.uniform(0, 7, (120, 1)))
    >>> model = HaarScatteringRegressor().fit(X[:80], frequency[:80])
    >>> model.score(X[80:], frequency[80:]) > 0.99
    True
    """

    def __init__(
        self,
        graph: Any = None,
        scattering: Any = "auto",
        *,
        standardize: bool | str = "auto",
        cv: Any = None,
        time: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.scattering = scattering
        self.standardize = standardize
        self.cv = cv
        self.time = time
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Weigh the views and train them. Samples of the same ``groups`` are held out together."""
        self._fit(X, y, groups)
        return self

    def _read_targets(self, y: Any, n_samples: int) -> Targets:
        values = check_numbers(y, n_samples)
        if n_samples < 2:
            raise ValueError("X has 1 sample; at least two are needed.")
        self.target_mean_ = values.mean(axis=0).reshape(np.shape(np.asarray(y))[1:])
        peaks = abs(values - self.target_mean_).max(axis=0)
        values = (values - self.target_mean_) / np.where(peaks > 0, peaks, 1)
        deviations = values.std(axis=0)
        self.target_scale_ = peaks * deviations
        return Targets(values / np.where(deviations > 0, deviations, 1), np.ones(n_samples))

    def predict(self, X: Any) -> np.ndarray:
        """Return the targets of each signal, in the shape that they had in training."""
        values = self._scores(X) * self.target_scale_
        return values.reshape(-1, *self.target_mean_.shape) + self.target_mean_
