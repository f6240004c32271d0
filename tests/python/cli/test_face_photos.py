"""`lissom face` on photos, as people save them."""

import io
import json
import os
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from support.command import (
    SAMPLE,
    face,
    ffmpeg,
    frame_error,
    json_lines,
    landmark_error,
    lissom,
    pixels,
    refusal,
    sample_photo,
)
from support.paths import CORPUS, MODELS, needs_corpus

ORIENTATION_TAG = 0x0112
# What to do to an upright picture so that each value of the tag restores it.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
# The accuracy that landmarks are held to. JPEG decoders differ by rounding and chroma filter.
BAR = 0.003


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def check_reads_as_pillow(*paths):
    """Each file gives the landmarks and the pixels of Pillow's decoding of it."""
    references = [f"{path}.reference.bmp" for path in paths]
    for path, reference in zip(paths, references, strict=True):
        ImageOps.exif_transpose(Image.open(path)).convert("RGB").save(reference)
    frames = face(*paths, *references, "--out", "drawn")
    for path, reference, frame, expected in zip(
        paths, references, frames, frames[len(paths) :], strict=False
    ):
        assert frame_error(frame, expected) < BAR, path
        (drawn,) = set(Path("drawn").glob(f"{path}*")) - {Path("drawn", reference)}
        assert np.abs(pixels(drawn) - pixels(f"drawn/{reference}")).mean() < 3, path


def test_json_has_the_documented_form():
    (frame,) = face(SAMPLE)
    assert list(frame) == ["source", "frame", "timestamp_us", "width", "height", "faces"]
    assert list(frame.values())[:5] == [str(SAMPLE), 0, 0, 512, 600]
    (found,) = frame["faces"]
    assert list(found) == ["score", "landmarks", "id"] and 0.9 < found["score"] <= 1
    assert np.shape(found["landmarks"]) == (478, 3)
    # The tip of the nose, read off the photo.
    assert np.array(found["landmarks"][1][:2]) * (512, 600) == pytest.approx((267, 243), abs=8)


@needs_corpus
def test_landmarks_match_mediapipe():
    expected = json.loads((CORPUS / "faces/expected_landmarks.json").read_text())
    frames = face(*(CORPUS / "faces" / name for name in expected), "--max-faces", 4)
    for frame, (name, wanted) in zip(frames, expected.items(), strict=True):
        size = frame["width"], frame["height"]
        assert size == (wanted["width"], wanted["height"])
        assert len(frame["faces"]) == len(wanted["faces"]), name
        for points in wanted["faces"]:
            errors = (landmark_error(each["landmarks"], points, size) for each in frame["faces"])
            assert min(errors) <= BAR, name


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
def test_every_exif_orientation(extension):
    options = {"jpg": {"quality": 95}, "webp": {"lossless": True, "method": 0, "quality": 0}}
    paths = [f"{tag}.{extension}" for tag in range(1, 9)]
    for tag, path in enumerate(paths, 1):
        exif = Image.Exif()
        exif.endian = "<>"[tag % 2] if extension != "tif" else None
        exif[ORIENTATION_TAG] = tag
        stored = sample_photo().transpose(STORED_AS[tag]) if tag > 1 else sample_photo()
        stored.save(path, exif=exif, compress_level=1, **options.get(extension, {}))
    check_reads_as_pillow(*paths)


def test_orientation_after_other_jpeg_segments(clean_frame):
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = 6
    data = encoded(sample_photo().transpose(STORED_AS[6]), "JPEG", exif=exif, quality=100)
    xmp = b"http://ns.adobe.com/xap/1.0/\0<x/>"
    extra = b"\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp + b"\xff\xfe\x00\x04hi"
    # Motion photos carry a video after the picture.
    Path("a.jpg").write_bytes(data[:2] + extra + data[2:] + b"\0\0\0\x18ftypmp42" + bytes(999))
    assert frame_error(face("a.jpg")[0], clean_frame) < BAR


def test_harmless_jpeg_flaws_are_ignored():
    data = SAMPLE.read_bytes()
    Path("bad_exif.jpg").write_bytes(data[:2] + b"\xff\xe1\0\x14Exif\0\0not for TIFF" + data[2:])
    Path("no_end_marker.jpg").write_bytes(data[:-2])
    sound, *flawed = face(SAMPLE, "bad_exif.jpg", "no_end_marker.jpg")
    assert [frame["faces"] for frame in flawed] == [sound["faces"]] * 2


