"""Loads a library and runs the attention model, where this machine can."""

import math
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from binaries import BadArtefact, Binary

PROBE = Path(__file__).with_name("probe.c")
MODEL_NAME = "face_landmark_with_attention.tflite"
# The mesh, the lips, two eyes, two irises and the score.
OUTPUT_SIZES = [1404, 160, 142, 142, 10, 10, 1]
# The outputs that the custom ops lead to, each with the mesh point that its first point refines.
REFINED_POINTS = {1: 61, 2: 33, 3: 263}
REFINEMENT_PIXELS = 8
TIME_LIMIT_SECONDS = 300


def find_tools(binary: Binary) -> tuple[str, list[str]] | None:
    """A C compiler for the library's system, and what to put before the program's name."""
    system = {"darwin": "macos"}.get(sys.platform, sys.platform)
    if (binary.system, binary.processor) == (system, platform.machine().replace("aarch", "arm")):
        compiler, emulator = "cc", []
    elif binary.system == system == "linux":
        machine = binary.processor.replace("arm", "aarch")
        compiler = f"{machine}-linux-gnu-gcc"
        emulator = [f"qemu-{machine}", "-L", f"/usr/{machine}-linux-gnu"]
    else:
        return None
    return (compiler, emulator) if all(map(shutil.which, [compiler, *emulator[:1]])) else None


def run_model(library: Path, model: Path, compiler: str, emulator: list[str]) -> None:
    """Raises BadArtefact unless the library loads, runs the model and gives a coherent face."""
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder) / "probe"
        subprocess.run([compiler, PROBE, "-o", probe, "-ldl"], check=True)
        try:
            done = subprocess.run(
                [*emulator, probe, library.resolve(), model],
                env=os.environ | {"LD_LIBRARY_PATH": str(library.parent)},
                capture_output=True,
                text=True,
                timeout=TIME_LIMIT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise BadArtefact(f"hangs on {model.name}") from None
    if done.returncode != 0:
        cause = done.stderr.strip() or f"it ended with status {done.returncode}"
        raise BadArtefact(f"cannot run {model.name}: {cause}")
    if not _is_a_face([list(map(float, line.split())) for line in done.stdout.splitlines()]):
        raise BadArtefact(f"gives wrong results for {model.name}")


def _is_a_face(outputs: list[list[float]]) -> bool:
    if list(map(len, outputs)) != OUTPUT_SIZES or not math.isfinite(sum(map(sum, outputs))):
        return False
    mesh = {output: outputs[0][3 * point :][:2] for output, point in REFINED_POINTS.items()}
    eyes_are_apart = math.dist(mesh[2], mesh[3]) > 4 * REFINEMENT_PIXELS
    return eyes_are_apart and all(
        math.dist(outputs[output][:2], point) < REFINEMENT_PIXELS for output, point in mesh.items()
    )
