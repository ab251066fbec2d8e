"""Operators that produce or consume positions."""

import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import ANY, NUMBERS, REAL, Row, Single, moving
from tflite_model import Array, Operand, result
from tflite_random import Draw, Shape, constant


def indices(draw: Draw, shape: Shape, limit: int, dtype: str = "int32") -> Operand:
    return draw.either(draw.plain(dtype, shape, 0, limit - 1))


def points(draw: Draw, shape: Shape, limits: Shape, dtype: str = "int32") -> Operand:
    return draw.either(Operand(draw.random.integers(0, limits, [*shape, len(limits)]).astype(dtype)))


def distinct_points(draw: Draw, limits: Shape) -> Array:
    """In row-major order."""
    ordinals = sorted(draw.axes(math.prod(limits)))
    return np.stack(np.unravel_index(ordinals, limits), -1).astype(np.int32)


def bucketize(draw: Draw) -> Single:
    boundaries = sorted(float(x) for x in draw.floats([draw.integer(1, 6)], -3, 3).round(draw.integer(0, 1)))
    return Single([draw.tensor(draw.shape())], schema.BucketizeOptionsT(boundaries), [result("int32")])


def update_slice(draw: Draw) -> Single:
    x = draw.tensor(draw.shape())
    update = draw.tensor([draw.integer(1, size) for size in x.data.shape], like=x)
    return moving([x, update, draw.parameter(draw.integers(x.data.ndim, -1, 6), draw.index_type())])


def embedding(draw: Draw) -> Single:
    table = draw.either(draw.tensor(draw.shape(2)))
    return moving([draw.plain("int32", draw.shape(1, 1), 0, len(table.data) - 1), table], like=1)


def sparse_embedding(draw: Draw) -> Single:
    table, dense_shape = draw.tensor(draw.shape(2, 3)).constant(), draw.shape(2, 3)
    places = distinct_points(draw, dense_shape)
    ids, weights = draw.plain("int32", [len(places)], 0, len(table.data) - 1), draw.tensor([len(places)], 0.5, 2)
    inputs = [ids, Operand(places), draw.parameter(dense_shape), weights, table]
    return Single(inputs, schema.EmbeddingLookupSparseOptionsT(draw.integer(0, 2)))


def gather(draw: Draw) -> Single:
    shape = draw.shape()
    axis = draw.integer(0, len(shape) - 1)
    batch = draw.integer(0, axis)
    positions = indices(draw, shape[:batch] + draw.shape(0, 2), shape[axis], draw.index_type())
    options = schema.GatherOptionsT(
        axis - len(shape) * draw.flag(), batch - positions.data.ndim * (draw.flag() and batch < positions.data.ndim)
    )
    return moving([draw.tensor(shape), positions], options)


def gather_points(draw: Draw) -> Single:
    shape = draw.shape()
    return moving(
        [draw.tensor(shape), points(draw, draw.shape(0, 2), shape[: draw.integer(1, len(shape))], draw.index_type())]
    )


def look_up_keys(draw: Draw) -> Single:
    values = draw.tensor(draw.shape(1, 3)).constant()
    keys = constant(sorted(draw.order(9)[: len(values.data)]))
    outputs = [result(draw.form.dtype, values.steps), result("uint8")]
    return Single([draw.plain("int32", [7], 0, 9), keys, values], outputs=outputs)


def set_diagonal(draw: Draw) -> Single:
    shape = draw.shape(2)
    x = draw.tensor(shape)
    return moving([x, draw.tensor([*shape[:-2], min(shape[-2:])], like=x)])


def one_hot(draw: Draw) -> Single:
    shape, depth, on = draw.shape(0, 3), draw.integer(1, 6), draw.tensor([])
    inputs = [draw.plain(draw.index_type(), shape, -1, depth), draw.parameter(depth), on, draw.tensor([], like=on)]
    return moving(inputs, schema.OneHotOptionsT(draw.integer(-1, len(shape))), like=2)


def reverse_sequences(draw: Draw) -> Single:
    shape = draw.shape(2)
    time, batch = draw.order(len(shape))[:2]
    lengths = indices(draw, [shape[batch]], shape[time] + 1, draw.index_type())
    return moving([draw.tensor(shape), lengths], schema.ReverseSequenceOptionsT(time, batch))


