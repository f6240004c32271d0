"""Published models, through the C API, against LiteRT and TFLite Micro."""

import zipfile

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from PIL import Image
from support.arrays import random_array
from support.paths import CORPUS, MODELS, needs_corpus
from support.runners import Lissom, LissomError, LiteRt, assert_same

PATHS = {x.stem: x for folder in (CORPUS / "models", MODELS) for x in folder.glob("*.tflite")}
REFUSED = {
    "planestrike_tf_agents": ["FlexMultinomial"],
    "wiki40b_lm_en": [
        f"Flex{x}" for x in ("RaggedTensorToTensor", "SentencepieceOp", "SentencepieceTokenizeOp")
    ],
}
# LiteRT runs MediaPipe's segmentation ops only through XNNPACK, and the attention model's not at
# all: the face tests hold that one to MediaPipe's landmarks. Nor has it the audio front end.
NEED_XNNPACK = {"mp_hair_segmentation", "selfie_segmentation", "selfie_segmentation_landscape"}
WITHOUT_PEER = {"face_landmark_with_attention", "tflm_audio_preprocessor"}
STATEFUL = {
    *("lyra_lyragan", "mww_v2_okay_nabu", "mww_v2_vad"),
    *("tflm_dtln_int8", "tflm_keyword_scrambled", "tflm_mnist_lstm_float"),
}
# LiteRT rounds FULLY_CONNECTED and LSTM otherwise than TFLite Micro, which Lissom matches bit for
# bit below. These are the two peers' own distances on the test's inputs, in steps of the output.
STEPS_FROM_LITERT = {"mlperf_ad_int8": 1, "tflm_dtln_int8": 9}
FOR_MICROCONTROLLERS = [
    *("arm_ds_cnn_s_int16x8", "mlperf_ad_int8", "mlperf_kws_int8", "mlperf_vww_int8"),
    *("mww_v2_okay_nabu", "mww_v2_vad", "tflm_dtln_int8", "tflm_hello_world_int8"),
    *("tflm_keyword_scrambled", "tflm_micro_speech", "tflm_person_detect"),
]
# Of an output's largest magnitude.
FLOAT_TOLERANCE = 1e-4
# These magnify rounding at a few pixels: the hair model where two values tie in an argmax, the pose
# model in its mask, on which LiteRT's own two sets of kernels differ by more than the tolerance.
# One value in a hundred may be ten times as far off.
MAGNIFY_ROUNDING = {"mp_hair_segmentation", "pose_landmark_full"}


class Xnnpack(LiteRt):
    def __init__(self, model):
        self._interpreter, self._allocated = Interpreter(model_content=model), False


def with_bias_axes_mended(model):
    """Early converters gave a bias its filter's quantisation axis, which LiteRT now refuses."""
    tree = schema.ModelT.InitFromPackedBuf(model)
    for tensor in tree.subgraphs[0].tensors:
        if len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0
    builder = flatbuffers.Builder()
    builder.Finish(tree.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def loadable_by_litert(name, model):
    return with_bias_axes_mended(model) if name == "tflm_person_detect" else model


def make_input(rng, port):
    """The sample photo for an image, valid ids for int32, and noise for the rest."""
    shape, dtype = tuple(port["shape"]), np.dtype(port["dtype"])
    if len(shape) == 4 and min(shape[1:3]) >= 32 and shape[3] in (1, 3, 4):
        photo = Image.open(MODELS / "grace_hopper.jpg").resize((shape[2], shape[1]))
        pixels = np.pad(np.asarray(photo), [(0, 0), (0, 0), (0, 1)])[None, ..., : shape[3]]
        if dtype.kind == "f":
            return (pixels / 255).astype(dtype)
        return (pixels.astype(int) + np.iinfo(dtype).min).astype(dtype)
    if dtype == np.int32:
        return rng.integers(1, 16, shape, dtype)
    return random_array(rng, shape, dtype)


def make_steps(model, count):
    rng, ports = np.random.default_rng(0), Interpreter(model_content=model).get_input_details()
    return [[make_input(rng, port) for port in ports] for _ in range(count)]


def check_agreement(model, steps, peer_results, integer_steps=0, outliers=0.0):
    """Compares Lissom, with its CPU backend off and on, to a peer's outputs for each step."""
    portable, fast = Lissom(model, cpu_backend=False), Lissom(model)
    for inputs, results in zip(steps, peer_results, strict=True):
        outputs = zip(portable.run(inputs), fast.run(inputs), results, strict=True)
        for plain, quick, wanted in outputs:
            if wanted.dtype.kind == "f":
                tolerance = FLOAT_TOLERANCE * max(1, abs(wanted).max())
                for actual in (plain, quick):
                    assert_same(actual, wanted, atol=10 * tolerance)
                    assert np.quantile(abs(actual - wanted), 1 - outliers) <= tolerance
            else:
                assert_same(plain, wanted, atol=integer_steps)
                assert_same(quick, plain)


@pytest.mark.parametrize("name", sorted(PATHS.keys() - REFUSED.keys() - WITHOUT_PEER))
def test_agrees_with_litert(name):
    model = PATHS[name].read_bytes()
    theirs = loadable_by_litert(name, model)
    steps = make_steps(theirs, 8 if name in STATEFUL else 1)
    peer = Xnnpack(theirs) if name in NEED_XNNPACK else LiteRt(theirs)
    outliers = 0.01 if name in MAGNIFY_ROUNDING else 0
    check_agreement(model, steps, map(peer.run, steps), STEPS_FROM_LITERT.get(name, 0), outliers)


@needs_corpus
@pytest.mark.parametrize("name", ["face_detector", "face_landmarks_detector", "face_blendshapes"])
def test_task_bundle_agrees_with_litert(name):
    with zipfile.ZipFile(CORPUS / "models" / "face_landmarker.task") as bundle:
        model = bundle.read(f"{name}.tflite")
    steps = make_steps(model, 1)
    check_agreement(model, steps, map(LiteRt(model).run, steps))


@needs_corpus
@pytest.mark.parametrize("name", FOR_MICROCONTROLLERS)
def test_equals_tflite_micro_bit_for_bit(name):
    runtime = pytest.importorskip("tflite_micro.python.tflite_micro.runtime")
    model = PATHS[name].read_bytes()
    peer = runtime.Interpreter.from_bytes(model, arena_size=1 << 20)

    def run(inputs):
        peer.set_input(inputs[0], 0)
        peer.invoke()
        return [peer.get_output(0)]

    steps = make_steps(loadable_by_litert(name, model), 20 if name in STATEFUL else 3)
    check_agreement(model, steps, map(run, steps))


@needs_corpus
@pytest.mark.parametrize("name", REFUSED)
def test_unknown_ops_are_listed_in_one_message(name):
    with pytest.raises(LissomError) as refusal:
        Lissom(PATHS[name].read_bytes()).run([])
    (message,) = str(refusal.value).splitlines()
    assert [op for op in REFUSED[name] if op not in message] == []
