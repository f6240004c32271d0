"""The GIL, threads, forks, signals, exits, and other packages in the same process."""

import contextlib
import importlib.util
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import lissom
import numpy as np
import pytest
from support.paths import MODELS

DETECTOR = MODELS / "face_detection_short_range.tflite"
GRAPH = """input_stream: "image" output_stream: "faces" node {
  calculator: "FaceLandmarkFrontCpu" input_stream: "IMAGE:image" output_stream: "LANDMARKS:faces"
}"""
PRELUDE = f"""
import os, signal, threading, time
import lissom, numpy as np, PIL.Image
photo = np.asarray(PIL.Image.open({str(MODELS / "grace_hopper.jpg")!r}))
GRAPH, DETECTOR = {GRAPH!r}, {str(DETECTOR)!r}
"""


def invoking(_):
    interpreter = lissom.Interpreter(DETECTOR)
    interpreter.allocate_tensors()
    return interpreter.invoke


def landmarking(image):
    landmarker = lissom.FaceLandmarker()
    return lambda: landmarker.process(image)


def graphing(image):
    graph = lissom.Graph(text=GRAPH, threads=0)
    return lambda: graph.process(image)


@pytest.mark.parametrize(
    "prepare", [invoking, landmarking, graphing, lambda _: lissom.FaceLandmarker]
)
def test_releases_the_gil(prepare, portrait):
    """Python never switches threads by itself here, so only `work` can let the other one run."""
    work, go, ran = prepare(portrait), threading.Event(), []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other = threading.Thread(target=lambda: ran.append(go.wait()))
        other.start()
        go.set()
        assert not ran
        assert any((work(), ran)[1] for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)


def test_threads_take_turns_with_one_landmarker_even_as_it_closes(portrait):
    landmarker = lissom.FaceLandmarker(mode="image", attention=False)
    images = [portrait, portrait[:, ::-1]]
    expected = [landmarker.process(image)[0].landmarks for image in images]

    def check(number):
        if number == 30:
            return landmarker.close()
        try:
            (face,) = landmarker.process(images[number % 2])
        except ValueError as error:
            return str(error)
        return np.testing.assert_array_equal(face.landmarks, expected[number % 2])

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(check, range(60))) == {None, "the landmarker is closed"}


def test_resizing_under_another_threads_inference_is_safe():
    interpreter = lissom.Interpreter(DETECTOR)

    def disturb(number):
        with contextlib.suppress(RuntimeError, ValueError):
            interpreter.resize_tensor_input(0, [1 + number % 2, 128, 128, 3])
            interpreter.allocate_tensors()
            interpreter.invoke()
            return interpreter.tensor(0)().sum()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(disturb, range(40))) <= {None, 0}
    assert disturb(0) == 0


def test_exits_cleanly_with_work_in_progress(python):
    program = """
landmarker, graph = lissom.FaceLandmarker(), lissom.Graph(text=GRAPH)
live = lissom.LiveFaceLandmarker(lambda result: print(len(result.faces)))
def forever(work):
    while True:
        work(photo)
for work in landmarker.process, graph.process:
    threading.Thread(target=forever, args=[work], daemon=True).start()
time.sleep(0.1)
live.submit(photo, 0)
"""
    assert python("-c", PRELUDE + program) == "1\n"


def test_a_fork_keeps_what_has_no_threads_and_refuses_the_rest(python):
    program = """
alone, threaded = lissom.FaceLandmarker(), lissom.FaceLandmarker(threads=2)
graph = lissom.Graph(text=GRAPH)
threaded.process(photo)
if os.fork() == 0:
    print(len(alone.process(photo)))
    for each in threaded, graph:
        try:
            each.process(photo)
        except RuntimeError as error:
            print("fork" in str(error))
        each.close()
else:
    print(os.wait()[1], len(threaded.process(photo)))
"""
    assert python("-c", PRELUDE + program).split() == ["1", "True", "True", "0", "1"]


def test_ctrl_c_ends_a_wait(python):
    program = """
graph = lissom.Graph(text=GRAPH)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    graph.receive("faces")
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python("-c", PRELUDE + program) == "interrupted\n"


PEERS = {
    "ray": "import ray",
    "mediapipe": "import mediapipe; assert mediapipe.solutions.face_mesh.FaceMesh()"
    ".process(__import__('numpy').zeros((9, 9, 3), 'B')).multi_face_landmarks is None",
    "ai_edge_litert": "import ai_edge_litert.interpreter as litert; "
    f"litert.Interpreter({str(DETECTOR)!r}).allocate_tensors()",
    "tensorflow": "import tensorflow; assert tensorflow.add(1, 2) == 3",
    "google.protobuf": "import google.protobuf.struct_pb2 as pb; pb.Struct().SerializeToString()",
}


@pytest.mark.parametrize("peers_first", [False, True])
def test_shares_a_process_with_its_peers(peers_first, python):
    peers = "\n".join(use for name, use in PEERS.items() if importlib.util.find_spec(name))
    ours = PRELUDE + "print(lissom.Graph(text=GRAPH).process(photo)['faces'][0].shape)"
    parts = [peers, ours, peers] if peers_first else [ours, peers, ours]
    assert set(python("-c", "\n".join(parts)).splitlines()) == {"(468, 3)"}


def test_keeps_clear_of_a_protobuf_that_was_loaded_globally(python, tmp_path):
    source = "void _ZN6google8protobuf14DescriptorPool14generated_poolEv() { __builtin_trap(); }"
    library = tmp_path / "other_protobuf.so"
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", library], input=source.encode(), check=True)
    loading = f"import ctypes; ctypes.CDLL({str(library)!r}, ctypes.RTLD_GLOBAL)"
    program = "print(len(lissom.Graph(text=GRAPH).process(photo)['faces']))"
    assert python("-c", loading + PRELUDE + program) == "1\n"
