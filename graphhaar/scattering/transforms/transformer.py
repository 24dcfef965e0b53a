"""What the transformers share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.checks.require import require, require_indices
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.estimator import SignalsMixin
from graphhaar.runtime.executor import map_rows
from graphhaar.runtime.parallel import run_tasks, slices
from graphhaar.scattering.engine.circuit import Circuit, Stage
from graphhaar.scattering.engine.run import run_circuit
from graphhaar.scattering.transforms.columns import Column, column_table

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_TO_PAIR = 100  # samples; smaller disjoint subsets give noisy pairs
_ENOUGH_TO_PAIR = 1000


class CircuitTransformer(SignalsMixin, TransformerMixin, BaseEstimator, ABC):
    """A transformer whose ``fit`` ends in a circuit, and which can describe its columns."""

    n_jobs: int | None
    verbose: bool
    _fields = *SignalsMixin._fields, "_circuit"

    @abstractmethod
    def describe_columns(self) -> Iterator[Column]: ...

    def _adopt(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._names: list[str] = []  # filled on first use: set_output asks at every transform

    def transform(self, X: Any) -> np.ndarray:
        """Return the coefficients of each signal, in the order of :meth:`feature_table`."""
        progress = "Scattering" if self.verbose else None
        work = partial(self.coefficients, n_jobs=self.n_jobs, progress=progress)
        return map_rows(work, self._read(X), None, self.n_jobs, progress)

    def coefficients(
        self, signals: np.ndarray, n_jobs: int | None = 1, progress: str | None = None
    ) -> np.ndarray:
        """Like :meth:`transform`, for signals that have been checked and put in node order."""
        return run_circuit(self._circuit, signals, n_jobs, progress)

    @property
    def n_columns(self) -> int:
        return self._circuit.n_columns

    def column_groups(self) -> tuple[np.ndarray, np.ndarray]:
        """How many columns each run of like ones has, and the family that it belongs to."""
        return np.array([self.n_columns]), np.zeros(1, np.intp)

    def check_reads(self, shape: tuple[int, ...]) -> None:
        """Raise unless it can read samples of this shape. It takes their steps for channels."""
        require(self.axes_.shape == (shape[0], math.prod(shape[1:])), "scattering")

    def feature_table(self) -> "pd.DataFrame":
        """Describe each output column; the index holds :meth:`get_feature_names_out`.

        ``transform`` and ``channel`` count from 0, and ``nodes`` are the numbers of the nodes that
        the column depends on: their own if they are 0 to n - 1, else their places in the graph.
        Where defined, ``order`` is the number of absolute differences behind it and ``scales`` are
        the levels at which they were taken.
        """
        check_is_fitted(self)
        return column_table(self.describe_columns())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each output column."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features, generate_names=False)
        if not self._names:
            self._names[:] = [column.name for column in self.describe_columns()]
        return np.array(self._names, dtype=object)

    def _check_circuit(self, n_inputs: int, name: str) -> None:
        """A loaded circuit has been checked in itself; it must also read only what there is."""
        require(type(self._circuit) is Circuit, "the circuit")
        terms = self._circuit.reads.terms
        require_indices(terms, terms.shape, n_inputs, name)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class ScatteringTransformer(CircuitTransformer):
    """A subclass learns its pairings, and translates them into stages."""

    @abstractmethod
    def _learn(self, signals: np.ndarray, graph: GraphArrays | None) -> None: ...

    @abstractmethod
    def _stages(self) -> Iterator[Stage]: ...

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the transform from the signals ``X``. Labels are not used."""
        self._learn(*self._fit_signals(X, getattr(self, "graph", None)))
        self._build()
        return self

    def _build(self) -> None:
        self._adopt(Circuit.of(list(self._stages())))

    def _check(self) -> None:
        super()._check()
        require(not self.axes_.n_steps, "axes_")
        self._check_circuit(math.prod(self.axes_.shape), "the number of nodes")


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
