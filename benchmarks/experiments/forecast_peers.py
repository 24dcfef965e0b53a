"""Forecasts and fills as one would write them by hand. This must not import graphhaar.

A forecaster is fitted on a history, and predicts from a list of histories. A filler is fitted on
the part before a failure, and predicts the failed sensor of each of a list of tables.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge, RidgeCV

from benchmarks.experiments.splits import Split

HORIZON = LAGS = 12


@dataclass(frozen=True)
class Network:
    adjacency: np.ndarray
    steps_a_day: int


class Forward(Split):
    """``X`` is a history, and each item of ``X_test`` a longer one. The loader has cut them."""

    def thinned(self, n_samples):
        few = slice(None, None, -(-len(self.y_test) // 4))
        return replace(
            self, X=self.X[-n_samples:], X_test=self.X_test[few], y_test=self.y_test[few]
        )

    def for_validation(self):
        return self

    def details(self, predicted):
        """Errors at each step. Bounds, if given, follow the forecasts along the first axis."""
        errors = predicted[0] - self.y_test
        found = {"mae": abs(errors).mean(axis=(0, 2)), "rmse": np.mean(errors**2, (0, 2)) ** 0.5}
        if len(predicted) > 1:
            is_inside = (predicted[1] <= self.y_test) & (self.y_test <= predicted[2])
            found["coverage"] = is_inside.mean(axis=(0, 2))
        return {name: values.tolist() for name, values in found.items()}


class Peer(BaseEstimator):
    def __init__(self, network):
        self.network = network

    def fit(self, history, y=None):
        return self

    def predict(self, histories):
        return np.array([[self.forecast(each) for each in histories]])


class LastReading(Peer):
    def forecast(self, history):
        return history[-1:].repeat(HORIZON, axis=0)


class DayBack(Peer):
    def forecast(self, history):
        return history[-self.network.steps_a_day :][:HORIZON]


class RidgeForEach(Peer):
    def fit(self, history, y=None):
        windows = sliding_window_view(history, LAGS + HORIZON, axis=0).swapaxes(0, 1)
        self.models_ = [Ridge().fit(each[:, :LAGS], each[:, LAGS:]) for each in windows]
        return self

    def predict(self, histories):
        lags = np.array([each[-LAGS:] for each in histories]).transpose(2, 0, 1)
        return np.dstack([m.predict(x) for m, x in zip(self.models_, lags, strict=True)])[None]


class LightGbm(Peer):
    """A model for each step, at the library's defaults, on lags, a day back and the time of day."""

    def fit(self, history, y=None):
        from lightgbm import Dataset, train

        ends = np.arange(LAGS, len(history) - HORIZON + 1)
        self.models_ = []
        for ahead in range(HORIZON):
            table = np.vstack([self._table(history[:end], ahead) for end in ends])
            rows = Dataset(table, history[ends + ahead].ravel())
            self.models_.append(train({"objective": "regression", "verbose": -1}, rows))
        return self

    def predict(self, histories):
        steps = [
            model.predict(np.vstack([self._table(each, ahead) for each in histories]))
            for ahead, model in enumerate(self.models_)
        ]
        return np.reshape(steps, (HORIZON, len(histories), -1)).swapaxes(0, 1)[None]

    def _table(self, history, ahead):
        day, ones = self.network.steps_a_day, np.ones(history.shape[1])
        back = history[ahead - day] if len(history) >= day else np.nan * ones
        return np.column_stack([history[-LAGS:].T, back, len(history) % day * ones])


class RidgeOnNeighbours(Peer):
    def forecast(self, table):
        is_lost = np.isnan(table).any(axis=1)
        sensor = np.isnan(table[-1]).argmax()
        near = table[:, self.network.adjacency[sensor] > 0]
        model = RidgeCV(np.logspace(-2, 5, 8)).fit(near[~is_lost], table[~is_lost, sensor])
        return model.predict(near[is_lost])[None]
