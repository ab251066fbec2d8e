"""MNN's elementwise operators, reductions and normalisations."""

from collections.abc import Iterator

import numpy as np
import torch

from mnn_cases import PACKED, Graph, Made, int32s, ints, recipe, single, sizes
from onnx_cases import Array, Fed, between, chance, pick, uniform

# The codes of UnaryOp whose arguments must keep to a range.
DOMAINS: dict[int, tuple[float, float]] = {
    5: (0.1, 9),
    6: (0.1, 9),
    8: (0.1, 9),
    11: (-1, 1),
    12: (-1, 1),
    13: (-1, 1),
    15: (0.5, 3),
    16: (-0.9, 3),
}
DOMAINS |= {18: (1, 9), 21: (-0.9, 0.9), 27: (-0.999, 0.999)}
ADD, DIVIDE, GELU_TANH, GATED_PRODUCT = 0, 3, 32, 29


def anything(rank: int | None = None) -> Array:
    return uniform(sizes(between(1, 4) if rank is None else rank), -3, 3)


def image() -> Array:
    return uniform(sizes(4, 2, 7), -3, 3)


@recipe
def unary() -> Iterator[Made]:
    for code in range(35):
        # MNN's fast GELU is a rough fit of tanh.
        tolerance = 1e-3 if code == GELU_TANH else 1e-4
        yield single(
            "UnaryOp",
            Fed(uniform(sizes(3), *DOMAINS.get(code, (-3, 3)))),
            Unary={"function": code},
            tolerance=tolerance,
        )
    for code in (0, 1, 4, 22):
        yield single("UnaryOp", Fed(int32s(sizes(2), -9, 9)), Unary={"function": code})


@recipe
def binary() -> Iterator[Made]:
    shape = sizes(3)
    for code in (0, 1, 2, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 20, 22):
        other = [pick(1, size) for size in shape[between(0, 3) :]]
        # A power needs a positive base, and on x86 MNN's LESS misorders two negative numbers.
        x, y = uniform(shape, 0.5 if code in (6, 12) else -3, 3), uniform(other, 0.5, 2) * np.float32(pick(-1, 1))
        yield single(
            "BinaryOp", Fed(x), Fed(np.asarray(y)), Binary={"function": code, "activation": code < 3 and chance()}
        )
    for code in (0, 1, 2, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 22, 23, 24, 25):
        yield single("BinaryOp", Fed(int32s(shape, -9, 9)), Fed(int32s(shape[1:], 1, 5)), Binary={"function": code})
    for code in (21, 26, 27, 28):
        yield single(
            "BinaryOp",
            Fed(int32s(shape, 0, 1 if code < 27 else 99)),
            Fed(int32s(shape, 0, 1)),
            Binary={"function": code},
        )
    x, y = uniform(shape), uniform(shape, 1, 2)
    yield single("BinaryOp", Fed(x), Fed(y), Binary={"function": GATED_PRODUCT})
    # MNN declares these three and has no kernels for them, so NumPy is the reference.
    for code, result in ((DIVIDE, x / y), (4, np.maximum(x, y)), (5, np.minimum(x, y))):
        yield single("BinaryOp", Fed(x), Fed(y), Binary={"function": code}, expected=[result])


@recipe
def combinations() -> Iterator[Made]:
    shape = sizes(4)
    for kind in ("Product", "Sum", "Maximum", "Difference"):
        yield single(
            "Eltwise", *(Fed(uniform(shape)) for _ in range(between(2, 3))), Eltwise={"kind": kind}, layout=PACKED
        )
    yield single("Select", Fed(int32s(shape[2:], 0, 1)), Fed(uniform(shape)), Fed(uniform(shape)))
    yield single("SpatialProduct", Fed(uniform([1, *shape[1:]])), Fed(uniform([1, 1, *shape[2:]])), layout=PACKED)


@recipe
def activations() -> Iterator[Made]:
    yield single("ELU", Fed(anything()), Elu={"value": 0.7})
    yield single("Threshold", Fed(anything()), Elu={"value": 0.7})
    yield single("Selu", Fed(anything()), Selu={"scale": 1.1, "alpha": 1.6})
    yield single("ReLU", Fed(anything()), Relu={"value": pick(0, 0.2)})
    yield single("ReLU6", Fed(anything()), Clip={"low": -1, "high": 2})
    yield single("Sigmoid", Fed(anything()))
    yield single("TanH", Fed(anything()))
    x = image()
    count = pick(1, x.shape[1])
    yield single("PReLU", Fed(x), Prelu={"count": count, "slopes": uniform([count])}, layout=PACKED)
    yield single("Softmax", Fed(x), Axis={"value": between(-4, 3)}, layout=pick("NCHW", PACKED))


@recipe
def casts() -> Iterator[Made]:
    yield single("Cast", Fed(anything()), Cast={"to": pick("Int32", "Int64")})
    yield single("Cast", Fed(int32s(sizes(2), -2, 2)), Cast={"to": pick("Float", "Bool")})
    yield single("Cast", Fed(uniform(sizes(2), 0, 255)), Cast={"to": "Uint8"})
    yield single("CastLike", Fed(anything()), ints(1))


