"""Compiles models with the command, builds them for this machine, and runs them."""

import hashlib
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support.command import lissom
from support.models import Graph, as_array, build_model
from support.paths import ROOT
from support.runners import Lissom

DRIVER = ROOT / "tests" / "python" / "compile" / "driver.c"
RESET = "reset"
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
# For example "clang++-19 -O1 -fsanitize=address,undefined".
COMPILER = os.environ.get("LISSOM_TEST_CXX", "c++ -O0").split()


class InvokeError(RuntimeError):
    """A compiled model's invoke function failed."""


def call(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")[:8000]
    return result.stdout


def save(graphs, path):
    """Writes a Graph, a list of them or a file's bytes."""
    graphs = [graphs] if isinstance(graphs, Graph) else graphs
    path.write_bytes(graphs if isinstance(graphs, bytes) else build_model(*graphs))
    return path


@dataclass
class Compiled:
    folder: Path
    program: Path

    @property
    def report(self):
        return json.loads((self.folder / "model_report.json").read_text())

    @property
    def source(self):
        return (self.folder / "model.cc").read_text()

    def run(self, steps):
        """The bytes of all outputs. Each step is RESET or a list of inputs."""
        commands = b"".join(
            b"r" if step is RESET else b"i" + b"".join(as_array(x).tobytes() for x in step)
            for step in steps
        )
        result = subprocess.run([self.program], input=commands, capture_output=True, timeout=300)
        if result.returncode == 1:
            raise InvokeError(result.stderr.decode(errors="replace"))
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout


class Workshop:
    """Builds one model at a time, from compile_flags.txt, and compiles the library's files once."""

    def __init__(self, root):
        self.root = root
        self.folder = root / "model"

    def _object(self, source, flags):
        text = source.read_bytes() + repr(flags).encode()
        target = self.root / f"{hashlib.sha256(text).hexdigest()}.o"
        if not target.exists() or not source.is_relative_to(self.folder / "runtime"):
            launcher = filter(shutil.which, ["ccache"])
            name = os.path.relpath(source, self.folder)
            call(*launcher, *COMPILER, *flags, "-c", name, "-o", target, cwd=self.folder)
        return target

    def build(self, graphs, *options, sources=(), flags=()):
        path = save(graphs, self.root / "model.tflite")
        lissom("compile", path, "-o", self.folder, *options)
        flags = [*(self.folder / "compile_flags.txt").read_text().split(), *WARNINGS, *flags]
        sources = [*sorted(self.folder.rglob("*.cc")), *sources]
        with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", 1))) as pool:
            objects = list(pool.map(lambda source: self._object(source, flags), sources))
        driver = self._object(DRIVER, ["-xc", "-std=c99", "-pedantic", "-I.", *WARNINGS])
        # Without --gc-sections, so that the folder must hold all that its sources refer to.
        call(*COMPILER, driver, *objects, "-o", self.root / "program")
        return Compiled(self.folder, self.root / "program")

    def check(self, graphs, steps, *options):
        """The compiled model must give the portable interpreter's bits."""
        compiled = self.build(graphs, *options)
        model = (self.root / "model.tflite").read_bytes()
        actual = compiled.run(steps)
        interpreter = Lissom(model, cpu_backend=False)
        for number, step in enumerate(steps):
            if step is RESET:
                interpreter = Lissom(model, cpu_backend=False)
                continue
            for index, output in enumerate(interpreter.run(step)):
                same = actual[: output.nbytes] == output.tobytes()
                assert same, f"output {index} of step {number} differs"
                actual = actual[output.nbytes :]
        assert not actual
        return compiled
