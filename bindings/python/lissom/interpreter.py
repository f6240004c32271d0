"""Runs .tflite models, with the interface of ai_edge_litert.interpreter."""

import ctypes
import enum
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lissom import _native
from lissom._common import Backend, Configured, Path, Precision, settled

# name, index, shape, shape_signature, dtype, quantization, quantization_parameters and
# sparsity_parameters.
TensorDetails = dict[str, Any]


@enum.unique
class OpResolverType(enum.Enum):
    """BUILTIN_REF runs only the portable ops. The others all use the fast CPU backend."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class Delegate(Configured):
    """An external delegate: a library that exports tflite_plugin_create_delegate."""

    def __init__(self, library: Path, options: Mapping[str, object] | None = None) -> None:
        self._library = os.fspath(library)
        self._options = {str(key): str(value) for key, value in (options or {}).items()}
        self._open()

    def _open(self) -> None:
        ctypes.CDLL(self._library)  # A library that does not load is an OSError.
        self._native = _native.Delegate(self._library, [*self._options], [*self._options.values()])


def load_delegate(library: Path, options: Mapping[str, object] | None = None) -> Delegate:
    """Loads a delegate for Interpreter's `experimental_delegates`."""
    try:
        return Delegate(library, options)
    except ValueError as error:
        raise ValueError(f"Failed to load delegate from {library}\n{error}") from None


