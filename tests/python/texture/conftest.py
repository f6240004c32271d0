import os

import pytest
from support.paths import BUILD

# Without the GPU backend, the graph or GL's headers, none of these programs is built.
if not (BUILD / "bin" / "texture_test").exists():
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module", autouse=True)
def software_gpu():
    """The software driver stands in for a GPU, and the user's cache is left alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LISSOM_GPU_ALLOW_SOFTWARE", "1")
        patch.setenv("LISSOM_GPU_CACHE", "")
        patch.setenv("LP_NUM_THREADS", "1")
        yield


@pytest.fixture
def no_gpu():
    """An environment in which EGL finds no driver."""
    return {**os.environ, "__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull}
