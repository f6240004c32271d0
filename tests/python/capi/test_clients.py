"""Other people's bindings, unmodified, on Lissom's library."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model
from support.paths import BUILD, FULL, ROOT

LIBRARY = BUILD / "lib" / "libtensorflowlite_c.so"
WAKE_WORDS = {
    Model.ALEXA: "alexa",
    Model.HEY_JARVIS: "hey jarvis",
    Model.HEY_MYCROFT: "hey mycroft",
    Model.OKAY_NABU: "okay nabu",
}


def speak(text):
    """Speech with a second of silence on each side, as 16 kHz 16-bit samples."""
    # Voices in which TensorFlow Lite's own library hears each phrase.
    voice = "en-us+f4" if "jarvis" in text else "en-us"
    wave = subprocess.check_output(["espeak-ng", "-v", voice, "--stdout", text])
    samples = np.pad(np.frombuffer(wave, np.int16, offset=44), 22050)
    times = np.arange(0, len(samples), 22050 / 16000)
    return np.interp(times, np.arange(len(samples)), samples).astype(np.int16).tobytes()


def hears(model, text):
    detector = MicroWakeWord.from_builtin(model, libtensorflowlite_c_path=LIBRARY)
    assert detector.lib.LissomVersion
    frames = MicroWakeWordFeatures().process_streaming(speak(text))
    return any(detector.process_streaming(features) for features in frames)


@pytest.mark.parametrize("model", WAKE_WORDS)
def test_pymicro_wakeword_hears_only_its_wake_word(model):
    heard = [text for text in WAKE_WORDS.values() if hears(model, text)]
    assert heard == [WAKE_WORDS[model]]


@pytest.mark.skipif(not FULL or not shutil.which("cargo"), reason="needs LISSOM_TEST_ALL and cargo")
def test_the_tflitec_crate_passes_its_own_tests(tmp_path):
    for headers in (ROOT / "include", BUILD / "include"):
        shutil.copytree(headers / "tensorflow", tmp_path / "tensorflow", dirs_exist_ok=True)
    (tmp_path / "Cargo.toml").write_text(
        '[package]\nname = "client"\n[lib]\npath = "lib.rs"\n[dependencies]\ntflitec = "=0.7.0"\n'
    )
    listing = subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=tmp_path)
    crate = next(x for x in json.loads(listing)["packages"] if x["name"] == "tflitec")
    shutil.copytree(Path(crate["manifest_path"]).parent, tmp_path / "crate")
    settings = {"TFLITEC_PREBUILT_PATH": str(LIBRARY), "TFLITEC_HEADER_DIR": str(tmp_path)}
    # bindgen's generated tests are left out: with libclang 22 they fail even for stdio's FILE.
    report = subprocess.check_output(
        ["cargo", "test", "--lib", "--features=xnnpack", "--", "--skip=bindgen_test"],
        cwd=tmp_path / "crate",
        env=os.environ | settings | {"CARGO_TARGET_DIR": str(BUILD / "cargo")},
        text=True,
    )
    assert "test_interpreter_invoke_xnnpack ... ok" in report
