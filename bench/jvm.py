"""Builds the Kotlin library with its tests and benchmark, and starts JVMs on them."""

import os
import subprocess
import zipfile
from pathlib import Path

from bench.paths import LIBRARIES, ROOT

SOURCES = ROOT / "bindings" / "kotlin"
OUT = ROOT / "build" / "kotlin"
NATIVE = Path(os.environ.get("LISSOM_JNI", LIBRARIES))
IS_BUILT = (NATIVE / "liblissom_jni.so").exists()


def class_path() -> list[Path]:
    """Runs Maven first, unless nothing has changed."""
    stamp = OUT / "built"
    newest = max(path.stat().st_mtime for path in SOURCES.rglob("*") if "jni" not in path.parts)
    if not stamp.exists() or stamp.stat().st_mtime < newest:
        maven = ["mvn", "--batch-mode", "--quiet", "--activate-profiles=tests", "package"]
        subprocess.run(maven, cwd=SOURCES, check=True)
        stamp.touch()
    libraries = map(Path, (OUT / "classpath.txt").read_text().split(os.pathsep))
    return [OUT / "lissom.jar", OUT / "test-classes", *map(_classes_in, libraries)]


def _classes_in(library: Path) -> Path:
    """Robolectric needs two Android archives, which Maven does not open."""
    if library.suffix != ".aar":
        return library
    with zipfile.ZipFile(library) as archive:
        return Path(archive.extract("classes.jar", OUT / library.stem))


def java(*arguments: str | Path, more_classes: tuple[Path, ...] = ()) -> list[str]:
    """The command that runs a class."""
    classes = os.pathsep.join(map(str, [*class_path(), *more_classes]))
    return ["java", f"-Djava.library.path={NATIVE}", "-cp", classes, *map(str, arguments)]
