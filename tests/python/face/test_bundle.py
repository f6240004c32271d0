"""Google's .task bundle: loading it, what it adds, and refusing a bad one."""

import io
import os
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image
from support.paths import MODELS, needs_corpus

from bench.face_api import FaceError, FaceLandmarker, Mode
from bench.faces import landmark_errors
from bench.paths import BUNDLE

pytestmark = needs_corpus
DETECTOR, MESH = "face_detector.tflite", "face_landmarks_detector.tflite"
SHAPES, GEOMETRY = "face_blendshapes.tflite", "geometry_pipeline_metadata_landmarks.binarypb"


@pytest.fixture(scope="module")
def entries():
    with zipfile.ZipFile(BUNDLE) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def expected(portrait):
    (face,) = FaceLandmarker(bundle=BUNDLE).process(portrait)
    return face


def zipped(entries, method=zipfile.ZIP_STORED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method, compresslevel=1) as archive:
        for name, content in entries.items():
            if content is not None:
                archive.writestr(name, content)
    return data.getvalue()


def test_bytes_and_a_repacked_bundle_give_the_same(portrait, entries, expected):
    for data in (BUNDLE.read_bytes(), zipped(entries, zipfile.ZIP_DEFLATED)):
        (face,) = FaceLandmarker(bundle=data).process(portrait)
        for field in ("landmarks", "blendshapes", "transform"):
            np.testing.assert_array_equal(getattr(face, field), getattr(expected, field))


def test_the_metadata_sets_the_range_of_the_pixels(portrait, entries, expected):
    # Doubling the mesh model's std must have the effect of halving the pixels.
    std = struct.pack("<If", 1, 255)
    assert entries[MESH].count(std) == 1
    doubled = zipped(entries | {MESH: entries[MESH].replace(std, struct.pack("<If", 1, 510))})
    even, place = portrait & 0xFE, {"face_regions": [expected.region]}
    (face,) = FaceLandmarker(bundle=doubled).process(even, **place)
    (dim,) = FaceLandmarker(bundle=BUNDLE).process(even // 2, **place)
    np.testing.assert_allclose(face.landmarks, dim.landmarks, atol=1e-5)
    assert np.abs(face.landmarks - expected.landmarks).max() > 1e-4

    zero = zipped(entries | {MESH: entries[MESH].replace(std, struct.pack("<If", 1, 0))})
    with pytest.raises(FaceError, match=f"{MESH} in the bundle in memory: its metadata must"):
        FaceLandmarker(bundle=zero)


def test_other_landmark_models_feed_the_blendshapes(portrait, entries, expected):
    for options in (
        {"bundle": BUNDLE, "landmark_model": MODELS / "face_landmark_with_attention.tflite"},
        {"blendshape_model": entries[SHAPES]},
        {"blendshape_model": entries[SHAPES], "iris_pass": 1},
    ):
        (face,) = FaceLandmarker(**options).process(portrait)
        assert 0 < np.abs(face.blendshapes - expected.blendshapes).mean() < 0.05
        assert (face.transform is not None) == ("bundle" in options)

    plain = FaceLandmarker(bundle=BUNDLE, landmark_model=MODELS / "face_landmark.tflite")
    (face,) = plain.process(portrait)
    assert face.blendshapes is None
    np.testing.assert_allclose(face.angles, expected.angles, atol=4)


def test_angles_follow_a_turned_and_a_mirrored_picture(portrait, expected):
    landmarker = FaceLandmarker(bundle=BUNDLE, mode=Mode.IMAGE)
    anticlockwise = np.asarray(Image.fromarray(portrait).rotate(20, Image.BILINEAR))
    assert landmarker.process(anticlockwise)[0].angles[2] == pytest.approx(
        expected.angles[2] + 20, abs=2
    )
    (mirrored,) = landmarker.process(portrait[:, ::-1].copy())
    np.testing.assert_allclose(mirrored.angles, expected.angles * [-1, 1, -1], atol=3)


@pytest.mark.parametrize("entry", [DETECTOR, MESH, SHAPES, GEOMETRY])
def test_a_missing_damaged_or_wrong_entry_is_named(entries, entry, tmp_path):
    path = tmp_path / "bad.task"
    flipped = bytearray(zipped(entries))
    flipped[flipped.index(entries[entry]) + 5000] ^= 1
    other_model = (MODELS / "iris_landmark.tflite").read_bytes()
    for data, message in (
        (zipped(entries | {entry: None}), f"bad.task has no entry {entry}"),
        (flipped, f"{entry} in {path} is damaged: its checksum is wrong"),
        (zipped(entries | {entry: other_model}), f"{entry} in {path} is not a "),
        (zipped(entries | {entry: entries[entry][:9000]}), f"{entry} in {path}"),
        (zipped(entries | {entry: b""}), f"{entry} in {path}"),
    ):
        path.write_bytes(data)
        with pytest.raises(FaceError, match=message):
            FaceLandmarker(bundle=path)


def test_entries_that_are_not_asked_for_may_be_missing(portrait, entries, expected):
    data = zipped(entries | {SHAPES: None, GEOMETRY: None})
    (face,) = FaceLandmarker(bundle=data, blendshapes=0, transform=0).process(portrait)
    assert face.blendshapes is None and face.transform is None
    assert landmark_errors(face.landmarks, expected.landmarks, 512, 600) == (0, 0)


def test_files_that_are_not_bundles(entries, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    huge = bytearray(zipped(entries))
    struct.pack_into("<I", huge, huge.rindex(DETECTOR.encode()) - 22, 2**31)
    for source, message in (
        (BUNDLE.read_bytes()[:-1000], "the bundle in memory is not a .task bundle, or is damaged"),
        (b"<html>Not found</html>", "is not a .task bundle"),
        # A model with metadata ends in a zip directory.
        (MODELS / "face_landmark.tflite", f"face_landmark.tflite has no entry {DETECTOR}"),
        (tmp_path / "absent.task", "absent.task: No such file"),
        (tmp_path, "not a regular file"),
        (tmp_path / "pipe", "not a regular file"),
        (bytes(huge), f"{DETECTOR} in the bundle in memory has 2147483648 bytes, and the limit"),
        (zipped({DETECTOR: b"model"}, zipfile.ZIP_BZIP2), "neither stored nor deflated"),
    ):
        with pytest.raises(FaceError, match=message):
            FaceLandmarker(bundle=source)
