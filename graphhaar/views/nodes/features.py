"""The features of nodes, whatever their kind and number, as a few channels of like size."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from graphhaar.checks.names import as_names, places_by_name, some_of
from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.runtime.parallel import slices
from graphhaar.scattering.transforms.collections.values import LARGEST_SIZE

FEW = 24  # columns; more are reduced to their principal components
_COMPONENTS = 128
_MOST_VALUES = 64_000_000  # of components at all nodes, so a huge graph gets fewer
_ROWS_TO_LEARN = 20_000  # from which the components are learned
_ROWS_PER_BLOCK = 4096
_FAR = 5  # standard deviations
_NEGLIGIBLE = 1e-12  # a spread so much smaller than the mean may be rounding


@dataclass(frozen=True, eq=False)
class Columns:
    """Some columns of a table, scaled and perhaps reduced. A missing number counts as the mean.

    *Words* are columns that are mostly 0. They stay sparse, and each row gets unit norm.
    """

    places: np.ndarray
    centre: np.ndarray
    factor: np.ndarray
    are_words: bool
    axes: np.ndarray | None = None
    largest: float = LARGEST_SIZE

    @classmethod
    def of_values(cls, table: Any, places: np.ndarray) -> Self:
        centre, factor = np.zeros((2, len(places)))
        for some in slices(len(places), FEW):
            values = np.ma.masked_invalid(_dense(table[:, places[some]]))
            mean, deviation = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
            varies = deviation > _NEGLIGIBLE * abs(mean)
            centre[some], factor[some] = mean, 1 / np.where(varies, deviation, np.inf)
        return cls(places, centre, factor, False)

    @classmethod
    def of_words(cls, table: Any, places: np.ndarray) -> Self:
        """Standardising would blow up the rarest, so only their units are taken out."""
        words = _sparse(table, places)
        factor = np.sqrt((words != 0).sum(axis=0) / (words * words).sum(axis=0))
        return cls(places, np.zeros(len(places)), factor, True)

    def reduced(self, table: Any, n_components: int) -> Self:
        some = self._scaled(table[:: table.shape[0] // _ROWS_TO_LEARN + 1])
        _, sizes, axes = randomized_svd(some, n_components, n_iter=2, random_state=0)
        if self.are_words:  # together they get the say of a few values
            axes *= np.sqrt(FEW * some.shape[0] / (sizes @ sizes or 1))
        return replace(self, axes=np.ascontiguousarray(axes.T))

    @property
    def width(self) -> int:
        return len(self.places) if self.axes is None else self.axes.shape[1]

    def __call__(self, table: Any) -> np.ndarray:
        channels = np.empty((table.shape[0], self.width), np.float32)
        for rows in slices(len(channels), _ROWS_PER_BLOCK):
            scaled = self._scaled(table[rows])
            channels[rows] = scaled if self.axes is None else scaled @ self.axes
        return channels

    def _scaled(self, table: Any) -> Any:
        if self.are_words:
            return normalize(_sparse(table, self.places) * self.factor).astype(np.float32)
        values = np.nan_to_num((_dense(table[:, self.places]) - self.centre) * self.factor)
        return values.clip(-self.largest, self.largest).astype(np.float32)

    def check(self) -> None:
        require_floats(self.centre, (len(self.places),), "centre")
        require_floats(self.factor, self.centre.shape, "factor")
        require(0 < self.largest < np.inf, "largest")
        if self.are_words or self.axes is not None:
            require_floats(np.asarray(self.axes), (len(self.places), None), "axes")


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """Turns ``X`` into one table of numbers, and that into channels."""

    n_features: int
    names: list[str] | None
    categories: dict[int, list[str]]  # of each column of text; they follow the numbers
    gaps: np.ndarray  # the columns of numbers that had NaN; each gets one more to say where
    groups: tuple[Columns, ...] = ()

    @classmethod
    def learn(cls, X: Any) -> Self:
        names, categories = None, {}
        if isinstance(X, pd.DataFrame):
            names = as_names(X.columns)
            for place, (_, column) in enumerate(X.infer_objects().items()):
                if not _holds_numbers(column):
                    counts = column.dropna().astype(str).value_counts()
                    categories[place] = sorted(counts.index[counts > 1])  # so ids are left out
        features = cls(X.shape[1], names, categories, np.empty(0, np.intp))
        table = features.table(X)
        if len(gaps := np.flatnonzero(_count(table != table))):
            features = replace(features, gaps=gaps)
            table = features.table(X)

        n_nodes, n_filled = table.shape[0], _count(table != 0)
        is_word = (n_filled > 0) & (n_filled < n_nodes / 4)
        is_word &= is_word.sum() > FEW
        is_word[gaps] = False
        groups = []
        if len(places := np.flatnonzero(~is_word & (n_filled > 0))):
            groups.append(Columns.of_values(table, places))
        if is_word.any():
            groups.append(Columns.of_words(table, np.flatnonzero(is_word)))
        n_components = int(np.clip(_MOST_VALUES // n_nodes, FEW, _COMPONENTS))
        groups = [
            each.reduced(table, n_components) if each.are_words or each.width > FEW else each
            for each in groups
        ]
        return replace(features, groups=tuple(groups))

    @property
    def is_reduced(self) -> bool:
        return any(group.axes is not None for group in self.groups)

    def table(self, X: Any) -> Any:
        """The numbers, then an indicator for each category, and one for each column's gaps."""
        X, indicators = self._in_training_order(X), []
        if isinstance(X, pd.DataFrame):
            for place, known in self.categories.items():
                codes = pd.Index(known, object).get_indexer(X.iloc[:, place].astype(str))
                rows = np.flatnonzero(codes >= 0)
                entries = np.ones(len(rows)), (rows, codes[rows])
                indicators.append(sparse.csr_array(entries, (len(X), len(known))))
            X = X.iloc[:, [place for place in range(X.shape[1]) if place not in self.categories]]
        numbers = _as_numbers(X)
        if len(self.gaps):
            indicators.append(sparse.csr_array(np.isnan(_dense(numbers[:, self.gaps]))))
        if not indicators:
            return numbers
        return sparse.hstack([sparse.csr_array(numbers), *indicators], "csr")

    def channels(self, table: Any) -> list[np.ndarray]:
        """Those of each group."""
        parts = [group(table) for group in self.groups]
        for group, part in zip(self.groups, parts, strict=True):
            usual = _FAR * np.sqrt(1 if group.axes is None else len(group.places))
            if not group.are_words and (np.mean(abs(part) > usual, axis=0) > 0.5).any():
                warnings.warn(
                    "At most nodes a feature lies far outside its training range, so the answers "
                    "are guesses. Is it measured as in training?",
                    stacklevel=5,
                )
        return parts

    def _in_training_order(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame) and self.names is not None:
            if as_names(X.columns) == self.names:
                return X
            places = places_by_name(self.names, as_names(X.columns))
            if lacking := [n for n, p in zip(self.names, places, strict=True) if p is None]:
                raise ValueError(f"X lacks the column(s) {some_of(lacking)}.")
            return X.iloc[:, places]
        if X.shape[1] != self.n_features:
            raise ValueError(
                f"X has {X.shape[1]} features, but the model is expecting {self.n_features}."
            )
        return pd.DataFrame(X) if self.categories else X

    def check(self) -> None:
        require(self.names is None or len(self.names) == self.n_features, "names")
        require(set(self.categories) <= set(range(self.n_features)), "categories")
        n_numbers = self.n_features - len(self.categories)
        require_indices(self.gaps, (len(self.gaps),), n_numbers, "gaps")
        width = n_numbers + sum(map(len, self.categories.values())) + len(self.gaps)
        for group in self.groups:
            require_indices(group.places, (None,), width, "places")


