"""Ids, smoothing, timestamps, distant faces, the iris pass and the mesh's tables."""

import ctypes
import json

import numpy as np
import pytest
from PIL import Image
from support.paths import BUILD, CORPUS, FULL, needs_corpus

from bench import face_task, tasks_peer
from bench.face_api import FaceError, FaceLandmarker, Mode, Search, library
from bench.faces import read_rgb
from bench.paths import BUNDLE

FACES = CORPUS / "faces"
FRAME_US = 33_333


def row_of(head, *present, shift=0):
    """Up to three heads side by side."""
    pixels = np.zeros((640, 1000, 3), np.uint8)
    for place in present:
        pixels[160:480, 320 * place + shift :][:, :320] = head
    return pixels


def ids_by_place(faces):
    return {int(face.landmarks[1, 0] * 3): face.id for face in faces}


def test_ids_stay_with_their_faces(head):
    landmarker = FaceLandmarker(max_faces=3, search=Search.FULL_RANGE)

    def ids_at(seconds, *present):
        faces = landmarker.process(row_of(head, *present), timestamp_us=int(seconds * 1e6))
        return ids_by_place(faces)

    assert ids_at(0.0, 2) == {2: 0}
    assert ids_at(0.1, 0, 2) == {2: 0, 0: 1}
    assert ids_at(0.2, 0, 1) == {0: 1, 1: 2}
    # A face that is hidden for under a second keeps its id; later it is a new face.
    assert ids_at(0.5, 0, 1, 2) == {0: 1, 1: 2, 2: 0}
    assert ids_at(0.6, 1) == {1: 2}
    assert ids_at(2.0, 0, 1) == {1: 2, 0: 3}
    landmarker.reset()
    assert ids_at(0.0, 1) == {1: 0}


def test_every_face_is_smoothed_on_its_own(head):
    random = np.random.default_rng(1)
    landmarkers = [
        FaceLandmarker(max_faces=3, search=Search.FULL_RANGE, smoothing=on) for on in (0, 1)
    ]
    trails = np.zeros((2, 16, 3, 478, 2))
    for frame in range(16):
        grainy = np.clip(head + random.normal(0, 6, head.shape), 0, 255)
        # The third head moves while the others are still.
        pixels = row_of(grainy, 0, 1) + row_of(head, 2, shift=2 * frame)
        for trail, landmarker in zip(trails, landmarkers, strict=True):
            faces = sorted(landmarker.process(pixels), key=lambda face: face.landmarks[1, 0])
            trail[frame] = [face.landmarks[:, :2] * (1000, 640) for face in faces]
    raw, smooth = np.abs(np.diff(trails[:, 6:], axis=1)).mean(axis=(1, 3, 4))
    assert all(smooth[:2] < 0.5 * raw[:2])
    behind = (trails[0] - trails[1])[6:, 2, :, 0].mean()
    assert 0 < behind < 1  # Under half a frame's motion.


def test_a_bad_timestamp_or_an_empty_frame_fails_alone(portrait):
    plain, troubled = FaceLandmarker(), FaceLandmarker()
    for frame in range(3):
        pixels, now = np.roll(portrait, 3 * frame, axis=1), frame * FRAME_US
        with pytest.raises(FaceError, match="the image is empty"):
            troubled.process(pixels[:0], timestamp_us=now)
        (face,) = troubled.process(pixels, timestamp_us=now)
        for bad in (now, now - 1):
            with pytest.raises(FaceError, match=f"{bad} us is not after {now} us"):
                troubled.process(portrait, timestamp_us=bad)
        (expected,) = plain.process(pixels, timestamp_us=now)
        np.testing.assert_array_equal(face.landmarks, expected.landmarks)


def test_extreme_timestamps(portrait):
    video, photos = FaceLandmarker(), FaceLandmarker(mode=Mode.IMAGE)
    for timestamp in (-(2**63), 1 - 2**63, 2**63 - 1):
        assert np.isfinite(video.process(portrait, timestamp_us=timestamp)[0].landmarks).all()
        assert len(photos.process(portrait, timestamp_us=0)) == 1


def test_the_full_range_detector_sees_further(head):
    pixels = np.zeros((720, 1280, 3), np.uint8)
    pixels[300:500, 900:1100] = Image.fromarray(head).resize((200, 200))
    assert FaceLandmarker().process(pixels) == []
    (face,) = FaceLandmarker(search=Search.FULL_RANGE).process(pixels)
    assert face.landmarks[1, :2] * (1280, 720) == pytest.approx((999, 416), abs=4)


