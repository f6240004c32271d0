"""packaging/package.py from end to end, with Zig's Clang standing in for the NDK and Xcode.

The builds take minutes, so they need LISSOM_TEST_ALL=1, and `zig` 0.13 on the PATH. They fetch the
pinned dependencies, unless LISSOM_MOBILE_OPTIONS has CMake options that name copies.
"""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.packages import package
from support.paths import FULL, ROOT

STAND_INS = ROOT / "tests" / "mobile"
OPTIONS = [
    f"-DZIG={shutil.which('zig')}",
    *shlex.split(os.environ.get("LISSOM_MOBILE_OPTIONS", "")),
]

slow = pytest.mark.skipif(
    not (FULL and shutil.which("zig")), reason="needs LISSOM_TEST_ALL=1 and zig"
)


def build(system, out, *arguments):
    done = package(
        system, "--build", ROOT / "build" / "stand-in", "--out", out, *arguments, *OPTIONS
    )
    assert done.returncode == 0, re.sub(r"(?m)^\[\d+/\d+\].*\n", "", done.stderr)[-4000:]
    return done.stdout


def test_says_what_it_needs(tmp_path):
    done = package("android", "--ndk", tmp_path, "--out", tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "ANDROID_NDK_HOME" in done.stderr


@slow
@pytest.mark.parametrize("abi", ["arm64-v8a", "x86_64"])
def test_android(tmp_path, abi):
    report = build("android", tmp_path, "--ndk", STAND_INS / "ndk", "--abi", abi, "--")
    ran = re.findall(r"/(libtensorflowlite_\w+)\.so .* ran the attention model", report)
    assert ran == ["libtensorflowlite_c", "libtensorflowlite_gpu_jni", "libtensorflowlite_jni"]
    assert (tmp_path / "tensorflowlite_c/include/tensorflow/lite/c/c_api.h").is_file()
    with zipfile.ZipFile(tmp_path / "lissom.aar") as aar, aar.open("classes.jar") as classes:
        assert {
            "AndroidManifest.xml",
            "META-INF/lissom/LICENSE.protobuf",
            "R.txt",
            "proguard.txt",
            "assets/lissom/face_landmark_with_attention.tflite",
            f"jni/{abi}/liblissom_jni.so",
        } <= set(aar.namelist())
        assert "lissom/android/Frames.class" in zipfile.ZipFile(classes).namelist()
        library = Path(aar.extract(f"jni/{abi}/liblissom_jni.so", tmp_path))
    if abi == platform.machine():
        tests = [sys.executable, "-m", "pytest", "-q", ROOT / "tests" / "python" / "kotlin"]
        subprocess.run(tests, env=os.environ | {"LISSOM_JNI": str(library.parent)}, check=True)


@slow
@pytest.mark.parametrize(
    ("name", "folder"), [("device", "ios-arm64"), ("simulator", "ios-arm64_x86_64-simulator")]
)
def test_ios(tmp_path, name, folder):
    build("ios", tmp_path, "--slice", name, "--", "--toolchain", STAND_INS / "xcode.cmake")
    library = (
        tmp_path / f"TensorFlowLiteC.xcframework/{folder}/TensorFlowLiteC.framework/TensorFlowLiteC"
    )
    # The stand-in links no system library, so it cannot tell what is missing from Lissom itself.
    list_undefined = ["llvm-nm-19", "--arch=all", "--undefined-only", "--just-symbol-name", library]
    undefined = subprocess.check_output(list_undefined, text=True)
    assert "_mmap" in undefined
    assert re.findall(r"^_.*(?:lissom|TfLite|hwy).*", undefined, re.MULTILINE) == []
