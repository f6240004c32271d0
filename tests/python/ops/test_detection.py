"""Suppression of overlapping boxes."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from support.arrays import pick, random_array, seeded
from support.models import build_model, const, feed, one_op, out
from support.operands import quantized_input
from support.runners import LiteRt, check_op, check_op_fails

POSTPROCESS = "TFLite_Detection_PostProcess"
OPTIONS = {
    "max_detections": 12,
    "max_classes_per_detection": 1,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.4,
    "num_classes": 3,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


@seeded(8)
def test_non_max_suppression(rng):
    count = pick(rng, [1, 10, 80])
    limit = pick(rng, [feed, const])(np.int32(pick(rng, [0, 5, 100])))
    inputs = [rng.random((count, 4), np.float32), rng.random(count, np.float32), limit, 0.4, 0.2]
    check_op("NON_MAX_SUPPRESSION_V4", inputs, [out(np.int32), out(np.int32)])
    outputs = [out(np.int32), out(), out(np.int32)]
    check_op("NON_MAX_SUPPRESSION_V5", [*inputs, pick(rng, [0.0, 0.5])], outputs, rtol=1e-6)


def test_no_boxes():
    inputs = [np.zeros((0, 4), np.float32), np.zeros(0, np.float32), 2, 0.5, 0.0]
    wanted = [np.int32([0, 0]), np.array(0, np.int32)]
    check_op("NON_MAX_SUPPRESSION_V4", inputs, [out(np.int32), out(np.int32)], expected=wanted)


@seeded(6)
@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("regular", [False, True])
def test_detection_postprocess(rng, regular, quantized):
    count, columns = pick(rng, [5, 60]), pick(rng, [3, 4])
    per_detection = 1 if quantized else pick(rng, [1, 2])
    options = OPTIONS | {
        "use_regular_nms": regular,
        "detections_per_class": pick(rng, [2, 100]),
        "max_classes_per_detection": per_detection,
    }
    shapes = (1, count, pick(rng, [4, 6])), (1, count, columns), (count, 4)
    if quantized:
        stored = (feed(random_array(rng, x, np.uint8), scale=1 / 256) for x in shapes[1:])
        inputs = [quantized_input(rng, shapes[0], np.uint8), *stored]
    else:
        inputs = [random_array(rng, shapes[0]), *(rng.random(x, np.float32) for x in shapes[1:])]
    outputs, custom = [out() for _ in range(4)], flexbuffers.Dumps(options)
    graph = one_op(POSTPROCESS, inputs, outputs, custom=custom)
    wanted = [x.copy() for x in LiteRt(build_model(graph)).run(graph.feeds())]
    # LiteRT leaves the entries past the last detection uninitialised.
    for padded in wanted[:3]:
        padded[0, int(wanted[3][0]) * (1 if regular else per_detection) :] = 0
    check_op(POSTPROCESS, inputs, outputs, custom=custom, expected=wanted, atol=1e-6)


def test_bad_inputs():
    boxes, scores = np.ones((1, 2, 4), np.float32), np.ones((1, 2, 3), np.float32)
    for message, changes in [
        ("do not fit each other and 7 classes", {"num_classes": 7}),
        ("nms_iou_threshold is 0", {"nms_iou_threshold": 0.0}),
        ("too small", {"max_detections": -1}),
        ("x_scale is missing", {"x_scale": None}),
    ]:
        outputs, custom = [out() for _ in range(4)], flexbuffers.Dumps(OPTIONS | changes)
        check_op_fails(message, POSTPROCESS, [boxes, scores, boxes[0]], outputs, custom=custom)
    name, outputs = "NON_MAX_SUPPRESSION_V5", [out(np.int32), out(), out(np.int32)]
    check_op_fails("do not fit 1 scores", name, [boxes[0], [1.0], 1, 0.5, 0.0, 0.0], outputs)
    check_op_fails("sigma", name, [boxes[0], [1.0, 1.0], 1, 0.5, 0.0, -1.0], outputs)
    check_op_fails("negative size", name, [boxes[0], [1.0, 1.0], -1, 0.5, 0.0, 0.0], outputs)
