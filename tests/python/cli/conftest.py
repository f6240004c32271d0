import os
import subprocess
from pathlib import Path

import pytest
from support.command import SAMPLE, face, ffmpeg, make_video, sample_photo


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def clean_photo(tmp_path_factory):
    """The sample photo as Pillow decodes it, in a plain PNG."""
    path = tmp_path_factory.mktemp("clean") / "clean.png"
    sample_photo().save(path, compress_level=1)
    return path


@pytest.fixture(scope="session")
def clean_frame(clean_photo):
    (frame,) = face(clean_photo)
    return frame


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Five frames of the sample photo, with the index at the start of the file."""
    return make_video(tmp_path_factory.mktemp("clip") / "clip.mp4", "-movflags", "+faststart")


@pytest.fixture
def camera_environment(tmp_path):
    """Makes /dev/zero a camera that shows the sample photo."""
    source = Path(__file__).with_name("fake_camera.cc")
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", "camera.so"], check=True)
    ffmpeg("-i", SAMPLE, "-pix_fmt", "yuyv422", "-f", "rawvideo", "picture.yuyv")
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return os.environ | {"LD_PRELOAD": str(tmp_path / "camera.so"), "ASAN_OPTIONS": sanitizer}
