"""Better guesses than the models' quick filling gives, for when the readings are the answer.

The quick filling comes first. From it, each sensor with gaps is regressed on its neighbours. Known
readings are then hidden in gaps like the real ones, to learn how far to trust each guess.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from graphhaar.cleaning.bridging import Bridging
from graphhaar.cleaning.filling import Neighbours
from graphhaar.cleaning.profiles import Profiles
from graphhaar.graphs import GraphArrays
from graphhaar.learners.mixing import mixing_weights

_MOST_ROWS = 4096  # for a sensor's regression
_ROWS_PER_CLUE = 4
_PENALTY = 0.01  # of each clue's own sum of squares
_WIDTH = 7  # steps, of a Haar sum in time
_DISTANCES = 1, 2, 4, 8, 16, 64  # to the nearest reading in time; each class has its own weights
_ENOUGH_HIDDEN, _MOST_HIDDEN = 4000, 0.15  # a count, and a share of the known readings
_FEWEST_HIDDEN = 12
_ENOUGH_GAPS, _MOST_TRIALS = 30, 4  # one long gap says little, however many readings it hides
_POOR = 1.5  # times the error of the best guess


def filled_in(sensors: np.ndarray, graph: GraphArrays | None) -> np.ndarray:
    """``sensors`` is (samples, sensors, times). Each has a reading somewhere."""
    is_missing = np.isnan(sensors)
    errors, tried = _trials(sensors, graph)
    guesses, wanted = _guesses(sensors, graph, is_missing)[0], _classes(is_missing)[is_missing]
    best = guesses[:, 0].copy()
    for kind in np.unique(wanted) if len(tried) >= _FEWEST_HIDDEN else ():
        apart = abs(tried - kind)  # a class with few trials borrows from the nearest ones
        own = errors[apart <= np.sort(apart)[_FEWEST_HIDDEN - 1]]
        # A poor guess may cancel a good one's bias in the few gaps tried, but will not elsewhere.
        sizes = np.linalg.norm(own, axis=0)
        is_fair = sizes <= _POOR * sizes.min()
        weights = mixing_weights(own[:, is_fair].T @ own[:, is_fair])
        best[wanted == kind] = guesses[wanted == kind][:, is_fair] @ weights
    filled = sensors.copy()
    filled[is_missing] = best
    return filled


def _trials(sensors: np.ndarray, graph: GraphArrays | None) -> tuple[np.ndarray, np.ndarray]:
    """The errors of each guess at hidden readings, and the classes of those readings."""
    is_missing, parts, classes, n_gaps = np.isnan(sensors), [], [], 0
    for number in range(_MOST_TRIALS):
        is_hidden = _like_the_gaps(is_missing, number)
        guesses, units = _guesses(np.where(is_hidden, np.nan, sensors), graph, is_hidden)
        parts.append((guesses - sensors[is_hidden, None]) / units[np.nonzero(is_hidden)[1], None])
        classes.append(_classes(is_missing | is_hidden)[is_hidden])
        n_gaps += np.sum(np.diff(is_hidden, prepend=False) & is_hidden)
        if n_gaps >= _ENOUGH_GAPS:
            break
    errors = np.concatenate(parts)
    # Damping the readings that are hard for every guess keeps a few from deciding alone.
    sizes = abs(errors).mean(axis=1, keepdims=True)
    errors /= np.sqrt(sizes + sizes.sum() / max(1, len(sizes)) + 1e-12)
    return errors, np.concatenate(classes)


def _like_the_gaps(is_missing: np.ndarray, number: int) -> np.ndarray:
    """Known readings under shifted copies of the gaps. No sensor loses over half of its own."""
    n_samples, _, n_times = is_missing.shape
    is_hidden, random = np.zeros_like(is_missing), np.random.default_rng(number)
    n_known = np.sum(~is_missing, axis=(0, 2))
    enough = min(_ENOUGH_HIDDEN, _MOST_HIDDEN * n_known[is_missing.any(axis=(0, 2))].sum())
    # The copies are mirrored, so that the first trial takes a gap at one end to the other end.
    first = number * np.array([n_samples, n_times]) // (_MOST_TRIALS + 1)
    for shifts in first, *random.integers([n_samples, n_times], size=(32, 2)):
        more = is_hidden | (np.roll(is_missing[::-1, :, ::-1], shifts, (0, 2)) & ~is_missing)
        is_bearable = 2 * more.sum(axis=(0, 2)) <= n_known
        is_hidden[:, is_bearable] = more[:, is_bearable]
        if is_hidden.sum() >= enough:
            break
    return is_hidden


def _classes(is_missing: np.ndarray) -> np.ndarray:
    n_times = is_missing.shape[2]
    steps, far = np.arange(n_times), n_times + _DISTANCES[-1]
    since = [
        steps - np.maximum.accumulate(np.where(each, -far, steps), axis=2)
        for each in (is_missing, is_missing[:, :, ::-1])
    ]
    return np.searchsorted(_DISTANCES, np.minimum(since[0], since[1][:, :, ::-1]))


def _guesses(
    sensors: np.ndarray, graph: GraphArrays | None, is_asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A row of guesses for each reading that ``is_asked``, and each sensor's deviation."""
    is_missing, lengths = np.isnan(sensors), np.full(len(sensors), sensors.shape[2])
    neighbours = Neighbours.learn(sensors, None)
    others = neighbours.others
    if graph is not None:
        others = np.hstack([others, Neighbours.learn(sensors, graph).others])
    means, units = neighbours.means, np.where(neighbours.deviations > 0, neighbours.deviations, 1)

    def bridged(values: np.ndarray) -> np.ndarray:
        values = values.copy()
        neighbours.fill(values, lengths)
        return values

    straight = bridged(sensors)
    quick = straight.copy()
    if sensors.shape[2] > 1:
        Bridging.learn(quick, is_missing, neighbours).bend(quick, is_missing, neighbours)
        if (is_lost := is_missing.all(axis=2)).any():
            Profiles.learn(quick, neighbours).adjust(quick, is_lost, neighbours)
    scores = (quick - means[:, None]) / units[:, None]
    plain = _regressed(scores, is_missing, others, is_curved=False)
    curved = _regressed(
        np.where(is_missing, (scores + plain) / 2, scores), is_missing, others, True
    )
    plain, curved = (each * units[:, None] + means[:, None] for each in (plain, curved))

    guesses = [quick, plain, curved, np.broadcast_to(means[:, None], sensors.shape)]
    if sensors.shape[2] > 1:
        # What the regression misses at both ends of a gap, it probably misses inside.
        mended = plain + straight - bridged(np.where(is_missing, np.nan, plain))
        guesses += [straight, mended, uniform_filter1d(straight, _WIDTH, mode="nearest")]
    return np.column_stack([each[is_asked] for each in guesses]), units


