"""The option messages against those compiled into the mediapipe package."""

import importlib
import subprocess
from pathlib import Path

import mediapipe
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, text_format
from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
from support.command import lissom, refusal
from support.paths import BUILD, ROOT

pytestmark = pytest.mark.skipif(
    not (BUILD / "lib" / "liblissom_calculators.a").exists(), reason="built without the graph"
)

PROTOS = ROOT / "src" / "calculators" / "proto"
EXTRA = {
    # Not in the package's release.
    "ConstantSidePacket.float_vector_value",
    "ConstantSidePacket.int_vector_value",
    "IrisToRenderDataCalculatorOptions",
    # Lissom's own node.
    "FaceLandmarkerCalculatorOptions",
    # TfLiteInferenceCalculator shares InferenceCalculator's fuller delegate messages.
    "Gpu.cache_writing_behavior",
    "Gpu.model_token",
    "Gpu.serialized_model_dir",
    "Nnapi.accelerator_name",
    "Xnnpack.enable_zero_copy_tensor_io",
}


def our_messages(tmp_path):
    files, out = sorted(PROTOS.rglob("*.proto")), tmp_path / "set.pb"
    folders = [f"-I{PROTOS}", f"-I{ROOT / 'src' / 'graph' / 'proto'}"]
    subprocess.run(["protoc", *folders, "--include_imports", f"-o{out}", *files], check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file:
        pool.Add(file)
    for file in files:
        yield from pool.FindFileByName(str(file.relative_to(PROTOS))).message_types_by_name.values()


def their_pool():
    package = Path(mediapipe.__file__).parent
    for folder in ("calculators", "gpu", "util", "modules/face_detection"):
        for file in (package / folder).rglob("*_pb2.py"):
            importlib.import_module(
                ".".join(file.relative_to(package.parent).with_suffix("").parts)
            )
    return descriptor_pool.Default()


def facts(field):
    default = field.default_value if field.has_default_value else None
    return field.number, field.type, field.label, default


def compare(ours, theirs, absent):
    """Follows fields rather than type names, as the parsers do."""
    peers = {field.name: field for field in [*theirs.fields, *theirs.extensions]}
    for field in [*ours.fields, *ours.extensions]:
        peer = peers.get(field.name)
        if peer is None:
            absent.add(f"{theirs.name}.{field.name}")
            continue
        assert facts(field) == facts(peer), field.full_name
        if field.enum_type:
            values = [{(v.name, v.number) for v in f.enum_type.values} for f in (field, peer)]
            assert values[0] <= values[1], field.full_name
        if field.message_type and not field.is_extension:
            compare(field.message_type, peer.message_type, absent)


def test_names_numbers_and_defaults_are_mediapipes(tmp_path):
    pool, absent = their_pool(), set()
    for message in our_messages(tmp_path):
        try:
            theirs = pool.FindMessageTypeByName(message.full_name)
        except KeyError:
            absent.add(message.name)
        else:
            compare(message, theirs, absent)
    assert absent == EXTRA


def test_a_binary_config_is_refused_for_an_option_that_lissom_lacks(tmp_path):
    their_pool()

    def binary_config(more_options):
        text = f"""node {{
          calculator: "SsdAnchorsCalculator" output_side_packet: "anchors"
          options {{ [mediapipe.SsdAnchorsCalculatorOptions.ext] {{
            num_layers: 1 strides: 8 {more_options} }} }} }}"""
        path = tmp_path / "graph.binarypb"
        path.write_bytes(text_format.Parse(text, CalculatorGraphConfig()).SerializeToString())
        return path

    lissom("graph", "check", binary_config(""))
    message = refusal("graph", "check", binary_config("multiscale_anchor_generation: true"))
    assert "field 15 of mediapipe.SsdAnchorsCalculatorOptions" in message
