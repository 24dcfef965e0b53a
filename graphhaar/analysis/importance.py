"""Which nodes a fitted classifier relies on."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphhaar.learners.labels import encode_labels
from graphhaar.models import HaarScatteringClassifier
from graphhaar.names import some_of
from graphhaar.parameters import as_generator, check_count
from graphhaar.runtime.parallel import single_threaded_blas, slices
from graphhaar.signals import check_signals, spread_sample

_VALUES_PER_BLOCK = 1 << 21
_GROUPS_PER_SIGNAL = 32
_SAMPLES_TO_CORRELATE = 256


def node_importance(
    model: HaarScatteringClassifier,
    X: Any,
    y: Any,
    *,
    group_size: int | None = None,
    n_draws: int = 4000,
    random_state: Any = 0,
) -> Any:
    """Return the margin that the true class loses when a node takes another class's value.

    Each draw replaces a group of nodes in one sample by their values in a sample of another class.
    The mean margin of the true class over the others falls, and the nodes that changed share that
    loss equally. A node's importance is its mean share over the draws whose group it was in.

    A group is a random node and those that correlate best with it. One node alone would be missed
    little where its neighbours say the same, and would leave a spike that no real signal has.

    Parameters
    ----------
    model : fitted HaarScatteringClassifier
    X, y
        Signals and their labels. Held-out ones show what generalises; the training ones also show
        what was memorised.
    group_size : int, optional
        By default a 32nd of the nodes. Importance is blurred over a group; 1 is the sharpest, and
        needs more draws.
    n_draws : int, default=4000
        Each costs one prediction.
    random_state : int, RandomState or None, default=0

    Returns
    -------
    ndarray of shape (n_nodes,), or a Series for a DataFrame
        One value for each column of ``X``, ready for :func:`plot_signal`; NaN for a node that was
        in no group.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> model = HaarScatteringClassifier(scattering=None).fit(X, X[:, 5] > 0)
    >>> int(node_importance(model, X, X[:, 5] > 0).argmax())
    5
    """
    if not isinstance(model, HaarScatteringClassifier):
        raise TypeError(f"Expected a HaarScatteringClassifier, got a {type(model).__name__}.")
    check_is_fitted(model)
    signals = check_signals(X, model.image_shape_)
    codes, n_nodes = _class_codes(model, y, len(signals)), signals.shape[1]
    group_size = -(-n_nodes // _GROUPS_PER_SIGNAL) if group_size is None else group_size
    check_count("group_size", group_size, 1)
    check_count("n_draws", n_draws, 1)

    random = as_generator(random_state)
    centres = np.resize(random.permutation(n_nodes), n_draws)
    used, samples = np.unique(random.integers(len(codes), size=n_draws), return_inverse=True)
    intact = _margins(model, X, signals[used], codes[used])[samples]
    samples = used[samples]
    donors, profiles = _from_other_classes(codes, samples, random), _profiles(signals)

    losses, counts = np.zeros((2, n_nodes))
    for draws in slices(n_draws, max(1, _VALUES_PER_BLOCK // signals[0].size)):
        groups = _groups_round(centres[draws], profiles, group_size, random)
        own = signals[samples[draws]]
        mixed = np.where(groups[:, :, None], signals[donors[draws]], own)
        lost = intact[draws] - _margins(model, X, mixed, codes[samples[draws]])
        changed = (mixed != own).any(axis=2)
        losses += np.einsum("i,ij->j", lost / changed.sum(axis=1).clip(1), changed)
        counts += groups.sum(axis=0)
    importance = losses / np.where(counts > 0, counts, np.nan)
    if not hasattr(X, "columns"):
        return importance
    import pandas as pd

    return pd.Series(importance, X.columns, name="importance")


def _profiles(signals: np.ndarray) -> np.ndarray:
    """A column for each node, such that their inner products are correlations."""
    sample = spread_sample(signals, _SAMPLES_TO_CORRELATE * signals[0].size).astype(np.float64)
    centred = np.concatenate(np.moveaxis(sample - sample.mean(axis=0), 2, 0))
    norms = np.linalg.norm(centred, axis=0)
    return centred / np.where(norms > 0, norms, 1)


def _groups_round(
    centres: np.ndarray, profiles: np.ndarray, size: int, random: np.random.Generator
) -> np.ndarray:
    """For each centre, a mask of itself and the nodes most like it."""
    with single_threaded_blas():
        likeness = np.arctanh((profiles[:, centres].T @ profiles).clip(-0.9999, 0.9999))
    # Twice the sampling error, so that no node keeps company with another by chance alone.
    likeness += random.normal(scale=2 / np.sqrt(len(profiles)), size=likeness.shape)
    likeness[np.arange(len(centres)), centres] = np.inf
    last = max(0, likeness.shape[1] - size)
    return likeness >= np.partition(likeness, last, axis=1)[:, [last]]


def _class_codes(model: HaarScatteringClassifier, y: Any, n_samples: int) -> np.ndarray:
    """Each label's place in ``model.classes_``."""
    classes, codes = encode_labels(y, n_samples)
    place = {label: index for index, label in enumerate(model.classes_.tolist())}
    if unknown := [label for label in classes.tolist() if label not in place]:
        raise ValueError(f"y has labels that the model was not trained on: {some_of(unknown)}.")
    return np.array([place[label] for label in classes.tolist()])[codes]


def _from_other_classes(
    codes: np.ndarray, samples: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """With the samples sorted by class in a circle, those of other classes follow one's own."""
    sizes, own = np.bincount(codes), codes[samples]
    places = sizes.cumsum()[own] + random.integers(len(codes) - sizes[own])
    return np.argsort(codes, kind="stable")[places % len(codes)]


def _margins(
    model: HaarScatteringClassifier, X: Any, signals: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """The mean margin of each signal's own class over the others; ``X`` names the columns."""
    named = type(X)(signals[:, :, 0], columns=X.columns) if hasattr(X, "columns") else signals
    scores = model.decision_function(named)
    if scores.ndim == 1:
        return np.where(codes == 1, scores, -scores)
    # A score is whole votes, which jump, plus m / (3 |m| + 3) for the sum m of the margins.
    own = scores[np.arange(len(scores)), codes]
    squashed = 3 * (own - own.round())
    return squashed / (1 - np.abs(squashed)) / (scores.shape[1] - 1)
