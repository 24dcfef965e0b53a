"""Which nodes, sensors, time steps and frequencies a fitted model relies on."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from graphhaar.analysis.removal import importance_by_removal
from graphhaar.analysis.swaps import Groups, Importance, Swaps
from graphhaar.checks.arrays import sample_size
from graphhaar.graphs import as_arrays
from graphhaar.graphs.meshes import surface_triangles
from graphhaar.inputs.containers import unpack
from graphhaar.inputs.signals import spread_sample
from graphhaar.inputs.time_axis import is_path
from graphhaar.models.model import BlendModel
from graphhaar.runtime.parallel import single_threaded_blas

_GROUPS_PER_SIGNAL = 32
_WINDOWS_PER_SERIES = 16  # a shorter window is mostly its two seams
_SAMPLES_TO_CORRELATE = 256
_READINGS_TO_CORRELATE = 2048  # of each node
_VALUES_TO_CORRELATE = 1 << 23


def node_importance(
    model: BlendModel,
    X: Any,
    y: Any = None,
    *,
    group_size: int | None = None,
    n_draws: int | None = None,
    random_state: Any = 0,
    return_std: bool = False,
) -> Any:
    """Return what the model loses when a node, or a sensor, takes another sample's values.

    Each draw replaces a group of nodes in one sample by their values in a sample of another class.
    The true class's score, less the mean of all classes', falls, and the nodes that changed share
    that loss equally. A node's importance is its mean share over the draws whose group it was in.
    For a regressor the values come from any other sample, and the loss is the rise in squared error
    over the variance of the training targets.

    A group is a random node and those that correlate best with it. One node alone would be missed
    little where its neighbours say the same, and would leave a spike that no real signal has.
    On a mesh it is a patch of the surface. The nodes of a series are its steps, and their groups
    are those of :func:`time_importance`.

    With a graph for each sample, a node's importance is how far the answer falls when the node is
    removed: the score of the class ``y``, by default the predicted one, or a regressor's prediction
    in its own unit. One graph gives a Series by node or atom, and a list of graphs a list of them;
    several targets give DataFrames. Past 256 nodes, groups of near nodes are removed together, and
    share their fall. :func:`plot_importance` draws the result.

    Parameters
    ----------
    model : fitted HaarScatteringClassifier or HaarScatteringRegressor
    X, y
        Signals and their targets. Held-out ones show what generalises; the training ones also show
        what was memorised.
    group_size : int, optional
        By default a 32nd of the nodes. Importance is blurred over a group; 1 is the sharpest, and
        needs more draws.
    n_draws : int, optional
        Each costs one prediction. By default they come in rounds of 4,000, until two halves of them
        give much the same map, or there are 32,000.
    random_state : int, RandomState or None, default=0
    return_std : bool, default=False
        Also return each value's standard error: how far it would move with other draws and other,
        independent samples. The model is taken as given. Not for a graph for each sample.

    Returns
    -------
    ndarray of shape (n_nodes,), or a Series for a DataFrame
        One value for each column or sensor of ``X``, ready for :func:`plot_signal`; NaN for a node
        that was in no group.

    Examples
    --------
    >>> from graphhaar import HaarScatteringClassifier
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> model = HaarScatteringClassifier().fit(X, X[:, 5] > 0)
    >>> int(node_importance(model, X, X[:, 5] > 0).argmax())
    5
    """
    if hasattr(model, "channels_") and isinstance(model, BlendModel):
        if return_std:
            raise ValueError("A graph's nodes are removed, not drawn, so there is no return_std.")
        return importance_by_removal(model, X, y, group_size)
    swaps = Swaps(model, X, y, random_state)
    if model.axes_.steps_first and model.axes_.last_names is None:
        found = _of_steps(swaps, group_size, n_draws)
    else:
        if group_size is None:
            group_size = -(-swaps.signals.shape[1] // _GROUPS_PER_SIGNAL)
        found = swaps.of_nodes(_groups_of_nodes(model, swaps), group_size, n_draws)
    values, errors = (_by_column(each, model, X) for each in found)
    return (values, errors) if return_std else values


def time_importance(
    model: BlendModel,
    X: Any,
    y: Any,
    *,
    group_size: int | None = None,
    n_draws: int | None = None,
    random_state: Any = 0,
    return_std: bool = False,
) -> Any:
    """Return what the model loses when a time step takes another sample's values.

    It is :func:`node_importance`, but a group is a window of ``group_size`` consecutive steps, by
    default a 16th of them, in all sensors at once. With unequal lengths, steps count from each
    sample's start, and a step is judged on the samples that reach it.

    Returns
    -------
    ndarray of shape (n_times,), or a Series for a DataFrame

    Examples
    --------
    >>> from graphhaar import HaarScatteringClassifier
    >>> X, y = np.random.default_rng(0).normal(size=(60, 3, 16)), np.arange(60) % 2
    >>> X[y == 1, :, 11] += 4
    >>> int(time_importance(HaarScatteringClassifier().fit(X, y), X, y).argmax())
    11
    """
    values, errors = _of_steps(_swaps_in_time(model, X, y, random_state), group_size, n_draws)
    if model.axes_.last_names is None and model.n_times_ is None:
        values, errors = _by_column(values, model, X), _by_column(errors, model, X)
    return (values, errors) if return_std else values


def frequency_importance(
    model: BlendModel,
    X: Any,
    y: Any,
    *,
    group_size: int | None = None,
    n_draws: int | None = None,
    random_state: Any = 0,
    return_std: bool = False,
) -> Any:
    """Return what the model loses when a band of frequencies is taken from another sample.

    It is :func:`node_importance`, but a group is a band of ``group_size`` consecutive frequencies,
    by default a 32nd of them, in all sensors at once.

    Returns
    -------
    Series of length n_times // 2 + 1
        Its index is in Hz if the model has a sampling rate, and otherwise in cycles a step.

    Examples
    --------
    >>> from graphhaar import HaarScatteringClassifier
    >>> X, y = np.random.default_rng(0).normal(size=(60, 2, 32)), np.arange(60) % 2
    >>> X[y == 1] += np.cos(2 * np.pi * 10 * (np.arange(32) + 0.5) / 64)
    >>> model = HaarScatteringClassifier(sampling_rate=64).fit(X, y)
    >>> float(frequency_importance(model, X, y, n_draws=200).idxmax())
    10.0
    """
    import pandas as pd

    swaps = _swaps_in_time(model, X, y, random_state)
    rate = model.axes_.sampling_rate
    frequencies = np.fft.rfftfreq(swaps.n_steps) * (rate or 1)
    size = -(-len(frequencies) // _GROUPS_PER_SIGNAL) if group_size is None else group_size
    index = pd.Index(frequencies, name="Hz" if rate else "cycles a step")
    values, errors = (
        pd.Series(each, index, name="importance") for each in swaps.of_frequencies(size, n_draws)
    )
    return (values, errors) if return_std else values


def _swaps_in_time(model: BlendModel, X: Any, y: Any, random_state: Any) -> Swaps:
    swaps = Swaps(model, X, y, random_state)
    if not model.axes_.n_steps:
        graph = model.graph
        if not (model.n_channels_ == 1 if graph is None else is_path(as_arrays(graph))):
            raise ValueError(
                "The model was not fitted on series or recordings, so it knows no time steps. "
                "Use node_importance, or fit with time=True if the last axis is time."
            )
    return swaps


def _of_steps(swaps: Swaps, size: int | None, n_draws: int | None) -> Importance:
    size = -(-swaps.n_steps // _WINDOWS_PER_SERIES) if size is None else size
    return swaps.of_steps(size, n_draws)


def _by_column(importance: np.ndarray, model: BlendModel, X: Any) -> Any:
    """From the model's order of nodes to that of ``X``."""
    order = (
        model.axes_.order_of(unpack(X)) if hasattr(X, "columns") or hasattr(X, "ch_names") else None
    )
    order = model.axes_.order if order is None else order
    by_column = importance if order is None else importance[np.argsort(order)]
    if not hasattr(X, "columns"):
        return by_column
    import pandas as pd

    return pd.Series(by_column, X.columns, name="importance")


