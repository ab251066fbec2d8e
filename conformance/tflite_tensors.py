"""Shapes and data movement."""

import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import ANY, FRACTIONS, NUMBERS, REAL, Row, Single, moving
from tflite_model import result
from tflite_random import Draw, Shape, constant


def resized(shape: Shape, axis: int, size: int) -> list[int]:
    return [size if i == axis % len(shape) else other for i, other in enumerate(shape)]


def bitcast(draw: Draw) -> Single:
    target = draw.choice(["uint8", "int16", "int32", "uint32"])
    parts = np.dtype(target).itemsize // np.dtype(draw.form.dtype).itemsize
    return Single([draw.tensor(draw.shape(1, 3) + [parts] * (parts > 1), -99, 99)], outputs=[result(target)])


def broadcast_arguments(draw: Draw) -> Single:
    shape = draw.shape(2)
    return Single([draw.parameter(draw.narrowed(shape) or [1], draw.form.dtype) for _ in range(2)])


def broadcast(draw: Draw) -> Single:
    shape = draw.shape(1, 5)
    return moving([draw.tensor(draw.narrowed(shape)), draw.parameter(shape, draw.index_type())])


def concatenation(draw: Draw) -> Single:
    shape = draw.shape()
    axis, x = draw.axis(len(shape)), draw.tensor(shape)
    # Only the uint8 kernel rescales.
    like = None if draw.form.name == "quint8" else x
    others = [draw.either(draw.tensor(resized(shape, axis, size), like=like)) for size in draw.shape(1, 3)]
    return moving([x, *others], schema.ConcatenationOptionsT(axis))


def blocks(draw: Draw, to_depth: bool) -> Single:
    size, (batch, height, width, depth) = draw.integer(1, 3), draw.shape(4, 4)
    if to_depth:
        return moving([draw.tensor([batch, height * size, width * size, depth])], schema.SpaceToDepthOptionsT(size))
    return moving([draw.tensor([batch, height, width, depth * size * size])], schema.DepthToSpaceOptionsT(size))


def space_to_batch(draw: Draw) -> Single:
    shape = draw.shape(3, 4)
    sizes = draw.integers(len(shape) - 2, 1, 3)
    before = draw.integers(len(sizes), 0, 2)
    pads = [[first, -(first + length) % size] for first, length, size in zip(before, shape[1:], sizes)]
    return moving([draw.tensor(shape), draw.parameter(sizes), draw.parameter(pads)])


def batch_to_space(draw: Draw) -> Single:
    shape = draw.shape(3, 4, smallest=3)
    sizes = draw.integers(len(shape) - 2, 1, 3)
    x = draw.tensor(resized(shape, 0, draw.integer(1, 2) * math.prod(sizes)))
    return moving([x, draw.parameter(sizes), draw.parameter([draw.integers(2, 0, 1) for _ in sizes])])


def expand_dims(draw: Draw) -> Single:
    shape = draw.shape(0)
    return moving([draw.tensor(shape), draw.parameter(draw.axis(len(shape) + 1))])


def padding(draw: Draw, with_value: bool = False, options: object = None) -> Single:
    x = draw.tensor(draw.shape(1, 5, smallest=3))
    pads = draw.parameter([draw.integers(2, 0, 2) for _ in x.data.shape], draw.index_type())
    return moving([x, pads, *[draw.either(draw.tensor([], like=x))] * with_value], options)


def pack(draw: Draw) -> Single:
    x, count = draw.tensor(draw.shape(0)), draw.integer(1, 4)
    others = [draw.either(draw.tensor(x.data.shape, like=x)) for _ in range(count - 1)]
    return moving([x, *others], schema.PackOptionsT(count, draw.axis(x.data.ndim + 1)))


def unpack(draw: Draw) -> Single:
    shape = draw.shape()
    axis = draw.axis(len(shape))
    return moving([draw.tensor(shape)], schema.UnpackOptionsT(shape[axis], axis), count=shape[axis])


def count_up(draw: Draw) -> Single:
    start, step = draw.integer(-5, 5), draw.choice([-3, -1, 2, 5]) * (0.25 if draw.form.name == "float32" else 1)
    return Single(
        [draw.parameter(x, draw.form.dtype) for x in (start, start + np.sign(step) * draw.integer(1, 20), step)]
    )


def reshape(draw: Draw) -> Single:
    shape = draw.shape()
    target = resized([shape[i] for i in draw.order(len(shape))] + [1], draw.axis(len(shape)), -1)
    x = draw.tensor(shape)
    return moving([x, draw.parameter(target)]) if draw.flag() else moving([x], schema.ReshapeOptionsT(target))


def relabelled(draw: Draw) -> Single:
    """The integers are copied, whatever the steps say."""
    output = draw.choice([draw.tensor([]), result(draw.form.dtype)])
    return Single([draw.tensor([2, 3, 4]), constant([6, 4])], outputs=[output])


def shape_of(draw: Draw) -> Single:
    dtype = draw.index_type()
    return Single(
        [draw.tensor(draw.shape())], schema.ShapeOptionsT(getattr(schema.TensorType, dtype.upper())), [result(dtype)]
    )


def slice_by_size(draw: Draw) -> Single:
    shape, dtype = draw.shape(1, 5), draw.index_type()
    begin = [draw.integer(0, size - 1) for size in shape]
    sizes = [draw.choice([-1, draw.integer(1, size - first)]) for size, first in zip(shape, begin)]
    return moving([draw.tensor(shape), draw.parameter(begin, dtype), draw.parameter(sizes, dtype)])


