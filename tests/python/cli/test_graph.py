"""`lissom graph`."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.command import (
    SAMPLE,
    TIMEOUT,
    face,
    ffmpeg,
    first_frame,
    json_lines,
    landmark_error,
    lissom,
    make_video,
    pixels,
    probe,
    refusal,
)
from support.paths import BUILD, CORPUS, FULL, LISSOM, needs_corpus

pytestmark = pytest.mark.skipif(
    "LISSOM_BUILD_GRAPH:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text(),
    reason="built without the graph",
)

ROOT = CORPUS / "graphs"
FACE_MESH = ROOT / "mediapipe/graphs/face_mesh/face_mesh_desktop_live.pbtxt"
IRIS = ROOT / "mediapipe/graphs/iris_tracking/iris_tracking_cpu.pbtxt"

FACES = """
input_stream: "video"
output_stream: "faces"
node {
  calculator: "FlowLimiterCalculator"
  input_stream: "video"
  input_stream: "FINISHED:faces"
  input_stream_info { tag_index: "FINISHED" back_edge: true }
  output_stream: "admitted"
}
node {
  calculator: "FaceLandmarkFrontCpu"
  input_stream: "IMAGE:admitted"
  input_side_packet: "NUM_FACES:count"
  input_side_packet: "WITH_ATTENTION:attention"
  output_stream: "LANDMARKS:faces"
}
"""
SIDE_PACKETS = ["--side-packet", "count=1", "--side-packet", "attention=true"]
PAIR = """
input_stream: "a"
input_stream: "b"
node {
  calculator: "PassThroughCalculator"
  input_stream: ["a", "b"]
  output_stream: ["a_out", "b_out"]
}
"""


def config(text, name="graph.pbtxt"):
    Path(name).write_text(text)
    return name


def run(*arguments, **options):
    return json_lines(lissom("graph", "run", *arguments, **options).stdout)


def test_check_lists_the_ports():
    lines = lissom("graph", "check", config(FACES)).stdout.decode().splitlines()
    assert lines[0] == "graph.pbtxt: valid, 2 nodes"
    assert {" ".join(line.split()) for line in lines[1:]} == {
        "input video",
        "side packet count",
        "side packet attention",
        "output faces",
    }


@pytest.mark.parametrize("command", ["check", "dot", "run"])
def test_bad_configs_are_refused_with_their_line(command):
    message = refusal("graph", command, config(PAIR.replace("Through", "Thru")))
    assert "graph.pbtxt:4" in message and "PassThroughCalculator" in message
    assert "graph.pbtxt:2" in refusal("graph", command, config("\nnodes {}"))
    assert "absent.pbtxt" in refusal("graph", command, "absent.pbtxt")
    assert "--root no is not a folder" in refusal("graph", command, config(PAIR), "--root", "no")


def test_dot():
    drawing = lissom("graph", "dot", config(FACES)).stdout.decode()
    assert drawing.startswith("digraph") and "FlowLimiter" in drawing and "admitted" in drawing


@pytest.mark.parametrize("precision", ["full", "fast"])
def test_files_pass_a_flow_limiter_whole(clip, precision):
    options = ["--input", f"video={clip}", "--print", "faces", "--output", "admitted=copy.mp4"]
    packets = run(config(FACES), *SIDE_PACKETS, *options, "--precision", precision)
    frames = face(clip, "--no-smoothing", "--precision", precision)
    assert len(packets) == len(frames) == len(probe("copy.mp4")["video"]["times_us"]) == 5
    for packet, frame in zip(packets, frames, strict=True):
        assert list(packet) == ["stream", "timestamp_us", "value"]
        assert (packet["stream"], packet["timestamp_us"]) == ("faces", frame["timestamp_us"])
        np.testing.assert_allclose(packet["value"], [frame["faces"][0]["landmarks"]], atol=1e-6)


def test_cameras_are_fed_until_interrupted(camera_environment):
    options = ["--input", "video=/dev/zero", "--print", "faces", "--output", "admitted=out.mkv"]
    command = [LISSOM, "graph", "run", config(FACES), *SIDE_PACKETS, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=camera_environment) as process:
        output = process.stdout.readline() + process.stdout.readline()
        process.send_signal(signal.SIGINT)
        output += process.stdout.read()
        assert process.wait(TIMEOUT) == 0
    assert len(probe("out.mkv")["video"]["times_us"]) == len(json_lines(output)) >= 2


def test_inputs_are_merged_by_time(clip):
    make_video("slow.mp4", "-s", "64x48", "-r", 4, frames=10)
    inputs = ["--input", f"a={clip}", "--input", "b=slow.mp4"]
    run(config(PAIR), *inputs, "--output", "a_out=a.mp4", "--output", "b_out=b.jsonl")
    assert probe("a.mp4")["video"]["times_us"] == probe(clip)["video"]["times_us"]
    packets = json_lines(Path("b.jsonl").read_bytes())
    assert [each["timestamp_us"] for each in packets] == probe("slow.mp4")["video"]["times_us"]


def test_a_photo_passes_through_unchanged(clean_photo):
    options = ["--input", f"a={clean_photo}", "--output", "a_out=out.png"]
    assert "no --input for b" in lissom("graph", "run", config(PAIR), *options).stderr
    np.testing.assert_array_equal(pixels("out.png"), pixels(clean_photo))


def test_profile_and_trace():
    options = ["--input", f"video={SAMPLE}", "--profile", "--trace", "trace.json", "--threads", 2]
    result = lissom("graph", "run", config(FACES), *SIDE_PACKETS, *options)
    assert "FaceLandmarkFrontCpu" in result.stderr and not result.stdout
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert any("FaceLandmarkFrontCpu" in event["name"] for event in events)


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--input", "vid=a.jpg"], "no input stream named vid; it has: video"),
        (["--input", "a.jpg"], "write --input STREAM=FILE"),
        (["--input", "video=a.jpg"], "video is fed twice"),
        (["--print", "face"], "face"),
        (["--side-packet", "count=1.5"], 'side packet count: cannot read "1.5" as int'),
        (["--side-packet", "number=1"], "no input side packet named number"),
        (["--output", "faces=b.png"], "stream faces: it carries"),
        (["--output", "admitted=a.jpg"], "would overwrite the input a.jpg"),
        (["--trace", "graph.pbtxt"], "would overwrite the input graph.pbtxt"),
        (["--output", "admitted=/dev/full"], "No space left"),
    ],
)
def test_mistakes_leave_outputs_untouched(options, cause):
    shutil.copy(SAMPLE, "a.jpg")
    Path("old.jsonl").write_text("old")
    usual = [config(FACES), *SIDE_PACKETS, "--input", "video=a.jpg", "--output", "faces=old.jsonl"]
    assert cause in refusal("graph", "run", *usual, *options)
    assert Path("old.jsonl").read_text() == "old" and len(os.listdir()) == 3


def test_missing_inputs_are_named():
    assert "needs --input video=FILE" in refusal("graph", "run", config(FACES), *SIDE_PACKETS)
    assert "count" in refusal("graph", "run", config(FACES), "--input", f"video={SAMPLE}")


def test_subgraph_files_are_inputs_too():
    os.mkdir("root")
    text = 'type: "Both"\noutput_stream: "a_out"' + PAIR
    subgraph = config(text, "root/both.pbtxt")
    graph = (
        'input_stream: "x" node { calculator: "Both" input_stream: ["x", "x"] output_stream: "y" }'
    )
    options = ["--root", "root", "--input", f"x={SAMPLE}", "--trace", subgraph]
    assert "would overwrite the input" in refusal("graph", "run", config(graph), *options)
    assert Path(subgraph).read_text() == text


@needs_corpus
def test_face_mesh_graph_matches_mediapipe_on_photos():
    expected = json.loads((CORPUS / "faces/expected_landmarks.json").read_text())
    for name, wanted in expected.items():
        photo = CORPUS / "faces" / name
        streams = ["--input", f"input_video={photo}", "--output", "output_video=out.bmp"]
        packets = run(FACE_MESH, "--root", ROOT, *streams, "--print", "multi_face_landmarks")
        size = wanted["width"], wanted["height"]
        assert Image.open("out.bmp").size == size
        assert len(packets) == min(len(wanted["faces"]), 1), name
        for packet in packets:
            (points,) = packet["value"]
            assert min(landmark_error(points, each, size) for each in wanted["faces"]) <= 0.003, (
                name
            )


@needs_corpus
@pytest.mark.parametrize(
    "graph, stream", [(FACE_MESH, "multi_face_landmarks"), (IRIS, "face_landmarks_with_iris")]
)
@pytest.mark.parametrize("name", ["astronaut.png", "video_talking.mp4"])
def test_mediapipe_graphs_follow_and_draw_the_face(graph, stream, name):
    source = CORPUS / "faces" / name
    if name.endswith(".mp4") and not FULL:
        ffmpeg("-i", source, "-frames:v", 12, "-crf", 10, source := "short.mp4")
    streams = ["--input", f"input_video={source}", "--output", f"output_video={name}"]
    packets = run(graph, "--root", ROOT, *streams, "--print", stream)

    frames = face(source, "--no-smoothing")
    assert [each["timestamp_us"] for each in packets] == [each["timestamp_us"] for each in frames]
    assert len(probe(name)["video"]["times_us"]) == len(frames)
    size = frames[0]["width"], frames[0]["height"]
    errors = [
        landmark_error(np.reshape(packet["value"], (478, 3)), frame["faces"][0]["landmarks"], size)
        for packet, frame in zip(packets, frames, strict=True)
    ]
    # The iris graph has other models than `lissom face`, so they agree only on where the face is.
    assert np.median(errors) < (0.003 if graph == FACE_MESH else 0.05)

    drawn, plain = (pixels(first_frame(each, "frame.png")) for each in (name, source))
    x, y = (np.reshape(packets[0]["value"], (478, 3))[468:, :2] * size).astype(int).T
    eyes = np.s_[y.min() - 4 : y.max() + 4, x.min() - 4 : x.max() + 4]
    assert np.abs(drawn - plain)[eyes].mean() > 10 > np.abs(drawn - plain)[-20:, :100].mean()
