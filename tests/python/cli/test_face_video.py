"""`lissom face` on videos and cameras."""

import os
import pty
import signal
import struct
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
    frame_error,
    json_lines,
    lissom,
    make_video,
    pixels,
    probe,
    refusal,
    sample_photo,
)
from support.paths import LISSOM

TONE = ["-f", "lavfi", "-i", "sine=duration=1"]


def times(frames):
    return [frame["timestamp_us"] for frame in frames]


def set_display_matrix(path, a, b, c, d):
    data = bytearray(path.read_bytes())
    matrix = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    struct.pack_into(">9i", data, data.rindex(b"tkhd") + 44, *matrix)
    path.write_bytes(data)


def test_every_frame_is_reported_and_drawn(clip):
    frames = face(clip, "--out", "out.mp4")
    assert [frame["frame"] for frame in frames] == [0, 1, 2, 3, 4]
    assert times(frames) == probe("out.mp4")["video"]["times_us"] == [*range(0, 500_000, 100_000)]
    assert all(len(frame["faces"]) == 1 for frame in frames)
    change = np.abs(pixels(first_frame("out.mp4", "out.png")) - pixels(first_frame(clip, "in.png")))
    assert change[140:330, 180:350].mean() > 2 * change[400:].mean()


@pytest.mark.parametrize(
    "matrix, stored_as",
    [
        ((0, 1, -1, 0), Image.Transpose.ROTATE_90),
        ((-1, 0, 0, -1), Image.Transpose.ROTATE_180),
        ((0, -1, 1, 0), Image.Transpose.ROTATE_270),
        ((-1, 0, 0, 1), Image.Transpose.FLIP_LEFT_RIGHT),
        ((0, 1, 1, 0), Image.Transpose.TRANSPOSE),
    ],
)
def test_rotation_tag(matrix, stored_as):
    sample_photo().transpose(stored_as).save("stored.bmp")
    video = make_video(Path("phone.mov"), frames=1, picture="stored.bmp")
    set_display_matrix(video, *matrix)
    (frame,) = face(video, "--out", "out.mp4")
    shown = first_frame(video, "shown.png")
    assert np.abs(pixels(shown) - pixels(SAMPLE)).mean() < 4
    assert frame_error(frame, face(shown)[0]) < 0.003
    assert np.abs(pixels(first_frame("out.mp4", "out.png")) - pixels(shown))[400:].mean() < 4


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "webm"])
def test_variable_frame_rate(extension):
    uneven = ["-vf", "scale=128:150,settb=1/1000,setpts=N*N*17", "-enc_time_base", "1/1000"]
    make_video("vfr.mp4", *uneven, "-vsync", "passthrough", frames=6)
    expected = [n * n * 17_000 for n in range(6)]
    assert probe("vfr.mp4")["video"]["times_us"] == expected
    assert times(face("vfr.mp4", "--out", f"out.{extension}")) == expected
    assert probe(f"out.{extension}")["video"]["times_us"] == expected


@pytest.mark.parametrize(
    "pixel_format, matrix, levels",
    [
        ("yuv420p", "bt709", "tv"),
        ("yuv420p", "smpte170m", "tv"),
        ("yuv420p", "bt709", "pc"),
        ("yuv422p", "bt709", "tv"),
        ("yuv444p", "bt709", "pc"),
        ("yuv420p10le", "bt2020nc", "tv"),
        ("yuv420p10le", "bt709", "pc"),
    ],
)
def test_colour_matrix_and_range(pixel_format, matrix, levels):
    colours = np.array([(200, 30, 40), (30, 190, 60), (20, 50, 210), (25, 25, 25), (235, 235, 235)])
    Image.fromarray(colours[None].repeat(32, 0).repeat(32, 1).astype(np.uint8)).save("bars.png")
    scale = f"scale=out_color_matrix={matrix.removesuffix('nc')}:out_range={levels}"
    tags = ["-pix_fmt", pixel_format, "-colorspace", matrix, "-color_range", levels]
    make_video("bars.mkv", "-vf", scale, *tags, "-c:v", "ffv1", frames=1, picture="bars.png")
    lissom("face", "bars.mkv", "--out", "seen.png")
    lissom("face", "bars.mkv", "--out", "out.mp4")
    assert np.abs(pixels("seen.png")[16, 16::32] - colours).max() <= 3
    assert np.abs(pixels(first_frame("out.mp4", "out.png"))[16, 16::32] - colours).max() <= 5


