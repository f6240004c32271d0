"""An installed Lissom, after its folder has been moved."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pymicro_wakeword
import pytest
from support.command import SAMPLE, json_lines, sample_photo
from support.paths import BUILD, MODELS, ROOT

APP = ROOT / "examples" / "face_app"
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
# A sanitizer build's libraries link only with the same compiler and flags.
COMPILER = [CACHE["CMAKE_CXX_COMPILER"], *shlex.split(CACHE["CMAKE_CXX_FLAGS"])]


def output(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    install = ["cmake", "--install", BUILD, "--prefix", "/opt/lissom"]
    output(*install, env=os.environ | {"DESTDIR": str(stage)})
    return (stage / "opt/lissom").rename(stage / "moved")


def configure(source, prefix, *options):
    toolchain = [f"-D{name}={CACHE[name]}" for name in ("CMAKE_CXX_COMPILER", "CMAKE_CXX_FLAGS")]
    return [
        "cmake",
        "-GNinja",
        "-S",
        source,
        "-B.",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *toolchain,
        *options,
    ]


def check_face_app(clean_frame, **options):
    line = output("./face_app", 512, 600, input=sample_photo().tobytes(), **options).decode()
    nose = np.array(clean_frame["faces"][0]["landmarks"][1][:2]) * (512, 600)
    assert line == "frame 0: nose at {:.1f} {:.1f}\n".format(*nose)


def test_layout(prefix):
    for path in [
        "include/lissom/tasks/face_landmarker.h",
        "include/lissom/format/options_generated.h",
        "include/tensorflow/lite/c/c_api.h",
        "share/doc/lissom/NOTICE",
        f"{CACHE['CMAKE_INSTALL_LIBDIR']}/libtensorflowlite_c.so",
    ]:
        assert (prefix / path).is_file(), path
    installed = {path.name for path in (prefix / "share/lissom/models").iterdir()}
    assert installed == {path.name for path in MODELS.glob("*.tflite")}


def test_command_uses_its_own_models_from_any_folder(prefix, tmp_path):
    (tmp_path / "lissom").symlink_to(prefix / "bin/lissom")
    options = {"env": os.environ | {"PATH": str(tmp_path)}, "cwd": "/"}
    (frame,) = json_lines(output("lissom", "face", SAMPLE, **options))
    assert len(frame["faces"][0]["landmarks"]) == 478

    # The source tree's models would serve too, so show that the installed ones come first.
    model = prefix / "share/lissom/models/face_landmark_with_attention.tflite"
    assert model.resolve().is_relative_to(prefix)
    kept = model.rename(model.with_suffix(".kept"))
    model.write_text("not a model")
    result = subprocess.run(["lissom", "face", SAMPLE], capture_output=True, text=True, **options)
    kept.replace(model)
    assert str(model) in result.stderr


def test_cmake_project_needs_no_other_package(prefix, clean_frame):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Protobuf", "absl", "hwy")]
    output(*configure(APP, prefix, *hidden))
    assert not re.search("protobuf|absl|libav", (output("ninja", "-v")).decode())
    check_face_app(clean_frame)


def test_absent_component_is_named(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\n"
        "find_package(lissom REQUIRED COMPONENTS graph)\n"
    )
    command = configure(tmp_path, prefix, "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON")
    message = subprocess.run(command, capture_output=True, text=True).stderr
    assert "graph needs protobuf" in message or "has no graph component" in message


def test_pkg_config(prefix, clean_frame):
    folder = prefix / CACHE["CMAKE_INSTALL_LIBDIR"] / "pkgconfig"
    environment = os.environ | {"PKG_CONFIG_PATH": str(folder)}

    def ask(*arguments):
        return shlex.split(output("pkg-config", *arguments, env=environment).decode())

    flags = ask("--cflags", "--libs", "lissom")
    output(*COMPILER, "-std=c++20", APP / "face_app.cc", *flags, "-o", "face_app")
    (models,) = ask("--variable=modeldir", "lissom")
    check_face_app(clean_frame, env=os.environ | {"LISSOM_MODEL_DIR": models})

    program = b'#include "tensorflow/lite/c/c_api.h"\nint main() { return !TfLiteVersion(); }'
    output(*COMPILER, "-xc", "-", *ask("--cflags", "--libs", "tensorflowlite_c"), input=program)
    output("./a.out", env=os.environ | {"LD_LIBRARY_PATH": str(folder.parent)})


@pytest.mark.skipif("-fsanitize" in CACHE["CMAKE_CXX_FLAGS"], reason="the guide uses plain cc")
def test_the_guide_swaps_tensorflow_lites_library(prefix, tmp_path):
    guide = (ROOT / "docs" / "swap.md").read_text()
    commands, shown = (
        "".join(re.findall(rf"```{kind}\n(.*?)```", guide, re.S)) for kind in ("sh", "text")
    )
    (tmp_path / ".local").symlink_to(prefix)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    stock = Path(pymicro_wakeword.__file__).parent / "lib"
    environment = os.environ | {"HOME": str(tmp_path), "TFLITE": str(stock)}
    printed = output("sh", "-ec", f"exec 2>&1\n{commands}", env=environment).decode().splitlines()
    assert len(shown.splitlines()) == 3
    assert {"failed", *shown.splitlines()} <= set(printed), printed
