"""The generated folder: its names, its build, and the files that it must leave alone."""

import os
import shutil
import struct
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support.command import lissom, refusal
from support.compiled import InvokeError, call, save
from support.models import Graph, build_model, const, feed, one_op, out
from support.paths import LISSOM

APP = Path(__file__).with_name("app")
SPITEFUL = b'*/ "); \\\n#error a\r#error b ??/\n\xff\0 ${x} @ %s \\'


def largest(size=4, dtype=np.float32):
    window = {"filter_height": size, "filter_width": 1, "stride_h": 1, "stride_w": 1, "padding": 1}
    return one_op("MAX_POOL_2D", [feed(np.ones((1, size, 1, 1), dtype), scale=1.0)], **window)


def running_sum(size=4, declared=None):
    result = out(np.float32, [declared or size])
    return one_op("RunningSum", [np.ones(size, np.float32)], result, custom=struct.pack("<f", 0.5))


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def test_two_models_and_a_custom_op_build_into_one_program(tmp_path):
    """With a copy of the command alone, away from the sources and the build."""
    source = shutil.copytree(APP, tmp_path / "my app")
    command = shutil.copy(LISSOM, tmp_path)
    for name, graph in (("sums", running_sum()), ("largest", largest(dtype=np.float32))):
        call(command, "compile", save(graph, tmp_path / f"{name}.tflite"), "-o", source / name)
    call("cmake", "-GNinja", "-S", source, "-B", tmp_path / "build", "-DCMAKE_CXX_FLAGS=-O0")
    call("cmake", "--build", tmp_path / "build")
    assert call(tmp_path / "build" / "two_models").split() == [b"1.5", b"3", b"1.5"]

    headers = call("ninja", "-C", tmp_path / "build", "-t", "deps").decode().splitlines()
    ours = [line for line in headers if "flatbuffers/" in line or "lissom/" in line]
    assert ours and all("my app" in line for line in ours)


def test_a_custom_op_that_does_not_fit_says_why(workshop, tmp_path):
    source = tmp_path / "op.cc"
    source.write_text((APP / "running_sum.cc").read_text().replace("sums_custom", "model_custom"))
    compiled = workshop.build(running_sum(4, declared=5), sources=[source])
    with pytest.raises(InvokeError, match=r"RunningSum\): output 0 has shape \[4\], but .* \[5\]"):
        compiled.run([[np.ones(4, np.float32)]])
    compiled = workshop.build(running_sum(100), sources=[source])
    with pytest.raises(InvokeError, match=r"CUSTOM_OP_BYTES is 256, but must be at least 4\d\d"):
        compiled.run([[np.ones(100, np.float32)]])


def test_names_stay_text(workshop, tmp_path):
    graph = Graph()
    pooled = largest(dtype=np.int8).nodes[0]
    graph.nodes.append(pooled)
    graph.op("placeholder", [*pooled.outputs, const([1])], out(np.int8, [1]), custom=b"")
    tree = schema.ModelT.InitFromPackedBuf(build_model(graph))
    for tensor in tree.subgraphs[0].tensors:
        tensor.name = SPITEFUL
    tree.operatorCodes[1].customCode = SPITEFUL
    builder = flatbuffers.Builder()
    builder.Finish(tree.Pack(builder), file_identifier=b"TFL3")
    source = tmp_path / "op.cc"
    source.write_text(
        """#include "model_custom_ops.h"
        const lissom::Op lissom::custom::kErrorAErrorBXS = {
            .prepare = [](lissom::PrepareContext& context, void*) {
              return lissom::Unsupported("{} bytes", context.def().id().custom_name.size());
            }};"""
    )
    compiled = workshop.build(bytes(builder.Output()), sources=[source])
    assert compiled.report["nodes"][1]["op"] == SPITEFUL.decode(errors="replace")
    assert compiled.source.isascii()
    with pytest.raises(InvokeError, match=r'^node 1 \(\*/ "\); \\\n#error a'):
        compiled.run([[np.ones(4, np.int8)]])


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("Wake-Word.v2", "Wake_Word_v2"),
        ("3d", "model_3d"),
        ("math", "model_math"),
        ("模型", "model"),
    ],
)
def test_the_name_comes_from_the_file(tmp_path, stem, name):
    lissom("compile", save(largest(dtype=np.int8), tmp_path / f"{stem}.tflite"), "-o", tmp_path)
    assert f"int {name}_invoke(void);" in (tmp_path / f"{name}.h").read_text()


@pytest.mark.parametrize("name", ["", "2x", "a-b", "../a", "a;b", "stdint", "all", "x" * 65])
def test_bad_names_are_refused(tmp_path, name):
    model = save(largest(), tmp_path / "m.tflite")
    assert f"the name '{name}'" in refusal("compile", model, "-o", tmp_path / "out", "--name", name)


@pytest.fixture
def generated(tmp_path):
    """A model, and a folder that it has been compiled into."""
    model = save(one_op("NEG", [[1.0]]), tmp_path / "m.tflite")
    lissom("compile", model, "-o", tmp_path / "out")
    return model, tmp_path / "out"


def test_compiling_again_touches_nothing(generated):
    model, folder = generated
    before = contents(folder)
    os.utime(folder / "m.cc", (0, 0))
    lissom("compile", model, "-o", folder)
    assert contents(folder) == before
    assert (folder / "m.cc").stat().st_mtime == 0


def test_a_new_model_replaces_only_what_was_generated(generated, tmp_path):
    model, folder = generated
    (node_file,) = (folder / "nodes").iterdir()
    kept = {Path("notes.txt"): b"mine", node_file.relative_to(folder): b"// edited"}
    for path, data in kept.items():
        (folder / path).write_bytes(data)
    (folder / "m.h").write_bytes((folder / "m.h").read_bytes().replace(b"\n", b"\r\n"))
    save(largest(dtype=np.int8), model)
    lissom("compile", model, "-o", folder)
    lissom("compile", model, "-o", tmp_path / "fresh")
    assert contents(folder) == contents(tmp_path / "fresh") | kept
    assert not (folder / "runtime" / "flatbuffers").exists()


def test_an_edited_file_stops_it(generated):
    model, folder = generated
    with (folder / "m.cc").open("a") as file:
        file.write("// mine\n")
    before = contents(folder)
    save(largest(), model)
    assert "m.cc has been edited" in refusal("compile", model, "-o", folder)
    assert contents(folder) == before


def test_another_model_or_project_is_left_alone(generated, tmp_path):
    model, folder = generated
    assert "holds the model 'm'" in refusal("compile", model, "-o", folder, "--name", "other")
    project = tmp_path / "project"
    project.mkdir()
    (project / "CMakeLists.txt").write_text("mine")
    assert "CMakeLists.txt exists" in refusal("compile", model, "-o", project)
    assert contents(project) == {Path("CMakeLists.txt"): b"mine"}
    assert "m.tflite" in refusal("compile", model, "-o", model)


def test_the_list_cannot_name_files_outside_the_folder(generated, tmp_path):
    model, folder = generated
    outside = shutil.copy(folder / "m.h", tmp_path / "copy.h")
    listing = (folder / ".lissom-files").read_text()
    (checksum,) = (line.split()[0] for line in listing.splitlines() if line.endswith(" m.h"))
    (folder / ".lissom-files").write_text(f"{listing}{checksum} ../copy.h\n{checksum} {outside}\n")
    lissom("compile", model, "-o", folder)
    assert outside.exists()
