#!/usr/bin/env python3
"""Checks that libraries are fit to ship in an app. See docs/mobile.md."""

import argparse
import plistlib
import re
import sys
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import trial
import xcframework
from binaries import BadArtefact, Binary, read_binaries

ROOT = Path(__file__).resolve().parents[1]
ATTENTION_OPS = ("Landmarks2TransformMatrix", "TransformLandmarks", "TransformTensorBilinear")
CUSTOM_OPS = (
    *ATTENTION_OPS,
    "Convolution2DTransposeBias",
    "MaxPoolingWithArgmax2D",
    "MaxUnpooling2D",
    "Resampler",
    "TFLite_Detection_PostProcess",
)
ANDROID_PROCESSORS = {"arm64-v8a": "arm64", "x86_64": "x86_64"}
# What the NDK promises on every device. Anything else would have to be shipped beside the library.
ANDROID_LIBRARIES = re.compile(r"lib(c|m|dl|z|log|android|jnigraphics|EGL|GLESv[23])\.so")
JNI_LIBRARY = "liblissom_jni.so"
FORWARDER, FORWARDED = "libtensorflowlite_gpu_jni.so", "libtensorflowlite_jni.so"
MAX_UNPACKED_BYTES = 1 << 30


@dataclass(frozen=True)
class Settings:
    models: Path = ROOT / "build" / "models"
    max_bytes: int | None = None
    selected_ops: bool = False
    must_run: bool = False


@dataclass(frozen=True)
class Rules:
    exports: frozenset[str]
    custom_ops: tuple[str, ...]
    max_bytes: int
    has_c_api: bool = True


def declared_functions() -> frozenset[str]:
    """The allow-list: the functions in the C API's headers."""
    text = "".join(path.read_text() for path in (ROOT / "include" / "tensorflow").rglob("*.h"))
    pattern = r"^TFL_CAPI_EXPORT\s[^;]*?\s((?:TfLite|Lissom)\w+)[(;]"
    return frozenset(re.findall(pattern, text, re.MULTILINE))


def rules_for(name: str, binary: Binary, settings: Settings) -> Rules:
    # An x86-64 library holds each kernel for three instruction sets.
    limit = 3_000_000 if binary.processor == "x86_64" else 2_000_000
    if name == FORWARDER:
        return Rules(frozenset(), (), 100_000)
    if name == JNI_LIBRARY:
        limit = settings.max_bytes or limit + 3_000_000
        return Rules(frozenset({"JNI_OnLoad"}), CUSTOM_OPS, limit, has_c_api=False)
    ops = ATTENTION_OPS if settings.selected_ops else CUSTOM_OPS
    return Rules(declared_functions(), ops, settings.max_bytes or limit)


def listed(names: Collection[str]) -> str:
    shown = sorted(names)[:5]
    return ", ".join(shown) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def inspect(name: str, binary: Binary, rules: Rules) -> Iterator[str]:
    """The faults that show without running the library."""
    if binary.misaligned:
        yield f"has segments that are not aligned to 16 KB: {listed(binary.misaligned)}"
    if binary.debris:
        yield f"is not stripped: it has {listed(binary.debris)}"
    if extra := binary.exports - rules.exports:
        yield f"exports symbols that are not on the allow-list: {listed(extra)}"
    if missing := rules.exports - binary.exports:
        yield f"does not export {listed(missing)}"
    if absent := [op for op in rules.custom_ops if f"{op}\0".encode() not in binary.content]:
        yield f"lacks the custom ops {listed(absent)}"
    if len(binary.content) > rules.max_bytes:
        yield f"has {len(binary.content):,} bytes, over the budget of {rules.max_bytes:,}"
    if binary.own_name.rpartition("/")[2] != name:
        yield f"calls itself '{binary.own_name}', which is what apps linked with it would load"
    if name == FORWARDER and FORWARDED not in binary.needs:
        yield f"does not depend on {FORWARDED}"
    foreign = {need for need in binary.needs if not ANDROID_LIBRARIES.fullmatch(need)} - {FORWARDED}
    if binary.system == "android" and foreign:
        yield f"needs {listed(foreign)}, which Android does not provide"