def _groups_of_nodes(model: BlendModel, swaps: Swaps) -> Groups:
    if (mesh := _mesh_of(model)) is not None:
        return partial(_patches, mesh, swaps.random)
    return partial(_correlated_groups, _profiles(swaps.signals), swaps.random)


def _profiles(signals: np.ndarray) -> np.ndarray:
    """A column for each node, such that their inner products are correlations."""
    n_values = min(_SAMPLES_TO_CORRELATE * sample_size(signals), _VALUES_TO_CORRELATE)
    sample = spread_sample(signals, n_values).astype(np.float64)
    sample -= np.nansum(sample, axis=0) / (~np.isnan(sample)).sum(axis=0).clip(1)
    centred = np.moveaxis(sample, 1, -1).reshape(-1, signals.shape[1])
    centred = np.nan_to_num(spread_sample(centred, _READINGS_TO_CORRELATE * signals.shape[1]))
    norms = np.linalg.norm(centred, axis=0)
    return centred / np.where(norms > 0, norms, 1)


def _correlated_groups(
    profiles: np.ndarray, random: np.random.Generator, centres: np.ndarray, size: int
) -> np.ndarray:
    """For each centre, a mask of itself and the nodes most like it."""
    with single_threaded_blas():
        likeness = np.arctanh((profiles[:, centres].T @ profiles).clip(-0.9999, 0.9999))
    # Thrice the sampling error, so that no node keeps company with another by chance alone.
    likeness += random.normal(scale=3 / np.sqrt(len(profiles)), size=likeness.shape)
    likeness[np.arange(len(centres)), centres] = np.inf
    return _most_alike(likeness, size)


def _mesh_of(model: BlendModel) -> sparse.csr_array | None:
    """The edges of the model's graph, if it is a surface through all the nodes."""
    graph = None if model.graph is None else as_arrays(model.graph)
    if graph is None or graph.n_nodes != model.axes_.shape[0]:
        return None
    return None if surface_triangles(graph.n_nodes, graph.edges) is None else graph.adjacency()


def _patches(
    mesh: sparse.csr_array, random: np.random.Generator, centres: np.ndarray, size: int
) -> np.ndarray:
    """For each centre, a mask of the nodes that are the fewest edges away. Chance settles ties."""
    hops = np.minimum(dijkstra(mesh, indices=centres, unweighted=True), mesh.shape[0])
    return _most_alike(-hops - random.random(hops.shape), size)


def _most_alike(likeness: np.ndarray, size: int) -> np.ndarray:
    last = max(0, likeness.shape[1] - size)
    return likeness >= np.partition(likeness, last, axis=1)[:, [last]]
