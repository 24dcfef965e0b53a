"""Checks of the parameters that many functions share."""

from typing import Any

import numpy as np


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return ``value``, which must be an integer of at least ``least``."""
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")
    return int(value)


def check_switch(name: str, value: Any) -> None:
    """Refuse anything but "auto", True and False."""
    if value not in ("auto", True, False):
        raise ValueError(f"{name} must be 'auto', True or False, got {value!r}.")


def as_generator(random_state: Any) -> np.random.Generator:
    """Accept what scikit-learn and NumPy accept, without touching NumPy's global state."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)