class Verifier:
    """Prints a line for each good library, and one for each fault."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.failed = False

    def check(self, path: Path, label: str) -> None:
        """`path` is a library, an AAR, an xcframework or a folder that holds some."""
        try:
            if path.suffix == ".aar":
                self._check_aar(path, label)
            elif path.suffix == ".xcframework":
                self._check_xcframework(path, label)
            elif path.is_dir():
                self._check_folder(path, label)
            else:
                self._check_library(path, label)
        except BadArtefact as error:
            self._fail(label, str(error))
        except (OSError, zipfile.BadZipFile, plistlib.InvalidFileException) as error:
            self._fail(label, f"cannot be read: {error}")

    def _fail(self, label: str, fault: str) -> None:
        print(f"error: {label} {fault}", file=sys.stderr)
        self.failed = True

    def _check_folder(self, folder: Path, label: str) -> None:
        suffixes = (".so", ".dylib", ".aar", ".xcframework")
        found = sorted(path for path in folder.rglob("*") if path.suffix in suffixes)
        if not found:
            raise BadArtefact("holds no libraries")
        for path in found:
            self.check(path, f"{label}/{path.relative_to(folder)}")

    def _check_aar(self, path: Path, label: str) -> None:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
            if missing := {"AndroidManifest.xml", "classes.jar"} - set(archive.namelist()):
                self._fail(label, f"lacks {listed(missing)}")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise BadArtefact("would unpack to more than 1 GiB")
            archive.extractall(folder, [n for n in archive.namelist() if n.endswith(".so")])
            self._check_folder(Path(folder), label)

    def _check_xcframework(self, path: Path, label: str) -> None:
        for fault in xcframework.faults(path):
            self._fail(label, fault)
        for library in sorted(path.glob(f"*/*.framework/{xcframework.NAME}")):
            self.check(library, f"{label}/{library.relative_to(path)}")

    def _check_library(self, path: Path, label: str) -> None:
        for binary in read_binaries(path):
            subject = f"{label} ({binary.system}, {binary.processor})"
            rules = rules_for(path.name, binary, self.settings)
            faults = list(inspect(path.name, binary, rules))
            if ANDROID_PROCESSORS.get(path.parent.name, binary.processor) != binary.processor:
                faults.append("is in the folder for another processor")
            for fault in faults:
                self._fail(subject, fault)
            if not faults:
                outcome = self._try_out(path, binary) if rules.has_c_api else "not run: needs a JVM"
                print(f"ok: {subject}: {len(binary.content):,} bytes; {outcome}", flush=True)

    def _try_out(self, path: Path, binary: Binary) -> str:
        if tools := trial.find_tools(binary):
            trial.run_model(path, self.settings.models / trial.MODEL_NAME, *tools)
            return "ran the attention model"
        if self.settings.must_run:
            raise BadArtefact("cannot be run on this machine")
        return "not run: this machine cannot"


def verify(paths: Mapping[str, Path], settings: Settings) -> bool:
    """Messages name each path by its key."""
    verifier = Verifier(settings)
    for label, path in paths.items():
        verifier.check(path, label)
    return not verifier.failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="library, AAR, xcframework or folder")
    add("--models", type=Path, default=Settings.models, help=f"folder with {trial.MODEL_NAME}")
    add("--max-bytes", type=int, help="size budget for each library")
    add("--selected-ops", action="store_true", help="require only the attention model's custom ops")
    add("--must-run", action="store_true", help="fail if this machine cannot run a library")
    arguments = vars(parser.parse_args())
    paths = {str(path): path for path in arguments.pop("paths")}
    return 0 if verify(paths, Settings(**arguments)) else 1


if __name__ == "__main__":
    sys.exit(main())
