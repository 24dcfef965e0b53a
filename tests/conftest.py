import numpy as np
import pytest
from hypothesis import settings

# Seeded, and with no deadline, because the first example compiles the kernels.
settings.register_profile("graphhaar", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("graphhaar")


@pytest.fixture
def random():
    return np.random.default_rng(0)
