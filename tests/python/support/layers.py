"""Random inputs, weights and biases for convolutions and matrix products, in each number format."""

from dataclasses import dataclass

import numpy as np

from support.arrays import random_array
from support.models import Tensor, const, feed, out

SAME, VALID = 0, 1

# Input, weights and bias.
FORMATS = {
    "float32": (np.float32, np.float32, np.float32),
    "dynamic": (np.float32, np.int8, np.float32),
    "dynamic_int4": (np.float32, "INT4", np.float32),
    "int8": (np.int8, np.int8, np.int32),
    "int8_int4": (np.int8, "INT4", np.int32),
    "uint8": (np.uint8, np.uint8, np.int32),
    "int16": (np.int16, np.int8, np.int64),
    "int16_bias32": (np.int16, np.int8, np.int32),
}


def between(rng, low, high, count=None):
    """Python ints from low to high inclusive."""
    return np.asarray(rng.integers(low, high + 1, count)).tolist()


def quantization(rng, dtype, reach=1.0):
    """The fields of a tensor whose values span about -reach to reach; none for floats."""
    if np.dtype(dtype).kind == "f":
        return {}
    limits = np.iinfo(dtype)
    scale = float(np.float32(rng.uniform(1.5, 2.5) * reach / (limits.max - limits.min)))
    centre = (limits.min + limits.max + 1) // 2
    return {"scale": scale, "zero_point": centre + between(rng, -20, 20) * (limits.bits == 8)}


def activations(rng, shape, dtype=np.float32, reach=1.0):
    return feed(random_array(rng, shape, dtype), **quantization(rng, dtype, reach))


def weights(rng, shape, dtype=np.float32, *, axis=None, reach=1.0):
    """A constant. Integers are symmetric but for uint8, and have a scale per index of `axis`."""
    if dtype is np.float32:
        return const(rng.uniform(-reach, reach, shape).astype(dtype))
    if dtype is np.uint8:
        return const(random_array(rng, shape, dtype), **quantization(rng, dtype, reach))
    highest = {"INT4": 7, "INT2": 1}.get(dtype) or np.iinfo(dtype).max
    values = rng.integers(-highest, highest + 1, shape).astype(np.int16 if highest > 127 else "i1")
    scale = rng.uniform(0.5, 1, () if axis is None else shape[axis]) * reach / highest
    return const(values, dtype=dtype, scale=scale.astype(np.float32), axis=axis or 0)


def real(tensor):
    """The real values of a tensor with at most one scale."""
    if tensor.scale is None:
        return tensor.data
    return (tensor.data.astype(np.float64) - tensor.zero_point) * tensor.scale


@dataclass
class Layer:
    input: Tensor
    weights: Tensor
    bias: Tensor
    output: Tensor
    options: dict

    @property
    def tolerance(self):
        return {"atol": 2e-5, "rtol": 2e-5} if self.output.scale is None else {}


def random_layer(rng, form, input_shape, weights_shape, *, axis=0, per_channel=True):
    """A layer in one of FORMATS, with a random activation; `axis` holds the output channels."""
    input_type, weights_type, bias_type = FORMATS[form]
    channels = weights_shape[axis]
    terms = max(1, np.prod(weights_shape) // channels)
    values = activations(rng, input_shape, input_type)
    matrix = weights(
        rng, weights_shape, weights_type, axis=axis if per_channel else None, reach=4 / terms**0.5
    )
    offsets = rng.standard_normal(channels)
    if bias_type is np.float32:
        bias = const(offsets.astype(bias_type))
    else:
        scale = values.scale * np.asarray(matrix.scale, np.float64)
        bias = const((offsets / scale).astype(bias_type), scale=scale)
    options = {"fused_activation_function": between(rng, 0, 3) * between(rng, 0, 1)}
    output = out(input_type, **quantization(rng, input_type, reach=7))
    return Layer(values, matrix, bias, output, options)
