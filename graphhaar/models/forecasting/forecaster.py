"""The forecaster."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.names import as_names, order_by_name
from graphhaar.checks.parameters import check_count
from graphhaar.checks.require import require, require_shape
from graphhaar.cleaning.filling import Neighbours
from graphhaar.graphs import GraphArrays
from graphhaar.graphs.alignment import graph_on_columns
from graphhaar.graphs.convert import simple_graph
from graphhaar.inputs.clock import Clock
from graphhaar.inputs.estimator import SignalsMixin
from graphhaar.inputs.history import History, read_history
from graphhaar.models.forecasting.blend import learn_mixes
from graphhaar.models.forecasting.clues import Outlook, Past
from graphhaar.models.forecasting.gaps import codes_in, hold, without_codes
from graphhaar.models.forecasting.members import Members, member_names
from graphhaar.models.forecasting.periods import find_periods
from graphhaar.models.forecasting.shared import FEWEST_ROWS, MOST_ROWS
from graphhaar.models.forecasting.steps import after_memory, like, on_steps
from graphhaar.models.forecasting.summary import summarise
from graphhaar.models.forecasting.units import Units
from graphhaar.models.missing import with_stand_ins
from graphhaar.models.summary import Summary
from graphhaar.runtime.blas import single_threaded_blas

_WINDOW = 12
_FEWEST_STEPS = 5
_LONGEST_HORIZON = 10_000


class HaarForecaster(BaseEstimator):
    """Forecast every sensor of a network, or a single series, some steps ahead.

    It blends the last reading, the reading one period back, regressions for each sensor, and ridge
    and trees on Haar sums and differences in time and over the graph. The weights and intervals
    come from forecasts of the end of the history, by members fitted on what came before.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
        On the sensors. Those that move together are linked in any case.
    horizon : int, default=12
        How many steps ahead.
    period : int, optional
        The steps in a cycle. By default the clock and the readings give the periods.
    n_jobs : int, optional
        Threads; by default all cores.

    Attributes
    ----------
    periods_ : tuple of int
    clock_ : Clock or None
        The length of a step, if the history had time stamps.
    sensor_names_ : list of str or None

    Examples
    --------
    >>> history = np.tile([0.0, 5, 3, 1, 2], 20) + np.arange(100)
    >>> HaarForecaster(horizon=3).fit(history).predict(history).round().tolist()
    [100.0, 106.0, 105.0]
    """

    _fields = (
        *("n_features_in_", "sensor_names_", "clock_", "counts_", "codes_", "units_"),
        *("neighbours_", "outlook_", "members_", "mixes_", "validation_", "memory_", "end_"),
    )
    __repr__: Any = SignalsMixin.__repr__

    def __init__(
        self,
        graph: Any = None,
        horizon: int = 12,
        *,
        period: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.graph = graph
        self.horizon = horizon
        self.period = period
        self.n_jobs = n_jobs

    @property
    def periods_(self) -> tuple[int, ...]:
        return self.outlook_.periods

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a history: a row for each time, a column for each sensor, and NaN for gaps.

        Rows with time stamps may come in any order, and some may be absent. ``y`` is ignored.
        """
        if check_count("horizon", self.horizon) > _LONGEST_HORIZON:
            raise ValueError(f"horizon may be {_LONGEST_HORIZON:,} at most. Take longer steps.")
        history = read_history(X)
        graph = graph_on_columns(self.graph, history.values, history.names)
        self.sensor_names_, self.n_features_in_ = history.names, history.values.shape[1]
        if history.names is None and graph is not None and graph.is_labelled:
            self.sensor_names_ = as_names(graph.nodes)
        has_clock = history.stamps is not None and history.stamps[0] < history.stamps[-1]
        self.clock_ = Clock.of(history.stamps) if has_clock else None
        values, calendar = on_steps(history, self.clock_)
        self.codes_ = codes_in(values)
        values = without_codes(values, self.codes_)
        if (n_read := np.sum(~np.isnan(values).all(axis=1))) < _FEWEST_STEPS:
            raise ValueError(
                f"The history has readings at {n_read} step(s); at least {_FEWEST_STEPS} are "
                "needed. Each time needs a row, and each sensor a column."
            )
        n_edges = None if graph is None else len(graph.edges)
        self.counts_ = len(values), int(np.isnan(values).sum()), n_edges
        with single_threaded_blas():
            self._learn(with_stand_ins(values, graph, self.sensor_names_), calendar, graph)
        self.memory_ = values[-self.outlook_.reach :].copy()
        self.end_ = history.stamps[-1].isoformat() if has_clock else None
        return self

    def _learn(self, values: np.ndarray, calendar: np.ndarray, graph: GraphArrays | None) -> None:
        self.units_ = Units.learn(values)
        scores = self.units_.scores(values)
        self.neighbours_ = Neighbours.learn(scores.T[None], None)
        window = min(_WINDOW, max(1, len(values) // 6))
        past = Past(scores, hold(scores, self.neighbours_, window)[0], calendar)
        if self.period is None:
            periods = find_periods(past.held, self.clock_)
        else:
            periods = (check_count("period", self.period, 2),)
        graphs = [_graph_of(self.neighbours_)] if values.shape[1] > 1 else []
        if graph is not None:
            graphs.append(GraphArrays(list(range(graph.n_nodes)), graph.edges, graph.weights))
        self.outlook_ = Outlook(int(self.horizon), window, periods, tuple(graphs))
        n_read = int(np.sum(~np.isnan(values)))
        n_rows = min(n_read, MOST_ROWS) if n_read >= FEWEST_ROWS else 0
        self.mixes_, self.validation_ = learn_mixes(
            self.outlook_, past, self.units_, n_rows, self.n_jobs
        )
        self.members_ = Members.learn(self.outlook_, past, n_rows, self.n_jobs)

    def predict(self, X: Any) -> Any:
        """Forecast the steps after the recent rows ``X``, as (horizon, sensors).

        Give all the rows that you have: a few cycles forecast better than a few steps. The answer
        is of the kind of ``X``, with future time stamps if that has any.
        """
        return self._forecast(X, None)[0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[Any, Any]:
        """The lower and upper bounds that hold this share of readings, each like a forecast."""
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must lie between 0 and 1, as 0.9 does; got {coverage!r}.")
        low, high = self._forecast(X, coverage)
        return low, high

    def summary(self) -> Summary:
        """What was read, what is blended, and the held-out error beside that of the baselines."""
        check_is_fitted(self, "outlook_")
        return summarise(self)

    def _forecast(self, X: Any, coverage: float | None) -> list[Any]:
        """The forecast alone, or with a ``coverage`` its two bounds."""
        check_is_fitted(self, "outlook_")
        recent, outlook = read_history(X), self.outlook_
        order = self._columns_of(recent)
        values, calendar = on_steps(recent, self.clock_)
        values = after_memory(values[:, order], recent.stamps, self.memory_, self.end_, self.clock_)
        values = without_codes(values[-outlook.reach :], self.codes_)
        if np.isnan(values).all():
            raise ValueError(f"The last {len(values):,} step(s) of X hold no reading.")
        if len(values) < outlook.window:
            advice = f"The forecast is better, and its intervals hold, from {outlook.window} on."
            warnings.warn(f"X has {len(values)} step(s). {advice}", stacklevel=3)
        calendar = np.broadcast_to(calendar[-1], (len(values), 2))  # only the origin's is read
        scores = self.units_.scores(values)
        held, ages = hold(scores, self.neighbours_, outlook.window)
        has_clock = not np.isnan(calendar[-1, 0])
        fitting = [each for each in self.mixes_ if each.needs_clock == has_clock]
        mix = [each for each in fitting if each.reach <= max(len(values), outlook.window)][-1]
        clues = outlook.clues(Past(scores, held, calendar), np.array([len(values) - 1]))
        middle = mix.blend(self.members_.forecasts(outlook, clues, self.n_jobs))[:, 0]
        answers = [middle]
        if coverage is not None:
            margins = mix.margins(clues.windows[:, 0], coverage, ages)
            answers = [middle - margins, middle + margins]
        lowest = np.where(self.units_.is_count & ~(values < 0).any(axis=0), 0, -np.inf)
        answers = [self.units_.readings(each.T).clip(lowest) for each in answers]
        return [like(recent, order, each, self.clock_) for each in answers]

    def _columns_of(self, recent: History) -> np.ndarray:
        order = order_by_name(recent.names, self.sensor_names_)
        if order is None and recent.values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {recent.values.shape[1]} column(s), but the history had "
                f"{self.n_features_in_} sensor(s). Each time needs a row."
            )
        return np.arange(self.n_features_in_) if order is None else order[: self.n_features_in_]

    def _check(self) -> None:
        """Raise unless the fields of a loaded forecaster fit together."""
        n_sensors, outlook = self.n_features_in_, self.outlook_
        require(type(outlook) is Outlook and type(self.neighbours_) is Neighbours, "outlook_")
        counts = [len(self.units_.means), len(self.neighbours_.means)]
        counts += [graph.n_nodes for graph in outlook.graphs]
        require(set(counts) == {n_sensors}, "the number of sensors")
        require(self.sensor_names_ is None or len(self.sensor_names_) == n_sensors, "the names")
        require_shape(self.memory_, (None, n_sensors), "memory_")
        require(self.mixes_ and self.mixes_[0].reach == outlook.window, "mixes_")
        self.members_.check_reads(outlook, n_sensors)
        shape = n_sensors, outlook.horizon, len(member_names(outlook.periods))
        self.validation_.check_reads(shape)
        for mix in self.mixes_:
            mix.check_reads(shape)


def _graph_of(neighbours: Neighbours) -> GraphArrays:
    """Links each sensor to the few that it follows most closely."""
    n_sensors, others = len(neighbours.others), neighbours.others[:, :4]
    edges = np.column_stack([np.arange(n_sensors).repeat(others.shape[1]), others.ravel()])
    weights = neighbours.correlations[:, :4].clip(0).ravel() ** 4
    return simple_graph(list(range(n_sensors)), edges, weights, None)
