"""Runs the lissom command, and makes and reads the media that its tests use."""

import json
import subprocess

import numpy as np
from PIL import Image

from support.paths import LISSOM, MODELS

SAMPLE = MODELS / "grace_hopper.jpg"
TIMEOUT = 300


def lissom(*arguments, status=0, **options):
    """Runs the command and checks its exit status. `stdout` stays bytes; `stderr` is text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT, **options}
    result = subprocess.run([LISSOM, *map(str, arguments)], **options)
    result.stderr = (result.stderr or b"").decode(errors="replace")
    assert result.returncode == status, result.stderr
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
    return result


def refusal(*arguments, **options):
    """What the command says when it fails."""
    return lissom(*arguments, status=1, **options).stderr


def json_lines(data):
    return [json.loads(line) for line in data.decode().splitlines()]


def face(*arguments, **options):
    """The JSON lines of `lissom face`."""
    return json_lines(lissom("face", "--json", "-", *arguments, **options).stdout)


def landmark_error(points, expected, size):
    """The mean distance in pixels, as a fraction of the distance between the eyes."""
    points, expected = (np.array(each)[:, :2] * size for each in (points, expected))
    eyes = np.linalg.norm(expected[33] - expected[263])
    return np.linalg.norm(points - expected, axis=1).mean() / eyes


def frame_error(frame, expected):
    """landmark_error between the only faces of two JSON lines, whose sizes must be equal."""
    size = frame["width"], frame["height"]
    assert size == (expected["width"], expected["height"])
    (found,), (wanted,) = frame["faces"], expected["faces"]
    return landmark_error(found["landmarks"], wanted["landmarks"], size)


def sample_photo():
    return Image.open(SAMPLE).convert("RGB")


def pixels(image):
    """An image or a picture file as an array of RGB integers."""
    return np.asarray(
        (image if isinstance(image, Image.Image) else Image.open(image)).convert("RGB"), int
    )


def ffmpeg(*arguments):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=TIMEOUT).stdout


def make_video(path, *arguments, frames=5, picture=SAMPLE):
    """An H.264 video of one picture at 10 frames a second, unless `arguments` say otherwise."""
    source = ["-loop", 1, "-framerate", 10, "-t", frames / 10, "-i", picture]
    inputs = 0
    while "-i" in arguments[inputs:]:
        inputs = arguments.index("-i", inputs) + 2
    defaults = ["-pix_fmt", "yuv420p", "-crf", 10, "-preset", "ultrafast"]
    ffmpeg(*source, *arguments[:inputs], *defaults, *arguments[inputs:], path)
    return path


def probe(path):
    """ffprobe's streams by type, each with the times of its frames in `times_us`."""
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_frames", path]
    result = subprocess.run(command, check=True, capture_output=True, timeout=TIMEOUT)
    assert not result.stderr
    report = json.loads(result.stdout)
    for stream in report["streams"]:
        frames = (each for each in report["frames"] if each["stream_index"] == stream["index"])
        stream["times_us"] = [round(float(each["pts_time"]) * 1e6) for each in frames]
    return {stream["codec_type"]: stream for stream in report["streams"]}


def first_frame(video, path):
    """Saves the first frame as a player would show it."""
    ffmpeg("-i", video, "-frames:v", 1, "-sws_flags", "accurate_rnd+full_chroma_int", path)
    return path
