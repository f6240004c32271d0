#!/usr/bin/env python3
"""Builds Lissom's packages for Android or iOS, and verifies them. See docs/mobile.md."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import xcframework
from binaries import BadArtefact
from verify import ANDROID_PROCESSORS, JNI_LIBRARY, ROOT, Settings, verify

KOTLIN = ROOT / "bindings" / "kotlin"
AAR_FILES = Path(__file__).with_name("aar")
# What FaceLandmarker and the built-in face graphs load by default.
FACE_MODELS = (
    "face_detection_short_range",
    "face_detection_full_range_sparse",
    "face_landmark",
    "face_landmark_with_attention",
)
IOS_PRESETS = {"device": "ios-arm64", "simulator": "ios-simulator"}


def run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode != 0:
        sys.exit(f"error: this command failed: {shlex.join(map(str, command))}")


def project_version() -> str:
    return str(re.findall(r"lissom VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0])


def build(preset: str, arguments: argparse.Namespace) -> Path:
    """Returns a folder with the preset's stripped libraries in lib/, include/ and licenses/."""
    folder: Path = arguments.build / preset
    prefix = folder / "package"
    run("cmake", "--preset", preset, "-B", folder, "--log-level=WARNING", *arguments.cmake)
    run("cmake", "--build", folder, "--target", "mobile")
    shutil.rmtree(prefix, ignore_errors=True)
    run("cmake", "--install", folder, "--component", "mobile", "--strip", "--prefix", prefix)
    return prefix


def package_android(arguments: argparse.Namespace, out: Path) -> None:
    ndk = arguments.ndk
    if ndk is None or not (ndk / "build" / "cmake" / "android.toolchain.cmake").is_file():
        sys.exit("error: give the folder of the Android NDK with --ndk or ANDROID_NDK_HOME")
    os.environ["ANDROID_NDK_HOME"] = str(ndk)
    classes = arguments.build / "kotlin"
    maven = ["mvn", "--batch-mode", "--quiet", "--file", str(KOTLIN), f"-Dlissom.out={classes}"]
    run(*maven, "-Dmaven.test.skip", "package")

    contents = {path.name: path for path in AAR_FILES.iterdir()}
    contents["classes.jar"] = classes / "lissom.jar"
    for name in FACE_MODELS:
        contents[f"assets/lissom/{name}.tflite"] = arguments.models / f"{name}.tflite"
    drop_in = out / "tensorflowlite_c"
    for abi in arguments.abi or ANDROID_PROCESSORS:
        prefix = build(f"android-{abi}", arguments)
        contents[f"jni/{abi}/{JNI_LIBRARY}"] = prefix / "lib" / JNI_LIBRARY
        shutil.copytree(prefix / "lib", drop_in / "jni" / abi, ignore=lambda *_: [JNI_LIBRARY])
        for name in "include", "licenses":
            shutil.copytree(prefix / name, drop_in / name, dirs_exist_ok=True)
    contents |= {f"META-INF/lissom/{path.name}": path for path in (drop_in / "licenses").iterdir()}
    with zipfile.ZipFile(
        out / "lissom.aar", "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as aar:
        for name, path in sorted(contents.items()):
            aar.write(path, name)


def package_ios(arguments: argparse.Namespace, out: Path) -> None:
    if sys.platform != "darwin" and not arguments.cmake:
        sys.exit("error: the iOS package needs a Mac with Xcode")
    prefixes = [build(IOS_PRESETS[name], arguments) for name in arguments.slice or IOS_PRESETS]
    bundle = out / f"{xcframework.NAME}.xcframework"
    xcframework.assemble(prefixes, project_version(), bundle)
    shutil.copytree(prefixes[0] / "licenses", bundle / "licenses")


def folder(text: str) -> Path:
    return Path(text).expanduser().resolve()


def parse_arguments() -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    add = common.add_argument
    add("--out", type=folder, default=ROOT / "build" / "packages", help="where the packages go")
    add("--build", type=folder, default=ROOT / "build", help="where to compile")
    add("--models", type=folder, default=Settings.models, help="where `make models` put them")
    add("--selected-ops", action="store_true", help="verify a LISSOM_SELECTED_MODELS build")
    add("cmake", nargs="*", metavar="-- CMAKE_OPTION", help="passed to CMake")
    parser = argparse.ArgumentParser(description=__doc__)
    systems = parser.add_subparsers(required=True, dest="system")

    android = systems.add_parser("android", parents=[common], help="an AAR and the C library")
    android.add_argument("--ndk", type=folder, default=os.environ.get("ANDROID_NDK_HOME"))
    android.add_argument("--abi", action="append", choices=ANDROID_PROCESSORS, help="default: all")
    android.set_defaults(package=package_android)
    ios = systems.add_parser("ios", parents=[common], help="TensorFlowLiteC.xcframework")
    ios.add_argument("--slice", action="append", choices=IOS_PRESETS, help="default: both")
    ios.set_defaults(package=package_ios)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    # Earlier packages are replaced only by ones that pass.
    with tempfile.TemporaryDirectory(dir=arguments.out) as staging:
        arguments.package(arguments, Path(staging))
        made = sorted(Path(staging).iterdir())
        settings = Settings(arguments.models, selected_ops=arguments.selected_ops)
        if not verify({path.name: path for path in made}, settings):
            sys.exit("error: the packages failed verification, and were not kept")
        for path in made:
            if path.is_dir():
                shutil.rmtree(arguments.out / path.name, ignore_errors=True)
            print("wrote", path.replace(arguments.out / path.name))


if __name__ == "__main__":
    try:
        main()
    except BadArtefact as error:
        sys.exit(f"error: the build {error}")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