@recipe
def reductions() -> Iterator[Made]:
    for kind in ("Sum", "Mean", "Max", "Min", "Product", "Any", "All"):
        x = int32s(sizes(3), 0, 1) if kind in ("Any", "All") else uniform(sizes(3))
        axes = pick([1], [-1], [0, 2], None)
        yield single("Reduction", Fed(x), Reduction={"kind": kind, "axes": axes, "keep_axes": chance()})
    x = anything(3)
    # MNN declares these two and has no kernels for them, so NumPy is the reference.
    for kind, terms in (("SumOfMagnitudes", np.abs(x)), ("SumOfSquares", x * x)):
        yield single("Reduction", Fed(x), Reduction={"kind": kind, "axes": [1]}, expected=[terms.sum(1)])
    yield single("Reduction", Fed(x), ints(0, 1), Reduction={"kind": "Sum"})
    yield single("CumSum", Fed(x), ints(between(-3, 2)), CumSum={"exclusive": chance(), "reverse": chance()})
    yield single("CumProd", Fed(x), Axis={"value": between(0, 2)})
    yield single("CosineSimilarity", Fed(x), Fed(uniform(x.shape)), ints(1))
    yield single("Det", Fed(uniform([3, 4, 4])))
    yield single(
        "Stft", Fed(uniform([2, 70, 1])), ints(between(3, 9)), uniform([pick(12, 16)]), Stft={"one_sided": chance()}
    )


@recipe
def random_numbers() -> Iterator[Made]:
    for kind in ("RandomNormal", "RandomUniform"):
        graph = Graph()
        numbers = graph.op(kind, ints(100, 100), Random={"seed": 1, "low": 2, "high": 5})
        yield graph.made(graph.binary(ADD, numbers, Fed(uniform([1]))), random=True, tolerance=0.03)


@recipe
def channel_norms() -> Iterator[Made]:
    x = image()
    channels = x.shape[1]
    for region in (0, 1):
        response = {"region": region, "size": pick(3, 5), "alpha": 0.3, "beta": 0.75, "bias": 1.5}
        yield single("LRN", Fed(x), LocalResponse=response, layout=PACKED)
    yield single(
        "Normalize",
        Fed(x),
        Normalize={"across_pixels": chance(), "epsilon": 1e-3, "scale": uniform([channels])},
        layout=PACKED,
    )
    yield single("Scale", Fed(x), Scale={"factors": uniform([channels]), "offsets": uniform([channels])}, layout=PACKED)


@recipe
def layer_norms() -> Iterator[Made]:
    x = image()
    for axes in ([-1], [-2, -1], [1, 2, 3], [1], [1, 2]):
        count = np.prod([x.shape[axis] for axis in axes])
        affine = pick({}, {"scale": uniform([count]), "shift": uniform([count])})
        yield single("LayerNorm", Fed(x), LayerNorm={"axes": axes, "epsilon": 1e-3, "rms": chance(), **affine})
    yield single("LayerNorm", Fed(uniform([2, 6, 3, 4])), LayerNorm={"axes": [-1], "epsilon": 1e-3, "groups": 3})
    tokens = [between(1, 9), 32, 1, 1]
    norm = {"axes": [-1], "epsilon": 1e-3, "scale": uniform([32]), "shift": uniform([32]), "rms": chance()}
    for count in (1, 2):
        inputs = [Fed(uniform(tokens)) for _ in range(count)]
        yield single("LayerNorm", *inputs, count=count, LayerNorm=norm, layout=PACKED, tag=PACKED)


@recipe
def norms_by_pytorch() -> Iterator[Made]:
    """MNN's stock build has none of these on the CPU."""
    x, scale, shift, added = uniform([2, 6, 3, 5], -3, 3), uniform([6]), uniform([6]), uniform([2, 6])
    affine = torch.tensor(scale), torch.tensor(shift)
    normal = torch.nn.functional.group_norm(torch.tensor(x + added[..., None, None]), 3, *affine, 1e-3)
    norm = {"epsilon": 1e-3, "scale": scale, "shift": shift}
    expected = [torch.nn.functional.silu(normal).numpy()]
    yield single(
        "GroupNorm", Fed(x), Fed(added), GroupNorm=norm | {"groups": 3, "silu": 1}, layout=PACKED, expected=expected
    )

    graph = Graph(PACKED)
    fed = graph.feed(x)
    moments = graph.many("Moments", [fed], 2, Moments={"axes": [2, 3]})
    normal = torch.nn.functional.instance_norm(torch.tensor(x), None, None, *affine, eps=1e-3)
    expected = [normal.numpy(), x.mean((2, 3), keepdims=True), x.var((2, 3), keepdims=True)]
    yield graph.made(graph.op("InstanceNorm", fed, *moments, BatchNorm=norm), *moments, expected=expected)