def split(draw: Draw) -> Single:
    shape, count = draw.shape(), draw.integer(1, 4)
    axis = draw.axis(len(shape))
    x = draw.tensor(resized(shape, axis, shape[axis] * count))
    return moving([draw.parameter(axis), x], schema.SplitOptionsT(count), like=1, count=count)


def split_by_sizes(draw: Draw) -> Single:
    shape, sizes = draw.shape(), draw.shape()
    axis = draw.axis(len(shape))
    x = draw.tensor(resized(shape, axis, sum(sizes)))
    stated = resized(sizes, draw.axis(len(sizes)), -1) if draw.flag() else sizes
    return moving(
        [x, draw.parameter(stated), draw.parameter(axis)], schema.SplitVOptionsT(len(sizes)), count=len(sizes)
    )


def squeeze(draw: Draw) -> Single:
    shape = draw.integers(4, 1, 2)
    axes = [axis - 4 * draw.flag() for axis, size in enumerate(shape) if size == 1 and draw.flag()]
    return moving([draw.tensor(shape)], schema.SqueezeOptionsT(axes))


def strided_slice(draw: Draw) -> Single:
    shape = draw.shape(2, 4, smallest=4)
    kinds = [draw.choice(["range", "range", "shrink"]) for _ in shape]
    if draw.flag():
        first = draw.integer(0, len(shape) - 1)
        kinds[first : first + draw.integer(1, 2)] = ["ellipsis"]
    if draw.flag():
        kinds.insert(draw.integer(0, len(kinds)), "new")
    steps = [draw.choice([1, 1, 2, -1, -2]) if kind == "range" else 1 for kind in kinds]
    bounds = [(draw.choice([0, 1, -4]), draw.choice([3, -1, 9]))[:: np.sign(step)] for step in steps]

    def mask(wanted: str, always: bool = True) -> int:
        return sum(1 << i for i, kind in enumerate(kinds) if kind == wanted and (always or draw.integer(0, 2) == 0))

    options = schema.StridedSliceOptionsT(
        mask("range", False), mask("range", False), mask("ellipsis"), mask("new"), mask("shrink")
    )
    lists = ([first for first, _ in bounds], [last for _, last in bounds], steps)
    return moving([draw.tensor(shape), *map(draw.parameter, lists)], options)


def slice_by_offsets(draw: Draw) -> Single:
    lists = ([draw.choice([0, 1, 2, -3, -4]) for _ in range(3)], draw.integers(3, 1, 3), draw.integers(3, 1, 2))
    options = schema.StridedSliceOptionsT(offset=True, beginMask=draw.integer(0, 7))
    return moving([draw.tensor([5, 6, 5]), *map(constant, lists)], options)


def tile(draw: Draw) -> Single:
    shape = draw.shape()
    return moving([draw.tensor(shape), draw.parameter(draw.integers(len(shape), 1, 3), draw.index_type())])


def transpose(draw: Draw) -> Single:
    shape = draw.shape(1, 5)
    return moving(
        [draw.tensor(shape), draw.parameter([axis - len(shape) * draw.flag() for axis in draw.order(len(shape))])]
    )


ROWS: list[Row] = [
    ("BATCH_TO_SPACE_ND", ANY, batch_to_space),
    ("BITCAST", "float32 int32 uint8 int16 qint8", bitcast),
    ("BROADCAST_ARGS", "int32 int64", broadcast_arguments),
    ("BROADCAST_TO", ANY, broadcast),
    ("CONCATENATION", REAL, concatenation),
    ("DEPTH_TO_SPACE", "float32 int32 int64 int8 uint8 qint8 quint8", lambda draw: blocks(draw, False)),
    ("EXPAND_DIMS", ANY, expand_dims),
    ("FILL", ANY, lambda draw: moving([draw.parameter(draw.shape(), draw.index_type()), draw.tensor([])], like=1)),
    ("MIRROR_PAD", ANY, lambda draw: padding(draw, options=schema.MirrorPadOptionsT(draw.integer(0, 1)))),
    ("PACK", NUMBERS, pack),
    ("PAD", REAL, padding),
    ("PADV2", REAL, lambda draw: padding(draw, with_value=True)),
    ("RANGE", "float32 int32 int64", count_up),
    ("RANK", FRACTIONS, lambda draw: Single([draw.tensor(draw.shape(0))], outputs=[result("int32")])),
    ("RESHAPE", ANY, reshape),
    ("RESHAPE to other steps", "qint8 quint8 qint16", relabelled),
    ("SHAPE", "float32 qint8 quint8 qint16 complex64", shape_of),
    ("SLICE", ANY, slice_by_size),
    ("SPACE_TO_BATCH_ND", ANY, space_to_batch),
    ("SPACE_TO_DEPTH", "float32 int32 int64 int8 uint8 qint8 quint8", lambda draw: blocks(draw, True)),
    ("SPLIT", NUMBERS, split),
    ("SPLIT_V", NUMBERS, split_by_sizes),
    ("SQUEEZE", ANY, squeeze),
    ("STRIDED_SLICE", ANY, strided_slice),
    ("STRIDED_SLICE by offsets", "float32", slice_by_offsets),
    ("TILE", ANY, tile),
    ("TRANSPOSE", ANY, transpose),
    ("UNPACK", "float32 int32 bool qint8 quint8 qint16", unpack),
    ("ZEROS_LIKE", "float32 int32 int64", lambda draw: moving([draw.tensor(draw.shape())])),
]
