"""A small network in each of the forms that onnxruntime's quantiser writes, against onnxruntime."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic, quantize_static

from cases import Case, write_cases
from onnx_cases import Array, uniform
from onnx_quantized_cases import case_of


def float_network() -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    stored: list[TensorProto] = []

    def add(kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else f"w{len(nodes)}_{i}" for i, value in enumerate(inputs)]
        stored.extend(
            numpy_helper.from_array(value, name) for value, name in zip(inputs, names) if not isinstance(value, str)
        )
        nodes.append(helper.make_node(kind, names, [f"t{len(nodes)}"], **attributes))
        return f"t{len(nodes) - 1}"

    def conv(x: str, outputs: int, depth: int, kernel: int, **attributes: Any) -> str:
        weight = uniform([outputs, depth, kernel, kernel]) * np.float32(2 / kernel / depth**0.5)
        return add("Conv", x, weight, uniform([outputs]) / 4, pads=[kernel // 2] * 4, **attributes)

    stem = add("MaxPool", add("Relu", conv("x", 12, 3, 3)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    block = add("Add", stem, conv(add("LeakyRelu", conv(stem, 12, 1, 3, group=12)), 12, 12, 1))
    gated = add("Mul", block, add("Sigmoid", conv(add("GlobalAveragePool", block), 12, 12, 1)))
    pooled = add("AveragePool", add("Concat", gated, stem, axis=1), kernel_shape=[4, 4], strides=[4, 4])
    hidden = add("Relu", add("Gemm", add("Flatten", pooled), uniform([20, 96]) / 5, uniform([20]), transB=1))
    result = add("MatMul", hidden, uniform([20, 30]))
    ports = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in (("x", [2, 3, 16, 16]), (result, [2, 30]))
    ]
    graph = helper.make_graph(nodes, "network", ports[:1], ports[1:], stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


class Calibration:
    def __init__(self, feeds: dict[str, Array]) -> None:
        self.remaining = [feeds]

    def get_next(self) -> dict[str, Array] | None:
        return self.remaining.pop() if self.remaining else None


def networks() -> Iterator[Case]:
    logging.disable(logging.WARNING)
    signed, unsigned = QuantType.QInt8, QuantType.QUInt8
    for form in (QuantFormat.QDQ, QuantFormat.QOperator, None):
        for activations, weight, per_channel in (
            (unsigned, unsigned, False),
            (unsigned, signed, True),
            (signed, signed, True),
        ):
            feeds = {"x": uniform([2, 3, 16, 16])}
            if form is None:
                quantize_dynamic(float_network(), "network.onnx", per_channel=per_channel, weight_type=weight)
            else:
                quantize_static(
                    float_network(),
                    "network.onnx",
                    Calibration(feeds),
                    form,
                    None,
                    per_channel,
                    False,
                    activations,
                    weight,
                )
            # A difference of one step in an early layer grows to a few in the last.
            name = f"network {form} {activations} {weight}"
            yield case_of(
                name,
                onnx.load("network.onnx"),
                feeds,
                lambda result: float(np.ptp(result)) * 3 / 255,
                activations == signed,
            )


write_cases(networks())
