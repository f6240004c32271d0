"""Folders, and the safety of the files that the command writes."""

import os
import resource
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.command import SAMPLE, face, json_lines, lissom, probe, refusal


@pytest.fixture
def photo():
    return Path(shutil.copy(SAMPLE, "photo.jpg"))


@pytest.fixture
def album(clip):
    folder = Path("album")
    (folder / "subfolder").mkdir(parents=True)
    for name in "b.JPG", "a.jpg", "no extension", ".hidden.jpg", "subfolder/c.jpg":
        shutil.copy(SAMPLE, folder / name)
    shutil.copy(clip, folder / "clip.mp4")
    Image.new("RGB", (64, 48)).save(folder / "blank.tif")
    (folder / "notes.txt").write_text("BMW")
    os.mkfifo(folder / "pipe.jpg")
    return folder


def test_folder(album):
    frames = face(album, "--out", "new/drawn")
    names = ["a.jpg", "b.JPG", "blank.tif", *["clip.mp4"] * 5, "no extension"]
    assert [frame["source"] for frame in frames] == [f"album/{name}" for name in names]
    assert [frame["frame"] for frame in frames] == [0, 0, 0, 0, 1, 2, 3, 4, 0]
    # No face is tracked from one file into the next.
    assert frames[0]["faces"] == frames[1]["faces"] == frames[-1]["faces"]
    drawn = ["a.jpg", "b.JPG", "blank.tif.png", "clip.mp4", "no extension.png"]
    assert sorted(os.listdir("new/drawn")) == drawn
    assert len(probe("new/drawn/clip.mp4")["video"]["times_us"]) == 5


def test_a_bad_file_does_not_stop_a_folder(album):
    (album / "a.jpg").write_bytes(SAMPLE.read_bytes()[:5000])
    message = refusal("face", album, "--json", "all.jsonl", "--out", "drawn")
    assert "album/a.jpg: the JPEG file is damaged" in message and "1 of 5 inputs failed" in message
    assert len(json_lines(Path("all.jsonl").read_bytes())) == 8
    assert len(os.listdir("drawn")) == 4


def test_folder_mistakes(album):
    os.mkdir("empty")
    assert "no photos or videos" in refusal("face", "empty")
    assert "must name a folder" in refusal("face", album, "--out", "a.png")
    assert "would overwrite the input album/a.jpg" in refusal("face", album, "--out", album)
    assert (album / "a.jpg").read_bytes() == SAMPLE.read_bytes()
    message = refusal("face", album / "a.jpg", shutil.copy(SAMPLE, "a.jpg"), "--out", "drawn")
    assert "two outputs would both be written to drawn/a.jpg" in message


def test_a_failed_run_keeps_the_old_outputs(photo):
    Path("bad.jpg").write_bytes(SAMPLE.read_bytes()[:5000])
    for name in "old.png", "old.json":
        Path(name).write_text("old")
    refusal("face", "bad.jpg", "--out", "old.png", "--json", "old.json")
    refusal("face", "bad.jpg", "bad.jpg", "--json", "old.json")
    refusal("face", photo, "--out", "old.png", "--json", "old.json", "--model", "bad.jpg")
    refusal("face", photo, "--out", "old.png", "--json", "/dev/full")
    refusal("face", photo, "--out", "/dev/full", "--json", "old.json")
    assert Path("old.png").read_text() == Path("old.json").read_text() == "old"
    assert len(os.listdir()) == 4


@pytest.mark.parametrize("option", ["--json", "--out"])
@pytest.mark.parametrize("name", ["photo.jpg", "here/./photo.jpg", "soft.jpg", "hard.jpg"])
def test_no_output_overwrites_an_input(photo, option, name):
    os.symlink(".", "here")
    os.symlink(photo, "soft.jpg")
    os.link(photo, "hard.jpg")
    assert "would overwrite the input photo.jpg" in refusal("face", photo, option, name)
    assert photo.read_bytes() == SAMPLE.read_bytes()


def test_redirections_count_as_files(photo):
    with photo.open("ab") as stdout:
        assert "would overwrite" in refusal("face", photo, stdout=stdout)
    with photo.open("rb") as stdin:
        assert "would overwrite" in refusal("face", "-", "--out", photo, stdin=stdin)
    Path("log").write_text("{}\n")
    with open("log", "ab") as stdout:
        lissom("face", photo, "--json", "/dev/stdout", stdout=stdout)
    assert len(json_lines(Path("log").read_bytes())) == 2


@pytest.mark.parametrize("json, out", [("a.png", "./a.png"), ("-", "-"), ("link", "a.png")])
def test_two_outputs_cannot_share_a_file(photo, json, out):
    os.symlink("a.png", "link")
    assert "two outputs would both be written" in refusal(
        "face", photo, "--json", json, "--out", out
    )


def test_replacing_keeps_links_and_permissions(photo):
    Path("real.json").write_text("old")
    os.chmod("real.json", 0o660)
    os.symlink("real.json", "link.json")
    lissom("face", photo, "--json", "link.json", "--out", "new.png", umask=0o027)
    assert Path("link.json").is_symlink() and len(json_lines(Path("real.json").read_bytes())) == 1
    assert [os.stat(name).st_mode & 0o777 for name in ("real.json", "new.png")] == [0o660, 0o640]


def test_unwritable_outputs_are_named(photo):
    assert "cannot write no/a.png: No such file" in refusal("face", photo, "--out", "no/a.png")
    assert "cannot write .: Is a directory" in refusal("face", photo, "--json", ".")
    assert "cannot write /dev/full: No space left" in refusal("face", photo, "--json", "/dev/full")


def test_running_out_of_space_in_a_video(clip):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    Path("old.mp4").write_text("old")
    message = refusal("face", clip, "--out", "old.mp4", preexec_fn=limit_file_size)
    assert "cannot write old.mp4: File too large" in message
    assert os.listdir() == ["old.mp4"] and Path("old.mp4").read_text() == "old"


def test_a_closed_pipe_is_reported(album):
    read_end, write_end = os.pipe()
    os.close(read_end)
    message = refusal("face", album, stdout=write_end)
    os.close(write_end)
    assert message == "lissom: cannot write to standard output: Broken pipe\n"
