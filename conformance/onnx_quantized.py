"""ONNX's quantised operators, one at a time, against onnxruntime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from cases import Case, write_cases
from onnx_cases import TOLERANCE, Array, Fed, Node, chance, integers, model_of, pick, uniform
from onnx_quantized_cases import case_of

CASES_PER_MAKER = 20
NARROW_TYPES = (TensorProto.INT4, TensorProto.UINT4, TensorProto.INT2, TensorProto.UINT2)
MS = "com.microsoft."


@dataclass
class Check:
    """`steps` is how far integer results may differ."""

    node: Node
    steps: int = 1


def size(low: int, high: int) -> int:
    return int(integers([], low, high))


def levels(shape: Sequence[int], dtype: Any) -> Array:
    name = np.dtype(dtype).name
    count = 2 ** int(name.partition("int")[2])
    lowest = 0 if name.startswith("u") else -count // 2
    return integers(shape, lowest, lowest + count - 1).astype(dtype)


def scale(typical: float, shape: Sequence[int] = ()) -> Array:
    return uniform(shape, typical / 2, typical * 2)


def activation(shape: Sequence[int], dtype: Any) -> list[Any]:
    return [Fed(levels(shape, dtype)), *steps(dtype, 0.02)]


def steps(dtype: Any, typical: float) -> list[Array]:
    return [scale(typical), levels([], dtype)]


def product_types() -> tuple[Any, Any]:
    return pick((np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8))


def weights(shape: Sequence[int], dtype: Any, outputs: int, depth: int) -> list[Array]:
    """onnxruntime wants the zero points of all channels to be equal, and 0 for signed weights."""
    channels = pick([], [outputs])
    return [
        levels(shape, dtype),
        scale(0.01 / depth**0.5, channels),
        np.full(channels, size(0, 255) * (dtype == np.uint8), dtype),
    ]


def scaling(shape: list[int], dtype: Any) -> tuple[list[Any], dict[str, Any]]:
    """Per tensor, per axis or block-wise."""
    axis, block = size(-len(shape), len(shape) - 1), pick(0, 0, 2, 3, 16)
    numbers = pick([], [shape[axis]])
    block *= int(np.prod(shape) > block)  # onnxruntime refuses a single block.
    if block:
        numbers = list(shape)
        numbers[axis] = -(-shape[axis] // block)
    return [scale(0.02, numbers), levels(numbers, dtype)], {"axis": axis, "block_size": block or None}


def quantize_linear() -> Check:
    shape = [size(1, 20) for _ in range(size(1, 3))]
    numbers, attributes = scaling(shape, pick(np.int8, np.uint8, np.int16, np.uint16))
    return Check(Node("QuantizeLinear", [Fed(uniform(shape, -4, 4)), *numbers], **attributes), 0)


def dequantize_linear() -> Check:
    shape = [size(1, 20) for _ in range(size(1, 3))]
    narrow = chance()
    dtype = (
        helper.tensor_dtype_to_np_dtype(pick(*NARROW_TYPES)) if narrow else pick(np.int8, np.uint8, np.int16, np.uint16)
    )
    numbers, attributes = scaling(shape, dtype)
    x = levels(shape, dtype)
    return Check(Node("DequantizeLinear", [x if narrow or chance() else Fed(x), *numbers], opset=25, **attributes))


def dynamic_quantize() -> Check:
    return Check(Node("DynamicQuantizeLinear", [Fed(uniform([size(1, 9), size(1, 40)], pick(-3, 0.5), 2))], 3), 0)


def convolution(weight_type: Any, axes: int) -> tuple[list[int], list[Array], dict[str, Any]]:
    groups, depth, each = pick((1, size(1, 20), size(1, 20)), (size(2, 40), 1, 1), (size(2, 3), size(1, 5), size(1, 9)))
    kernel = [pick(1, 2, 3, 3, 5)] * axes
    attributes = {
        "group": groups,
        "strides": [size(1, 2) for _ in kernel],
        "dilations": [pick(1, 1, 2) for _ in kernel],
        "pads": [size(0, 2) for _ in kernel * 2],
    }
    weight = weights([groups * each, depth, *kernel], weight_type, groups * each, depth * kernel[0] ** axes)
    return [size(1, 2), groups * depth, *(size(9, 12) for _ in kernel)], weight, attributes


def linear_conv() -> Check:
    dtype, weight_type = product_types()
    shape, weight, attributes = convolution(weight_type, pick(1, 2, 2, 2, 3))
    bias = integers([len(weight[0])], -9000, 9000).astype(np.int32) if chance() else None
    return Check(Node("QLinearConv", [*activation(shape, dtype), *weight, *steps(dtype, 0.04), bias], **attributes))


def conv_integer() -> Check:
    dtype, weight_type = product_types()
    shape, weight, attributes = convolution(weight_type, pick(1, 2, 2))
    inputs = [Fed(levels(shape, dtype)), weight[0], Fed(levels([], dtype)), levels([], weight_type)]
    return Check(Node("ConvInteger", inputs[: size(2, 4)], **attributes), 0)


def linear_matmul() -> Check:
    dtype, weight_type = product_types()
    depth, outputs = size(1, 70), size(1, 30)
    weight: list[Any] = weights([depth, outputs], weight_type, outputs, depth)
    if chance(0.3):
        weight = [Fed(levels([2, depth, outputs], weight_type)), *weights([], weight_type, 1, depth)[1:]]
    return Check(Node("QLinearMatMul", [*activation([2, size(1, 9), depth], dtype), *weight, *steps(dtype, 0.04)]))


def matmul_integer() -> Check:
    dtype, weight_type = product_types()
    depth, outputs = pick(size(1, 40), 2000), size(1, 30)
    weight = pick(levels([depth, outputs], weight_type), Fed(levels([3, depth, outputs], weight_type)))
    zeros = levels([] if isinstance(weight, Fed) or chance() else [outputs], weight_type)
    return Check(
        Node("MatMulInteger", [Fed(levels([3, size(1, 9), depth], dtype)), weight, Fed(levels([], dtype)), zeros]), 0
    )


def matmul_to_float() -> Check:
    depth, outputs = size(1, 70), size(1, 30)
    weight, weight_scale, weight_zero = weights([depth, outputs], pick(np.int8, np.uint8), outputs, depth)
    shape, bias = [2, size(1, 9), depth], pick(uniform([outputs]), None)
    if chance():
        return Check(Node(MS + "DynamicQuantizeMatMul", [Fed(uniform(shape)), weight, weight_scale, weight_zero, bias]))
    x, x_scale, x_zero = activation(shape, np.uint8)
    return Check(Node(MS + "MatMulIntegerToFloat", [x, weight, x_scale, weight_scale, x_zero, weight_zero, bias]))


def quantized_attention() -> Check:
    tokens, width = size(1, 9), 4 * size(1, 6)
    x, x_scale, x_zero = activation([2, tokens, width], np.uint8)
    weight, weight_scale, weight_zero = weights([width, 3 * width], pick(np.int8, np.uint8), 3 * width, width)
    mask = pick(None, Fed(integers([2], 1, tokens).astype(np.int32)))
    inputs = [x, weight, uniform([3 * width]), x_scale, weight_scale, mask, x_zero, weight_zero]
    return Check(Node(MS + "QAttention", inputs, num_heads=2, unidirectional=int(chance())))


def quantized_gemm() -> Check:
    dtype, weight_type = product_types()
    rows, depth, outputs, flips = size(1, 9), size(1, 70), size(1, 30), (chance(), chance())
    inputs = [
        *activation([depth, rows] if flips[0] else [rows, depth], dtype),
        *weights([outputs, depth] if flips[1] else [depth, outputs], weight_type, outputs, depth),
        integers(pick([outputs], [rows, outputs]), -9000, 9000).astype(np.int32) if chance() else None,
        *(steps(dtype, 0.04) if dtype == np.int8 or chance() else []),
    ]
    return Check(Node(MS + "QGemm", inputs, transA=int(flips[0]), transB=int(flips[1]), alpha=pick(1.0, 1.0, 0.5)))


def linear_binary() -> Check:
    dtype, shape = pick(np.int8, np.uint8), [size(1, 20) for _ in range(3)]
    other = activation([pick(1, length) for length in shape[size(0, 3) :]], dtype)
    if chance():
        other[0] = other[0].array
    first, second = pick((activation(shape, dtype), other), (other, activation(shape, dtype)))
    if chance(0.2):
        return Check(Node(MS + "QLinearWhere", [uniform(shape) > 0, *first, *second, *steps(dtype, 0.04)]))
    return Check(Node(MS + pick("QLinearAdd", "QLinearMul"), [*first, *second, *steps(dtype, 0.04)]))


def linear_unary() -> Check:
    dtype = pick(np.int8, np.uint8)
    x = activation([size(1, 9) for _ in range(3)], dtype)
    unit = [np.asarray(1 / 256, np.float32), np.asarray(np.iinfo(dtype).min, dtype)]
    return Check(
        pick(
            Node(MS + "QLinearSigmoid", [*x, *unit]),
            Node(MS + "QLinearLeakyRelu", [*x, *steps(dtype, 0.02)], alpha=0.2),
            Node(MS + "QLinearSoftmax", [*x, *unit], axis=size(0, 2)),
        )
    )


def linear_concat() -> Check:
    dtype, axis = pick(np.int8, np.uint8), size(0, 1)
    parts = [activation([size(1, 20) if i == axis else 5 for i in range(2)], dtype) for _ in range(size(1, 3))]
    result = pick(parts[0][1:], steps(dtype, 0.02))
    return Check(Node(MS + "QLinearConcat", [*result, *(each for part in parts for each in part)], axis=axis))


def linear_pool() -> Check:
    dtype, last = pick(np.int8, np.uint8), int(chance())
    inputs = [*activation([size(1, 2), *(size(4, 20) for _ in range(3))], dtype), *steps(dtype, 0.02)]
    if chance(0.3):
        return Check(Node(MS + "QLinearGlobalAveragePool", inputs, channels_last=last))
    window: dict[str, Any] = {
        "kernel_shape": [size(2, 4), 3],
        "strides": [size(1, 2), 2],
        "pads": [size(0, 1) for _ in range(4)],
    }
    return Check(Node(MS + "QLinearAveragePool", inputs, channels_last=last, count_include_pad=int(chance()), **window))


def matmul_n_bits() -> Check:
    bits, block, depth, outputs = (
        pick(2, 4, 4, 8),
        pick(16, 32, 128),
        pick(size(1, 99), 256, 300),
        pick(size(1, 20), 77),
    )
    blocks = -(-depth // block)
    unpacked = uniform([outputs, blocks], 0, 15) if bits == 4 else None
    inputs = [
        Fed(uniform([pick(1, 1, 2), pick(1, 1, 13), depth])),
        levels([outputs, blocks, block * bits // 8], np.uint8),
        scale(2**-bits, [outputs, blocks]),
        pick(None, levels([outputs, -(-blocks * bits // 8)], np.uint8), unpacked),
        None,
        pick(None, uniform([outputs])),
    ]
    return Check(Node(MS + "MatMulNBits", inputs, K=depth, N=outputs, bits=bits, block_size=block))


def matmul_bnb4() -> Check:
    depth, outputs, block = 16 * size(1, 6), size(1, 9), pick(16, 64)
    inputs = [
        Fed(uniform([3, depth])),
        levels([depth * outputs // 2], np.uint8),
        scale(1, [-(-depth * outputs // block)]),
    ]
    return Check(Node(MS + "MatMulBnb4", inputs, K=depth, N=outputs, block_size=block, quant_type=size(0, 1)))


def gather_blocks() -> Check:
    rows, blocks, bits = size(2, 30), size(1, 4), pick(2, 4, 8)
    table, zeros = levels([rows, blocks * 4 * bits], np.uint8), levels([rows, -(-blocks * bits // 8)], np.uint8)
    if chance():
        dtype, bits = helper.tensor_dtype_to_np_dtype(pick(*NARROW_TYPES[:2])), 4
        table, zeros = levels([rows, blocks * 32 - size(0, 5)], dtype), levels([rows, blocks], dtype)
    inputs = [table, Fed(integers([2, size(1, 5)], -rows, rows - 1)), scale(0.1, [rows, blocks]), pick(zeros, None)]
    return Check(Node(MS + "GatherBlockQuantized", inputs, bits=bits, block_size=32))


def single_case(check: Check) -> Case:
    node = check.node
    if node.kind == "QLinearSoftmax":
        node.attributes["opset"] = pick(11, 13)
    arrays = [value.array if isinstance(value, Fed) else value for value in node.inputs.values()]
    return case_of(
        f"{node.kind} {[None if array is None else (array.dtype.name, array.shape) for array in arrays]} {node.attributes}",
        model_of(node, chance()),
        {name: value.array for name, value in node.inputs.items() if isinstance(value, Fed)},
        lambda result: TOLERANCE * float(np.abs(result).max(initial=1)) if result.dtype.kind == "f" else check.steps,
    )


def narrow_round_trip() -> Case:
    """Tensors of a few bits cannot be outputs."""
    shape = [size(1, 9), size(1, 40)]
    numbers, attributes = scaling(shape, helper.tensor_dtype_to_np_dtype(pick(*NARROW_TYPES)))
    model = model_of(Node("QuantizeLinear", [Fed(uniform(shape)), *numbers], opset=25, **attributes), False)
    model.graph.node[0].output[0] = "narrow"
    model.graph.node.append(helper.make_node("DequantizeLinear", ["narrow", "x1", "x2"], ["y0"], **attributes))
    return case_of(
        f"round trip {numbers[1].dtype} {attributes}", model, {"x0": uniform(shape, -0.2, 0.2)}, lambda _: TOLERANCE
    )


MAKERS = [
    *(quantize_linear, dequantize_linear, dynamic_quantize, linear_conv, linear_conv, conv_integer, linear_matmul),
    *(matmul_integer, matmul_to_float, quantized_gemm, linear_binary, linear_unary, linear_concat, linear_pool),
    *(matmul_n_bits, matmul_n_bits, matmul_bnb4, gather_blocks, quantized_attention),
]


def cases() -> Iterator[Case]:
    for _ in range(CASES_PER_MAKER):
        yield from (single_case(make()) for make in MAKERS)
        yield narrow_round_trip()


write_cases(cases())
