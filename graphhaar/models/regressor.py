"""The regressor."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.require import require_floats
from graphhaar.cleaning.limits import find_codes
from graphhaar.learners.labels import check_numbers
from graphhaar.models.blend.targets import Targets
from graphhaar.models.model import BlendModel


class HaarScatteringRegressor(MultiOutputMixin, RegressorMixin, BlendModel):
    """Predict one number or several from series, recordings, images, or signals on any graph.

    It is the blend of :class:`HaarScatteringClassifier`, and reads the same input. Each of several
    targets gets its own penalties and weights, and may have gaps of its own.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
    scattering : "auto", None or a transformer, default="auto"
        Anything but ``"auto"`` blends only that transform, or only the signals.
    standardize, cv, time, sampling_rate, random_state, n_jobs, verbose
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

    _fields = *BlendModel._fields, "target_mean_", "target_scale_"

    def __init__(
        self,
        graph: Any = None,
        scattering: Any = "auto",
        *,
        standardize: bool | str = "auto",
        cv: Any = None,
        time: bool | str = "auto",
        sampling_rate: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.scattering = scattering
        self.standardize = standardize
        self.cv = cv
        self.time = time
        self.sampling_rate = sampling_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Weigh the views and train them. Samples of the same ``groups`` are held out together.

        A target that is NaN is not known, and so is one that is a fault code such as -9999.
        """
        self._fit(X, y, groups, sample_weight)
        assert self.training_ is not None
        values = check_numbers(y, self.training_.n_samples, allow_nan=True)
        is_code = _find_codes(values)
        codes = tuple(np.unique(values[is_code]).tolist())
        n_gaps = int(np.sum(np.isnan(values) | is_code))
        self.training_ = replace(self.training_, n_missing_targets=n_gaps, target_codes=codes)
        if codes:
            warnings.warn(
                f"y holds {', '.join(f'{code:g}' for code in codes)} in {is_code.sum():,} "
                "place(s), far from all its other values. That was taken for a fault code, and "
                "not learned from. If the value is real, fit on a transform such as np.arcsinh(y).",
                stacklevel=3,
            )
        return self

    def _known_targets(self, y: Any, n_samples: int) -> np.ndarray:
        values = check_numbers(y, n_samples, allow_nan=True)
        return np.where(_find_codes(values), np.nan, values)

    def _read_targets(self, y: Any, weights: np.ndarray) -> Targets:
        values = self._known_targets(y, len(weights))
        values[weights == 0] = np.nan
        n_known = np.count_nonzero(~np.isnan(values), axis=0)
        if n_known.min() < 2:
            raise ValueError(
                f"Target {n_known.argmin()} of y has {n_known.min()} sample(s) that are not NaN; "
                "at least two are needed."
            )
        weights = weights * ~np.isnan(values).all(axis=1)
        mean = Targets(values, weights).mean()
        peaks = np.nanmax(abs(values - mean), axis=0)
        values = (values - mean) / np.where(peaks > 0, peaks, 1)
        deviations = np.sqrt(Targets(values**2, weights).mean())
        self.target_mean_ = mean.reshape(np.shape(np.asarray(y))[1:])
        self.target_scale_ = peaks * deviations
        return Targets(values / np.where(deviations > 0, deviations, 1), weights)

    def predict(self, X: Any) -> np.ndarray:
        """Return the targets of each signal, in the shape that they had in training."""
        values = self._scores(X)[0] * self.target_scale_
        return values.reshape(-1, *self.target_mean_.shape) + self.target_mean_

    def _check(self) -> None:
        require_floats(self.target_scale_, (None,), "target_scale_")
        require_floats(np.atleast_1d(self.target_mean_), self.target_scale_.shape, "target_mean_")
        self._check_blend(len(self.target_scale_))


def _find_codes(values: np.ndarray) -> np.ndarray:
    return np.column_stack([find_codes(column) for column in values.T])
