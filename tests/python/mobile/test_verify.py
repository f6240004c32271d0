"""packaging/verify.py accepts the real library, and names the fault in each bad one."""

import plistlib
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.packages import PACKAGING, verify
from support.paths import BUILD, ROOT

REAL_LIBRARY = BUILD / "lib" / "libtensorflowlite_c.so"
OPS = [
    "Convolution2DTransposeBias",
    "Landmarks2TransformMatrix",
    "MaxPoolingWithArgmax2D",
    "MaxUnpooling2D",
    "Resampler",
    "TFLite_Detection_PostProcess",
    "TransformLandmarks",
    "TransformTensorBilinear",
]
ANDROID_NOTE = '__attribute__((used, section(".note.android.ident"))) static const int note[3];'
ALIGNED = "-Wl,-z,max-page-size=16384"

needs_llvm = pytest.mark.skipif(not shutil.which("ld64.lld-19"), reason="needs clang-19 and lld-19")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def source(omit="", extra=""):
    """C for a library that has the real one's exports and op names, and does nothing."""
    exports = run("nm", "-D", "--defined-only", "--format=just-symbols", REAL_LIBRARY).split()
    lines = [f"const char* {name}(void) {{ return 0; }}" for name in exports]
    lines += [f'__attribute__((used)) static const char k{op}[] = "{op}";' for op in OPS]
    return "\n".join(line for line in lines if not omit or omit not in line) + "\n" + extra


def android_library(path, text, *flags, processor="aarch64"):
    path.parent.mkdir(parents=True, exist_ok=True)
    target = f"--target={processor}-linux-android24"
    link = ["-fuse-ld=lld", "-nostdlib", "-shared", f"-Wl,-soname,{path.name}", ALIGNED]
    run(
        "clang-19",
        target,
        *link,
        "-xc",
        "-",
        "-xnone",
        *flags,
        "-o",
        path,
        input=text + ANDROID_NOTE,
    )
    return path


def apple_library(path, text, triple="arm64-apple-ios14.0", strip=True):
    path.parent.mkdir(parents=True, exist_ok=True)
    link = ["-fuse-ld=lld", "-nostdlib", "-dynamiclib", "-install_name", f"@rpath/{path.name}"]
    run("clang-19", f"--target={triple}", *link, "-xc", "-", "-o", path, input=text)
    if strip:
        run("llvm-strip-19", "-x", path)
    return path


def assert_only_fault(path, fault, *options):
    done = verify(path, *options)
    assert done.returncode == 1
    assert re.fullmatch(f"error: .*{fault}.*\n", done.stderr), done.stderr


@pytest.fixture
def stripped(tmp_path):
    if "__asan" in run("nm", "-D", REAL_LIBRARY):
        pytest.skip("a sanitizer build is not for shipping")
    run("strip", REAL_LIBRARY, "-o", tmp_path / REAL_LIBRARY.name)
    return tmp_path / REAL_LIBRARY.name


def test_accepts_and_runs_the_real_library(stripped):
    done = verify(stripped, "--must-run")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("ran the attention model\n")


def test_rejects_a_library_whose_custom_op_is_only_a_name(stripped):
    name = b"TransformLandmarks\0"
    stripped.write_bytes(stripped.read_bytes().replace(name, name.swapcase()) + name)
    assert_only_fault(stripped, "cannot run .*TransformLandmarks")


def test_rejects_wrong_results(stripped, tmp_path):
    model = ROOT / "build" / "models" / "face_landmark.tflite"
    (tmp_path / "face_landmark_with_attention.tflite").symlink_to(model)
    assert_only_fault(stripped, "wrong results", "--models", tmp_path)


def test_rejects_damaged_and_missing_files(stripped, tmp_path):
    stripped.write_bytes(stripped.read_bytes()[:100_000])
    assert_only_fault(stripped, "truncated")
    assert_only_fault(PACKAGING / "probe.c", "not an ELF or Mach-O file")
    assert_only_fault(tmp_path / "absent.so", "cannot be read")
    assert_only_fault(stripped.rename(tmp_path / "not_a_zip.aar"), "cannot be read")
    assert_only_fault(ROOT / "docs", "holds no libraries")


@needs_llvm
@pytest.mark.parametrize(
    ("fault", "changes", "flags"),
    [
        ("not aligned to 16 KB", {}, ["-s", "-Wl,-z,max-page-size=4096"]),
        ("not stripped", {}, []),
        ("not on the allow-list: TfLiteStray", {"extra": "void TfLiteStray(void) {}"}, ["-s"]),
        ("does not export TfLiteVersion", {"omit": "TfLiteVersion"}, ["-s"]),
        ("lacks the custom ops Resampler", {"omit": "Resampler"}, ["-s"]),
        ("over the budget", {"extra": "__attribute__((used)) static char a[1<<21] = {1};"}, ["-s"]),
        ("calls itself 'libother.so'", {}, ["-s", "-Wl,-soname,libother.so"]),
    ],
)
def test_rejects_a_bad_elf_library(tmp_path, fault, changes, flags):
    path = android_library(tmp_path / "libtensorflowlite_jni.so", source(**changes), *flags)
    assert_only_fault(path, fault)


