"""A support vector classifier with a Gaussian kernel."""

from collections.abc import Callable
from copy import copy
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.learners.labels import class_weights, encode_labels
from graphhaar.learners.svm import voting
from graphhaar.learners.svm.gaussian import Placement, Points, squared_distances
from graphhaar.learners.svm.pairs import ClassSamples, solve_pairs
from graphhaar.learners.tables import check_columns, check_table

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
    gamma : float, "scale" or "auto", default="scale"
        The kernel's sharpness. ``"auto"`` is ``1 / n_features``, and ``"scale"`` divides that
        by ``X.var()``.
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

    _fields = (
        *("n_features_in_", "classes_", "class_weight_", "gamma_", "support_", "n_support_"),
        *("dual_coef_", "intercept_", "_centre", "_coordinates", "_half_norms"),
    )

    def __init__(
        self,
        C: float = 4.0,
        gamma: float | str = "scale",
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
        self.fit_in_rounds(X, y)
        return self

    @all_or_nothing
    def fit_in_rounds(self, X: ArrayLike, y: ArrayLike, weights: Any = None) -> list[Self]:
        """Train with each row of ``weights`` in turn as factors on ``C``, and return each model.

        No weight may fall from one row to the next. A round then starts where the last one ended,
        so adding a few held-out samples costs little. This model becomes the last.
        """
        _check_positive(self.C, "C")
        _check_positive(self.tol, "tol")
        table = check_table(self, X, reset=True)
        check_sample_limit(len(table))
        self.classes_, codes = encode_labels(y, len(table))
        self.class_weight_ = class_weights(self.class_weight, self.classes_, codes)
        penalties = np.atleast_2d(
            self.C * self.class_weight_[codes] * (1 if weights is None else weights)
        )
        members = [np.flatnonzero(codes == code) for code in range(len(self.classes_))]
        classes = [ClassSamples(table, rows, penalties[:, rows]) for rows in members]
        self.gamma_ = self._resolve_gamma(table)
        placement = Placement.choose(table, self.gamma_, penalties.max(), self.n_jobs)
        progress = "Training the SVM" if self.verbose else None
        solutions = solve_pairs(classes, placement, float(self.tol), self.n_jobs, progress)
        models = [*(copy(self) for _ in solutions[1:]), self]
        for model, solution in zip(models, solutions, strict=True):
            model._keep_support(classes, placement, *solution)
        return models

    @property
    def support_vectors_(self) -> NDArray[np.float64]:
        """The training samples at ``support_``, to the precision that the kernel works in."""
        check_is_fitted(self)
        return self._coordinates / np.sqrt(2 * self.gamma_) + self._centre

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each class's votes plus a confidence within ±1/3, as (n_samples, n_classes).

        With two classes, return the signed score of the second, as (n_samples,).
        """
        check_is_fitted(self)
        is_binary = len(self.classes_) == 2
        return self._score(
            X, voting.second_against_first if is_binary else voting.votes_with_confidence
        )

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the class that wins the most pairs, for each sample."""
        check_is_fitted(self)
        return self.classes_[self._score(X, self._winner())]

    def class_margins(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each class's least margin against any other, as (n_samples, n_classes).

        Unlike votes these vary smoothly, so probabilities can be calibrated on them. The largest
        is always :meth:`predict`'s answer: where no class beats all the others, the winner of
        the vote swaps entries with the class that has the largest.
        """
        check_is_fitted(self)
        return self._score(X, partial(voting.least_margins, winner=self._winner()))

    def scores(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return what a blend takes: about 1 for the winner and -1 for a clear loser.

        Winning by more adds nothing, since the runner-up's loss has said that already.
        """
        return 1 + 2 * np.minimum(self.class_margins(X), 0)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.n_features_in_, len(self.classes_)

    @property
    def description(self) -> str:
        return f"Gaussian SVM with C = {self.C:.3g}"

    def _winner(self) -> Callable[[NDArray], NDArray]:
        return voting.most_confident if self.break_ties else voting.first_most_voted

    def _resolve_gamma(self, table: NDArray) -> float:
        if self.gamma == "auto":
            return 1 / table.shape[1]
        if self.gamma == "scale":
            mean = np.full(table.shape[1], table.mean(dtype=np.float64))
            spread = squared_distances(table, mean, self.n_jobs).mean()
            if not np.isfinite(spread):
                raise ValueError("X has values too large to square in float64: rescale it.")
            return float(1 / spread) if spread > np.finfo(np.float64).tiny else 1.0
        return _check_positive(self.gamma, "gamma")

    def _keep_support(
        self,
        classes: list[ClassSamples],
        placement: Placement,
        coefficients: NDArray,
        intercepts: NDArray,
    ) -> None:
        """Store the solution for the support vectors alone, grouped by class."""
        starts = np.cumsum([0, *(len(each.rows) for each in classes)])
        is_support = coefficients.any(axis=0)
        self.support_ = np.concatenate([each.rows for each in classes])[is_support]
        self.n_support_ = np.add.reduceat(is_support, starts[:-1], dtype=np.intp)
        self.dual_coef_ = self._sign() * coefficients[:, is_support]
        self.intercept_ = self._sign() * intercepts
        self._centre, support = placement.centre, [(classes[0].table, self.support_)]
        self._coordinates, self._half_norms = placement.place(support, self.n_jobs)

    def _sign(self) -> int:
        """scikit-learn's attributes take the second class as positive when there are only two."""
        return -1 if len(self.classes_) == 2 else 1

    def _score(self, X: ArrayLike, summarise: Callable[[NDArray], NDArray]) -> NDArray:
        table = check_table(self, X, reset=False)
        dtype = self._coordinates.dtype
        models = voting.PairModels(
            Placement(self._centre, self.gamma_, dtype),
            Points(self._coordinates, self._half_norms),
            self.n_support_,
            np.ascontiguousarray(self._sign() * self.dual_coef_.T, dtype=dtype),
            self._sign() * self.intercept_,
        )
        return models.score(table, summarise, self.n_jobs, "Predicting" if self.verbose else None)

    def _check(self) -> None:
        check_columns(self)
        (n_classes,), n_support = self.classes_.shape, len(self.support_)
        require(n_classes > 1, "classes_")
        require(0 < self.gamma_ < np.inf, "gamma_")
        require_indices(self.n_support_, (n_classes,), n_support + 1, "n_support_")
        require(self.n_support_.sum() == n_support, "n_support_")
        require_floats(self.dual_coef_, (n_classes - 1, n_support), "dual_coef_")
        require_floats(self.intercept_, (n_classes * (n_classes - 1) // 2,), "intercept_")
        require_floats(self._centre, (self.n_features_in_,), "_centre")
        require_floats(self._coordinates, (n_support, self.n_features_in_), "_coordinates")
        require(self._half_norms.shape == (n_support,), "_half_norms")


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
