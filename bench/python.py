"""The Python package beside C++, LiteRT's Python API and MediaPipe's FaceMesh, on one core.

Build with -DLISSOM_BUILD_PYTHON=ON, then run `python -m bench python`.
"""

import ctypes
import importlib
import importlib.util
import itertools
import statistics
import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from bench.face_api import Pixels
from bench.faces import landmark_errors, mediapipe_points
from bench.paths import LIBRARIES, PORTRAIT, ROOT
from bench.pipeline import FRAMES, LANDMARK_LIMIT, make_frames
from bench.process import in_new_process
from bench.report import Report, beside, number
from bench.timing import interleave

Times = dict[str, float]
Call = Callable[[], object]

SIZES = {"480p": (640, 480), "4K": (3840, 2160)}
# A call that takes under a microsecond is timed in runs of this many.
REPEATS = 200
BATCHES = (1, 3, 8, 17)


def _import(name: str) -> Any:
    sys.path[:0] = [str(LIBRARIES.parent / "python"), str(ROOT / "tests" / "python")]
    return importlib.import_module(name)


def cpp_frame_loop(frames: Pixels) -> Call:
    """A call that tracks a stack of RGB frames in C++, and returns how many faces it found."""
    library = ctypes.CDLL(str(LIBRARIES / "libbench_face_loop.so"))
    library.FaceLoopCreate.restype = ctypes.c_void_p
    landmarker = ctypes.c_void_p(library.FaceLoopCreate())
    if not landmarker:
        raise RuntimeError("the C++ landmarker could not be made")
    count, height, width, _ = frames.shape

    def call() -> object:
        return library.FaceLoopRun(landmarker, frames.ctypes, count, width, height)

    weakref.finalize(call, library.FaceLoopDelete, landmarker)
    return call


def tracked_frame(seconds: float) -> Times:
    """Milliseconds for a 720p frame, with the default options."""
    frames = np.stack(make_frames(FRAMES))
    landmarker = _import("lissom").FaceLandmarker()
    calls = {
        "Python": lambda: sum(len(landmarker.process(frame)) for frame in frames),
        "C++": cpp_frame_loop(frames),
    }
    if any(call() != FRAMES for call in calls.values()):
        raise RuntimeError("a frame had no face")
    return {name: time / FRAMES for name, time in interleave(calls, seconds).items()}


def _interpreter_calls(module: Any, model: bytes) -> dict[str, Call]:
    interpreter = module.Interpreter(model_content=model)
    interpreter.allocate_tensors()
    # LiteRT refuses to invoke an interpreter that has a signature runner.
    runner = module.Interpreter(model_content=model).get_signature_runner()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    first, last, value = source["index"], result["index"], np.ones(source["shape"], np.float32)
    view = interpreter.tensor(last)

    def whole() -> object:
        interpreter.set_tensor(first, value)
        interpreter.invoke()
        return interpreter.get_tensor(last)

    return {
        "invoke": interpreter.invoke,
        "set_tensor": lambda: interpreter.set_tensor(first, value),
        "get_tensor": lambda: interpreter.get_tensor(last),
        "tensor()()": view,
        "set_tensor, invoke, get_tensor": whole,
        "signature runner": lambda: runner(x=value)["y"],
    }


def _repeated(call: Call) -> Call:
    def run() -> None:
        for _ in itertools.repeat(None, REPEATS):
            call()

    return run


def network(*widths: int) -> bytes:
    """Fully connected layers, with the signature "run" from "x" to "y"."""
    models = _import("support.models")
    rng = np.random.default_rng(0)
    graph, layer = models.Graph(), np.zeros((1, widths[0]), np.float32)
    for inputs, outputs in itertools.pairwise(widths):
        weights = rng.random((outputs, inputs), np.float32) / inputs
        bias = rng.random(outputs, np.float32)
        layer = graph.op(
            "FULLY_CONNECTED",
            [layer, models.const(weights), models.const(bias)],
            fused_activation_function=1,
        )
    return bytes(models.with_signatures(models.build_model(graph), run=(0, ["x"], ["y"])))


def tiny_network() -> bytes:
    return network(1, 16, 16, 1)