@pytest.mark.parametrize("source, extension", [("mp4", "mp4"), ("mp4", "mkv"), ("ts", "mov")])
def test_sound_is_kept(source, extension):
    video = make_video(f"in.{source}", *TONE, "-s", "128x150", "-c:a", "aac", frames=8)
    assert times(face(video, "--out", f"out.{extension}")) == [*range(0, 800_000, 100_000)]
    before, after = probe(video), probe(f"out.{extension}")
    assert after["video"]["times_us"][0] == 0 and after["audio"]["codec_name"] == "aac"
    end_us = before["audio"]["times_us"][-1] - before["video"]["times_us"][0]
    assert after["audio"]["times_us"][-1] == pytest.approx(end_us, abs=1000)


def test_sound_that_does_not_fit_is_mentioned():
    make_video("in.mp4", *TONE, "-s", "128x150", "-c:a", "aac", frames=2)
    assert "out.webm has no sound: aac" in lissom("face", "in.mp4", "--out", "out.webm").stderr
    assert list(probe("out.webm")) == ["video"]


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.avi", ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", 2]),
        ("a.h264", []),
        ("a.gif", ["-pix_fmt", "rgb8"]),
        ("odd.mkv", ["-vf", "scale=255:301", "-pix_fmt", "yuv444p"]),
    ],
)
def test_other_containers(name, options):
    os.rename(make_video(name, *options, frames=3), "video.jpg")
    frames = face("video.jpg", "--out", "out.mp4")
    assert [len(frame["faces"]) for frame in frames] == [1, 1, 1]
    assert times(frames) == probe("out.mp4")["video"]["times_us"] == [0, 100_000, 200_000]


def test_joined_recordings_change_size_and_restart_the_clock():
    parts = [make_video(f"{side}.ts", "-s", f"{side}x{side}", frames=3) for side in (128, 96)]
    Path("joined.ts").write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    frames = face("joined.ts", "--out", "out.mp4")
    # FFmpeg's demuxer may lose the frame at the joint.
    assert [frame["width"] for frame in frames[-5:]] == [128, 128, 96, 96, 96]
    assert set(np.diff(times(frames))) == {100_000}
    assert probe("out.mp4")["video"]["times_us"] == times(frames)


def test_video_through_pipes(clip):
    stream = ffmpeg("-i", clip, "-c", "copy", "-f", "matroska", "-")
    Path("out").write_bytes(lissom("face", "-", "--out", "-", input=stream).stdout)
    assert len(probe("out")["video"]["times_us"]) == 5


def test_a_picture_cannot_hold_a_video(clip):
    assert "a.png can hold one picture" in refusal("face", clip, "--out", "a.png")
    assert not os.listdir()


