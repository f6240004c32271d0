"""The package as it is installed, its types, and the examples."""

import os
import re
import shutil
import subprocess
import sys

import lissom
import numpy as np
import pytest
from support.command import make_video
from support.paths import BUILD, CORPUS, FULL, MODELS, ROOT, needs_corpus

SOURCES = ROOT / "bindings" / "python"


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_wheels_contents_work_elsewhere(tmp_path):
    """What pyproject.toml puts in a wheel, from the build at hand."""
    shutil.copytree(SOURCES / "lissom", tmp_path / "lissom")
    run("cmake", "--install", BUILD, "--component", "python", "--prefix", tmp_path)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "LISSOM_MODEL_DIR": ""}
    said = run(sys.executable, ROOT / "scripts" / "check_package.py", env=environment, cwd="/")
    assert said == f"lissom {lissom.__version__} works in {tmp_path / 'lissom'}\n"
    (module,) = tmp_path.glob("lissom/_native.*.so")
    assert run("nm", "-D", "--defined-only", "-j", module).split() == ["PyInit__native"]


@pytest.mark.skipif(not FULL, reason="each builds from scratch; set LISSOM_TEST_ALL=1")
@pytest.mark.parametrize("route", ["folder", "git", "sdist, then wheel"])
def test_pip_installs_it(route, tmp_path):
    source = f"git+file://{ROOT}" if route == "git" else ROOT
    if route.startswith("sdist"):
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    assert "works in" in run(ROOT / "scripts" / "check_wheel.sh", source, cwd=tmp_path)


def test_the_stub_names_what_the_module_has():
    def names(owner):
        return {name for name in vars(owner) if not name.startswith("_")}

    stub = (SOURCES / "lissom" / "_native.pyi").read_text()
    members = set(re.findall(r"^(?:def |class )?(\w+)[:(]", stub, re.MULTILINE))
    assert members == names(lissom._native)
    for name, body in re.findall(r"^class (\w+):\n((?: .*\n)+)", stub, re.MULTILINE):
        assert set(re.findall(r"def ([a-z]\w*)", body)) == names(getattr(lissom._native, name))


@needs_corpus
def test_the_guides_examples_run(python, tmp_path):
    pytest.importorskip("cv2")
    make_video(tmp_path / "video.mp4")
    for name, target in {
        "photo.jpg": MODELS / "grace_hopper.jpg",
        "model.tflite": CORPUS / "models" / "tflm_hello_world_float.tflite",
        "face_landmarker.task": CORPUS / "models" / "face_landmarker.task",
        "mediapipe": CORPUS / "graphs" / "mediapipe",
    }.items():
        (tmp_path / name).symlink_to(target)
    guide = (ROOT / "docs" / "python.md").read_text()
    program = "\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL))
    (tmp_path / "guide.py").write_text(program)
    printed = python("guide.py", cwd=tmp_path).splitlines()
    promised = re.findall(r"print\(.*\)  # (.*)", program)
    assert len(promised) > 5 and set(promised) <= set(printed)
    assert (tmp_path / "mesh.png").stat().st_size > 0


def offline_and_traced(log):
    """A prefix that gives a command only a loopback interface, and logs the addresses it tries."""
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"']
    prefix += ["-", "strace", "-f", "--seccomp-bpf", "-e", "connect,bind,sendto", "-o", str(log)]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0
    return prefix if works else []


def test_ray_spreads_a_folder_of_videos(python, portrait, tmp_path, monkeypatch):
    # Ray lowers its workers' priority, which starves them beside a build.
    monkeypatch.setenv("RAY_worker_niceness", "0")
    pytest.importorskip("cv2")
    parquet = pytest.importorskip("pyarrow.parquet")
    videos = tmp_path / "my videos"
    (videos / "more").mkdir(parents=True)
    make_video(videos / "a.mp4", frames=3)
    make_video(videos / "more" / "b.MOV", "-vf", "hflip", frames=4)
    make_video(videos / "nobody.mkv", "-vf", "drawbox=color=black:thickness=fill")
    (videos / "broken.mp4").write_text("not a video")
    example = ROOT / "examples" / "python" / "ray_videos.py"
    prefix = offline_and_traced(tmp_path / "calls")
    python(example, videos, tmp_path / "faces", "--workers", 2, before=prefix, timeout=600)
    if prefix:
        calls = (tmp_path / "calls").read_text()
        addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(.*?)"', calls)
        assert addresses and set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}

    rows = parquet.read_table(tmp_path / "faces").to_pylist()
    found = sorted((os.path.basename(r["video"]), r["frame"], r["timestamp_us"]) for r in rows)
    assert found == [(v, n, 100_000 * n) for v, c in (("a.mp4", 3), ("b.MOV", 4)) for n in range(c)]
    landmarker = lissom.FaceLandmarker(mode="image")
    for row in rows:
        (face,) = landmarker.process(portrait if "a.mp4" in row["video"] else portrait[:, ::-1])
        assert np.abs(np.reshape(row["landmarks"], (478, 3)) - face.landmarks).mean() < 0.004
    assert "exists already" in python(example, videos, tmp_path / "faces", status=2)
