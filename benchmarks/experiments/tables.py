"""Single readings of sensor networks (datasets/sensors.md), and scikit-learn's small tables."""

import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn import datasets
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

import graphhaar as gh
from benchmarks.experiments.series import path_of
from benchmarks.experiments.splits import Split

TRAFFIC_STEPS_A_DAY = 288
HALF_AN_HOUR = 6


def traffic(settings):
    return _quarter_of_day(*road_sensors(), TRAFFIC_STEPS_A_DAY, n_splits=7)


def weather(settings):
    return _quarter_of_day(*weather_stations(), 24, n_splits=10)


def weather_stations():
    networks = loadmat(path_of("molene", "gsp_molene_data.mat"), simplify_cells=True)
    network = next(each for each in networks["gsp_molene_graphs"] if each["N"] == 37)
    temperatures = network["data"][list(network["data_name"]).index("temperature")].T
    return temperatures, gh.graph_from_coordinates(network["coordinates"][:, :2])


def traffic_ahead(settings, each_sensor):
    """Speed in half an hour, on the same day: at every twentieth sensor, or the mean of all."""
    speeds, graph = road_sensors()
    day, step = np.divmod(np.arange(len(speeds)), TRAFFIC_STEPS_A_DAY)
    now = np.flatnonzero(step + HALF_AN_HOUR < TRAFFIC_STEPS_A_DAY)
    later = speeds[now + HALF_AN_HOUR]
    y = later[:, ::20] if each_sensor else later.mean(axis=1, keepdims=True)
    return _days_held_out(speeds[now], y, graph, day[now], n_splits=7)


def road_sensors():
    speeds = pd.read_csv(path_of("los_loop", "los_speed.csv")).to_numpy()
    return speeds, np.loadtxt(path_of("los_loop", "los_adj.csv"), delimiter=",")


def _quarter_of_day(X, graph, steps_a_day, n_splits):
    day, step = np.divmod(np.arange(len(X)), steps_a_day)
    return _days_held_out(X, 4 * step // steps_a_day, graph, day, n_splits)


def _days_held_out(X, y, graph, day, n_splits):
    for days in np.array_split(np.unique(day), n_splits):
        yield Split.of(X, y, ~np.isin(day, days), np.isin(day, days), graph)


def bundled(settings, name):
    return _random_splits(*getattr(datasets, f"load_{name}")(return_X_y=True))


def diabetes(settings):
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    return _random_splits(X, y[:, None], ShuffleSplit)


def noisy_mixed_units(settings):
    X, y = datasets.make_classification(600, 60, n_informative=8, flip_y=0.1, random_state=0)
    return _random_splits(X * np.logspace(-3, 3, 60), y)


def _random_splits(X, y, splitter=StratifiedShuffleSplit):
    for train, test in splitter(20, test_size=0.3, random_state=0).split(X, y):
        yield Split.of(X, y, train, test)
