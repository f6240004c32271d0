"""The whole face task through `lissom face` and through its graph node."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.command import SAMPLE, face, ffmpeg, json_lines, lissom, refusal
from support.paths import BUILD, CORPUS, MODELS, needs_corpus

from bench.paths import BUNDLE

pytestmark = needs_corpus
needs_graph = pytest.mark.skipif(
    not (BUILD / "lib" / "liblissom_calculators.a").exists(), reason="built without the graph"
)
FACES = CORPUS / "faces"
ANGLES = ["yaw", "pitch", "roll"]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / "talk.mp4"
    ffmpeg("-i", FACES / "video_talking.mp4", "-an", "-frames:v", 4, path)
    return path


def only_face(*arguments):
    ((found,),) = (frame["faces"] for frame in face(*arguments))
    return found


def test_a_bundle_adds_blendshapes_and_pose():
    found = only_face(SAMPLE, "--model", BUNDLE, "--focal-length", 1000)
    assert list(found) == [
        "score",
        "landmarks",
        "id",
        "blendshapes",
        "transform",
        *ANGLES,
        "distance_cm",
    ]
    golden = (FACES / "face_blendshapes_out.prototxt").read_text()
    assert list(found["blendshapes"]) == re.findall(r'label: "(\w+)"', golden)
    # The translation that MediaPipe gives, and a last row that shows the order.
    np.testing.assert_allclose(
        np.array(found["transform"])[:, 3], [0.74, 6.3, -42.56, 1.0], atol=0.3
    )
    assert found["transform"][3] == [0, 0, 0, 1]
    assert only_face(SAMPLE, "--bundle", BUNDLE)["blendshapes"] == found["blendshapes"]
    bare = only_face(SAMPLE, "--bundle", BUNDLE, "--no-blendshapes", "--no-transform")
    assert list(bare) == ["score", "landmarks", "id"]


def test_a_group_photo_needs_one_option():
    (frame,) = face(FACES / "group_nasa.jpg", "--search", "group")
    assert [found["id"] for found in frame["faces"]] == list(range(14))
    assert face(FACES / "squat_dark_profile.jpg")[0]["faces"] == []
    full_range = MODELS / "face_detection_full_range_sparse.tflite"
    assert only_face(FACES / "squat_dark_profile.jpg", "--search", "full") == only_face(
        FACES / "squat_dark_profile.jpg", "--detector", full_range
    )


def test_modes_and_the_iris_pass(talk):
    runs = [face(talk, *options) for options in ([], ["--no-smoothing"], ["--mode", "image"])]
    first, second = ([json.dumps(frames[i]["faces"]) for frames in runs] for i in (0, 1))
    assert (len(set(first)), len(set(second))) == (1, 3)
    with_iris = only_face(SAMPLE, "--iris")["landmarks"]
    mesh = only_face(SAMPLE, "--model", MODELS / "face_landmark.tflite")["landmarks"]
    assert (len(with_iris), with_iris[1]) == (478, mesh[1])


def test_bad_bundles_and_options():
    Path("cut.task").write_bytes(BUNDLE.read_bytes()[:100_000])
    assert "cut.task is not a .task bundle" in refusal("face", SAMPLE, "--model", "cut.task")
    assert "give one" in refusal("face", SAMPLE, "--model", BUNDLE, "--bundle", BUNDLE)
    assert "focal length" in refusal("face", SAMPLE, "--focal-length=-3")
    shutil.copy(BUNDLE, "own.task")
    refusal("face", SAMPLE, "--bundle", "own.task", "--json", "own.task")
    assert Path("own.task").read_bytes() == BUNDLE.read_bytes()


def node(tags, options):
    Path("node.pbtxt").write_text(f"""
        input_stream: "video"
        node {{
          calculator: "FaceLandmarkerCalculator"
          input_stream: "IMAGE:video"
          output_stream: {[f"{tag.upper()}:{tag}" for tag in tags]}
          options {{ [mediapipe.FaceLandmarkerCalculatorOptions.ext] {{ {options} }} }}
        }}""")
    return [
        "graph",
        "run",
        "node.pbtxt",
        "--root",
        BUNDLE.parent,
        *(f"--print={tag}" for tag in tags),
    ]


@needs_graph
def test_the_node_gives_what_the_command_gives(talk):
    keys = {"norm_landmarks": "landmarks", "ids": "id", "transforms": "transform"}
    keys |= {"distances_cm": "distance_cm"} | {key: key for key in ["blendshapes", *ANGLES]}
    command = node(keys, f'bundle: "{BUNDLE.name}" focal_length_px: 500')
    lines = json_lines(lissom(*command, "--input", f"video={talk}").stdout)
    frames = {
        frame["timestamp_us"]: frame["faces"][0]
        for frame in face(talk, "--bundle", BUNDLE, "--focal-length", 500)
    }
    assert len(lines) == 4 * len(keys)
    for line in lines:
        (value,), expected = line["value"], frames[line["timestamp_us"]][keys[line["stream"]]]
        if line["stream"] == "blendshapes":
            scores = {shape["label"]: shape["score"] for shape in value["classification"]}
            assert scores == pytest.approx(expected)
        else:
            np.testing.assert_allclose(np.ravel(value), np.ravel(expected))


@needs_graph
def test_the_node_searches_groups_and_names_what_it_lacks():
    group = f"--input=video={FACES / 'group_lovin.jpg'}"
    result = lissom(*node(["ids"], "search: GROUP mode: IMAGE max_faces: 20"), group)
    assert json_lines(result.stdout)[0]["value"] == list(range(8))
    for tag, cause in (("blendshapes", "bundle"), ("yaw", "bundle"), ("distances_cm", "focal")):
        assert re.search(f"{tag.upper()}.* needs? .*{cause}", refusal(*node([tag], ""), group))
