"""A support vector classifier with a Gaussian kernel."""

from collections.abc import Callable
from itertools import combinations
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from graphhaar.classify.gaussian import Placement, Points, kernel_block, row_blocks
from graphhaar.classify.labels import encode_labels
from graphhaar.classify.pairs import Solution, solve_pairs
from graphhaar.runtime.parallel import run_blocks, slices

MAX_SAMPLES = 500_000


class GaussianSVC(ClassifierMixin, BaseEstimator):
    r"""A one-against-one support vector classifier with a Gaussian kernel.

    It solves the problem of :class:`sklearn.svm.SVC` to the same tolerance, with the kernel

    .. math:: k(x, z) = \exp(-\gamma \lVert x - z \rVert^2)

    computed in blocks by matrix products. It never rescales the features. Time grows about as
    the square of the number of samples, and more than 500,000 are refused.

    Parameters
    ----------
    C : float, default=4.0
        The penalty on margin violations.
    gamma : float, "scale" or "auto", default=1.0
        The kernel's sharpness. The default suits samples of unit norm. ``"auto"`` is
        ``1 / n_features``, and ``"scale"`` divides that by ``X.var()``.
    class_weight : dict or "balanced", optional
        A factor on ``C`` for each class.
    tol : float, default=1e-3
        The largest violation of optimality that is left.
    break_ties : bool, default=False
        Give a tied vote to the class with the largest :meth:`decision_function`, not the first.
    n_jobs : int, optional
        Threads, or workers of the active joblib backend. It never changes the result.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_, class_weight_, support_, n_support_, dual_coef_, intercept_ : ndarray
        As in :class:`sklearn.svm.SVC`.
    gamma_ : float
        The value of ``gamma`` in use.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> svm = GaussianSVC().fit(X, ["even", "even", "odd", "odd"])
    >>> svm.predict([[0.9, 0.8], [0.1, 0.9]]).tolist()
    ['even', 'odd']
    """

    def __init__(
        self,
        C: float = 4.0,
        gamma: float | str = 1.0,
        *,
        class_weight: dict | str | None = None,
        tol: float = 1e-3,
        break_ties: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.tol = tol
        self.break_ties = break_ties
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on ``X``, of shape (n_samples, n_features), and its labels ``y``."""
        _check_positive(self.C, "C")
        _check_positive(self.tol, "tol")
        table = validate_data(self, X)
        check_sample_limit(len(table))
        self.classes_, codes = encode_labels(y, len(table))
        self.class_weight_ = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[codes]
        )
        penalties = self.C * self.class_weight_
        placement = self._choose_placement(table, penalties.max())
        progress = "Training the SVM" if self.verbose else None
        solutions = solve_pairs(table, codes, penalties, placement, self.tol, self.n_jobs, progress)
        self._collect(solutions, codes)
        self.gamma_, self._centre = placement.gamma, placement.centre
        self._coordinates, self._half_norms = placement.place(table, self.support_, self.n_jobs)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each class's votes plus a confidence within ±1/3, as (n_samples, n_classes).

        With two classes, return the signed score of the second, as (n_samples,).
        """
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._reduce_margins(X, lambda margins: margins[:, 0, 1])
        return self._reduce_margins(X, _votes_with_confidence)

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the class that wins the most pairs, for each sample."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self.classes_[(self.decision_function(X) > 0).astype(np.intp)]
        score = _votes_with_confidence if self.break_ties else _votes
        return self.classes_[self._reduce_margins(X, lambda margins: score(margins).argmax(axis=1))]

    def _choose_placement(self, table: NDArray, largest_penalty: float) -> Placement:
        n_samples, n_features = table.shape
        blocks = row_blocks(n_samples, n_features)
        centre = table.mean(axis=0, dtype=np.float64)

        def squared_radii(rows: slice) -> NDArray[np.float64]:
            centred = table[rows] - centre
            return np.vecdot(centred, centred)

        radii = np.concatenate(run_blocks(squared_radii, blocks, self.n_jobs))
        if self.gamma == "auto":
            gamma = 1 / n_features
        elif self.gamma == "scale":
            total_variance = radii.mean() + n_features * centre.var()
            gamma = 1 / total_variance if total_variance > 0 else 1.0
        else:
            gamma = _check_positive(self.gamma, "gamma")
        # float32 errs by about 1e-7 of the largest exponent, and the penalty multiplies that.
        amplification = max(1, gamma * radii.max()) * max(1, largest_penalty)
        float32_pays = n_features >= 32 and amplification <= 2000
        return Placement(centre, float(gamma), np.dtype(np.float32 if float32_pays else np.float64))

    def _collect(self, solutions: list[Solution], codes: NDArray[np.intp]) -> None:
        """Store the pairs' solutions in libsvm's layout, with support vectors grouped by class."""
        n_classes = len(self.classes_)
        support = np.unique(np.concatenate([solution.support for solution in solutions]))
        self.support_ = support[np.argsort(codes[support], kind="stable")]
        self.n_support_ = np.bincount(codes[support], minlength=n_classes)
        column_of = np.empty(len(codes), dtype=np.intp)
        column_of[self.support_] = np.arange(len(support))
        self.dual_coef_ = np.zeros((n_classes - 1, len(support)))
        pairs = combinations(range(n_classes), 2)
        for (first, second), (rows, coefficients, _) in zip(pairs, solutions, strict=True):
            rival = np.where(codes[rows] == first, second - 1, first)
            self.dual_coef_[rival, column_of[rows]] = coefficients
        self.intercept_ = np.array([solution.intercept for solution in solutions])
        if n_classes == 2:  # scikit-learn makes the second class the positive one
            self.dual_coef_ *= -1
            self.intercept_ *= -1

    def _reduce_margins(self, X: ArrayLike, reduce: Callable[[NDArray], NDArray]) -> NDArray:
        """Apply ``reduce`` to blocks of ``margins[sample, a, b]``, the score of a against b."""
        table = validate_data(self, X, reset=False)
        n_classes = len(self.classes_)
        support = Points(self._coordinates, self._half_norms)
        placement = Placement(self._centre, self.gamma_, self._coordinates.dtype)
        weights = np.ascontiguousarray(self.dual_coef_.T, dtype=placement.dtype)
        ends = np.cumsum(self.n_support_)
        chunks = [
            (code, slice(end - count + part.start, end - count + part.stop))
            for code, (count, end) in enumerate(zip(self.n_support_, ends, strict=True))
            for part in slices(count, 1024)
        ]
        firsts, seconds = np.triu_indices(n_classes, 1)

        def score(rows: slice) -> NDArray:
            points = placement.place(table, np.arange(rows.start, rows.stop))
            sums = np.zeros((rows.stop - rows.start, n_classes, n_classes - 1))
            for code, chunk in chunks:
                sums[:, code] += kernel_block(points, support.at(chunk)) @ weights[chunk]
            scores = sums[:, firsts, seconds - 1] + sums[:, seconds, firsts] + self.intercept_
            margins = np.zeros((len(sums), n_classes, n_classes))
            margins[:, firsts, seconds], margins[:, seconds, firsts] = scores, -scores
            return reduce(margins).copy()

        blocks = slices(len(table), max(1, min(512, (1 << 21) // n_classes**2)))
        progress = "Predicting" if self.verbose else None
        return np.concatenate(run_blocks(score, blocks, self.n_jobs, progress))


def check_sample_limit(n_samples: int) -> None:
    """Refuse a training set that a kernel SVM would take hours over."""
    if n_samples > MAX_SAMPLES:
        raise ValueError(
            f"A Gaussian SVM takes at most {MAX_SAMPLES:,} training samples, got {n_samples:,}. "
            "Train on a subsample, or use the scattering transformer with a linear model."
        )


def _check_positive(value: object, name: str) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive number, got {value!r}.")
    return float(value)


def _votes(margins: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.count_nonzero(margins > 0, axis=2)


def _votes_with_confidence(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    confidence = margins.sum(axis=2)
    return _votes(margins) + confidence / (3 * (np.abs(confidence) + 1))
