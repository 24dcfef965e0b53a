"""What the blend asks of a view, and the view that signals on one graph have."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from graphhaar.checks.require import require
from graphhaar.cleaning.readings import Readings
from graphhaar.learners.ridge.kernels import Kernel
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.views.scaling import Scaling


@runtime_checkable
class View(Protocol):
    """One way to see samples as a table. It must be thread-safe and picklable."""

    @property
    def name(self) -> str: ...

    @property
    def n_columns(self) -> int: ...

    def __call__(self, block: Any) -> Any:
        """A new float32 table with a row for each clean sample, whatever else is in the block.

        It may be sparse if the view is tried with a kernel of its own.
        """

    def describe_columns(self) -> Iterator[Column]: ...

    def column_groups(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Runs of columns whose variances are to be evened out: their sizes and families."""

    def check_reads(self, cleaning: Any, shape: tuple[int, ...]) -> None:
        """Raise unless a loaded view can read what ``cleaning`` makes of samples of this shape."""


def row_size(view: View) -> int:
    """About how many values a row takes. A view whose table is sparse says so itself."""
    return getattr(view, "row_size", view.n_columns)


class Candidate(NamedTuple):
    """A view and a kernel to try."""

    view: View
    kernel: Kernel
    prior: float = 0.0  # its share of the blend before any sample is seen


@runtime_checkable
class Features(Protocol):
    """Turns an array of signals into a table."""

    @property
    def n_columns(self) -> int: ...

    def coefficients(self, signals: np.ndarray) -> np.ndarray: ...

    def describe_columns(self) -> Iterator[Column]: ...

    def check_reads(self, shape: tuple[int, ...]) -> None: ...


@dataclass(frozen=True, eq=False)
class SignalView:
    """Clean signals, rescaled, transformed, or both."""

    name: str
    scaling: Scaling | None = None
    features: Features | None = None
    standardized: bool = False  # whether the scaling is node by node
    stretched: bool = False  # whether unequal lengths are resampled, rather than padded
    steps_as_nodes: bool = False  # whether a series is read as a signal on its steps
    signal_weight: float = 0.0  # if not 0, the scaled signals times it follow their features

    def __call__(self, block: Readings) -> np.ndarray:
        return block.table(self.table_of, self.stretched)

    def table_of(self, signals: np.ndarray) -> np.ndarray:
        signals = on_steps(signals) if self.steps_as_nodes else signals
        scaled = signals if self.scaling is None else self.scaling(signals)
        if self.features is None:
            return scaled.reshape(len(scaled), -1)
        table = self.features.coefficients(scaled)
        if not self.signal_weight:
            return table
        return np.hstack([table, np.float32(self.signal_weight) * scaled.reshape(len(scaled), -1)])

    @property
    def _sources(self) -> list[Features | Scaling]:
        signals = self.scaling if self.features is None or self.signal_weight else None
        return [each for each in (self.features, signals) if each is not None]

    @property
    def n_columns(self) -> int:
        return sum(source.n_columns for source in self._sources)

    def describe_columns(self) -> Iterator[Column]:
        for source in self._sources:
            yield from source.describe_columns()

    @property
    def transformer(self) -> CircuitTransformer | None:
        return self.features if isinstance(self.features, CircuitTransformer) else None

    def column_groups(self) -> tuple[np.ndarray, np.ndarray] | None:
        groups = getattr(self.features, "column_groups", None)
        return groups and groups()

    def check(self) -> None:
        require(isinstance(self.features, Features | None), "features")
        require(isinstance(self.scaling, Scaling | None), "scaling")
        require(0 <= self.signal_weight < np.inf, "signal_weight")
        shows_signals = self.features is None or self.signal_weight
        require(self.scaling is not None or not shows_signals, "scaling")

    def check_reads(self, cleaning: Any, shape: tuple[int, ...]) -> None:
        if self.stretched:
            require(cleaning.time is not None and cleaning.time.usual, "stretched")
            shape = *shape[:2], cleaning.time.usual
        if self.steps_as_nodes:
            shape = shape[2], shape[0] * shape[1]
        if self.scaling is not None:
            require(self.scaling.offset.shape == shape, "scaling")
        if self.features is not None:
            self.features.check_reads(shape)


def on_steps(recordings: np.ndarray) -> np.ndarray:
    """As ``(samples, steps, sensors)``: the steps are the nodes, and the sensors the channels."""
    return recordings.reshape(len(recordings), -1, recordings.shape[-1]).transpose(0, 2, 1)
