"""Supervised feature selection by orthogonal least squares."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from graphhaar.checks.arrays import column_names, float_type
from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import check_count
from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.learners.blocks import FeatureBlocks
from graphhaar.learners.labels import encode_labels
from graphhaar.learners.ols.gram import UnitColumns
from graphhaar.learners.ols.screening import N_PARTS, screen_features
from graphhaar.learners.ols.selection import orthonormalize, select_features
from graphhaar.learners.ols.targets import Targets
from graphhaar.learners.tables import check_columns, check_table
from graphhaar.runtime.parallel import run_blocks, single_threaded_blas, slices

_HELD_VALUES = 250_000_000


class OrthogonalLeastSquares(TransformerMixin, BaseEstimator):
    r"""Select the features that best predict each class or target, and orthonormalise them.

    Features and class indicators are centred. Each class then repeatedly takes the feature
    :math:`x` that maximises

    .. math:: \langle x^\perp, y \rangle^2 / \lVert x^\perp \rVert^2,

    where :math:`y` is its indicator and :math:`x^\perp` is the part of :math:`x` orthogonal to
    the features that the class already has. The output column is
    :math:`x^\perp / \lVert x^\perp \rVert`, so over the training samples the columns of one
    class are orthonormal. A numeric target takes the place of a class and its indicator.

    Parameters
    ----------
    n_components : int, default=1000
        The most output columns, dealt to the classes in turn. Two classes share one target.
        A class stops early once its features span all the others.
    numeric : bool, default=False
        ``y`` holds numbers to predict, as (n_samples,) or (n_samples, n_targets), not labels.
    n_jobs : int, optional
        Threads; by default every core allowed. It never changes the result.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Absent when ``numeric`` is set.
    n_components_ : int
        The number of output columns.
    selected_ : ndarray of shape (n_components_,)
        The input column behind each output column. Several classes may select the same one.
    selected_classes_ : ndarray of shape (n_components_,)
        The class that each output column serves; the second when there are two. With
        ``numeric``, the number of the column of ``y``.
    mean_ : ndarray of shape (n_components_,)
        The training mean of each selected column.
    weights_ : list of ndarray
        For each class served, the upper triangular matrix that takes its centred selected
        columns to its output columns.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 30))
    >>> y = X[:, 7] - 0.5 * X[:, 21] > 0
    >>> ols = OrthogonalLeastSquares(n_components=2).fit(X, y)
    >>> ols.selected_
    array([ 7, 21])
    >>> Z = ols.transform(X)
    >>> np.allclose(Z.T @ Z, np.eye(2))
    True
    """

    _fields = (
        "n_features_in_",
        "n_components_",
        "selected_",
        "selected_classes_",
        "mean_",
        "weights_",
    )

    def __init__(
        self,
        n_components: int = 1000,
        *,
        numeric: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.numeric = numeric
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Select from all the columns of ``X``, of shape (n_samples, n_features), exactly."""
        is_mapped = isinstance(X, np.memmap)
        table = check_table(self, X, reset=True, finite=False)
        targets = self._read_targets(y, len(table))
        if not is_mapped:  # convert once, rather than in every pass
            table = np.ascontiguousarray(table, dtype=float_type(table))
        self._select(table, targets, column_names(X))
        return self

    @all_or_nothing
    def fit_transform_blocks(
        self, blocks: FeatureBlocks, y: ArrayLike, *, exact: bool = True
    ) -> NDArray[np.float32]:
        """Fit on features that are too many to hold, and return the transformed samples.

        Up to 250 million values this equals ``fit_transform``. Past that, OLS on two subsamples
        of up to 8,000 nominates a pool of up to ``2 * n_components`` features, and the selection
        is exact on all samples within that pool. Only the pool is held, after one full pass.

        Unless ``exact``, a feature that float32 cannot tell from earlier picks is passed over,
        which saves starting again in float64.
        """
        targets = self._read_targets(y, blocks.n_samples)
        self.n_features_in_ = blocks.n_features
        self.__dict__.pop("feature_names_in_", None)
        pool = np.arange(blocks.n_features)
        quotas = self._quotas(targets)
        is_wide = blocks.n_features > N_PARTS * self.n_components
        if is_wide and blocks.n_samples * blocks.n_features > _HELD_VALUES:
            pool = screen_features(
                blocks, targets, quotas, self.n_jobs, self._progress("Screening features")
            )
        table = blocks.gather(None, pool, self.n_jobs, self._progress("Computing features"))
        self._select(table, targets, exact=exact)
        output = self._project(table)
        self.selected_: NDArray[np.intp] = pool[self.selected_]
        return output

    def transform(self, X: ArrayLike) -> NDArray:
        """Return the orthonormalised selected features, of shape (n_samples, n_components_)."""
        check_is_fitted(self)
        return self._project(check_table(self, X, reset=False))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray:
        """Name each output column after its input column and its class, as ``x7|cat``."""
        check_is_fitted(self)
        names = _check_feature_names_in(self, input_features)[self.selected_]
        served = zip(names, self.selected_classes_, strict=True)
        return np.array([f"{name}|{label}" for name, label in served], dtype=object)

    def _read_targets(self, y: ArrayLike, n_samples: int) -> Targets:
        if not isinstance(self.numeric, bool | np.bool_):
            raise ValueError(f"numeric must be True or False, got {self.numeric!r}.")
        if self.numeric:
            self.__dict__.pop("classes_", None)
            return Targets.of_numbers(y, n_samples)
        self.classes_, codes = encode_labels(y, n_samples)
        return Targets.of_classes(codes)

    def _quotas(self, targets: Targets) -> dict[int, int]:
        """Deal ``n_components`` to the targets in turn."""
        check_count("n_components", self.n_components)
        n_targets = targets.n_targets
        if n_targets == 2 and not self.numeric:
            return {1: self.n_components}
        served = range(min(n_targets, self.n_components))
        return {target: len(range(target, self.n_components, n_targets)) for target in served}

    def _select(
        self, table: NDArray, targets: Targets, names: list[str] | None = None, exact: bool = True
    ) -> None:
        quotas = self._quotas(targets)
        columns = UnitColumns(table, targets, self.n_jobs, names)
        if not columns.inverse_norm.any():
            raise ValueError("Every column of X is constant, so there is nothing to select.")
        picks = select_features(columns, quotas, self._progress("Selecting features"), exact=exact)

        # Selection may run in float32, which is too coarse to give orthonormal columns.
        self.weights_ = []
        with single_threaded_blas():
            for index, gram in enumerate(columns.precise_grams(picks)):
                kept, weights = orthonormalize(gram)
                picks[index] = picks[index][kept]
                self.weights_.append(weights * columns.inverse_norm[picks[index], None])

        counts = [len(features) for features in picks]
        in_turn = _dealing_order(counts)
        self.selected_ = np.concatenate(picks)[in_turn]
        served = np.repeat(list(quotas), counts)[in_turn]
        self.selected_classes_ = served if self.numeric else self.classes_[served]
        self.mean_ = columns.mean[self.selected_]
        self.n_components_ = len(self.selected_)

    def _project(self, table: NDArray) -> NDArray:
        counts = [len(weights) for weights in self.weights_]
        in_turn = _dealing_order(counts)
        by_class = np.argsort(in_turn)
        features, mean = self.selected_[by_class], self.mean_[by_class]
        ends = np.cumsum(counts)
        output = np.empty((len(table), len(features)), float_type(table))

        def project(rows: slice) -> None:
            centred = table[rows].take(features, axis=1) - mean
            for weights, end in zip(self.weights_, ends, strict=True):
                own = slice(end - len(weights), end)
                centred[:, own] = centred[:, own] @ weights
            output[rows] = centred.take(in_turn, axis=1)

        run_blocks(project, slices(len(table), 256), self.n_jobs)
        return output

    def _progress(self, label: str) -> str | None:
        return label if self.verbose else None

    def _check(self) -> None:
        check_columns(self)
        shape = (self.n_components_,)
        require_indices(self.selected_, shape, self.n_features_in_, "selected_")
        require_floats(self.mean_, shape, "mean_")
        require(self.selected_classes_.shape == shape, "selected_classes_")
        require(sum(map(len, self.weights_)) == self.n_components_, "weights_")
        for weights in self.weights_:
            require_floats(weights, (len(weights),) * 2, "weights_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = bool(self.numeric)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _dealing_order(counts: list[int]) -> NDArray[np.intp]:
    """Return the permutation from columns grouped by class to columns dealt in turn."""
    turns = np.concatenate([np.arange(count) for count in counts])
    return np.argsort(turns, kind="stable")
