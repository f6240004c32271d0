"""Checks the installed Python package: that it runs, is typed, and needs no file from elsewhere."""

import re
import subprocess
import sys
from pathlib import Path

import lissom
import numpy as np

GRAPH = """input_stream: "image" output_stream: "faces" node {
  calculator: "FaceLandmarkFrontCpu" input_stream: "IMAGE:image" output_stream: "LANDMARKS:faces"
}"""
# What every Linux has.
SYSTEM_LIBRARY = re.compile(r"ld-|lib(c|m|dl|rt|pthread|z|gcc_s|atomic|stdc\+\+)[.-]")


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"error: {fault}")


def main() -> None:
    package = Path(lissom.__file__).resolve().parent
    for name in "py.typed", "_native.pyi":
        require((package / name).is_file(), f"the package lacks {name}")

    blank, whole = np.zeros((64, 64, 3), np.uint8), [lissom.Region(0.5, 0.5, 1, 1)]
    landmarkers = [
        lissom.FaceLandmarker(min_presence_score=0),
        lissom.FaceLandmarker(min_presence_score=0, iris_pass=True, search="full_range"),
    ]
    for landmarker in landmarkers:
        (face,) = landmarker.process(blank, face_regions=whole)
        require(face.landmarks.shape == (478, 3), "the landmarker gave no mesh")
    interpreter = lissom.Interpreter(package / "models" / "face_landmark.tflite")
    interpreter.allocate_tensors()
    interpreter.invoke()
    require(lissom.Graph(text=GRAPH).process(blank) == {"faces": None}, "the graph saw a face")

    if sys.platform == "linux":
        lines = Path("/proc/self/maps").read_text().splitlines()
        for file in {Path(line[line.index("/") :]) for line in lines if "/" in line}:
            is_ours = file.suffix == ".tflite" or re.match("lib(absl|protobuf)", file.name)
            require(not is_ours or package in file.parents, f"{file} is not the package's own")
        for binary in package.rglob("*.so*"):
            for name in needed_by(binary):
                is_there = SYSTEM_LIBRARY.match(name) or (package / "libs" / name).is_file()
                require(is_there, f"{binary.name} needs {name}, which the package lacks")
    print(f"lissom {lissom.__version__} works in {package}")


def needed_by(binary: Path) -> list[str]:
    listing = subprocess.check_output(["objdump", "--private-headers", binary], text=True)
    return re.findall(r"NEEDED\s+(\S+)", listing)


if __name__ == "__main__":
    main()
