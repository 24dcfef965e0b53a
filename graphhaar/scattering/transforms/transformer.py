"""What the three scattering transformers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from graphhaar.estimator import SignalsMixin
from graphhaar.fitting import all_or_nothing
from graphhaar.graphs import GraphArrays
from graphhaar.parameters import as_generator, check_count
from graphhaar.runtime.parallel import is_distributed, run_tasks, slices
from graphhaar.scattering.engine.circuit import Circuit, Stage
from graphhaar.scattering.engine.run import run_circuit

if TYPE_CHECKING:
    import pandas as pd

_SAMPLES_PER_TASK = 2048
_FEWEST_TO_PAIR = 100  # samples; smaller disjoint subsets give noisy pairs
_ENOUGH_TO_PAIR = 1000


class Column(NamedTuple):
    """What one output column is; see :meth:`ScatteringTransformer.feature_table`."""

    name: str
    transform: int | None
    channel: int
    nodes: tuple[int, ...]
    scales: tuple[int, ...] | None


def column_table(columns: Iterable[Column]) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(columns).set_index("name").astype({"transform": "Int64"})
    orders = [None if scales is None else len(scales) for scales in table["scales"]]
    table.insert(3, "order", pd.array(orders, "Int64"))
    return table


class ScatteringTransformer(SignalsMixin, TransformerMixin, BaseEstimator, ABC):
    """A subclass learns its pairings, translates them into stages, and describes the columns."""

    n_jobs: int | None
    verbose: bool

    @abstractmethod
    def _learn(self, signals: np.ndarray, graph: GraphArrays | None) -> None: ...

    @abstractmethod
    def _stages(self) -> Iterator[Stage]: ...

    @abstractmethod
    def _describe_columns(self) -> Iterator[Column]: ...

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the transform from the signals ``X``. Labels are not used."""
        self._learn(*self._fit_signals(X, getattr(self, "graph", None)))
        self._build()
        return self

    def _build(self) -> None:
        """Derive what ``transform`` runs from the public attributes, which alone are saved."""
        self._circuit = Circuit.of(list(self._stages()))
        self._names: list[str] = []  # filled on first use: set_output asks at every transform

    def transform(self, X: Any) -> np.ndarray:
        """Return the coefficients of each signal, in the order of :meth:`feature_table`."""
        signals = self._fitted_signals(X)
        progress = "Scattering" if self.verbose else None
        if not is_distributed():
            return run_circuit(self._circuit, signals, self.n_jobs, progress)
        blocks = slices(len(signals), _SAMPLES_PER_TASK)
        tasks = [(self._circuit, signals[rows]) for rows in blocks]
        return np.concatenate(run_tasks(run_circuit, tasks, self.n_jobs, progress))

    def feature_table(self) -> "pd.DataFrame":
        """Describe each output column; the index holds :meth:`get_feature_names_out`.

        ``transform`` and ``channel`` count from 0, and ``nodes`` are the node numbers (places in
        ``list(graph)``) that the column depends on. Where defined, ``order`` is the number of
        absolute differences behind it and ``scales`` are the levels at which they were taken.
        """
        check_is_fitted(self)
        return column_table(self._describe_columns())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each output column."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        if not self._names:
            self._names[:] = [column.name for column in self._describe_columns()]
        return np.array(self._names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def learn_each_transform(
    learn: Callable[[np.ndarray], Any], signals: np.ndarray, estimator: Any
) -> list[list[Any]]:
    """Call ``learn`` on each channel of a different subset of the samples for each transform."""
    (n_samples, _, n_channels), n_transforms = signals.shape, estimator.n_transforms
    check_count("n_transforms", n_transforms, 1)
    random = as_generator(estimator.random_state)
    if n_transforms == 1 or n_samples >= n_transforms * _FEWEST_TO_PAIR:
        size = min(n_samples // n_transforms, _ENOUGH_TO_PAIR * max(1, 10 // n_transforms))
        subsets = np.split(random.permutation(n_samples)[: size * n_transforms], n_transforms)
    else:
        size = min(-(-n_samples // 2), _FEWEST_TO_PAIR)
        subsets = [random.choice(n_samples, size, replace=False) for _ in range(n_transforms)]
    tasks = [
        (signals[np.sort(rows), :, channel : channel + 1],)
        for rows in subsets
        for channel in range(n_channels)
    ]
    results = run_tasks(learn, tasks, estimator.n_jobs, "Pairing" if estimator.verbose else None)
    return [results[each] for each in slices(len(results), n_channels)]
