import numpy as np
import pytest


@pytest.fixture
def rng(request):
    """A generator with a fixed seed; see support.arrays.seeded."""
    return np.random.default_rng(getattr(request, "param", 0))
