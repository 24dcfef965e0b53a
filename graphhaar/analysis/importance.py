"""Which nodes, sensors and time steps a fitted model relies on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from sklearn.base import is_classifier

from graphhaar.analysis.removal import importance_by_removal
from graphhaar.checks.arrays import sample_size
from graphhaar.checks.names import some_of
from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.cleaning.lengths import extend
from graphhaar.graphs import as_arrays
from graphhaar.graphs.meshes import surface_triangles
from graphhaar.inputs.containers import unpack
from graphhaar.inputs.signals import by_sensor, spread_sample
from graphhaar.inputs.time_axis import is_path
from graphhaar.learners.labels import check_numbers, encode_labels
from graphhaar.models.model import BlendModel
from graphhaar.runtime.parallel import single_threaded_blas, slices

_VALUES_PER_BLOCK = 1 << 21
_GROUPS_PER_SIGNAL = 32
_WINDOWS_PER_SERIES = 16  # a shorter window is mostly its two seams
_SAMPLES_TO_CORRELATE = 256
_READINGS_TO_CORRELATE = 2048  # of each node
_DRAWS = 4000


def node_importance(
    model: BlendModel,
    X: Any,
    y: Any = None,
    *,
    group_size: int | None = None,
    n_draws: int | None = None,
    random_state: Any = 0,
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
        Each costs one prediction. By default 4,000.
    random_state : int, RandomState or None, default=0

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
        return importance_by_removal(model, X, y, group_size)
    swaps = _Swaps(model, X, y, random_state)
    if model.axes_.steps_first and model.axes_.last_names is None:
        return _by_column(swaps.of_windows(group_size, n_draws), model, X)
    if group_size is None:
        group_size = -(-swaps.signals.shape[1] // _GROUPS_PER_SIGNAL)
    if (mesh := _mesh_of(model)) is not None:
        groups_round = partial(_patches, mesh, swaps.random)
    else:
        groups_round = partial(_correlated_groups, _profiles(swaps.signals), swaps.random)
    return _by_column(swaps.importance(1, groups_round, group_size, n_draws), model, X)


def time_importance(
    model: BlendModel,
    X: Any,
    y: Any,
    *,
    group_size: int | None = None,
    n_draws: int | None = None,
    random_state: Any = 0,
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
    swaps = _Swaps(model, X, y, random_state)
    if not model.axes_.n_steps:
        graph = model.graph
        if not (model.n_channels_ == 1 if graph is None else is_path(as_arrays(graph))):
            raise ValueError(
                "The model was not fitted on series or recordings, so it knows no time steps. "
                "Use node_importance, or fit with time=True if the last axis is time."
            )
    importance = swaps.of_windows(group_size, n_draws)
    is_table = model.axes_.last_names is None and model.n_times_ is None
    return _by_column(importance, model, X) if is_table else importance


class _Swaps:
    """Scores samples into which parts of others have been put. Nodes are in the model's order."""

    def __init__(self, model: BlendModel, X: Any, y: Any, random_state: Any) -> None:
        if not isinstance(model, BlendModel):
            raise TypeError(
                "Expected a HaarScatteringClassifier or a HaarScatteringRegressor, "
                f"got a {type(model).__name__}."
            )
        if hasattr(model, "channels_"):
            raise ValueError("The model was fitted on graphs, which have no time steps.")
        self.signals = np.asarray(model._read_new(X))
        self._time = model.blend_.cleaning.time
        self.random, self._model = as_generator(random_state), model
        n_samples = len(self.signals)
        if is_classifier(model):
            self._targets = self._strata = _class_codes(model, y, n_samples)
        else:
            self._targets, self._strata = _standardised(model, y, n_samples), np.arange(n_samples)

    def of_windows(self, size: int | None, n_draws: int | None) -> np.ndarray:
        axis = 1 if self._time is None else 3
        steps = np.arange(self.signals.shape[axis])

        def windows_round(centres: np.ndarray, size: int) -> np.ndarray:
            starts = centres[:, None] - size // 2
            return (starts <= steps) & (steps < starts + size)

        size = -(-len(steps) // _WINDOWS_PER_SERIES) if size is None else size
        return self.importance(axis, windows_round, size, n_draws)

    def importance(
        self,
        axis: int,
        groups_round: Callable[[np.ndarray, int], np.ndarray],
        group_size: int,
        n_draws: int | None,
    ) -> np.ndarray:
        """``groups_round(centres, size)`` gives a mask of the places along ``axis`` for each."""
        signals, random, n_places = self.signals, self.random, self.signals.shape[axis]
        n_draws = _DRAWS if n_draws is None else n_draws
        check_count("group_size", group_size, 1)
        check_count("n_draws", n_draws, 1)

        # A pair of samples serves until it has about covered the axis. Places are then compared on
        # the same pairs, and few samples have to be scored intact.
        pairs = np.arange(n_draws) // -(-n_places // group_size)
        used = random.permutation(len(signals))[: pairs[-1] + 1]
        intact = np.resize(self._merits(signals[used], used), pairs[-1] + 1)
        samples = np.resize(used, pairs[-1] + 1)
        donors = _from_other_strata(self._strata, samples, random)
        centres = np.resize(random.permutation(n_places), n_draws)

        losses, counts = np.zeros((2, n_places))
        others = tuple(each for each in range(1, signals.ndim) if each != axis)
        for draws in slices(n_draws, max(1, _VALUES_PER_BLOCK // sample_size(signals))):
            pair = pairs[draws]
            own, given = signals[samples[pair]], signals[donors[pair]]
            swapped = np.expand_dims(groups_round(centres[draws], group_size), others)
            if self._time is not None:
                given, swapped = self._at_own_lengths(own, given, swapped)
            mixed = np.where(swapped, given, own)
            lost = intact[pair] - self._merits(mixed, samples[pair])
            changed = ((mixed != own) & ~(np.isnan(mixed) & np.isnan(own))).any(axis=others)
            losses += np.einsum("i,ij->j", lost / changed.sum(axis=1).clip(1), changed)
            counts += swapped.any(axis=others).sum(axis=0)
        return losses / np.where(counts > 0, counts, np.nan)

    def _at_own_lengths(
        self, own: np.ndarray, given: np.ndarray, swapped: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A sample keeps its length: its padding stays, and a short donor is mirrored."""
        n_steps = own.shape[3]
        lengths, given_lengths = (self._time.measure(np.isnan(by_sensor(x))) for x in (own, given))
        if given_lengths.min() < n_steps:
            given = extend(by_sensor(given), given_lengths, n_steps, mirror=True).reshape(own.shape)
        return given, swapped & (np.arange(n_steps) < lengths[:, None, None, None])

    def _merits(self, signals: np.ndarray, samples: np.ndarray) -> np.ndarray:
        """How well each signal is given the target of its sample: a margin, or minus the error."""
        targets = self._targets[samples]
        scores = self._model._map(self._model.blend_.scores, signals)
        if is_classifier(self._model):
            return scores[np.arange(len(scores)), targets] - scores.mean(axis=1)
        return -((scores - targets) ** 2).mean(axis=1)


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


def _profiles(signals: np.ndarray) -> np.ndarray:
    """A column for each node, such that their inner products are correlations."""
    n_values = min(_SAMPLES_TO_CORRELATE * sample_size(signals), 4 * _VALUES_PER_BLOCK)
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
    # Twice the sampling error, so that no node keeps company with another by chance alone.
    likeness += random.normal(scale=2 / np.sqrt(len(profiles)), size=likeness.shape)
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


def _class_codes(model: Any, y: Any, n_samples: int) -> np.ndarray:
    """Each label's place in ``model.classes_``."""
    classes, codes = encode_labels(y, n_samples)
    place = {label: index for index, label in enumerate(model.classes_.tolist())}
    if unknown := [label for label in classes.tolist() if label not in place]:
        raise ValueError(f"y has labels that the model was not trained on: {some_of(unknown)}.")
    return np.array([place[label] for label in classes.tolist()])[codes]


def _standardised(model: Any, y: Any, n_samples: int) -> np.ndarray:
    """The targets in the units of the blend's scores."""
    values, scales = check_numbers(y, n_samples), model.target_scale_
    if values.shape[1] != len(scales):
        raise ValueError(f"y has {values.shape[1]} target(s), but the model has {len(scales)}.")
    if n_samples < 2:
        raise ValueError("X has 1 sample; at least two are needed.")
    return (values - model.target_mean_) / np.where(scales > 0, scales, np.inf)


def _from_other_strata(
    strata: np.ndarray, samples: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """With the samples sorted by stratum in a circle, those of other strata follow one's own."""
    sizes, own = np.bincount(strata), strata[samples]
    places = sizes.cumsum()[own] + random.integers(len(strata) - sizes[own])
    return np.argsort(strata, kind="stable")[places % len(strata)]
