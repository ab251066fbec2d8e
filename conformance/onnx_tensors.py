"""Seeded models of one of ONNX's math, reduction, indexing or data movement operators.

The results are onnxruntime's. For the types and opsets that it lacks, they are those of ONNX's reference code.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto

from cases import Case, write_cases
from onnx_cases import RANDOM, Array, Fed, Node, between, chance, integers, maybe, onnx_case, pick, several, uniform

CASES_PER_MAKER = 60
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
USUAL = ["float32", "float32", "float64", "int32", "int64"]
EQUATIONS = [
    "ij,jk", "bij,bkj->bik", "...ij,...jk->...ik", "bqc,bchw->bqhw", "bhwc,hkc->bhwk", "ii->i", "iji->j", "ij,ij->",
    "i,j->ji", "ab,bc,cd->da", "abc,cba->b", "a...b->b...", "Ba,aC", "abcd,cde->abe",
]  # fmt: skip


def shape(least_rank: int = 1) -> list[int]:
    return [pick(1, 2, 3, 5, 18) for _ in range(between(least_rank, 3))]


def numbers(sizes: Sequence[int], dtype: str, low: int = -9, high: int = 9) -> Array:
    if dtype.startswith("float"):
        return uniform(sizes, low, high).astype(dtype)
    return integers(sizes, max(low, 0) if dtype.startswith("u") else low, high).astype(dtype)


def flags(sizes: Sequence[int]) -> Array:
    return np.asarray(RANDOM.random(sizes) < 0.5)


def either(value: Any) -> Any:
    """As a constant, or given at run time."""
    return Fed(np.asarray(value)) if chance() else np.asarray(value)


def axis_of(sizes: Sequence[int]) -> int:
    return between(-len(sizes), len(sizes) - 1)


def broadcastable(sizes: Sequence[int]) -> list[int]:
    return [pick(size, size, 1) for size in sizes[between(0, len(sizes)) :]]


def function() -> Node:
    kind, low, high = pick(
        ("Acos", -1, 1), ("Asin", -1, 1), ("Atanh", -1, 1), ("Acosh", 1, 9), ("Log", 0, 9), ("Log1p", -1, 9), ("Tan", -1, 1),
        *((kind, -9, 9) for kind in ("Atan", "Asinh", "Sinh", "Cosh", "Sin", "Cos", "Expm1", "Softsign", "Ceil", "Sign")),
    )  # fmt: skip
    return Node(kind, [Fed(numbers(shape(), pick("float32", "float64"), low, high))], opset=29, by_reference=True)


def activation() -> Node:
    kind, names = pick(
        ("Selu", ["alpha", "gamma"]), ("Celu", ["alpha"]), ("Shrink", ["lambd", "bias"]), ("ThresholdedRelu", ["alpha"]),
        ("Swish", ["alpha"]), ("SwiGLU", ["alpha"]), ("GeGLU", []),
    )  # fmt: skip
    sizes = shape()
    inputs = [Fed(uniform(sizes, -3, 3)) for _ in range(2 if "GLU" in kind else 1)]
    attributes: dict[str, Any] = {name: maybe(pick(0.25, 1.5)) for name in names}
    return Node(kind, inputs, opset=29, by_reference=True, **attributes)


def arithmetic() -> Node:
    kind = pick("Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Less", "GreaterOrEqual", "Equal", "BitwiseXor", "BitShift")
    dtype = pick(*INTEGERS, *([] if kind.startswith("Bit") else ["float32", "float64"]))
    sizes = shape()
    right = numbers(broadcastable(sizes), dtype)
    right[right == 0] = 3
    attributes: dict[str, Any] = {"direction": pick("LEFT", "RIGHT")} if kind == "BitShift" else {}
    attributes["fmod"] = between(0, 1) if kind == "Mod" else None
    return Node(kind, [Fed(numbers(sizes, dtype, -99, 99)), either(right)], opset=28, by_reference=True, **attributes)


def masking() -> Node:
    sizes, dtype = shape(), pick(*USUAL, "uint8", "int16")
    if chance():
        return Node(pick("And", "Or", "Xor"), [Fed(flags(sizes)), either(flags(broadcastable(sizes)))])
    choices = [either(numbers(broadcastable(sizes), dtype)) for _ in range(2)]
    return Node("Where", [Fed(flags(broadcastable(sizes))), *choices], by_reference=True)


def cast() -> Node:
    to = pick(TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.BOOL, TensorProto.UINT8, TensorProto.INT16, TensorProto.UINT64)
    return Node("Cast", [Fed(numbers(shape(0), pick(*USUAL, *INTEGERS), 0, 120))], to=to)


def reduction() -> Node:
    kind = "Reduce" + pick("Sum", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSum", "LogSumExp")
    sizes = several(between(1, 5), 1, 4)
    x = numbers(sizes, "float32" if "Log" in kind else pick(*USUAL), 1 if kind == "ReduceLogSum" else -9)
    axes = RANDOM.permutation(len(sizes))[: between(1, len(sizes))]
    return Node(kind, [Fed(x), maybe(either(axes))], keepdims=between(0, 1))


def along_axis() -> Node:
    sizes = shape()
    x, axis = Fed(numbers(sizes, pick(*USUAL))), axis_of(sizes)
    return pick(
        Node(pick("ArgMax", "ArgMin"), [x], axis=axis, keepdims=between(0, 1), select_last_index=maybe(1)),
        Node("CumSum", [x, either(axis)], exclusive=maybe(1), reverse=maybe(1)),
        Node("TopK", [x, either([between(1, sizes[axis])])], outputs=2, axis=axis, largest=between(0, 1)),
        Node(pick("Hardmax", "LpNormalization", "LogSoftmax"), [Fed(uniform(sizes))], opset=pick(11, 22), axis=axis),
        Node("LogCumSumExp", [Fed(uniform(sizes, -200, 200))], opset=29, by_reference=True, axis=axis),
        Node("Softmax", [Fed(numbers(sizes, "float64"))], axis=axis),
    )


def positions(sizes: Sequence[int], limit: int) -> Array:
    return integers(sizes, -limit, limit - 1)


def points(sizes: Sequence[int], limits: Sequence[int]) -> Array:
    return np.stack([positions(sizes, limit) for limit in limits], -1)


def gather() -> Node:
    sizes = shape(2)
    x, axis, batch = Fed(numbers(sizes, pick(*USUAL, "uint8"))), axis_of(sizes), between(0, 1)
    inside = [between(1, size) for size in sizes]
    limits = sizes[batch : between(batch + 1, len(sizes))]
    return pick(
        Node("Gather", [x, either(positions(shape(0), sizes[axis]))], axis=axis),
        Node("GatherElements", [x, either(positions(inside, sizes[axis]).astype(pick("int32", "int64")))], axis=axis),
        Node("GatherND", [x, either(points(sizes[:batch] + shape(), limits))], batch_dims=batch),
    )


def scatter() -> Node:
    sizes, dtype = shape(), pick(*USUAL)
    x, axis, depth = Fed(numbers(sizes, dtype)), axis_of(sizes), between(1, len(sizes))
    inside = [between(1, min(size, 5)) for size in sizes]
    kind, indices, updates = pick(
        ("ScatterElements", positions(inside, sizes[axis]), inside),
        ("ScatterND", points([2, 2], sizes[:depth]), [2, 2, *sizes[depth:]]),
    )
    return Node(
        kind, [x, either(indices), Fed(numbers(updates, dtype))], opset=29, by_reference=True,
        reduction=pick("none", "add", "mul", "max", "min", "mean"), axis=axis if kind == "ScatterElements" else None,
    )  # fmt: skip


def search() -> Node:
    sizes = shape()
    x, axis = Fed(integers(sizes, 0, 2).astype(pick("float32", "int64"))), maybe(axis_of(sizes))
    condition = flags([between(1, int(np.prod(sizes)) if axis is None else sizes[axis])])
    return pick(
        Node("NonZero", [x]),
        Node("Unique", [x], outputs=4, axis=axis, sorted=between(0, 1)),
        Node("Compress", [x, either(condition)], axis=axis),
    )


def pattern() -> Node:
    sizes = shape(2)
    x, time = Fed(numbers(sizes, pick(*USUAL))), between(0, 1)
    hot = [Fed(integers(sizes, -6, 6)), either(between(1, 5)), either(uniform([2]))]
    lengths = integers([sizes[1 - time]], 1, sizes[time])
    return pick(
        Node("Trilu", [x, maybe(either(between(-6, 6)))], upper=between(0, 1)),
        Node("EyeLike", [Fed(uniform(sizes[:2]))], k=between(-3, 3), dtype=maybe(TensorProto.INT64)),
        Node("OneHot", hot, axis=between(-len(sizes) - 1, len(sizes))),
        Node("ReverseSequence", [x, either(lengths)], time_axis=time, batch_axis=1 - time),
    )


def padding() -> Node:
    sizes, mode = several(between(1, 3), 5, 7), pick("constant", "reflect", "edge", "wrap")
    x = Fed(numbers(sizes, pick(*USUAL)))
    if chance(0.2):
        return Node("CenterCropPad", [x, either(several(len(sizes), 1, 12))])
    # The reference code reflects only once.
    pads = several(2 * len(sizes), -1, 3 if mode == "reflect" else 12)
    return Node("Pad", [x, either(pads)], by_reference=True, mode=mode)


def einsum() -> Node:
    equation, dtype = pick(*EQUATIONS), pick(*USUAL)
    terms = equation.partition("->")[0].replace("...", "XY").split(",")
    sizes = {label: between(1, 5) for label in "".join(terms)}
    operands = [Fed(numbers([sizes[label] for label in term], dtype)) for term in terms]
    return Node("Einsum", operands, by_reference=True, equation=equation)


def matrices() -> Node:
    (m, k, n), dtype = several(3, 1, 6), pick(*USUAL)
    left, right = Fed(numbers([2, m, k], dtype)), either(numbers([k, n], dtype))
    experts = [Fed(uniform([m, k])), uniform([3, k, n]), Fed(integers([m, 2], 0, 2)), maybe(uniform([3, n]))]
    return pick(
        Node("MatMul", [left, right], by_reference=True),
        Node("Gemm", [left, right, maybe(numbers([n], dtype))], opset=29, by_reference=True, alpha=maybe(0.5), beta=maybe(2.0)),
        Node("GroupedMatMul", experts, opset=29, by_reference=True),
        Node("Det", [Fed(uniform([*shape(0), n, n]))]),
    )


def packing() -> Node:
    radix, group = pick((2, 1), (8, 1), (32, 1), (3, 5), (5, 3), (200, 7))
    spelling: dict[str, Any] = {"bits": radix.bit_length() - 1} if group == 1 else {"radix": radix, "group_size": group}
    sizes, word = shape(), pick(TensorProto.UINT8, TensorProto.UINT32)
    axis, codes = axis_of(sizes), Fed(numbers(sizes, "uint8", 0, radix - 1))
    pack = Node("Pack", [codes], opset=29, by_reference=True, axis=axis, output_type=word, **spelling)
    if chance():
        return pack
    packed: Any = onnx_case(pack)["expected"]
    return Node("Unpack", [Fed(packed["y0"]), either(sizes[axis])], opset=29, by_reference=True, axis=axis, **spelling)


def ngrams() -> Node:
    pool = [*RANDOM.permutation(4)[:3], 0, 1, 2, 2, 1, 0, 1, 2, 3, 0, 0, 0]
    shortest = between(1, 3)
    return Node(
        "TfIdfVectorizer", [Fed(integers([*several(between(0, 1), 1, 3), between(1, 40)], 0, 3))],
        mode=pick("TF", "IDF", "TFIDF"), min_gram_length=shortest, max_gram_length=between(shortest, 3),
        max_skip_count=between(0, 3), ngram_counts=[0, 3, 9], ngram_indexes=RANDOM.permutation(8).tolist(),
        pool_int64s=[int(item) for item in pool], weights=maybe(uniform([8]).tolist()),
    )  # fmt: skip


MAKERS: list[Callable[[], Node]] = [
    function, activation, arithmetic, arithmetic, masking, cast, reduction, reduction, along_axis, along_axis, gather,
    scatter, search, pattern, padding, einsum, matrices, packing, ngrams,
]  # fmt: skip


def cases() -> Iterator[Case]:
    for make in MAKERS:
        for _ in range(CASES_PER_MAKER):
            yield onnx_case(make())


write_cases(cases())