class Interpreter(Configured):
    """Runs one model. Calls from several threads take turns.

    Args:
        model_path: A .tflite file.
        model_content: The file's contents, instead.
        experimental_delegates: From load_delegate.
        num_threads: The most threads that one inference uses. The default is 1.
        experimental_preserve_all_tensors: Lets get_tensor read intermediate tensors. Slow.
        precision: "fast" allows 16-bit products in float models.
        backend: "gpu" needs OpenGL ES 3.1.

    The other `experimental_` arguments tune parts of LiteRT that Lissom lacks, and do nothing.
    """

    def __init__(
        self,
        model_path: Path | None = None,
        model_content: bytes | bytearray | memoryview | None = None,
        experimental_delegates: Iterable[Delegate] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        *,
        precision: Precision = "full",
        backend: Backend = "cpu",
    ) -> None:
        if not isinstance(experimental_op_resolver_type, OpResolverType):
            raise ValueError(f"Unrecognized op resolver type: {experimental_op_resolver_type!r}")
        if num_threads is not None and not (
            isinstance(num_threads, int | np.integer) and num_threads >= 1
        ):
            raise ValueError(f"num_threads must be an int of at least 1, not {num_threads!r}")
        model = os.fsdecode(model_path) if model_path else model_content
        if not model or (model_path and model_content):
            raise ValueError("give either `model_path` or `model_content`")
        if isinstance(model_content, str):
            raise TypeError("`model_content` must be bytes; a path goes in `model_path`")
        self._model = settled(model)
        self._delegates = list(experimental_delegates or ())
        if not all(isinstance(delegate, Delegate) for delegate in self._delegates):
            raise TypeError("delegates must come from lissom.load_delegate")
        self._settings = (
            min(int(num_threads or 1), 2**31 - 1),
            experimental_op_resolver_type is OpResolverType.BUILTIN_REF,
            bool(experimental_preserve_all_tensors),
            precision,
            backend,
        )
        self.experimental_compress_quantization_zero_points = (
            experimental_compress_quantization_zero_points
        )
        self._open()

    def _open(self) -> None:
        delegates = [delegate._native for delegate in self._delegates]
        self._native = _native.Interpreter(self._model, delegates, *self._settings)

    def __getstate__(self) -> dict[str, Any]:
        """Keeps the inputs' shapes and whether tensors are allocated, but no tensor's value."""
        shapes = {details["index"]: details["shape"] for details in self.get_input_details()}
        return {**super().__getstate__(), "_sizing": (shapes, self._native.is_allocated())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        shapes, is_allocated = state.pop("_sizing")
        super().__setstate__(state)
        for index, shape in shapes.items():
            self.resize_tensor_input(index, shape)
        if is_allocated:
            self.allocate_tensors()

    def allocate_tensors(self) -> None:
        """Prepares the model. Call it before the first inference, and after resizing."""
        self._native.allocate()

    def invoke(self) -> None:
        """Runs the model, without the GIL."""
        self._native.invoke()

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        """With `strict`, only axes that are -1 in the `shape_signature` may change."""
        sizes = np.asarray(tensor_size, np.int64)
        if sizes.ndim != 1:
            raise ValueError(f"a shape has one axis, not {sizes.ndim}")
        self._native.resize(input_index, sizes.tolist(), bool(strict))

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        """Copies `value`, which must have the tensor's type and shape."""
        self._native.set(tensor_index, value)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> NDArray[Any]:
        """A copy of an input, an output, a constant or a variable."""
        return self._native.get(subgraph_index, tensor_index)

    def tensor(self, tensor_index: int) -> Callable[[], NDArray[Any]]:
        """A function that gives an array over the tensor's own memory.

        Keep the function, not the array: while such an array or a slice of it lives, calls that
        could move the memory raise RuntimeError.
        """
        return lambda: self._native.view(tensor_index)

    def reset_all_variables(self) -> None:
        """Returns variable tensors, such as an LSTM's state, to their initial values."""
        self._native.reset_variables()

    def num_subgraphs(self) -> int:
        return self._native.subgraph_count()

    def get_input_details(self) -> list[TensorDetails]:
        return [self._get_tensor_details(index) for index in self._native.inputs()]

    def get_output_details(self) -> list[TensorDetails]:
        return [self._get_tensor_details(index) for index in self._native.outputs()]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[TensorDetails]:
        """Every tensor that the file lists for a subgraph."""
        count = self._native.tensor_count(subgraph_index)
        return [self._get_tensor_details(index, subgraph_index) for index in range(count)]

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """The names of each signature's "inputs" and "outputs"."""
        return {
            key: {side: list(ports) for side, ports in sides.items()}
            for key, sides in self._get_full_signature_list().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        """The key may be left out if the model has exactly one signature."""
        if signature_key is None:
            keys = list(self._native.signatures())
            if len(keys) != 1:
                raise ValueError(f"name a signature: the model has {len(keys)}, {keys}")
            signature_key = keys[0]
        return SignatureRunner(self, signature_key)

    # These three are private in LiteRT too, but programs use them.

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> TensorDetails:
        return self._native.details(subgraph_index, tensor_index)

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {"inputs": dict(sorted(inputs.items())), "outputs": dict(sorted(outputs.items()))}
            for key, (_, inputs, outputs) in self._native.signatures().items()
        }

    def _get_ops_details(self) -> list[dict[str, Any]]:
        types = [details["dtype"] for details in self.get_tensor_details()]
        return [
            {
                "index": index,
                "op_name": name,
                "inputs": inputs,
                "outputs": outputs,
                "operand_types": [types[tensor] for tensor in inputs if tensor >= 0],
                "result_types": [types[tensor] for tensor in outputs if tensor >= 0],
            }
            for index, (name, inputs, outputs) in enumerate(self._native.ops())
        ]


class SignatureRunner:
    """Runs one signature, with inputs and outputs by name. Threads may share one."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        signatures = interpreter._get_full_signature_list()
        if signature_key not in signatures:
            raise ValueError(f"the model has no signature {signature_key!r}, only {[*signatures]}")
        self._interpreter = interpreter
        self._subgraph = interpreter._native.signatures()[signature_key][0]
        self._inputs = signatures[signature_key]["inputs"]
        self._outputs = signatures[signature_key]["outputs"]

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, NDArray[Any]]:
        """Resizes the model to fit `inputs`, runs it, and returns copies of its outputs."""
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the signature takes {[*self._inputs]}, not {[*inputs]}")
        return self._interpreter._native.run(self._subgraph, self._inputs, inputs, self._outputs)

    def get_input_details(self) -> dict[str, TensorDetails]:
        return self._details(self._inputs)

    def get_output_details(self) -> dict[str, TensorDetails]:
        return self._details(self._outputs)

    def _details(self, ports: dict[str, int]) -> dict[str, TensorDetails]:
        describe = self._interpreter._get_tensor_details
        return {name: describe(index, self._subgraph) for name, index in ports.items()}
