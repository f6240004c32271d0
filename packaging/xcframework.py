"""Lays out TensorFlowLiteC.xcframework, and checks the layout of one."""

import plistlib
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from binaries import BadArtefact, read_binaries

NAME = "TensorFlowLiteC"
# Under tensorflow/lite. A framework's headers share one folder.
HEADERS = ("builtin_ops.h", "core/c/*.h", "delegates/xnnpack/xnnpack_delegate.h")
MODULE_MAP = f"""framework module {NAME} {{
  umbrella header "{NAME}.h"
  export *
  module * {{ export * }}
}}
"""
PLATFORMS = {"ios": "iPhoneOS", "iossimulator": "iPhoneSimulator"}


def describe(library: Path) -> dict[str, str | list[str]]:
    """The library's entry in the xcframework's Info.plist."""
    binaries = read_binaries(library)
    system = binaries[0].system
    if system not in PLATFORMS:
        raise BadArtefact(f"has a library for {system}, not iOS")
    processors = sorted(binary.processor for binary in binaries)
    is_simulator = system == "iossimulator"
    return {
        "LibraryIdentifier": f"ios-{'_'.join(processors)}{'-simulator' if is_simulator else ''}",
        "LibraryPath": f"{NAME}.framework",
        "BinaryPath": f"{NAME}.framework/{NAME}",
        "SupportedArchitectures": processors,
        "SupportedPlatform": "ios",
        **({"SupportedPlatformVariant": "simulator"} if is_simulator else {}),
    }


def assemble(prefixes: Sequence[Path], version: str, out: Path) -> None:
    """Each prefix holds one platform's lib/ and include/. `out` must not exist."""
    entries = [describe(prefix / "lib" / NAME) for prefix in prefixes]
    for prefix, entry in zip(prefixes, entries, strict=True):
        _write_framework(prefix, version, out / f"{entry['LibraryIdentifier']}/{NAME}.framework")
    _write_info(
        out, AvailableLibraries=entries, CFBundlePackageType="XFWK", XCFrameworkFormatVersion="1.0"
    )


def _write_info(bundle: Path, **fields: object) -> None:
    (bundle / "Info.plist").write_bytes(plistlib.dumps(fields))


def _write_framework(prefix: Path, version: str, framework: Path) -> None:
    (framework / "Headers").mkdir(parents=True)
    (framework / "Modules").mkdir()
    shutil.copy(prefix / "lib" / NAME, framework)
    root = prefix / "include" / "tensorflow" / "lite"
    umbrella = ""
    for header in sorted(path for pattern in HEADERS for path in root.glob(pattern)):
        text = re.sub(r'#include ".*/(.*)"', rf"#include <{NAME}/\1>", header.read_text())
        (framework / "Headers" / header.name).write_text(text)
        umbrella += f"#include <{NAME}/{header.name}>\n"
    (framework / "Headers" / f"{NAME}.h").write_text(umbrella)
    (framework / "Modules" / "module.modulemap").write_text(MODULE_MAP)
    binary = read_binaries(framework / NAME)[0]
    _write_info(
        framework,
        CFBundleExecutable=NAME,
        CFBundleIdentifier=f"lissom.{NAME}",
        CFBundleInfoDictionaryVersion="6.0",
        CFBundleName=NAME,
        CFBundlePackageType="FMWK",
        CFBundleShortVersionString=version,
        CFBundleSupportedPlatforms=[PLATFORMS[binary.system]],
        CFBundleVersion=version,
        MinimumOSVersion=binary.minimum_os,
    )


def faults(bundle: Path) -> Iterator[str]:
    """What is wrong with the files around the libraries."""
    info = plistlib.loads((bundle / "Info.plist").read_bytes())
    entries: list[Mapping[str, object]] = info.get("AvailableLibraries", [])
    if not entries:
        yield "lists no libraries"
    parts = (NAME, "Info.plist", "Modules/module.modulemap", f"Headers/{NAME}.h", "Headers/c_api.h")
    for entry in entries:
        framework = f"{entry.get('LibraryIdentifier')}/{NAME}.framework"
        if missing := [part for part in parts if not (bundle / framework / part).is_file()]:
            yield f"lacks {', '.join(missing)} in {framework}"
        elif entry != describe(bundle / framework / NAME):
            yield f"has an Info.plist that does not describe {framework}"
