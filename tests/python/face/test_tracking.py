"""Several faces, following them between frames, and regions from the caller."""

import numpy as np
import pytest
from PIL import Image

from bench.face_api import FaceError, FaceLandmarker, Mode, Region
from bench.faces import landmark_errors


def scene(head, *corners, size=(640, 640)):
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    for x, y in corners:
        pixels[y : y + head.shape[0], x : x + head.shape[1]] = head
    return pixels


def quadrants(faces):
    return [tuple(int(x > 0.5) for x in face.landmarks[1, :2]) for face in faces]


def follows(face, previous):
    return bytes(face.region) == bytes(previous.next_region)


@pytest.mark.parametrize("max_faces", [1, 2, 3, 5])
def test_never_more_faces_than_asked_for(head, max_faces):
    landmarker = FaceLandmarker(max_faces=max_faces)
    pixels = scene(head, (0, 0), (320, 0), (0, 320))
    for _ in range(3):
        faces = landmarker.process(pixels)
        assert len(faces) == len(set(quadrants(faces))) == min(max_faces, 3)
        assert all(0.5 < face.score <= 1 for face in faces)


def test_tracked_faces_stay_first_and_lost_ones_are_replaced_at_once(head):
    landmarker = FaceLandmarker(max_faces=2)
    assert quadrants(landmarker.process(scene(head, (320, 320)))) == [(1, 1)]
    assert quadrants(landmarker.process(scene(head, (0, 0), (320, 320)))) == [(1, 1), (0, 0)]
    assert quadrants(landmarker.process(scene(head, (0, 0), (320, 0)))) == [(0, 0), (1, 0)]
    assert landmarker.process(scene(head)) == []


def test_tracking_follows_a_face_all_the_way_round(head):
    landmarker = FaceLandmarker()
    picture = Image.fromarray(scene(head, (160, 160)))
    for degrees in range(0, 360, 15):
        (face,) = landmarker.process(np.asarray(picture.rotate(-degrees, Image.BILINEAR)))
        error = (np.degrees(face.next_region.rotation) - degrees + 180) % 360 - 180
        assert abs(error) < 6


def test_what_ends_tracking(portrait):
    landmarker = FaceLandmarker()
    (first,), (second,) = landmarker.process(portrait), landmarker.process(portrait)
    assert follows(second, first)
    landmarker.reset()
    (again,) = landmarker.process(portrait)
    np.testing.assert_array_equal(again.landmarks, first.landmarks)
    assert not follows(landmarker.process(portrait[:500])[0], again)

    still = FaceLandmarker(mode=Mode.IMAGE)
    for _ in range(2):
        np.testing.assert_array_equal(still.process(portrait)[0].landmarks, first.landmarks)


def test_a_search_region_finds_a_distant_face_and_tracking_keeps_it(head):
    pixels = scene(head, (3500, 100), size=(4000, 2000))
    landmarker = FaceLandmarker()
    assert landmarker.process(pixels) == []
    (face,) = landmarker.process(pixels, search_region=Region(0.9, 0.15, 0.15, 0.2))
    (alone,) = FaceLandmarker().process(head)
    expected = (alone.landmarks * 320 + [3500, 100, 0]) / [4000, 2000, 4000]
    assert max(landmark_errors(face.landmarks, expected, 4000, 2000)) < 0.03
    assert follows(landmarker.process(pixels)[0], face)


def test_face_regions_take_the_place_of_detection(head):
    pixels = scene(head, (0, 0), (320, 320))
    landmarker = FaceLandmarker(max_faces=2)
    _, second = landmarker.process(pixels)
    nothing = Region(0.8, 0.2, 0.3, 0.3)
    (face,) = landmarker.process(pixels, face_regions=[nothing, second.region, second.region])
    np.testing.assert_array_equal(face.landmarks, second.landmarks)

    with pytest.raises(FaceError, match="face region 1: the region is empty"):
        landmarker.process(pixels, face_regions=[nothing, Region(0.5, 0.5, 0, 0)])
    with pytest.raises(FaceError, match="search region: the region is out of range"):
        landmarker.process(pixels, search_region=Region(np.nan, 0.5, 1, 1))
    with pytest.raises(FaceError, match="from 0 to 256, not 257"):
        landmarker.process(pixels, face_regions=[nothing] * 257)


def test_thresholds(portrait):
    assert FaceLandmarker(min_detection_score=0.999).process(portrait) == []
    assert FaceLandmarker(min_presence_score=1.0).process(portrait) == []


def test_threads_give_the_same_landmarks(portrait):
    landmarker = FaceLandmarker(mode=Mode.IMAGE, threads=3)
    (expected,) = FaceLandmarker().process(portrait)
    for threads in (3, 1, 2):
        landmarker.set_threads(threads)
        (face,) = landmarker.process(portrait)
        assert max(landmark_errors(face.landmarks, expected.landmarks, 512, 600)) < 1e-4
    with pytest.raises(FaceError, match="thread count"):
        landmarker.set_threads(0)