@pytest.mark.parametrize("options", [["a.mp4"], ["a.mp4", "-movflags", "+faststart"], ["a.mkv"]])
def test_truncated_video_fails_and_keeps_the_old_outputs(options):
    video = make_video(Path(options[0]), "-s", "128x150", "-g", 1, *options[1:], frames=12)
    os.truncate(video, video.stat().st_size * 7 // 10)
    for name in "old.mp4", "old.json":
        Path(name).write_text("old")
    assert "damaged or cut short" in refusal("face", video, "--out=old.mp4", "--json=old.json")
    assert Path("old.mp4").read_text() == Path("old.json").read_text() == "old"
    assert len(os.listdir()) == 3


def test_files_that_name_other_files_are_refused(clip):
    ffmpeg("-i", clip, "-c", "copy", "part.ts")
    lists = {
        "concat": "ffconcat version 1.0\nfile part.ts\n",
        "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npart.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in lists.items():
        Path(name).write_text(text)
        assert "photo or" in refusal("face", name)


def test_sound_alone_is_refused():
    ffmpeg(*TONE, "a.m4a")
    assert "a.m4a: the file holds no video" in refusal("face", "a.m4a")


def test_oversized_video_is_refused(clip):
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    assert "too large: 16000x16000" in refusal("face", "a.y4m")


def interrupt_after(lines, *arguments, feed=b"", **options):
    """Sends Ctrl-C once `lines` frames are out. Returns the exit status and every frame."""
    command = [LISSOM, "face", *arguments, "--json", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            process.stdin.write(feed)
            process.stdin.flush()
            output = b"".join(process.stdout.readline() for _ in range(lines))
            process.send_signal(signal.SIGINT)
            output += process.stdout.read()
            return process.wait(TIMEOUT), json_lines(output)
        finally:
            process.kill()


def test_interrupt_finishes_a_long_video():
    # The JSON fills its pipe long before the end, so the command cannot finish first.
    make_video("long.mp4", *TONE, "-s", "256x300", frames=60)
    status, frames = interrupt_after(3, "long.mp4", "--out", "out.mp4")
    assert status == 130 and 3 <= len(frames) < 60
    assert probe("out.mp4")["video"]["times_us"] == times(frames)
    assert sorted(os.listdir()) == ["long.mp4", "out.mp4"]


def test_interrupt_ends_the_wait_for_a_silent_pipe():
    stream = Path(make_video("a.y4m", "-s", "32x32", frames=80)).read_bytes()
    status, frames = interrupt_after(1, "-", feed=stream)
    assert status == 130 and frames


def test_camera_runs_until_interrupted(camera_environment, clean_frame):
    status, frames = interrupt_after(4, "/dev/zero", "--out", "out.mp4", env=camera_environment)
    assert status == 0
    assert frame_error(frames[0], clean_frame) < 0.003
    # Frames that were dropped leave gaps in both the numbers and the times.
    assert times(frames) == [frame["frame"] * 20_000 for frame in frames]
    recorded = probe("out.mp4")["video"]["times_us"]
    assert [time - recorded[0] for time in recorded] == [
        t - times(frames)[0] for t in times(frames)
    ]


def test_a_camera_counts_the_frames_that_it_drops(camera_environment):
    # A group search takes far longer than a frame lasts.
    with open("log", "w") as log:
        options = {"env": camera_environment, "stderr": log}
        _, frames = interrupt_after(3, "/dev/zero", "--search", "group", **options)
    total = frames[-1]["frame"] + 1
    assert f"/dev/zero: dropped {total - len(frames)} of {total} frames" in Path("log").read_text()


def test_devices_that_are_not_cameras():
    assert "/dev/null: cannot use this device as a camera" in refusal("face", "/dev/null")
    assert "/dev/video9999" in refusal("face", "9999")


def test_a_terminal_gets_a_progress_bar_and_a_summary():
    make_video("long.mp4", "-s", "256x300", frames=30)
    master, terminal = pty.openpty()
    summary = lissom("face", SAMPLE, stdout=terminal)
    assert os.read(master, 4096).decode().strip() == f"{SAMPLE}: 1 face"
    assert "--json" in summary.stderr

    # The unread pipe holds the command up for long enough that it shows the bar.
    command = [LISSOM, "face", "long.mp4"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        process.stdout.peek()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.5)
        assert len(json_lines(process.stdout.read())) == 30
    os.close(terminal)
    shown = os.read(master, 1 << 16).decode()
    os.close(master)
    assert "#-" in shown and "%" in shown and "left" in shown
