"""The categories of one attribute, as channels of 0 and 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from graphhaar.checks.require import require, require_indices
from graphhaar.inputs.collections.attributes import MISSING, Attribute
from graphhaar.scattering.transforms.collections.hashing import keys_of_numbers

_OWN_CHANNELS = 32  # for the commonest categories
_SHARED_CHANNELS = 16  # at most, for all the others
_LEAST_SHARE = 0.002  # of the items; rarer categories share channels, each with about so many


@dataclass(frozen=True, eq=False)
class Categories:
    """An indicator for each common category, and shared ones for the rest. New ones light none."""

    attribute: str
    are_numbers: bool  # whole numbers, which are read as values too
    keys: np.ndarray  # sorted
    channels: np.ndarray  # of each key, or -1 for one that needs none
    names: tuple[str, ...]  # of each channel

    @classmethod
    def learn(cls, name: str, attribute: Attribute, are_numbers: bool) -> Self | None:
        """``None`` unless items differ in them."""
        given = _keys(attribute, are_numbers)
        if given is None or (given == given[0]).all():
            return None
        codes, keys = pd.factorize(given[given != MISSING], sort=True)
        counts, least = np.bincount(codes), _LEAST_SHARE * len(given)
        order = np.argsort(-counts, stable=True)
        if len(keys) == 2 and len(codes) == len(given):  # the rarer of two says it all
            order = order[1:]
        n_own = min(int(np.sum(counts[order] >= least)), _OWN_CHANNELS)
        common, rare = order[:n_own], order[n_own:]
        n_shared = min(int(np.ceil(counts[rare].sum() / least)), _SHARED_CHANNELS)

        channels = np.full(len(keys), -1)
        channels[common] = np.arange(n_own)
        channels[rare] = n_own + np.arange(len(rare)) % max(n_shared, 1)
        if are_numbers and attribute.values is not None:
            texts = [f"{attribute.values[np.argmax(given == key), 0]:.0f}" for key in keys[common]]
        else:
            texts = [attribute.texts[key] for key in keys[common].tolist()]
        texts += [f"rare{number}" for number in range(n_shared)]
        names = tuple(f"{name}={text}" for text in texts)
        return cls(name, are_numbers, keys, channels, names)

    def keys_in(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        attribute = attributes.get(self.attribute)
        keys = None if attribute is None else _keys(attribute, self.are_numbers)
        return np.full(n_items, MISSING) if keys is None else keys

    def indicators(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        places, is_known = self._look_up(self.keys_in(attributes, n_items))
        return is_known[:, None] & (self.channels[places, None] == np.arange(len(self.names)))

    def are_new(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        """Which items have a category that training lacked."""
        keys = self.keys_in(attributes, n_items)
        return (keys != MISSING) & ~self._look_up(keys)[1]

    def _look_up(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return places, self.keys[places] == keys

    def check(self) -> None:
        require_indices(self.channels, (None,), len(self.names), "the categories' channels", -1)
        require(self.keys.dtype == np.uint64, "the categories' keys")
        require(self.keys.shape == self.channels.shape, "the number of categories")


def _keys(attribute: Attribute, are_numbers: bool) -> np.ndarray | None:
    if not are_numbers:
        return attribute.keys
    return None if attribute.values is None else keys_of_numbers(attribute.values[:, 0])