def changing_batch(width: int, seconds: float) -> tuple[Times, float]:
    """Microseconds for a call whose batch differs from the last, and the outputs' relative gap."""
    model, rng = network(*[width] * 7), np.random.default_rng(0)
    batches = [rng.random((rows, width), np.float32) for rows in BATCHES]

    def calling(package: str) -> Callable[[], list[Any]]:
        runner = _import(package).Interpreter(model_content=model).get_signature_runner()
        return lambda: [runner(x=batch)["y"] for batch in batches]

    calls = {"Lissom": calling("lissom"), "LiteRT": calling("ai_edge_litert.interpreter")}
    ours, theirs = (np.concatenate(call()) for call in calls.values())
    times = {who: 1e3 * ms / len(BATCHES) for who, ms in interleave(calls, seconds / 4).items()}
    return times, float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def tiny_model(seconds: float) -> tuple[dict[str, Times], float]:
    """Microseconds for each call on the tiny network, and the gap between the outputs."""
    model = tiny_network()
    ours = _interpreter_calls(_import("lissom"), model)
    theirs = _interpreter_calls(_import("ai_edge_litert.interpreter"), model)
    gap = np.subtract(*(np.array(calls["signature runner"]()) for calls in (ours, theirs)))
    times = {}
    for name in ours:
        pair = {"Lissom": _repeated(ours[name]), "LiteRT": _repeated(theirs[name])}
        times[name] = {who: 1e3 * ms / REPEATS for who, ms in interleave(pair, seconds / 4).items()}
    return times, float(np.abs(gap).max())


def _frames(width: int, height: int) -> list[Any]:
    """The sample portrait swaying in the middle of the frame, at its full height."""
    still = Image.new("RGB", (width, height), "gray")
    with Image.open(PORTRAIT) as photo:
        side = photo.width * height // photo.height
        still.paste(photo.resize((side, height)), ((width - side) // 2, 0))
    sways = np.sin(np.arange(FRAMES) * 2 * np.pi / FRAMES)
    return [np.array(still.rotate(8 * s, translate=(width / 64 * s, 0))) for s in sways]


def face_mesh(size: tuple[int, int], refine: bool, seconds: float) -> tuple[Times, float]:
    """Milliseconds to track a frame and read every landmark, and the median landmark difference."""
    frames = _frames(*size)
    # MediaPipe's guide advises this, so that it does not copy the frame.
    for frame in frames:
        frame.flags.writeable = False
    meshes = {
        name: _import(package).solutions.face_mesh.FaceMesh(refine_landmarks=refine)
        for name, package in (("Lissom", "lissom"), ("MediaPipe", "mediapipe"))
    }
    errors = []
    for frame in frames:
        (ours,), (theirs,) = (mediapipe_points(mesh.process(frame)) for mesh in meshes.values())
        errors.append(max(landmark_errors(ours, theirs, *size)))

    def reading(mesh: Any) -> Call:
        loop = itertools.cycle(frames)
        return lambda: [
            [(point.x, point.y, point.z) for point in face.landmark]
            for face in mesh.process(next(loop)).multi_face_landmarks
        ]

    calls = {name: reading(mesh) for name, mesh in meshes.items()}
    return interleave(calls, seconds), statistics.median(errors)


def show_python(report: Report, seconds: float) -> None:
    frame = in_new_process(tracked_frame, seconds)
    added = f"{100 * (frame['Python'] / frame['C++'] - 1):+.1f}%"
    report.table(
        "FaceLandmarker through Python",
        ["Measure", "C++", "Python", "Added"],
        [["Tracked 720p frame, ms", f"{frame['C++']:.3f}", f"{frame['Python']:.3f}", added]],
    )

    calls, gap = in_new_process(tiny_model, seconds)
    report.check("the tiny model", gap, 1e-5)
    rows = [
        [name, number(t["Lissom"]), beside(t["LiteRT"], t["Lissom"])] for name, t in calls.items()
    ]
    report.table("Interpreter on a tiny model, microseconds", ["Call", "Lissom", "LiteRT"], rows)

    rows = []
    for width in 64, 256, 1024:
        times, gap = in_new_process(changing_batch, width, seconds)
        subject, ours = f"6 layers of {width} units", times["Lissom"]
        report.check(subject, gap, 1e-5)
        rows.append([subject, number(ours), beside(times["LiteRT"], ours)])
    report.table(
        f"A signature runner on batches of {BATCHES} in turn, microseconds a call",
        ["Model", "Lissom", "LiteRT"],
        rows,
    )

    if not importlib.util.find_spec("mediapipe"):
        report.write("\nFaceMesh was not measured: mediapipe is not installed.")
        return
    rows = []
    for (label, size), refine in itertools.product(SIZES.items(), (False, True)):
        times, error = in_new_process(face_mesh, size, refine, seconds)
        subject, ours = f"{label}, {478 if refine else 468} points", times["Lissom"]
        checked = report.check(subject, error, LANDMARK_LIMIT)
        rows.append([subject, number(ours), beside(times["MediaPipe"], ours), checked])
    report.table(
        "FaceMesh.process and reading every landmark, ms",
        ["Tracked frame", "Lissom", "MediaPipe", "Difference"],
        rows,
    )
