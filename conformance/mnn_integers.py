"""MNN's three int8 schemes, and the weight encodings that its converter does not write on request."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from flatbuffer_writer import Fields
from mnn_cases import PACKED, Graph, Made, int32s, recipe, single
from mnn_neural import geometry, image
from onnx_cases import Array, Fed, between, chance, pick, uniform

DENSE, SPARSE, RAW = 1, 2, 4
# Results that lie near the middle of two steps may round either way.
ONE_STEP = 1.001


def bit_fields(values: Array, width: int) -> bytes:
    return np.packbits(np.unpackbits(values.astype(np.uint8).reshape(-1, 1), axis=1)[:, 8 - width :]).tobytes()


def payload(levels: Array, sparse: bool = False) -> Array:
    """Of a matrix of levels, with a codebook of those that occur."""
    parts = [b"\2", np.array(levels.shape, np.uint16).tobytes()]
    stored = levels.ravel()
    if sparse:
        places = np.flatnonzero(stored)
        parts += [np.uint32(len(places)).tobytes(), b"\6", bit_fields(np.diff(places, prepend=0), 6)]
        stored = stored[places]
    book, codes = np.unique(stored, return_inverse=True)
    parts += [
        bytes([len(book) % 256]),
        book.astype(np.int8).tobytes(),
        bit_fields(codes, max((len(book) - 1).bit_length(), 1)),
    ]
    return np.frombuffer(b"".join(parts), np.uint8)


def depth_of(shape: Fields) -> int:
    return int(shape["inputs"] // shape["groups"] * shape["kernel_x"] * shape["kernel_y"])


@recipe
def rare_encodings() -> Iterator[Made]:
    shape = geometry(4, 6)
    levels, scales = int32s([6, depth_of(shape)], -5, 6), uniform([6], 0.01, 0.1)
    thinned = levels * (uniform(levels.shape) > 0)
    for encoded in (
        {"encoding": DENSE, "payload": payload(levels), "scales": scales, "factor": 0.5},
        {"encoding": DENSE, "payload": payload(np.abs(levels) % 2), "scales": scales, "factor": 1},
        {
            "encoding": DENSE,
            "payload": payload(levels),
            "half_scales": scales.astype(np.float16).view(np.uint16),
            "scales_are_half": True,
            "factor": 1,
        },
        {"encoding": SPARSE, "payload": payload(thinned, sparse=True), "scales": scales, "factor": 1},
        {"encoding": RAW, "payload": levels.astype(np.int8).view(np.uint8), "scales": scales, "factor": 1},
        {"encoding": RAW, "payload": levels.astype(np.int8).view(np.uint8), "scales": uniform([12], 0, 0.01)},
    ):
        yield single(
            "Convolution", image(4), Conv={"geometry": shape, "encoded": encoded, "bias": uniform([6])}, layout=PACKED
        )
    # MNN reads sparse floats only with hints for its own kernels, so it is given the same weights in full.
    x, weights, conv = image(4), thinned / 8, {"geometry": shape, "bias": uniform([6])}
    expected = single("Convolution", x, Conv=conv | {"weights": weights}, layout=PACKED).run_in_mnn()
    sparse = {"sparse_size": weights.size, "sparse_positions": np.flatnonzero(weights), "scales": weights[weights != 0]}
    yield single("Convolution", x, Conv=conv | {"encoded": sparse}, layout=PACKED, expected=expected)


def to_int8(graph: Graph, x: Any, scales: Sequence[float] | Array, **form: Any) -> str:
    return graph.op("FloatToInt8", x, IntegerForm={"tensor_scales": scales, **form})


def to_floats(graph: Graph, x: str, scales: Sequence[float] | Array = (1,), **form: Any) -> str:
    return graph.op("Int8ToFloat", x, IntegerForm={"tensor_scales": scales, **form})


@recipe
def explicit_operators() -> Iterator[Made]:
    graph, count = Graph(PACKED), pick(1, 5)
    levels = to_int8(graph, image(5, 1), uniform([count], 50, 200), zero=between(-9, 9), lowest=-100, highest=110)
    yield graph.made(to_floats(graph, levels, uniform([count], 0.5, 1), zero=between(-9, 9)), steps=ONE_STEP)
    for kind, counts in (("ConvInt8", (5, 7)), ("DepthwiseConvInt8", (5, 5, 5))):
        graph, shape, outputs = Graph(PACKED), geometry(*counts, relu=chance()), counts[1]
        form = {"weights": int32s([outputs, depth_of(shape)], -127, 127), "bias": int32s([outputs], -999, 999)}
        form |= {"scales": uniform([outputs], 0.001, 0.004)}
        levels = to_int8(graph, Fed(np.round(image(5).array * 100)), [1])
        yield graph.made(
            to_floats(graph, graph.op(kind, levels, Conv={"geometry": shape, "integer_form": form})), steps=ONE_STEP
        )


@recipe
def conversions() -> Iterator[Made]:
    graph = Graph()
    levels, scale, zero = graph.many("DynamicQuant", [Fed(uniform([1, 16, 2, 2], -1, 2))], 3)
    yield graph.made(to_floats(graph, levels), scale, zero, steps=ONE_STEP)
    x, step = Fed(int32s([2, 4, 8], 0, 255).astype(np.uint8)), {"zero": between(0, 255), "scale": 0.1}
    yield single("Dequantize", x, Dequantize={"input": step, "from_tflite": True, "type": "QUint8"})
    for rule in ("MinCombined", "MinFirst", "Scaled"):
        yield single(
            "Dequantize",
            x,
            uniform([], -2, -1),
            uniform([], 1, 2),
            Dequantize={"input": step, "rule": rule, "type": "QUint8"},
        )


def ranged(graph: Graph, tensor: str, scale: float, zero: int) -> str:
    graph.notes.append(
        {
            "tensor": graph.names.index(tensor),
            "range": {"scale": scale, "zero": zero, "min": -127, "max": 127, "type": "Int8"},
        }
    )
    return tensor


@recipe
def activation_ranges() -> Iterator[Made]:
    scale = 0.02
    for kind, counts in (("Convolution", (5, 7)), ("ConvolutionDepthwise", (5, 5, 5)), ("ConvInt8", (5, 7))):
        graph, shape, outputs = Graph(PACKED), geometry(*counts, relu=chance()), counts[1]
        zeros = {"zero": between(-20, 20), "output_zero": between(-20, 20)}
        encoded = {"encoding": DENSE, "payload": payload(int32s([outputs, depth_of(shape)], -127, 127)), "factor": 1}
        encoded |= {"scales": uniform([outputs], 0.002, 0.006), "input_scale": 1 / 128, "output_scale": scale}
        conv = {
            "geometry": shape,
            "encoded": encoded,
            "bias": uniform([outputs]),
            "integer_form": zeros | {"lowest": -127},
        }
        x = ranged(graph, graph.tensor(image(5)), 1 / 128, zeros["zero"])
        y = ranged(graph, graph.op(kind, x, Conv=conv), scale, zeros["output_zero"])
        # An operator without an integer kernel has MNN give floats.
        yield graph.made(graph.op("UnaryOp", y, Unary={"function": 9}), steps=scale * ONE_STEP)
    graph = Graph(PACKED)
    x, y = (ranged(graph, graph.feed(uniform([1, 5, 3, 4], -2, 2)), 1 / 64, between(-9, 9)) for _ in range(2))
    total = ranged(graph, graph.binary(pick(0, 1, 2), x, y), scale, between(-9, 9))
    yield graph.made(graph.op("UnaryOp", total, Unary={"function": 9}), steps=scale * ONE_STEP)


def real(levels: Array, step: Fields) -> Array:
    return np.asarray((levels.astype(np.float64) - step["zero"]) * step["scale"])


def uint8s(values: Array, step: Fields) -> Array:
    return np.asarray(np.clip(np.floor(values / step["scale"] + 0.5) + step["zero"], 0, 255), np.uint8)


def random_step(scale: float) -> dict[str, Any]:
    return {"zero": between(100, 150), "scale": float(uniform([], scale, 2 * scale))}


@recipe
def deprecated_operators() -> Iterator[Made]:
    """MNN's stock build lacks these. The reference is PyTorch or NumPy on the real numbers, in float64."""
    x, y = (int32s([1, 4, 7, 8], 0, 255).astype(np.uint8) for _ in range(2))
    first, second, output = random_step(0.02), random_step(0.02), random_step(0.04)

    def check(kind: str, *inputs: Array, result: Array, **parameters: Any) -> Made:
        return single(kind, *map(Fed, inputs), layout=PACKED, expected=[uint8s(result, output)], steps=1, **parameters)

    for kind, groups, outputs in (("TfQuantizedConv2D", 1, 5), ("QuantizedDepthwiseConv2D", 4, pick(4, 8))):
        weights, bias, step = (
            int32s([3, 2, 4 // groups, outputs], 0, 255),
            int32s([outputs], -999, 999),
            random_step(0.002),
        )
        filters = torch.tensor(real(weights, step)).permute(3, 2, 0, 1)
        sums = torch.conv2d(
            torch.tensor(real(x, first)),
            filters,
            torch.tensor(bias * first["scale"] * step["scale"]),
            (1, 2),
            groups=groups,
        )
        conv: dict[str, Any] = {
            "geometry": {"kernel_y": 3, "kernel_x": 2, "stride_x": 2, "outputs": outputs, "padding": "Valid"},
            "activation": "Relu6",
        }
        conv |= {
            "weights": weights,
            "bias": bias,
            "input": first,
            "filter": step,
            "output": output,
            "depth_multiplier": outputs // 4,
        }
        yield check(kind, x, result=sums.clamp(0, 6).numpy(), QuantizedConv=conv)
    total = np.maximum(real(x, first) + real(y, second), 0)
    yield check(
        "QuantizedAdd",
        x,
        y,
        result=total,
        QuantizedAdd={"left": first, "right": second, "output": output, "activation": "Relu"},
    )
    parts = {
        "axis": 1,
        "scales": [first["scale"], second["scale"]],
        "zeros": [first["zero"], second["zero"]],
        "output": output,
    }
    yield check(
        "QuantizedConcat", x, y, result=np.concatenate([real(x, first), real(y, second)], 1), QuantizedConcat=parts
    )
    yield check(
        "QuantizedLogistic",
        x,
        result=1 / (1 + np.exp(-real(x, first))),
        QuantizedLogistic={"input": first, "output": output},
    )
    window = {"kernel_x": 3, "kernel_y": 3, "stride_x": 2, "stride_y": 2, "padding": "Valid", "highest": 255}
    planes = torch.tensor(real(x, output))
    yield check(
        "QuantizedAvgPool", x, result=torch.nn.functional.avg_pool2d(planes, 3, 2).numpy(), QuantizedAveragePool=window
    )
    yield check("QuantizedMaxPool", x, result=torch.max_pool2d(planes, 3, 2).numpy(), QuantizedMaxPool=window)
    yield single(
        "QuantizedReshape", Fed(x), QuantizedReshape={"values": [4, -1]}, layout="NHWC", expected=[x.reshape(4, -1)]
    )
    shares = uint8s(torch.softmax(torch.tensor(x * 0.5 * 0.05), -1).numpy(), {"zero": 0, "scale": 1 / 256})
    yield single(
        "QuantizedSoftmax",
        Fed(x),
        QuantizedSoftmax={"beta": 0.5, "scale": 0.05},
        layout="NHWC",
        expected=[shares],
        steps=1,
    )

    graph = Graph(PACKED)
    terms = [levels.astype(np.float32) - 128 for levels in (x, y)]
    left, right, factor = (uniform([4, 1, 1], 0.5, 1) for _ in range(3))
    forms = {name: {"tensor_scales": scales} for name, scales in (("left", left), ("right", right), ("output", factor))}
    added = graph.op("EltwiseInt8", *(to_int8(graph, Fed(term), [1]) for term in terms), EltwiseInt8=forms)
    expected = np.clip(np.round((terms[0] * left + terms[1] * right) * factor), -127, 127)
    yield graph.made(to_floats(graph, added), expected=[expected], steps=1)
