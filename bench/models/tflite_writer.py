"""Writes a network as TensorFlow's converter would: NHWC, SAME padding, fused activations.

At stride 2, SAME pads one pixel less at the start than PyTorch does. So the result does the same work as the
.onnx file, with the same weights, but its outputs differ.
"""

from typing import assert_never

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from network import Activation, Add, Concat, Conv, Dense, GlobalAverage, Layer, MaxPool, Network, Split, Value

SCHEMA_VERSION = 3
CHANNEL_AXIS = 3
FUSED_ACTIVATIONS: dict[Activation, int] = {
    "linear": schema.ActivationFunctionType.NONE,
    "relu": schema.ActivationFunctionType.RELU,
    "relu6": schema.ActivationFunctionType.RELU6,
}


def to_tflite(network: Network) -> bytes:
    writer = _Writer()
    for layer in network.layers:
        writer.layer(layer)
    inputs, outputs = [writer.tensor(network.input)], [writer.tensor(network.output)]
    graph = schema.SubGraphT(
        name="main", tensors=writer.tensors, operators=writer.operators, inputs=inputs, outputs=outputs
    )
    codes = [schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, 127)) for code in writer.codes]
    model = schema.ModelT(version=SCHEMA_VERSION, operatorCodes=codes, subgraphs=[graph], buffers=writer.buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _options(table: str, **fields: object) -> dict[str, object]:
    """The two fields by which an operator holds an options table."""
    return {
        "builtinOptionsType": getattr(schema.BuiltinOptions, table),
        "builtinOptions": getattr(schema, f"{table}T")(**fields),
    }


def _window(stride: int) -> dict[str, object]:
    return {"padding": schema.Padding.SAME, "strideH": stride, "strideW": stride}


class _Writer:
    def __init__(self) -> None:
        self.tensors: list[schema.TensorT] = []
        self.operators: list[schema.OperatorT] = []
        self.codes: list[int] = []
        # By convention buffer 0 is empty, and stands for "not a constant".
        self.buffers: list[schema.BufferT] = [schema.BufferT()]
        self._indices: dict[Value, int] = {}

    def tensor(self, value: Value) -> int:
        if value not in self._indices:
            shape = [1, value.side, value.side, value.channels] if value.side else [1, value.channels]
            self._indices[value] = len(self.tensors)
            self.tensors.append(schema.TensorT(name=value.name, shape=shape, type=schema.TensorType.FLOAT32))
        return self._indices[value]

    def layer(self, layer: Layer) -> None:
        match layer:
            case Conv():
                self._conv(layer)
            case MaxPool(source, result, kernel, stride):
                options = _options("Pool2DOptions", filterHeight=kernel, filterWidth=kernel, **_window(stride))
                self._operator("MAX_POOL_2D", [self.tensor(source)], [result], options)
            case Add(sources, result, activation):
                options = _options("AddOptions", fusedActivationFunction=FUSED_ACTIVATIONS[activation])
                self._operator("ADD", [self.tensor(source) for source in sources], [result], options)
            case Split(source, results):
                inputs = [self._constant(np.array(CHANNEL_AXIS, np.int32)), self.tensor(source)]
                self._operator("SPLIT", inputs, list(results), _options("SplitOptions", numSplits=len(results)))
            case Concat(sources, result):
                options = _options("ConcatenationOptions", axis=CHANNEL_AXIS)
                self._operator("CONCATENATION", [self.tensor(source) for source in sources], [result], options)
            case GlobalAverage(source, result):
                inputs = [self.tensor(source), self._constant(np.array([1, 2], np.int32))]
                self._operator("MEAN", inputs, [result], _options("ReducerOptions"))
            case Dense(source, result, weights, bias):
                inputs = [self.tensor(source), self._constant(weights), self._constant(bias)]
                self._operator("FULLY_CONNECTED", inputs, [result], _options("FullyConnectedOptions"))
            case _:
                assert_never(layer)

    def _conv(self, conv: Conv) -> None:
        # The format cannot fuse SiLU.
        gated = conv.activation == "silu"
        result = _inner(conv.result, "linear") if gated else conv.result
        fused = FUSED_ACTIVATIONS["linear" if gated else conv.activation]
        fields = _window(conv.stride) | {"fusedActivationFunction": fused}
        if conv.depthwise:
            operator, weights = "DEPTHWISE_CONV_2D", conv.weights.transpose(1, 2, 3, 0)
            options = _options("DepthwiseConv2DOptions", depthMultiplier=1, **fields)
        else:
            operator, weights = "CONV_2D", conv.weights.transpose(0, 2, 3, 1)
            options = _options("Conv2DOptions", **fields)
        inputs = [self.tensor(conv.source), self._constant(weights), self._constant(conv.bias)]
        self._operator(operator, inputs, [result], options)
        if gated:
            gate = _inner(conv.result, "gate")
            self._operator("LOGISTIC", [self.tensor(result)], [gate], {})
            self._operator("MUL", [self.tensor(result), self.tensor(gate)], [conv.result], _options("MulOptions"))

    def _operator(self, name: str, inputs: list[int], results: list[Value], options: dict[str, object]) -> None:
        code = getattr(schema.BuiltinOperator, name)
        if code not in self.codes:
            self.codes.append(code)
        outputs = [self.tensor(result) for result in results]
        index = self.codes.index(code)
        self.operators.append(schema.OperatorT(opcodeIndex=index, inputs=inputs, outputs=outputs, **options))

    def _constant(self, array: NDArray[np.generic]) -> int:
        buffer = len(self.buffers)
        self.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        dtype = getattr(schema.TensorType, array.dtype.name.upper())
        self.tensors.append(schema.TensorT(name=f"constant_{buffer}", shape=array.shape, type=dtype, buffer=buffer))
        return len(self.tensors) - 1


def _inner(value: Value, role: str) -> Value:
    return Value(f"{value.name}/{role}", value.channels, value.side)