@needs_corpus
@pytest.mark.parametrize("models", [{}, {"bundle": BUNDLE}], ids=["legacy", "bundle"])
def test_group_mode_finds_exactly_the_faces(models):
    landmarker = FaceLandmarker(mode=Mode.IMAGE, search=Search.GROUP, max_faces=256, **models)
    for name, count in (("group_lovin.jpg", 8), ("group_nasa.jpg", 14), ("coffee_noface.png", 0)):
        photo = Image.fromarray(read_rgb(FACES / name))
        for scale in (1, 0.7, 3, 10) if FULL else (1,):
            pixels = np.asarray(photo.resize([round(side * scale) for side in photo.size]))
            assert [face.id for face in landmarker.process(pixels)] == list(range(count)), name


@needs_corpus
@pytest.mark.parametrize("search", list(Search) if FULL else list(Search)[:2])
def test_one_face_is_found_wherever_two_would_be(search):
    one, two = (FaceLandmarker(mode=Mode.IMAGE, search=search, max_faces=n) for n in (1, 2))
    photos = map(read_rgb, (FACES / name for name in expected_photos()))
    counts = [(len(one.process(photo)), min(len(two.process(photo)), 1)) for photo in photos]
    assert set(counts) == {(0, 0), (1, 1)}


def expected_photos():
    return json.loads((FACES / "expected_landmarks.json").read_text())


@needs_corpus
@pytest.mark.parametrize("name", ["astronaut.png", "grace_hopper.bmp"])
def test_the_iris_pass_agrees_with_mediapipes_attention_mesh(name):
    photo = expected_photos()[name]
    size, expected = (photo["width"], photo["height"]), np.array(photo["faces"][0])
    (face,) = FaceLandmarker(iris_pass=1).process(read_rgb(FACES / name))
    (mesh,) = FaceLandmarker(attention=0).process(read_rgb(FACES / name))
    moved = (face.landmarks[:468] != mesh.landmarks).any(axis=1)
    assert moved.sum() == 2 * 71
    # Two different models: they can agree only to a part of the iris.
    diameter = np.linalg.norm((expected[469] - expected[471])[:2] * size)
    offsets = np.linalg.norm((face.landmarks - expected)[468:, :2] * size, axis=1)
    assert offsets.max() < 0.2 * diameter


@pytest.mark.parametrize("iris_pass", [0, 1])
def test_distance_from_the_irises(portrait, iris_pass):
    landmarker = FaceLandmarker(iris_pass=iris_pass, focal_length_px=1000)
    # The irises are about 15 pixels wide: 1.18 cm * 1000 / 15.
    assert landmarker.process(portrait)[0].distance_cm == pytest.approx(79, rel=0.1)
    assert FaceLandmarker(iris_pass=iris_pass).process(portrait)[0].distance_cm == 0


def table(function, columns, *arguments):
    function.restype, count = ctypes.POINTER(ctypes.c_uint16), ctypes.c_int32(-1)
    values = function(*arguments, ctypes.byref(count))[: count.value * columns]
    return np.reshape(values, (-1, columns))


def test_tables_match_mediapipes(portrait):
    peer = pytest.importorskip("mediapipe.python.solutions.face_mesh_connections")
    parts = "TESSELATION FACE_OVAL LIPS LEFT_EYE LEFT_EYEBROW LEFT_IRIS RIGHT_EYE RIGHT_EYEBROW"
    for part, name in enumerate([*parts.split(), "RIGHT_IRIS"]):
        edges = table(library().LissomFaceConnections, 2, part)
        assert set(map(frozenset, edges)) == set(map(frozenset, getattr(peer, f"FACEMESH_{name}")))
    assert len(table(library().LissomFaceConnections, 2, 256)) == 0

    corners = (
        FaceLandmarker().process(portrait)[0].landmarks[table(library().LissomFaceTriangles, 3)]
    )
    # y points down, so a triangle that is anticlockwise has a negative normal.
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert np.mean(normals[:, 2] < 0) > 0.95


@pytest.fixture
def peer():
    if reason := tasks_peer.obstacle():
        pytest.skip(reason)
    if "-fsanitize" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("a sanitizer build")


@needs_corpus
def test_results_match_the_current_mediapipe(peer):
    figures = face_task.measure("agreement")
    assert len(figures) == 6
    for name, row in figures.items():
        assert row["faces"] >= 4, name
        for column, limit in face_task.LIMITS.items():
            assert row[column] <= limit, (name, column)


@needs_corpus
def test_no_more_jitter_and_no_more_lag_than_mediapipe(peer):
    for name, row in face_task.measure("steadiness", frames=None if FULL else 135).items():
        assert 0 < row["Lissom"] <= row["MediaPipe"], name
