"""64-bit hashes of arrays. A sum of hashes, which wraps round, is a hash of their multiset."""

import numpy as np


def scramble(keys: np.ndarray, salt: int = 0) -> np.ndarray:
    """Mix the bits of uint64 ``keys``, as SplitMix64 does. Each salt gives another hash."""
    keys = keys + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    keys ^= keys >> 30
    keys *= 0xBF58476D1CE4E5B9
    keys ^= keys >> 27
    keys *= 0x94D049BB133111EB
    keys ^= keys >> 31
    return keys


def keys_of_numbers(values: np.ndarray) -> np.ndarray:
    """A key for each float64, as categories have; NaN gets the key of a missing one."""
    return np.where(np.isnan(values), 0, scramble((values + 0.0).view(np.uint64)))  # -0.0 is 0.0
