"""Where the benchmark finds the build, the models and the optional corpus."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = Path(os.environ.get("LISSOM_BUILD", ROOT / "build" / "release")).resolve() / "lib"
MODELS = ROOT / "build" / "models"
PORTRAIT = MODELS / "grace_hopper.jpg"
CORPUS = Path(os.environ.get("LISSOM_CORPUS", ROOT.parent / "shared" / "corpus"))
BUNDLE = Path(os.environ.get("LISSOM_BUNDLE", CORPUS / "models" / "face_landmarker.task"))