def test_kinds_of_jpeg():
    photo = sample_photo()
    photo.save("progressive.jpg", progressive=True, quality=90)
    photo.save("422.jpg", subsampling="4:2:2", quality=90)
    photo.save("444.jpg", subsampling="4:4:4", quality=90)
    photo.save("rgb.jpg", keep_rgb=True, quality=90)
    photo.convert("L").save("grey.jpg", quality=90)
    photo.crop((0, 0, 511, 599)).save("odd.jpg", quality=90)
    photo.save("stereo.jpg", "MPO", save_all=True, append_images=[ImageOps.flip(photo)])
    # With a real black plate, which Pillow's own conversion leaves empty.
    rgb = pixels(photo)
    brightest = np.maximum(rgb.max(axis=2, keepdims=True), 1)
    inks = np.dstack([255 - rgb * 255 // brightest, 255 - brightest]).astype(np.uint8)
    Image.frombytes("CMYK", photo.size, inks.tobytes()).save("cmyk.jpg", quality=95)
    check_reads_as_pillow(*os.listdir())


def test_kinds_of_png_webp_and_bmp():
    photo = sample_photo().crop((101, 50, 432, 451))
    translucent = photo.copy()
    translucent.putalpha(200)
    photo.quantize(256).save("palette.png", transparency=255)
    photo.quantize(16).save("palette4.png", bits=4)
    photo.convert("L").save("grey.png")
    translucent.convert("LA").save("grey_alpha.png")
    translucent.save("alpha.png")
    photo.save("animated.png", save_all=True, append_images=[ImageOps.flip(photo)])
    photo.save("lossy.webp", quality=90)
    translucent.save("lossy_alpha.webp", quality=90)
    translucent.save("lossless_alpha.webp", lossless=True, method=0)
    photo.save("plain.bmp")
    photo.quantize(256).save("palette.bmp")
    translucent.save("alpha.bmp")
    photo.save("portable.ppm")
    ffmpeg("-i", "plain.bmp", "-flags", "+ildct", "interlaced.png")
    check_reads_as_pillow(*os.listdir())


def test_16_bit_png(clean_photo, clean_frame):
    ffmpeg("-i", clean_photo, "-pix_fmt", "rgb48be", "rgb.png")
    ffmpeg("-i", clean_photo, "-pix_fmt", "rgba64be", "rgba.png")
    grey = sample_photo().convert("L")
    grey.save("grey8.png")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save("grey16.png")
    rgb, rgba, grey16, grey8 = face("rgb.png", "rgba.png", "grey16.png", "grey8.png")
    assert frame_error(rgb, clean_frame) < BAR and frame_error(rgba, clean_frame) < BAR
    assert frame_error(grey16, grey8) < BAR


@pytest.mark.parametrize("size", [(1, 1), (3, 1), (1, 2001)])
def test_tiny_pictures_have_no_face(size):
    Image.new("RGB", size, "red").save("a.jpg")
    (frame,) = face("a.jpg", "--out", "b.png")
    assert (frame["width"], frame["height"], frame["faces"]) == (*size, [])
    assert np.abs(pixels("b.png") - (255, 0, 0)).max() <= 3


def test_names_are_only_names(clean_photo, clean_frame):
    names = ["wrong.jpg", "wrong.mp4", "none", "%03d.png", "a*.png", "file:a.png", "pipe:0"]
    names += ["-a.png", 'new\nline "é\\.png', os.fsdecode(b"\xff\xfe.png"), "7", "run"]
    for name in ["[a,b]", *names]:
        shutil.copy(clean_photo, name)
    frames = face("--", "[a,b]", *names)
    assert [frame["source"] for frame in frames] == [
        os.fsencode(name).decode(errors="replace") for name in ["[a,b]", *names]
    ]
    assert all(frame["faces"] == clean_frame["faces"] for frame in frames)


def test_output_names_are_only_names(clean_photo, clip):
    lissom("face", clean_photo, "--out=%03d: a.PNG", "--json=-a.json")
    lissom("face", clip, "--out", "file:%d.mp4")
    assert sorted(os.listdir()) == ["%03d: a.PNG", "-a.json", "file:%d.mp4"]


def test_pipes(clean_photo, clean_frame):
    (frame,) = json_lines(lissom("face", "-", input=clean_photo.read_bytes()).stdout)
    assert frame["faces"] == clean_frame["faces"]
    picture = Image.open(io.BytesIO(lissom("face", clean_photo, "--out", "-").stdout))
    assert (picture.format, picture.size) == ("PNG", (512, 600))


def test_mesh_is_drawn_on_the_face_and_nowhere_else(clean_photo, clean_frame):
    lissom("face", clean_photo, "--out", "a.png")
    changed = np.argwhere((pixels("a.png") != pixels(clean_photo)).any(axis=2))[:, ::-1]
    points = np.array(clean_frame["faces"][0]["landmarks"])[:, :2] * (512, 600)
    assert changed.min(axis=0) == pytest.approx(points.min(axis=0), abs=4)
    assert changed.max(axis=0) == pytest.approx(points.max(axis=0), abs=4)
    assert len(changed) > 5000


@pytest.mark.parametrize("extension, format", [("jpg", "JPEG"), ("webp", "WEBP"), ("bmp", "BMP")])
def test_picture_formats_out(clean_photo, extension, format):
    lissom("face", clean_photo, "--out", "a.png")
    lissom("face", clean_photo, "--out", f"a.{extension}")
    assert Image.open(f"a.{extension}").format == format
    difference = pixels(f"a.{extension}") - pixels("a.png")
    assert np.abs(difference).mean() < 3 and np.abs(difference.mean(axis=(0, 1))).max() < 1


def test_fast_precision_stays_close(clean_photo, clean_frame):
    assert face(clean_photo, "--precision", "full") == [clean_frame]
    assert frame_error(face(clean_photo, "--precision", "fast")[0], clean_frame) < BAR


def test_max_faces_and_model():
    pair = Image.new("RGB", (600, 400))
    for left in (0, 300):
        pair.paste(sample_photo().crop((110, 20, 410, 420)), (left, 0))
    pair.save("pair.bmp")
    assert len(face("pair.bmp")[0]["faces"]) == 1
    options = ["--max-faces", 3, "--threads", 2, "--model", MODELS / "face_landmark.tflite"]
    assert [len(each["landmarks"]) for each in face("pair.bmp", *options)[0]["faces"]] == [468, 468]


@pytest.mark.parametrize(
    "format, options",
    [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {}), ("WebP", {}), ("BMP", {})],
)
def test_truncated_photos_are_refused(format, options):
    data = encoded(sample_photo(), format, **options)
    names = []
    for size in (40, len(data) // 5, len(data) // 2, len(data) * 9 // 10):
        names.append(str(size))
        Path(names[-1]).write_bytes(data[:size])
    message = refusal("face", *names)
    for name in names:
        assert f"{name}: the {format} file is damaged or cut short" in message


def test_oversized_photos_are_refused_from_their_headers():
    small = Image.new("RGB", (16, 16))
    png = bytearray(encoded(small, "PNG"))
    png[16:24] = struct.pack(">II", 100_000, 100_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    jpeg = bytearray(encoded(small, "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 16_000, 16_000)
    Path("a.png").write_bytes(png)
    Path("a.jpg").write_bytes(jpeg + bytes(1 << 20))
    Image.new("L", (40_000, 1)).save("wide.png")
    for name, size in ("a.png", "100000x100000"), ("a.jpg", "16000x16000"), ("wide.png", "40000x1"):
        assert f"too large: {size} pixels, and the limit is 250 megapixels" in refusal("face", name)

    os.truncate("a.jpg", 3 << 30)
    assert "larger than the limit of 1024 MiB" in refusal("face", "a.jpg")


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        (b"", "the file is empty"),
        (b"<html>Not found</html>\n", "not a photo or a video"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC files are not supported"),
        (b"RIFF\0\0\0\0WEBPVP8X\n\0\0\0\2" + bytes(9), "animated WebP files are not supported"),
    ],
)
def test_other_files_are_refused_by_cause(content, cause):
    if content is not None:
        Path("a.jpg").write_bytes(content)
    assert f"lissom: a.jpg: {cause}" in refusal("face", "a.jpg")


def test_bad_options():
    assert "absent.tflite: No such file" in refusal("face", SAMPLE, "--model", "absent.tflite")
    assert "must end in one of .png" in refusal("face", SAMPLE, "--out", "a.txt")
    for option in ["--max-faces=0", "--threads=two", "--backend=npu", "--jsn"]:
        assert option.split("=")[0] in lissom("face", SAMPLE, option, status=2).stderr
    assert "Usage" in lissom(status=2).stderr
    assert not os.listdir()


def test_control_characters_do_not_reach_the_terminal():
    assert "a\\x1b[2J\\x0a.jpg" in refusal("face", "a\x1b[2J\n.jpg")