def _regressed(
    scores: np.ndarray, is_missing: np.ndarray, others: np.ndarray, is_curved: bool
) -> np.ndarray:
    """Each sensor with gaps, by ridge on its ``others``.

    Curved, it also sees their Haar sums in time, and their absolute values and differences.
    """
    found = scores.copy()
    for sensor in np.flatnonzero(is_missing.any(axis=(0, 2))):
        near = scores[:, [each for each in dict.fromkeys(others[sensor]) if each != sensor]]
        parts = [np.ones_like(scores[:, :1]), near]
        if is_curved and near.size:
            sums = [uniform_filter1d(near, _WIDTH, mode="nearest")] if near.shape[2] > 1 else []
            parts += [*sums, abs(near), abs(near + 1), abs(np.diff(near, axis=1))]
        clues = np.concatenate(parts, axis=1).swapaxes(0, 1).reshape(-1, scores[:, 0].size)
        rows = np.flatnonzero(~is_missing[:, sensor])
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        clues = clues[: 1 + len(rows) // _ROWS_PER_CLUE]
        clues[1:] -= clues[1:, rows].mean(axis=1, keepdims=True)
        known, target = clues[:, rows], scores[:, sensor].ravel()[rows]
        products = known @ known.T
        share = _PENALTY if is_curved else 1 / len(rows)
        products += np.diag(share * products.diagonal() + 1e-9)
        fitted = np.linalg.solve(products, known @ target) @ clues
        found[:, sensor] = fitted.reshape(len(scores), -1)
    return found
