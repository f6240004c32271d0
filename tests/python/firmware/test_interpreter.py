"""The interpreter on the emulated board, against the host and TFLite Micro.

These need the firmware libraries: `cmake --preset cortex-m33`, or scripts/check_firmware.sh.
"""

import re
import struct

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from support.arrays import random_array
from support.models import Graph, build_model, const, out
from support.paths import CORPUS, ROOT, needs_corpus
from support.runners import Lissom

from bench import board, interpreter

runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
pytestmark = pytest.mark.skipif(
    not (board.AVAILABLE and interpreter.FIRMWARE.is_dir()), reason="no firmware build or QEMU"
)

STATEFUL = ["mww_v2_okay_nabu", "mww_v2_vad", "tflm_keyword_scrambled", "tflm_audio_preprocessor"]
INTEGER = [*interpreter.TFLITE_MICRO, "mlperf_ad_int8", "mlperf_kws_int8", "mlperf_vww_int8"]
INTEGER += [*STATEFUL, "arm_ds_cnn_s_int16x8", "tflm_dtln_int8"]
FLOAT = ["mlperf_ad_float", "mlperf_resnet_float", "mlperf_kws_float_io", "tflm_mnist_lstm_float"]
FLOAT += ["tflm_hello_world_float"]
OTHERS = ["coral_mobilenet_v1_0.25_128_quant", "lyra_quantizer"]
DTYPES = {0: np.float32, 2: np.int32, 3: np.uint8, 7: np.int16, 9: np.int8}


def path_of(name):
    return CORPUS / "models" / f"{name}.tflite"


def random_steps(model, count):
    graph, rng = schema.ModelT.InitFromPackedBuf(model).subgraphs[0], np.random.default_rng(0)
    ports = [graph.tensors[index] for index in graph.inputs]
    return [
        [random_array(rng, tuple(x.shape), DTYPES[x.type]) for x in ports] for _ in range(count)
    ]


def joined(steps):
    return b"".join(array.tobytes() for step in steps for array in step)


def micro_outputs(model, steps):
    peer = runtime.Interpreter.from_bytes(model, arena_size=1 << 20)
    for (values,) in steps:
        peer.set_input(values, 0)
        peer.invoke()
        yield [peer.get_output(0)]


@pytest.fixture(scope="module")
def send(tmp_path_factory):
    """Runs a model on the firmware that has every op."""
    program = interpreter.build(
        interpreter.PROGRAMS / "any_model.cc", tmp_path_factory.mktemp("any")
    )
    assert program.allocators() == []

    def run(model, arena, steps=(), tflite_names=False):
        return program.run(
            struct.pack("<3I", tflite_names, arena, len(model)) + model + joined(steps)
        )

    return run


def check_exact_arena(send, path, steps):
    """Returns the outputs, which do not depend on the names used."""
    model, outputs = path.read_bytes(), set()
    for tflite_names in (False, True):
        arena = interpreter.inspect(path, tflite_names=tflite_names).arena
        short = send(model, arena - 1, steps, tflite_names)
        message = f"the arena has {arena - 1} bytes, but the model needs at least {arena}"
        assert (short.output, short.log.strip()) == (b"", message)
        run = send(model, arena, steps, tflite_names)
        assert run.log == ""
        outputs.add(run.output)
    (output,) = outputs
    return output


@needs_corpus
@pytest.mark.parametrize("name", INTEGER)
def test_integer_models_equal_the_host_and_tflite_micro(send, name):
    model = path_of(name).read_bytes()
    steps = random_steps(model, 30 if name in STATEFUL else 2)
    output = check_exact_arena(send, path_of(name), steps)
    assert output == joined(map(Lissom(model).run, steps))
    assert output == joined(micro_outputs(model, steps))


@needs_corpus
@pytest.mark.parametrize("name", FLOAT)
def test_float_models_equal_the_portable_ops(send, name):
    model = path_of(name).read_bytes()
    steps = random_steps(model, 1)
    output = check_exact_arena(send, path_of(name), steps)
    assert output == joined(map(Lissom(model, cpu_backend=False).run, steps))


@needs_corpus
@pytest.mark.parametrize("name", OTHERS)
def test_the_arena_is_exact_for_other_ops(send, name):
    check_exact_arena(send, path_of(name), [])


def test_the_arena_is_exact_with_subgraphs_and_folding(send, tmp_path):
    condition, body, main = Graph(), Graph(), Graph()
    for graph in (condition, body):
        graph.inputs = [out(np.float32, (1,))]
    condition.op("LESS", [*condition.inputs, const([100.0])], out(np.bool_))
    body.op("MUL", [*body.inputs, const([2.0])])
    grown = main.op("WHILE", [[3.0]], cond_subgraph_index=1, body_subgraph_index=2)
    main.op("RESHAPE", [grown, main.op("SHAPE", [const([[0.0]])], out(np.int32), out_type=2)])
    path = tmp_path / "loop.tflite"
    path.write_bytes(build_model(main, condition, body))
    assert check_exact_arena(send, path, [main.feeds()]) == np.float32(192).tobytes()


@needs_corpus
def test_the_example_swaps_models_and_refuses_bad_ones(tmp_path):
    source = interpreter.PROGRAMS / "example.cc"
    program = interpreter.build(source, tmp_path, flags=[f"-I{ROOT / 'examples'}"])
    names = ("tflm_hello_world_int8", "tflm_hello_world_float", "tflm_micro_speech")
    sine, floats, speech = (path_of(name).read_bytes() for name in names)
    files = [sine, sine[:2000], floats, speech, sine]
    run = program.run(b"".join(struct.pack("<I", len(file)) + file for file in files))
    steps = [[np.int8([[x]])] for x in range(-128, 128)]
    assert run.output == 2 * joined(micro_outputs(sine, steps))
    reasons = ["^$", "truncated", "float32 input is not supported", "not registered: RESHAPE", "^$"]
    for reason, line in zip(reasons, run.log.splitlines(), strict=True):
        assert re.search(reason, line)


def test_the_manual_quotes_the_example():
    page = (ROOT / "docs" / "firmware-interpreter.md").read_text()
    quoted = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)[0]
    assert quoted in (ROOT / "examples" / "firmware_interpreter.h").read_text()


@needs_corpus
def test_a_program_written_for_tflite_micro(tmp_path):
    front_end = path_of("tflm_audio_preprocessor").read_bytes()
    speech = path_of("tflm_micro_speech").read_bytes()
    interpreter.write_array(tmp_path / "front_end.inc", front_end)
    interpreter.write_array(tmp_path / "speech.inc", speech)
    source = interpreter.PROGRAMS / "speech_client.cc"
    program = interpreter.build(source, tmp_path, flags=["-fno-threadsafe-statics"])
    assert program.allocators() == []
    frames = random_steps(front_end, 49)
    features = np.frombuffer(joined(micro_outputs(front_end, frames)), np.int8).reshape(1, -1)
    expected = features.tobytes() + joined(micro_outputs(speech, [[features]]))
    # The second second of audio gives the same, because Reset clears the front end's state.
    assert program.run(2 * joined(frames)).output == 2 * expected
