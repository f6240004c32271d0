"""MediaPipe's own face and iris configs, and the built-in node, through `lissom graph run`."""

import json

import numpy as np
import pytest
from support.command import face, ffmpeg, json_lines, landmark_error, lissom
from support.paths import BUILD, CORPUS, FULL, needs_corpus

pytestmark = [
    needs_corpus,
    pytest.mark.skipif(
        not (BUILD / "lib" / "liblissom_calculators.a").exists(), reason="built without the graph"
    ),
]

FACES = CORPUS / "faces"
ROOT = ["--root", CORPUS / "graphs"]
GRAPHS = CORPUS / "graphs" / "mediapipe" / "graphs"
FACE_MESH = GRAPHS / "face_mesh" / "face_mesh_desktop_live.pbtxt"
IRIS = GRAPHS / "iris_tracking" / "iris_tracking_cpu.pbtxt"
OUTPUTS = ["LANDMARKS", "DETECTIONS", "ROIS_FROM_LANDMARKS", "ROIS_FROM_DETECTIONS"]
FRONT = f"""
input_stream: "input_video"
node {{
  calculator: "FaceLandmarkFrontCpu"
  input_stream: "IMAGE:input_video"
  input_side_packet: ["NUM_FACES:faces", "WITH_ATTENTION:attention"]
  output_stream: {[f"{tag}:{tag.lower()}" for tag in OUTPUTS]}
}}"""


def run(config, source, streams, *options):
    """Each stream's values by timestamp."""
    prints = [word for stream in streams for word in ("--print", stream)]
    result = lissom("graph", "run", config, "--input", f"input_video={source}", *prints, *options)
    lines = json_lines(result.stdout)
    return [
        {line["timestamp_us"]: line["value"] for line in lines if line["stream"] == stream}
        for stream in streams
    ]


@pytest.fixture
def front(tmp_path):
    """Runs FaceLandmarkFrontCpu alone."""
    config = tmp_path / "front.pbtxt"
    config.write_text(FRONT)

    def run_front(source, faces, attention, *options):
        side = ["--side-packet", f"faces={faces}", "--side-packet", f"attention={attention}"]
        return run(config, source, [tag.lower() for tag in OUTPUTS], *side, *options)

    return run_front


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A talking face that is blacked out in frames 4 to 6."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    blackout = "drawbox=color=black:thickness=fill:enable='between(n,4,6)'"
    length = [] if FULL else ["-frames:v", 16]
    ffmpeg("-i", FACES / "video_talking.mp4", "-an", "-vf", blackout, *length, "-crf", 10, path)
    return path


def numbers(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [x for item in value for x in numbers(item)] if isinstance(value, list) else [value]


@pytest.mark.parametrize("options", [ROOT, []], ids=["subgraphs", "built_in"])
def test_every_face_in_the_photos_matches_mediapipe(front, options):
    photos = json.loads((FACES / "expected_landmarks.json").read_text())
    for name, photo in photos.items():
        found = front(FACES / name, 4, "true", *options)[0].get(0, [])
        assert len(found) == len(photo["faces"]), name
        size = photo["width"], photo["height"]
        for expected in photo["faces"]:
            assert min(landmark_error(points, expected, size) for points in found) <= 0.003, name


@pytest.mark.parametrize("attention", ["true", "false"])
def test_the_built_in_node_gives_what_the_subgraphs_give(front, clip, attention):
    built_in, subgraphs = front(clip, 1, attention), front(clip, 1, attention, *ROOT)
    for tag, ours, theirs in zip(OUTPUTS, built_in, subgraphs, strict=True):
        assert list(ours) == list(theirs) != [], tag
        np.testing.assert_allclose(numbers(ours), numbers(theirs), atol=2e-3, err_msg=tag)
    # The detector finds the face at the start, and again after the blackout.
    assert len(built_in[1]) == 2


@pytest.mark.parametrize(
    ("graph", "stream"), [(FACE_MESH, "multi_face_landmarks"), (IRIS, "face_landmarks_with_iris")]
)
def test_no_frame_is_lost_with_or_without_a_face(clip, graph, stream):
    frames = face(clip)
    images, faces = run(graph, clip, ["output_video", stream], *ROOT)
    assert list(images) == [frame["timestamp_us"] for frame in frames]
    assert list(faces) == [frame["timestamp_us"] for frame in frames if frame["faces"]]
    assert len(images) - len(faces) == 3


@pytest.mark.parametrize("name", ["astronaut.png", "grace_hopper.bmp"])
def test_the_iris_model_agrees_with_mediapipes_attention_mesh(name):
    photo = json.loads((FACES / "expected_landmarks.json").read_text())[name]
    (faces,) = run(IRIS, FACES / name, ["face_landmarks_with_iris"], *ROOT)
    size = photo["width"], photo["height"]
    ours, theirs = (np.array(points)[:, :2] * size for points in (faces[0], photo["faces"][0]))
    for iris in (np.s_[468:473], np.s_[473:478]):
        diameter = np.linalg.norm(theirs[iris][1] - theirs[iris][3])
        # Two different models: they can agree only to a part of the iris.
        assert np.linalg.norm(ours[iris][0] - theirs[iris][0]) < 0.15 * diameter
        assert np.linalg.norm(ours[iris][1] - ours[iris][3]) == pytest.approx(diameter, rel=0.15)


@pytest.mark.parametrize("name", ["astronaut.png", "grace_hopper.bmp"])
def test_the_iris_pass_gives_what_mediapipes_iris_graph_gives(name):
    (faces,) = run(IRIS, FACES / name, ["face_landmarks_with_iris"], *ROOT)
    (frame,) = face(FACES / name, "--iris")
    size = frame["width"], frame["height"]
    ours, theirs = (np.array(p)[:, :2] * size for p in (frame["faces"][0]["landmarks"], faces[0]))
    theirs[[474, 476]] = theirs[[476, 474]]  # The graph leaves this rim mirrored.
    # It also crops to whole pixels, and resamples twice.
    assert np.linalg.norm(ours - theirs, axis=1).max() < 1.5
