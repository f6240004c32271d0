"""Where the tests find the build, the downloaded models and the corpus."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("LISSOM_BUILD", ROOT / "build" / "release")).resolve()
LISSOM = BUILD / "bin" / "lissom"
MODELS = ROOT / "build" / "models"
CORPUS = Path(os.environ.get("LISSOM_CORPUS", ROOT.parent / "shared" / "corpus")).resolve()

# `make test-all` sets this to run the long sweeps.
FULL = os.environ.get("LISSOM_TEST_ALL") == "1"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus; set LISSOM_CORPUS")