def _holds_numbers(column: pd.Series) -> bool:
    """Numbers among which stands a word are a mistake to report, and no categories."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {column.name!r} of X holds times: turn them into numbers.")
    given = column.dropna()
    return 2 * pd.to_numeric(given, errors="coerce").count() >= len(given)


def _as_numbers(X: Any) -> Any:
    try:
        if isinstance(X, pd.DataFrame):
            X = X.mask(X.isna(), np.nan) if (X.dtypes == "object").any() else X
            X = X.to_numpy(np.float64, na_value=np.nan)
        X = sparse.csr_array(X) if sparse.issparse(X) else X
        if X.dtype.kind == "c":
            raise TypeError("complex data is not supported")
        X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X must hold numbers, or be a DataFrame whose columns of text hold only text: {error}."
        ) from None
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        raise ValueError("X contains infinity. Use NaN for a value that is not known.")
    return X


def _count(is_so: Any) -> np.ndarray:
    return np.asarray(is_so.sum(axis=0))


def _dense(table: Any) -> np.ndarray:
    return np.asarray(table.toarray() if sparse.issparse(table) else table, np.float64)


def _sparse(table: Any, places: np.ndarray) -> sparse.csr_array:
    words = sparse.csr_array(table if sparse.issparse(table) else table != 0)
    if not sparse.issparse(table):  # booleans are searched much faster than floats
        words.data = table[words.nonzero()]
    words = words[:, places].astype(np.float64)
    np.nan_to_num(words.data, copy=False)
    return words
