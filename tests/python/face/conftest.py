import pytest

from bench.faces import read_rgb
from bench.paths import PORTRAIT


@pytest.fixture(scope="session")
def portrait():
    """512x600 RGB pixels with one face."""
    return read_rgb(PORTRAIT)


@pytest.fixture(scope="session")
def head(portrait):
    return portrait[60:380, 110:430]
