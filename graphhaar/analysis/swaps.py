"""What a model loses when parts of its samples are taken from others."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import fft
from sklearn.base import is_classifier

from graphhaar.checks.arrays import sample_size
from graphhaar.checks.names import some_of
from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.cleaning.lengths import extend
from graphhaar.inputs.signals import by_sensor
from graphhaar.learners.labels import check_numbers, encode_labels
from graphhaar.models.model import BlendModel
from graphhaar.runtime.parallel import slices

_VALUES_PER_BLOCK = 1 << 21
_DRAWS_PER_ROUND, _MOST_ROUNDS = 4000, 8
_AGREEMENT = 0.88  # between two halves of the draws; two whole maps then correlate at about 0.94
_BUCKETS = 32  # of samples, between which the standard error is measured

# For some centres and a size, a mask of the places in the group round each.
Groups = Callable[[np.ndarray, int], np.ndarray]
# For samples, their donors and the groups: the mixed samples, the places that were swapped in each,
# and those that changed.
Mix = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


class Importance(NamedTuple):
    values: Any
    errors: Any


class Swaps:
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

    @property
    def n_steps(self) -> int:
        """Without a time axis, the nodes are the steps."""
        return self.signals.shape[1 if self._time is None else 3]

    def of_nodes(self, groups: Groups, size: int, n_draws: int | None) -> Importance:
        return self._measure(partial(self._mix, 1), self.signals.shape[1], groups, size, n_draws)

    def of_steps(self, size: int, n_draws: int | None) -> Importance:
        mix = partial(self._mix, 1 if self._time is None else 3)
        return self._measure(mix, self.n_steps, None, size, n_draws)

    def of_frequencies(self, size: int, n_draws: int | None) -> Importance:
        return self._measure(self._mix_bands, self.n_steps // 2 + 1, None, size, n_draws)

    def _measure(
        self, mix: Mix, n_places: int, groups: Groups | None, size: int, n_draws: int | None
    ) -> Importance:
        """Without ``groups``, they are windows of consecutive places."""
        check_count("group_size", size, 1)
        most = _MOST_ROUNDS * _DRAWS_PER_ROUND if n_draws is None else n_draws
        check_count("n_draws", most, 1)
        signals, random = self.signals, self.random

        # A pair of samples serves until it has about covered the axis. Places are then compared on
        # the same pairs, and few samples have to be scored intact.
        per_pair = -(-n_places // size)
        pairs = np.arange(most) // per_pair
        samples = _in_turn(len(signals), pairs[-1] + 1, random)
        donors = _from_other_strata(self._strata, samples, random)
        if groups is None:  # a pair's windows lie end to end
            offsets = _in_turn(min(size, n_places), len(samples), random)
            centres = offsets[pairs] + size * _in_turn(per_pair, most, random)
            groups = partial(_windows, n_places)
        else:
            centres = _in_turn(n_places, most, random)

        # Losses and counts of draws, for each half of the pairs and each bucket of samples.
        halves, buckets = np.zeros((2, 2, n_places)), np.zeros((_BUCKETS, 2, n_places))
        intact = np.full(len(signals), np.nan)
        for each_round in slices(most, _DRAWS_PER_ROUND):
            draws = np.arange(most)[each_round]
            used = np.unique(samples[pairs[draws]])
            if len(new := used[np.isnan(intact[used])]):
                intact[new] = self._merits(signals[new], new)
            for block in slices(len(draws), max(1, _VALUES_PER_BLOCK // sample_size(signals))):
                pair = pairs[draws[block]]
                own, given = samples[pair], donors[pair]
                masks = groups(centres[draws[block]], size)
                mixed, swapped, changed = mix(signals[own], signals[given], masks)
                shares = (intact[own] - self._merits(mixed, own)) / changed.sum(axis=1).clip(1)
                found = np.stack([shares[:, None] * changed, swapped], axis=1)
                _add_rows(halves, pair, found)
                _add_rows(buckets, own, found)
                _add_rows(buckets, given, found)
            if n_draws is None and _agree(halves):
                break
        losses, counts = halves.sum(axis=0)
        counts[counts == 0] = np.nan
        # A bucket's samples sway the mean as receivers and as donors, by their draws' deviations.
        sways = (buckets[:, 0] - buckets[:, 1] * losses / counts) / counts
        errors = np.where(counts > 1, np.linalg.norm(sways, axis=0), np.nan)
        return Importance(losses / counts, errors)

    def _mix(self, axis: int, own: np.ndarray, given: np.ndarray, masks: np.ndarray) -> tuple:
        others = tuple(each for each in range(1, own.ndim) if each != axis)
        swapped = np.expand_dims(masks, others)
        if self._time is not None:
            given, swapped = self._at_own_lengths(own, given, swapped)
        mixed = np.where(swapped, given, own)
        changed = ((mixed != own) & ~(np.isnan(mixed) & np.isnan(own))).any(axis=others)
        return mixed, swapped.any(axis=others), changed

    def _mix_bands(self, own: np.ndarray, given: np.ndarray, masks: np.ndarray) -> tuple:
        """By the cosine transform, in which a drift leaves no jump to leak into other bands."""
        axis = 1 if self._time is None else 3
        others = tuple(each for each in range(1, own.ndim) if each != axis)
        filled, states = self._filled(own)
        cosines = fft.dct(self._filled(given)[0] - filled, axis=axis)
        cosines *= np.expand_dims(masks[:, (np.arange(self.n_steps) + 1) // 2], others)
        change = fft.idct(cosines, axis=axis)
        # Gaps, padding and faulty readings stay as they are.
        return own + (change if states is None else change * (states == 0)), masks, masks

    def _filled(self, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Clean and mirrored to their full length, and the state of each reading."""
        clean = self._model.blend_.cleaning(signals)
        sensors = clean.sensors
        if self._time is not None and clean.lengths.min() < self.n_steps:
            sensors = extend(sensors, clean.lengths, self.n_steps, mirror=True)
        states = None if clean.states is None else clean.states.reshape(signals.shape)
        return sensors.reshape(signals.shape).astype(np.float32, copy=False), states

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


def _windows(n_places: int, centres: np.ndarray, size: int) -> np.ndarray:
    starts, places = centres[:, None] - size // 2, np.arange(n_places)
    return (starts <= places) & (places < starts + size)


def _in_turn(n_items: int, n_turns: int, random: np.random.Generator) -> np.ndarray:
    """Each number once in a random order, and then again in another."""
    rows = np.tile(np.arange(n_items), (-(-n_turns // n_items), 1))
    return random.permuted(rows, axis=1).ravel()[:n_turns]


def _add_rows(totals: np.ndarray, numbers: np.ndarray, rows: np.ndarray) -> None:
    places = numbers % len(totals)
    for place in np.unique(places):
        totals[place] += rows[places == place].sum(axis=0)


def _agree(halves: np.ndarray) -> bool:
    """Whether two halves of the draws give much the same map."""
    losses, counts = halves[:, :, halves[:, 1].all(axis=0)].swapaxes(0, 1)
    if not losses.size:
        return False
    first, second = losses / counts - (losses / counts).mean(axis=1, keepdims=True)
    return np.sum(first * second) >= _AGREEMENT * np.sqrt(np.sum(first**2) * np.sum(second**2))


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
