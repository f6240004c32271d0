"""Puts the package that the build made on the path."""

import os
import subprocess
import sys

import pytest
from support.paths import BUILD, MODELS

from bench.faces import read_rgb

PACKAGE = BUILD / "python"
sys.path.insert(0, str(PACKAGE))
if not any(PACKAGE.glob("lissom/_native.*.so")):
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def portrait():
    """512x600 read-only RGB pixels with one face."""
    return read_rgb(MODELS / "grace_hopper.jpg")


@pytest.fixture(scope="session")
def python():
    """Runs a new Python that can import the package, and returns what it printed."""

    def run(*arguments, before=(), status=0, timeout=300, **options):
        command = [*before, sys.executable, *map(str, arguments)]
        environment = {**os.environ, "PYTHONPATH": str(PACKAGE)}
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=timeout, **options
        )
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run
