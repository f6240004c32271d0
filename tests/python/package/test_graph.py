"""lissom.Graph: values in and out, the life of a run, and MediaPipe's own configs."""

import gc
import pickle
import threading
import weakref

import lissom
import numpy as np
import pytest
from support.models import build_model, one_op
from support.paths import CORPUS, needs_corpus

from bench.faces import landmark_errors

PASS = """
input_stream: ["a", "b"]
output_stream: ["a_out", "b_out"]
node {
  calculator: "PassThroughCalculator" input_stream: ["a", "b"] output_stream: ["a_out", "b_out"]
}
"""
FACES = """
input_stream: "image"
output_stream: ["landmarks", "detections", "regions"]
node {
  calculator: "FaceLandmarkFrontCpu"
  input_stream: "IMAGE:image"
  input_side_packet: "WITH_ATTENTION:attention"
  output_stream: ["LANDMARKS:landmarks", "DETECTIONS:detections", "ROIS_FROM_LANDMARKS:regions"]
}
"""
PIXELS = np.arange(4 * 5 * 3, dtype=np.uint8).reshape(4, 5, 3)


def node(calculator, inputs, outputs, options=""):
    return (
        f"input_stream: {[name.split(':')[-1] for name in inputs]} "
        f"output_stream: {[name.split(':')[-1] for name in outputs]} "
        f"node {{ calculator: '{calculator}' input_stream: {inputs} output_stream: {outputs} "
        f"{options} }}"
    )


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("value", [True, 3, -(2**40), 0.1, float("inf"), "é\n", [1, 2], [0.5]])
@pytest.mark.parametrize("threads", [None, 0])
def test_carries_plain_values(value, threads):
    with lissom.Graph(text=PASS, threads=threads) as graph:
        result = graph.process({"a": value, "b": None})
    assert result == {"a_out": value, "b_out": None}
    assert type(result["a_out"]) is type(value)


def test_copies_writable_arrays_and_borrows_read_only_ones():
    graph = lissom.Graph(text=PASS)
    image, tensor, lent = PIXELS.copy(), np.ones(3, np.float32), read_only(np.arange(4))
    graph.send({"a": image[:, ::-1], "b": [tensor, lent]})
    image[:], tensor[:] = 0, 0
    np.testing.assert_array_equal(graph.receive("a_out").value, PIXELS[:, ::-1])
    copied, borrowed = graph.receive("b_out").value
    np.testing.assert_array_equal(copied, np.ones(3, np.float32), strict=True)
    assert np.shares_memory(borrowed, lent) and not borrowed.flags.writeable

    watch = weakref.ref(lent)
    graph.close()
    del lent
    gc.collect()
    np.testing.assert_array_equal(borrowed, np.arange(4))
    del copied, borrowed
    assert watch() is None


def test_finds_faces_as_the_landmarker_does(portrait):
    (face,) = lissom.FaceLandmarker().process(portrait)
    graph = lissom.Graph(text=FACES, side_packets={"attention": np.True_})
    graph = pickle.loads(pickle.dumps(graph))
    result = graph.process(lissom.Image(np.rot90(portrait)[..., ::-1], "bgr", rotation=90))
    np.testing.assert_allclose(result["landmarks"], [face.landmarks], atol=1e-4)
    assert result["regions"][0]["width"] == pytest.approx(face.next_region.width, abs=1e-4)
    assert len(result["detections"][0]["relative_keypoints"]) == 6
    assert graph.process(np.zeros_like(portrait)) == dict.fromkeys(result)


def test_takes_landmarks_rectangles_and_tensors(tmp_path):
    ports = ["NORM_LANDMARKS:points", "NORM_RECT:rect"]
    graph = lissom.Graph(text=node("LandmarkProjectionCalculator", ports, ["NORM_LANDMARKS:out"]))
    rect = {"x_center": 0.5, "y_center": 0.5, "width": 0.5, "height": 0.5}
    for point in [0, 1, 1], [0, 1, 1, 0.5, 0.25]:
        result = graph.process({"points": np.array([point]), "rect": rect})
        np.testing.assert_allclose(result["out"], [[0.25, 0.75, 0.5, *point[3:]]])

    values = np.float32([[1, 2]])
    (tmp_path / "negate.tflite").write_bytes(build_model(one_op("NEG", [values])))
    model = "options { [mediapipe.InferenceCalculatorOptions.ext] { model_path: 'negate.tflite' } }"
    config = node("InferenceCalculator", ["TENSORS:x"], ["TENSORS:y"], model)
    graph = lissom.Graph(text=config, roots=tmp_path)
    np.testing.assert_array_equal(graph.process(values)["y"], [-values])
    with pytest.raises(RuntimeError, match="InferenceCalculator"):
        graph.process(np.zeros(7, np.int8))
    with pytest.raises(RuntimeError, match="InferenceCalculator"):
        graph.receive("y")


