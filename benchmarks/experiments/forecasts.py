"""The last fifth of two sensor networks: forecasts, and a failed sensor (datasets/sensors.md)."""

import numpy as np
import pandas as pd

import graphhaar as gh
from benchmarks.experiments import tables
from benchmarks.experiments.forecast_peers import HORIZON, Forward, Network, Peer
from graphhaar.graphs import as_arrays

# The loader, the steps in a day, and the first day.
NETWORKS = {
    "traffic": (tables.road_sensors, 288, "2012-03-01"),
    "weather": (tables.weather_stations, 24, "2014-01-01"),
}
N_FAILED = 40


def _load(settings, name):
    load, steps_a_day, _ = NETWORKS[name]
    readings, graph = load()
    readings = readings[: len(readings) * 4 // 5] if settings.validation else readings
    network = Network(as_arrays(graph).adjacency().toarray(), steps_a_day)
    return readings, len(readings) * 4 // 5, network


def last_fifth(settings, name):
    """A forecast from every step of the last fifth, by a model of the part before."""
    readings, cut, network = _load(settings, name)
    ends = range(cut, len(readings) - HORIZON + 1)
    truth = np.array([readings[end : end + HORIZON] for end in ends])
    histories = [readings[:end] for end in ends]
    yield Forward(readings[:cut], np.zeros(cut), histories, truth, network, metric="steps")


def failed_sensor(settings, name):
    """Evenly spread sensors that have neighbours, each of which fails alone."""
    readings, cut, network = _load(settings, name)
    linked = np.flatnonzero(network.adjacency.any(axis=1))
    sensors = linked[:: max(1, len(linked) // N_FAILED)]
    damaged = np.repeat(readings[None], len(sensors), axis=0)
    damaged[np.arange(len(sensors)), cut:, sensors] = np.nan
    truth = readings.T[sensors, None, cut:]
    yield Forward(readings[:cut], np.zeros(cut), damaged, truth, network, metric="steps")


class Forecaster(Peer):
    def __init__(self, network, start=None, uses_graph=True, n_recent=0):
        self.network = network
        self.start = start
        self.uses_graph = uses_graph
        self.n_recent = n_recent

    def fit(self, history, y=None):
        graph = self.network.adjacency if self.uses_graph else None
        self.model_ = gh.HaarForecaster(graph, HORIZON).fit(self._stamped(history))
        return self

    def predict(self, histories):
        recents = (self._stamped(each)[-self.n_recent :] for each in histories)
        found = [[self.model_.predict(X), *self.model_.predict_interval(X)] for X in recents]
        return np.swapaxes(found, 0, 1)

    def _stamped(self, history):
        if self.start is None:
            return history
        step = pd.Timedelta(days=1) / self.network.steps_a_day
        return pd.DataFrame(history, pd.date_range(self.start, periods=len(history), freq=step))


class Filler(Peer):
    def forecast(self, table):
        return gh.fill(table, self.network.adjacency)[np.isnan(table)][None]
