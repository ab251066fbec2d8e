"""StableHLO's operators, and the two builtins that were made in their image."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import Recipe, Row, Single, against_litert, moving
from tflite_model import Model, Operand, result
from tflite_random import Draw, constant

COMBINERS = ["STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"]


def binary(low: float = -9, high: float = 9) -> Recipe:
    def make(draw: Draw) -> Single:
        shape = draw.shape()
        return Single([draw.tensor(shape, low, high), draw.either(draw.tensor(shape, low, high))])

    return make


def dilate(draw: Draw) -> Single:
    x = draw.tensor(draw.shape())
    return moving([x, draw.parameter(draw.integers(x.data.ndim, 1, 3)), draw.either(draw.tensor([], like=x))])


def pad(draw: Draw) -> Single:
    x = draw.tensor(draw.shape(1, 3, smallest=3))
    lists = [draw.integers(x.data.ndim, lowest, 2) for lowest in (-1, -1, 0)]
    return moving([x, draw.either(draw.tensor([], like=x))], schema.StablehloPadOptionsT(*lists))


def body(model: Model, name: str | None, dtype: str) -> int:
    """Of two scalars. Without a name, it gives the second."""
    graph = model.graph()
    operands = [graph.add(Operand(result(dtype).data)) for _ in range(2)]
    return graph.give(graph.apply(name, operands, [result(dtype)]) if name else operands[1:])


def windows(draw: Draw) -> tuple[list[Operand], list[list[int]]]:
    """The operand and the first value; the sizes, strides and dilations."""
    x = draw.tensor(draw.shape(1, 3, smallest=5), -2, 2)
    return [x, draw.tensor([], -2, 2).constant()], [draw.integers(x.data.ndim, 1, 2) for _ in range(3)]


def reduce_given_windows(draw: Draw) -> Single:
    operands, lists = windows(draw)
    function = draw.integer(5, 6) if draw.form.name == "bool" else draw.integer(1, 4)
    return Single(operands + [constant(numbers, "int64") for numbers in lists], schema.ReduceWindowOptionsT(function))


def reduce_padded_windows(draw: Draw) -> dict[str, object]:
    model, (operands, (sizes, strides, dilations)) = Model(), windows(draw)
    spacing, pairs = draw.integers(len(sizes), 1, 2), draw.integers(2 * len(sizes), -1, 2)
    reducer = body(model, draw.choice(COMBINERS), draw.form.dtype)
    options = schema.StablehloReduceWindowOptionsT(sizes, strides, spacing, dilations, pairs, reducer)
    model.main.give(model.main.apply("STABLEHLO_REDUCE_WINDOW", operands, [result(draw.form.dtype)], options))
    return against_litert(model)


class Addressing:
    """Where the windows of a gather or a scatter lie."""

    def __init__(self, draw: Draw, overshoot: int) -> None:
        self.x = draw.tensor(draw.shape(1, 3, smallest=2))
        shape = self.x.data.shape
        self.indexed = draw.axes(len(shape))
        self.sizes = [draw.choice([1, draw.integer(1, size), size]) for size in shape]
        self.dropped = [axis for axis, size in enumerate(self.sizes) if size == 1 and draw.flag()]
        batch = draw.integers(draw.integer(1, 2), 1, 3)
        kept = [size for axis, size in enumerate(self.sizes) if axis not in self.dropped]
        self.window_axes = sorted(draw.order(len(batch) + len(kept))[: len(kept)])
        window, others = iter(kept), iter(batch)
        self.packed_shape = [next(window if i in self.window_axes else others) for i in range(len(batch) + len(kept))]
        limits = [shape[axis] - self.sizes[axis] + 1 + overshoot for axis in self.indexed]
        starts = draw.random.integers(0, limits, [*batch, len(limits)]).astype(draw.index_type())
        self.index_axis = draw.integer(0, len(batch))
        order = [*range(self.index_axis), len(batch), *range(self.index_axis, len(batch))]
        self.indices = draw.either(Operand(starts.transpose(order).copy()))


def gather(draw: Draw) -> Single:
    at = Addressing(draw, overshoot=2)
    options = schema.StablehloGatherOptionsT(at.window_axes, at.dropped, at.indexed, at.index_axis, at.sizes)
    output = Operand(np.zeros(at.packed_shape, draw.form.dtype), steps=at.x.steps)
    return Single([at.x, at.indices], options, [output])


def scatter(draw: Draw) -> dict[str, object]:
    model, at = Model(), Addressing(draw, overshoot=1)
    update = body(model, draw.choice(COMBINERS), draw.form.dtype)
    options = schema.StablehloScatterOptionsT(
        False, at.window_axes, at.dropped, at.indexed, at.index_axis, False, update
    )
    inputs = [at.x, at.indices, draw.tensor(at.packed_shape)]
    model.main.give(model.main.apply("STABLEHLO_SCATTER", inputs, [result(draw.form.dtype)], options))
    return against_litert(model)


ROWS: list[Row] = [
    ("DILATE", "float32 int32 int64 qint8 quint8 qint16", dilate),
    ("REDUCE_WINDOW", "float32 int32 bool", reduce_given_windows),
    *[(name, "float32 int32 int64", binary()) for name in COMBINERS],
    ("STABLEHLO_AND", "int32 int8 bool", binary()),
    ("STABLEHLO_GATHER", "float32 int32 qint8", gather),
    ("STABLEHLO_PAD", "float32 int32 qint8", pad),
    ("STABLEHLO_REDUCE_WINDOW", "float32 int32", reduce_padded_windows),
    ("STABLEHLO_SCATTER", "float32 int32", scatter),
    ("STABLEHLO_SHIFT_LEFT", "int32 int16", binary(0, 7)),
]
