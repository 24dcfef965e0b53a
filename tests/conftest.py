import signal

import numpy as np
import pytest
from hypothesis import settings

# Seeded, and with no deadline, because the first example compiles the kernels.
settings.register_profile("graphhaar", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("graphhaar")

# A shell's background job, as in .ci/run, starts with Ctrl-C ignored, and several tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def random():
    return np.random.default_rng(0)