@needs_llvm
def test_options_change_the_rules(tmp_path):
    path = android_library(tmp_path / "libtensorflowlite_c.so", source(omit="Resampler"), "-s")
    assert "(android, arm64)" in verify(path, "--selected-ops").stdout
    assert_only_fault(path, "over the budget of 1,000", "--selected-ops", "--max-bytes=1000")
    assert_only_fault(path, "cannot be run", "--selected-ops", "--must-run")


@needs_llvm
def test_checks_what_android_libraries_depend_on(tmp_path):
    forwarder = android_library(tmp_path / "libtensorflowlite_gpu_jni.so", "", "-s")
    assert_only_fault(forwarder, "does not depend on libtensorflowlite_jni.so")
    runtime = android_library(tmp_path / "libc++_shared.so", "")
    path = android_library(tmp_path / "libtensorflowlite_c.so", source(), "-s", runtime)
    assert_only_fault(path, r"needs libc\+\+_shared.so")


@needs_llvm
def test_looks_inside_an_aar(tmp_path):
    def aar(abi, others=("AndroidManifest.xml", "classes.jar"), flags=("-s",)):
        text = source(omit="return", extra="void JNI_OnLoad(void) {}")
        library = android_library(tmp_path / "liblissom_jni.so", text, *flags)
        with zipfile.ZipFile(tmp_path / "a.aar", "w") as archive:
            archive.write(library, f"jni/{abi}/{library.name}")
            for name in others:
                archive.writestr(name, "")
        return tmp_path / "a.aar"

    assert verify(aar("arm64-v8a")).returncode == 0
    assert_only_fault(aar("arm64-v8a", flags=()), "jni/arm64-v8a/liblissom_jni.so .* not stripped")
    assert_only_fault(aar("x86_64"), "folder for another processor")
    assert_only_fault(aar("arm64-v8a", others=["AndroidManifest.xml"]), "lacks classes.jar")


@needs_llvm
def test_checks_each_processor_of_a_mach_o_library(tmp_path):
    stray = source(extra="void Stray(void) {}")
    parts = [
        apple_library(
            tmp_path / "a" / "TensorFlowLiteC", source(), "arm64-apple-ios14.0-simulator"
        ),
        apple_library(tmp_path / "b" / "TensorFlowLiteC", stray, "x86_64-apple-ios14.0-simulator"),
    ]
    run("llvm-lipo-19", "-create", *parts, "-output", tmp_path / "TensorFlowLiteC")
    assert_only_fault(tmp_path / "TensorFlowLiteC", r"\(iossimulator, x86_64\) .*allow-list: Stray")
    assert_only_fault(apple_library(parts[0], source(), strip=False), "not stripped")


@pytest.fixture
def xcframework(tmp_path):
    """Assembled by the packaging code, around libraries that do nothing."""
    triples = {"device": "arm64-apple-ios14.0", "simulator": "arm64-apple-ios14.0-simulator"}
    for name, triple in triples.items():
        apple_library(tmp_path / name / "lib" / "TensorFlowLiteC", source(), triple)
        for headers in (ROOT / "include", BUILD / "include"):
            shutil.copytree(
                headers / "tensorflow",
                tmp_path / name / "include" / "tensorflow",
                dirs_exist_ok=True,
            )
    bundle = tmp_path / "TensorFlowLiteC.xcframework"
    script = (
        "import pathlib, sys, xcframework\n"
        "*prefixes, out = map(pathlib.Path, sys.argv[1:])\n"
        "xcframework.assemble(prefixes, '1.2', out)"
    )
    run(sys.executable, "-c", script, *(tmp_path / name for name in triples), bundle, cwd=PACKAGING)
    return bundle


@needs_llvm
def test_an_xcframework_imports_as_a_module(xcframework, tmp_path):
    assert verify(xcframework).stdout.count("ok: ") == 2
    device, simulator = plistlib.loads((xcframework / "Info.plist").read_bytes())[
        "AvailableLibraries"
    ]
    assert (device["LibraryIdentifier"], device["SupportedPlatform"]) == ("ios-arm64", "ios")
    assert simulator["SupportedPlatformVariant"] == "simulator"
    modules = ["-fmodules", f"-fmodules-cache-path={tmp_path}", f"-F{xcframework / 'ios-arm64'}"]
    strict = ["-Werror", "-Wquoted-include-in-framework-header", "-fsyntax-only"]
    program = (
        "@import TensorFlowLiteC; void f(void) { TfLiteXNNPackDelegateCreate(0); TfLiteVersion(); }"
    )
    run("clang-19", *modules, *strict, "-xobjective-c", "-", input=program)


@needs_llvm
def test_rejects_an_incomplete_or_mislabelled_xcframework(xcframework):
    device, simulator = sorted(xcframework.glob("*/*.framework"), key=lambda path: len(str(path)))
    original = (device / "TensorFlowLiteC").read_bytes()
    shutil.copy(simulator / "TensorFlowLiteC", device)
    assert_only_fault(xcframework, "does not describe ios-arm64/")
    (device / "TensorFlowLiteC").write_bytes(original)
    (simulator / "Modules" / "module.modulemap").unlink()
    assert_only_fault(xcframework, "lacks Modules/module.modulemap")
