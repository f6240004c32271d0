"""However a picture is stored, it gives the same landmarks; a bad one gives an error."""

import numpy as np
import pytest

from bench.face_api import FaceError, FaceLandmarker, Format, Image, Mode, view
from bench.faces import landmark_errors, to_yuv


@pytest.fixture(scope="module")
def landmarker():
    return FaceLandmarker(mode=Mode.IMAGE)


def error_between(landmarker, image, reference):
    (actual,), (expected,) = landmarker.process(image), landmarker.process(reference)
    return max(landmark_errors(actual.landmarks, expected.landmarks, 512, 600))


def planes_of(rgb, pixel_format):
    alpha = np.full(rgb.shape[:2], 77, np.uint8)
    luma, chroma = to_yuv(rgb)
    return {
        Format.RGB: [rgb],
        Format.RGBA: [np.dstack([rgb, alpha])],
        Format.BGR: [rgb[..., ::-1]],
        Format.BGRA: [np.dstack([rgb[..., ::-1], alpha])],
        Format.GRAY: [rgb[..., 1]],
        Format.NV12: [luma, chroma],
        Format.NV21: [luma, chroma[..., ::-1]],
        Format.I420: [luma, chroma[..., 0], chroma[..., 1]],
        Format.YUV420: [luma, chroma[..., 0], chroma[..., 1]],
    }[pixel_format]


def stored(plane, padding=0, bottom_up=False):
    """The same values, with `padding` unused pixels after each row."""
    rows = np.zeros((plane.shape[0], plane.shape[1] + padding, *plane.shape[2:]), np.uint8)
    rows = rows[:: -1 if bottom_up else 1, : plane.shape[1]]
    rows[...] = plane
    return rows


def image_of(rgb, pixel_format, **fields):
    planes = map(stored, planes_of(rgb, pixel_format))
    return view(pixel_format, *planes, **{"yuv_full_range": 1, **fields})


@pytest.mark.parametrize("pixel_format", Format, ids=lambda f: f.name)
def test_formats_agree(landmarker, portrait, pixel_format):
    if pixel_format == Format.GRAY:
        portrait = np.dstack([portrait[..., 1]] * 3)
    # Halving the chroma changes the picture a little.
    limit = 0.003 if pixel_format >= Format.NV12 else 1e-5
    assert error_between(landmarker, image_of(portrait, pixel_format), portrait) < limit


@pytest.mark.parametrize("pixel_format", Format, ids=lambda f: f.name)
def test_strides_rotations_and_mirroring_agree(landmarker, portrait, pixel_format):
    plain = image_of(portrait, pixel_format)
    for turns in range(4):
        for mirrored in (0, 1):
            planes = [
                stored(np.rot90(plane[:, ::-1] if mirrored else plane, turns), 3 * turns, turns > 1)
                for plane in plain.arrays
            ]
            degrees = 90 * turns - 360 * mirrored
            image = view(
                pixel_format, *planes, rotation_degrees=degrees, mirrored=mirrored, yuv_full_range=1
            )
            assert error_between(landmarker, image, plain) < 1e-4


@pytest.mark.parametrize("v_first", [False, True])
def test_android_planes_may_share_a_buffer(landmarker, portrait, v_first):
    luma, chroma = to_yuv(portrait)
    chroma = stored(chroma[..., ::-1])[..., ::-1] if v_first else chroma
    image = view(Format.YUV420, luma, chroma[..., 0], chroma[..., 1], yuv_full_range=1)
    assert error_between(landmarker, image, image_of(portrait, Format.I420)) < 1e-5


@pytest.mark.parametrize("pixel_format", [Format.NV21, Format.I420], ids=lambda f: f.name)
def test_yuv_may_be_one_buffer(landmarker, portrait, pixel_format):
    separate = image_of(portrait, pixel_format)
    buffer = np.concatenate([plane.ravel() for plane in separate.arrays])
    image = Image(pixel_format, 512, 600, yuv_full_range=1)
    image.planes[0].data, image.planes[0].size = buffer.ctypes.data, buffer.size
    assert error_between(landmarker, image, separate) == 0
    image.planes[0].size -= 1
    with pytest.raises(FaceError, match="holds 460799 bytes, but the image needs 460800"):
        landmarker.process(image)


def test_limited_range_bt709(landmarker, portrait):
    luma = portrait @ [0.2126, 0.7152, 0.0722]
    chroma = (portrait[..., [2, 0]] - luma[..., None]) / [1.8556, 1.5748]
    chroma = chroma.reshape(300, 2, 256, 2, 2).mean(axis=(1, 3))
    planes = [stored(np.rint(p)) for p in (16 + luma * 219 / 255, 128 + chroma * 224 / 255)]
    assert error_between(landmarker, view(Format.NV12, *planes, yuv_matrix=1), portrait) < 0.003


@pytest.mark.parametrize("shape", [(1, 1), (1, 32768), (32768, 1), (3, 5)])
def test_odd_sizes_have_no_face(landmarker, shape):
    assert landmarker.process(image_of(np.zeros((*shape, 3), np.uint8), Format.I420)) == []


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("width", 0, "empty: its size is 0x600"),
        ("height", -5, "empty"),
        ("width", 40000, "too large: its size is 40000x600"),
        ("height", 2**31 - 1, "too large"),
        ("format", 256, "unknown pixel format 256"),
        ("format", Format.RGBA, "pixel stride must be at least 4, not 3"),
        ("yuv_matrix", -1, "unknown YUV matrix"),
        ("rotation_degrees", 45, "multiple of 90"),
        ("data", None, "data is null"),
        ("row_stride", 512, "row stride is 512, but a row takes 1536 bytes"),
        ("row_stride", -(2**31), "limit"),
        ("size", 1000, "holds 1000 bytes, but the image needs 921600"),
    ],
)
def test_a_bad_image_fails_alone(portrait, field, value, message):
    landmarker = FaceLandmarker()
    (before,) = landmarker.process(portrait)
    image = view(Format.RGB, portrait)
    setattr(image if hasattr(image, field) else image.planes[0], field, value)
    with pytest.raises(FaceError, match=message):
        landmarker.process(image)
    (after,) = landmarker.process(portrait)
    assert bytes(after.region) == bytes(before.next_region)