def reverse(draw: Draw) -> Single:
    shape = draw.shape()
    # LiteRT takes only axes that are next to each other.
    first = draw.integer(0, len(shape) - 1)
    return moving([draw.tensor(shape), draw.parameter(range(first, draw.integer(first + 1, len(shape))))])


def scatter(draw: Draw) -> Single:
    shape, batch = draw.shape(), draw.shape(1, 2)
    width = draw.integer(1, len(shape))
    return moving(
        [points(draw, batch, shape[:width]), draw.tensor(batch + shape[width:]), draw.parameter(shape)], like=1
    )


def sorted_segments(draw: Draw) -> Single:
    shape = draw.shape()
    return Single([draw.tensor(shape), draw.parameter(np.cumsum([0, *draw.integers(shape[0] - 1, 0, 1)]))])


def segments(draw: Draw) -> Single:
    shape, count = draw.shape(1, 3), draw.integer(1, 5)
    ids = draw.plain("int32", shape[: draw.integer(1, len(shape))], -1, count - 1)
    return Single([draw.tensor(shape, -2, 2), draw.either(ids), draw.parameter(count)])


def sparse_to_dense(draw: Draw) -> Single:
    shape, fill = draw.shape(), draw.tensor([])
    places = distinct_points(draw, shape)
    positions = draw.parameter(places.ravel() if len(shape) == 1 and draw.flag() else places, draw.index_type())
    values = draw.tensor(draw.choice([[], [len(places)]]), like=fill)
    inputs = [positions, draw.parameter(shape, positions.data.dtype.name), values, fill]
    return moving(inputs, schema.SparseToDenseOptionsT(), like=2)


def top_k(draw: Draw) -> Single:
    x = draw.tensor([*draw.shape(0, 2), draw.integer(1, 30)])
    outputs = [result(draw.form.dtype, x.steps), result(draw.choice(["int32", "int16"]))]
    return Single([x, draw.parameter(draw.integer(1, x.data.shape[-1]))], outputs=outputs)


def unique(draw: Draw) -> Single:
    x, dtype = draw.tensor([6]), draw.index_type()
    repeated = Operand(draw.random.choice(x.data, draw.integer(1, 20)), steps=x.steps)
    options = schema.UniqueOptionsT(getattr(schema.TensorType, dtype.upper()))
    return Single([repeated], options, [result(draw.form.dtype, x.steps), result(dtype)])


def where(draw: Draw) -> Single:
    x = draw.tensor(draw.shape())
    values = x.data * draw.plain("bool", x.data.shape).data
    # LiteRT's Python interface cannot return an empty tensor.
    values.flat[draw.integer(0, values.size - 1)] = 1
    return Single([Operand(values, steps=x.steps)], outputs=[result("int64")])


ROWS: list[Row] = [
    ("BUCKETIZE", "float32 int32 int64", bucketize),
    ("DYNAMIC_UPDATE_SLICE", ANY, update_slice),
    ("EMBEDDING_LOOKUP", ANY, embedding),
    ("EMBEDDING_LOOKUP_SPARSE", "float32", sparse_embedding),
    ("GATHER", REAL, gather),
    ("GATHER_ND", REAL, gather_points),
    ("HASHTABLE_LOOKUP", ANY, look_up_keys),
    ("MATRIX_DIAG", NUMBERS, lambda draw: moving([draw.tensor(draw.shape(1, 3))])),
    ("MATRIX_SET_DIAG", NUMBERS, set_diagonal),
    ("ONE_HOT", "float32 int32 int64 int8 uint8 bool qint8 quint8", one_hot),
    ("REVERSE_SEQUENCE", "float32 int32 int64 int16 uint8 quint8 qint16", reverse_sequences),
    ("REVERSE_V2", REAL, reverse),
    ("SCATTER_ND", "float32 int32 int64 int8 uint8 bool qint8 quint8", scatter),
    ("SEGMENT_SUM", "float32 int32", sorted_segments),
    ("SPARSE_TO_DENSE", "float32 int32 int64 int8 uint8 qint8 quint8", sparse_to_dense),
    ("TOPK_V2", NUMBERS, top_k),
    ("UNIQUE", NUMBERS, unique),
    *[(f"UNSORTED_SEGMENT_{kind}", "float32 int32", segments) for kind in ("MAX", "MIN", "PROD", "SUM")],
    ("WHERE", "float32 int32 int64 bool qint8 quint8", where),
]
