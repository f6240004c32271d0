"""Runs the Kotlin and Java tests, with the JVM checking every JNI call."""

import os
import re
import subprocess

import pytest
from support.paths import ROOT

from bench import jvm

pytestmark = pytest.mark.skipif(not jvm.IS_BUILT, reason="configure with -DLISSOM_BUILD_JNI=ON")

TEST_SOURCES = sorted((jvm.SOURCES / "src" / "test").rglob("*Test.*"))
# They load native code that is not Lissom's, and that the JVM has warnings about.
WITH_OTHER_NATIVE_CODE = {"AndroidTest", "GuideTest", "TextureTest"}


def run_junit(fixtures, name, *options, more_classes=()):
    options += (
        "-Xcheck:jni",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        f"-Dlissom.fixtures={fixtures}",
    )
    done = subprocess.run(
        jvm.java(
            *options, "org.junit.runner.JUnitCore", f"lissom.{name}", more_classes=more_classes
        ),
        cwd=fixtures,
        env=os.environ
        | {
            "LISSOM_GPU_CACHE": str(fixtures / "gpu"),
            "LC_ALL": "C.UTF-8",
            "LIBGL_ALWAYS_SOFTWARE": "1",
        },
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    report = re.sub(r"\tat (org\.junit|java\.base|kotlin\.test).*\n", "", done.stdout)
    if done.returncode != 0 or not re.search(r"^OK \([1-9]", report, re.MULTILINE):
        pytest.fail(report[-8000:], pytrace=False)
    # A warning's first frame is the native method that caused it.
    culprits = re.findall(r"WARNING.*\n(?:\tat (\S+))?", done.stdout)
    if name in WITH_OTHER_NATIVE_CODE:
        culprits = [frame for frame in culprits if frame.startswith("lissom.")]
    assert culprits == [], report


@pytest.mark.parametrize("name", [path.stem for path in TEST_SOURCES if path.stem != "AndroidTest"])
def test_on_the_desktop(fixtures, name):
    run_junit(fixtures, name)


def test_on_robolectric(fixtures, tmp_path):
    model = (fixtures / "subtract.tflite").read_bytes()
    app = tmp_path / "app.apk"
    assets = {
        "stored.tflite": model,
        "compressed.bin": model,
        "lissom/iris_landmark.tflite": b"not a model",
        "lissom/inner/note.txt": b"text",
    }
    (tmp_path / "assets" / "lissom" / "inner").mkdir(parents=True)
    for name, content in assets.items():
        (tmp_path / "assets" / name).write_bytes(content)
    (android,) = (path for path in jvm.class_path() if path.name.startswith("android-all"))
    manifest = ROOT / "packaging" / "aar" / "AndroidManifest.xml"
    pack = ["-M", manifest, "-I", android, "-A", tmp_path / "assets", "-0", "tflite", "-F", app]
    subprocess.run(["aapt", "package", *pack], check=True)
    settings = tmp_path / "com" / "android" / "tools" / "test_config.properties"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"android_resource_apk={app}\n")
    # Maven has fetched Android's classes, so Robolectric need not.
    options = ["offline=true", f"dependency.dir={jvm.OUT / 'robolectric'}", "conscryptMode=OFF"]
    options = [f"-Drobolectric.{option}" for option in options]
    run_junit(
        fixtures,
        "AndroidTest",
        "--add-opens=java.base/java.io=ALL-UNNAMED",
        *options,
        more_classes=(tmp_path,),
    )


def test_the_guides_examples_are_in_the_tests():
    def lines(text):
        return "\n".join(line.strip() for line in text.splitlines() if line.strip())

    tested = lines("".join(path.read_text() for path in TEST_SOURCES))
    guide = (ROOT / "docs" / "android.md").read_text()
    examples = re.findall(r"```(?:kotlin|java)\n(.*?)```", guide, re.DOTALL)
    assert len(examples) >= 6
    assert [example for example in examples if lines(example) not in tested] == []
