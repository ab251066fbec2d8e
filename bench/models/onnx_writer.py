"""Writes a network as PyTorch's exporter would: NCHW, symmetric padding, activations as nodes of their own."""

from typing import assert_never

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from network import Activation, Add, Concat, Conv, Dense, GlobalAverage, Layer, MaxPool, Network, Split, Value

OPSET = 17
IR_VERSION = 8
CHANNEL_AXIS = 1


def to_onnx(network: Network) -> bytes:
    writer = _Writer()
    for layer in network.layers:
        writer.layer(layer)
    inputs, outputs = [_declaration(network.input)], [_declaration(network.output)]
    graph = helper.make_graph(writer.nodes, "main_graph", inputs, outputs, writer.constants)
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def _declaration(value: Value) -> onnx.ValueInfoProto:
    shape = [1, value.channels, value.side, value.side] if value.side else [1, value.channels]
    return helper.make_tensor_value_info(value.name, onnx.TensorProto.FLOAT, shape)


def _window(kernel: int, stride: int) -> dict[str, object]:
    return {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [kernel // 2] * 4, "dilations": [1, 1]}


class _Writer:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def layer(self, layer: Layer) -> None:
        match layer:
            case Conv(source, result, weights, bias, stride, depthwise, activation):
                inputs = [source.name, self._constant(weights), self._constant(bias)]
                attributes = _window(weights.shape[-1], stride) | {"group": source.channels if depthwise else 1}
                self._activated("Conv", inputs, result.name, activation, attributes)
            case MaxPool(source, result, kernel, stride):
                self._node("MaxPool", [source.name], [result.name], _window(kernel, stride))
            case Add(sources, result, activation):
                self._activated("Add", [source.name for source in sources], result.name, activation, {})
            case Split(source, results):
                sizes = self._constant(np.array([part.channels for part in results], np.int64))
                self._node("Split", [source.name, sizes], [part.name for part in results], {"axis": CHANNEL_AXIS})
            case Concat(sources, result):
                self._node("Concat", [source.name for source in sources], [result.name], {"axis": CHANNEL_AXIS})
            case GlobalAverage(source, result):
                pooled = f"{result.name}/pooled"
                self._node("GlobalAveragePool", [source.name], [pooled], {})
                self._node("Flatten", [pooled], [result.name], {"axis": CHANNEL_AXIS})
            case Dense(source, result, weights, bias):
                inputs = [source.name, self._constant(weights), self._constant(bias)]
                self._node("Gemm", inputs, [result.name], {"transB": 1})
            case _:
                assert_never(layer)

    def _activated(
        self, operator: str, inputs: list[str], output: str, activation: Activation, attributes: dict[str, object]
    ) -> None:
        linear = output if activation == "linear" else f"{output}/linear"
        self._node(operator, inputs, [linear], attributes)
        if activation == "relu":
            self._node("Relu", [linear], [output], {})
        elif activation == "relu6":
            bounds = [self._constant(np.array(bound, np.float32)) for bound in (0, 6)]
            self._node("Clip", [linear, *bounds], [output], {})
        elif activation == "silu":
            gate = f"{output}/gate"
            self._node("Sigmoid", [linear], [gate], {})
            self._node("Mul", [linear, gate], [output], {})

    def _node(self, operator: str, inputs: list[str], outputs: list[str], attributes: dict[str, object]) -> None:
        node = helper.make_node(operator, inputs, outputs, f"{operator}_{len(self.nodes)}")
        node.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
        self.nodes.append(node)

    def _constant(self, array: NDArray[np.generic]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