@needs_corpus
def test_runs_mediapipes_face_mesh_config(portrait):
    root = CORPUS / "graphs"
    config = root / "mediapipe/graphs/face_mesh/face_mesh_desktop_live.pbtxt"
    with lissom.Graph(config, roots=[root]) as graph:
        result = graph.process(portrait)
        assert "FaceRendererCpu" in graph.to_dot()
    (face,) = lissom.FaceLandmarker().process(portrait)
    assert landmark_errors(result["multi_face_landmarks"][0], face.landmarks, 512, 600)[0] < 0.003
    assert 0.01 < (result["output_video"] != portrait).any(2).mean() < 0.3


def test_queues_more_than_the_graphs_limit_and_ends_with_the_run():
    graph = lissom.Graph(text=PASS + "max_queue_size: 2", outputs="a_out")
    for number in range(500):
        graph.send({"a": number, "b": None}, 10 * number)
    graph.finish()
    assert list(graph.packets("a_out")) == [(10 * number, number) for number in range(500)]
    assert graph.receive("a_out") is None


def test_gives_output_side_packets():
    config = """output_side_packet: "n" node {
      calculator: "ConstantSidePacketCalculator" output_side_packet: "PACKET:n"
      options { [mediapipe.ConstantSidePacketCalculatorOptions.ext] { packet { int_value: 7 } } }
    }"""
    graph = lissom.Graph(text=config)
    graph.finish()
    assert graph.output_side_packet("n") == 7


def test_a_timeout_says_what_is_awaited():
    graph = lissom.Graph(text=PASS)
    graph.send({"a": 1}, 5)
    with pytest.raises(TimeoutError, match="PassThrough.*b"):
        graph.receive("a_out", timeout=0.01)
    graph.send({"b": 2}, 5)
    assert graph.receive("a_out", timeout=60) == (5, 1)


def test_closing_wakes_a_waiting_thread():
    graph, outcomes = lissom.Graph(text=PASS), []

    def wait():
        with pytest.raises((ValueError, RuntimeError), match="closed|cancel") as error:
            graph.receive("a_out")
        outcomes.append(error)

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    graph.close()
    thread.join(60)
    assert outcomes


def test_a_refused_call_leaves_the_run_going(portrait):
    graph = lissom.Graph(text=FACES, side_packets={"attention": False})
    graph.process(portrait, 100)
    for call, error, message in [
        (lambda: graph.process(portrait, 100), ValueError, "100"),
        (lambda: graph.process(portrait, 2**63 - 1), ValueError, "out of range"),
        (lambda: graph.process({"picture": portrait}), ValueError, "picture"),
        (lambda: graph.process(portrait / 2), TypeError, "uint8"),
        (lambda: graph.receive("image"), ValueError, "`outputs`"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert graph.process(portrait)["landmarks"][0].shape == (468, 3)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, ValueError, "either"),
        ({"path": "missing.pbtxt"}, FileNotFoundError, "missing.pbtxt"),
        ({"text": b"node {}"}, TypeError, "must be a str, not bytes"),
        ({"text": "node {"}, ValueError, "config:1"),
        ({"text": "node { calculator: 'Unknown' }"}, ValueError, "Unknown"),
        ({"text": PASS, "roots": ["missing"]}, NotADirectoryError, "missing"),
        ({"text": PASS, "outputs": ["c"]}, ValueError, '"c"'),
        ({"text": PASS, "threads": -1}, ValueError, "threads"),
        ({"text": FACES}, ValueError, "attention"),
        ({"text": FACES, "side_packets": {"attention": "yes"}}, TypeError, "attention takes bool"),
    ],
)
def test_refuses_a_bad_set_up(options, error, message):
    with pytest.raises(error, match=message):
        lissom.Graph(**options)
