import numpy as np
import pytest
from support.compiled import Workshop


@pytest.fixture(scope="session")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("workshop"))


@pytest.fixture
def rng(request):
    """A generator with a fixed seed; see support.arrays.seeded."""
    return np.random.default_rng(getattr(request, "param", 0))
