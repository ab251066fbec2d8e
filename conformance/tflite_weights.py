"""The ways to store weights: for dynamic-range models, in 2 and 4 bits, in blocks, shuffled and sparse."""

from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import Recipe, Row, Single, against_litert
from tflite_model import PACKED_BITS, Array, Model, Operand, Steps, result
from tflite_neural import Encoding, batch_matmul, conv, depthwise, fully_connected, transposed_conv
from tflite_random import Draw, Shape, bias_for, quantize, symmetric

BLOCK = 32
# Between float activations LiteRT rounds each input to 8 bits, which Ocellus does not.
HYBRID_SLACK = 0.04


def bytes_per_tensor(_: Draw, real: Array, __: int) -> Operand:
    return symmetric(real)


def bytes_per_channel(_: Draw, real: Array, axis: int) -> Operand:
    return symmetric(real, axis=axis)


def narrow(stored_type: str) -> Encoding:
    highest = 2 ** (PACKED_BITS[stored_type] - 1) - 1
    return lambda _, real, axis: replace(symmetric(real, axis=axis, highest=highest), stored_type=stored_type)


def in_blocks(draw: Draw, real: Array, _: int) -> Operand:
    scales = draw.floats([len(real), real.shape[1] // BLOCK], 0.01, 0.05).astype(np.float16)
    return Operand(draw.plain("int8", real.shape, -8, 7).data, "constant", stored_type="int4", block_scales=scales)


def declared_unsigned(_: Draw, real: Array, __: int) -> Operand:
    """Early converters did this to signed weights."""
    return replace(symmetric(real), stored_type="uint8")


def hybrid(recipe: Recipe) -> Recipe:
    def make(draw: Draw) -> Single:
        single = recipe(draw)
        assert isinstance(single, Single)
        return replace(single, slack=HYBRID_SLACK)

    return make


def embedding(draw: Draw, encode: Encoding) -> Single:
    table = encode(draw, draw.floats([draw.integer(2, 9), BLOCK * draw.integer(1, 3)]), 0)
    return Single([draw.plain("int32", [5], 0, len(table.data) - 1), table])


def dequantized(draw: Draw, encode: Encoding) -> Single:
    return Single([encode(draw, draw.floats(draw.shape(2, smallest=2)), 0)])


def shuffled(draw: Draw) -> dict[str, object]:
    rows, columns = 4 * draw.integer(1, 3), 16 * draw.integer(1, 3)
    x_steps, steps = Steps((1 / 32,), 128), Steps((1 / 256,), 128)
    x = Operand(quantize(draw.floats([draw.choice([1, 4]), columns]), x_steps, "uint8"), steps=x_steps)
    weight = Operand(draw.plain("uint8", [rows, columns], 0, 127).data + 128 * draw.flag(), "constant", steps)
    outputs = [result("int16", Steps((1 / 2048,))), x.result()]
    model, inputs = Model(), [x, weight, bias_for(draw.floats([rows]), x, weight)]
    # The second output is only working space.
    model.main.give(model.main.apply("FULLY_CONNECTED", inputs, outputs, schema.FullyConnectedOptionsT(0, 1))[:1])
    return against_litert(model)


def compressed(draw: Draw, dense: Operand, order: Shape, block: dict[int, int], sparse_levels: Shape) -> Operand:
    """Levels stand for the axes in `order`, and then for the insides of blocks, which `block` has by axis."""
    opened = [
        part for axis, size in enumerate(dense.data.shape) for part in (size // block.get(axis, 1), block.get(axis, 1))
    ]
    insides = [*block, *(axis for axis in order if axis not in block)]
    tree = dense.data.reshape(opened).transpose([2 * axis for axis in order] + [2 * axis + 1 for axis in insides])
    nodes = tree.reshape(1, *tree.shape[: len(order) + len(block)])
    kind = draw.choice(["Int32Vector", "Uint16Vector"])

    def vector(name: str, values: Array) -> dict[str, Any]:
        return {
            f"{name}Type": getattr(schema.SparseIndexVector, kind),
            name: getattr(schema, f"{kind}T")(values.tolist()),
        }

    levels = []
    for depth in range(nodes.ndim - 1):
        kept = np.ones(nodes.shape[:2], bool)
        level = schema.DimensionMetadataT(denseSize=nodes.shape[1])
        if depth in sparse_levels:
            kept = np.asarray(np.any(nodes, tuple(range(2, nodes.ndim))))
            fields = vector("arraySegments", np.cumsum([0, *kept.sum(1)])) | vector("arrayIndices", kept.nonzero()[1])
            level = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, **fields)
        levels.append(level)
        nodes = nodes[kept]
    table = schema.SparsityParametersT([*order, *range(len(order), len(levels))], list(block), levels)
    return replace(dense, sparse=(table, nodes))


def pruned(draw: Draw, shape: Shape) -> Array:
    return np.asarray(draw.floats(shape) * (draw.floats(shape) > 0.5))


def densify(draw: Draw) -> dict[str, object]:
    shape = [2 * size for size in draw.shape(2)]
    real = pruned(draw, shape)
    dense = symmetric(real) if draw.form.quantized else Operand(real.astype(draw.form.dtype), "constant")
    block = dict.fromkeys(sorted(draw.order(len(shape))[: draw.integer(0, 2)]), 2)
    weight = compressed(draw, dense, draw.order(len(shape)), block, draw.axes(len(shape)))
    model = Model()
    [stored] = model.main.apply("DENSIFY", [weight], [dense])
    floats = [stored] if draw.form.name == "float32" else model.main.apply("DEQUANTIZE", [stored], [Operand(real)])
    model.main.give(
        model.main.apply("ADD", [*floats, draw.plain("float32", shape)], [result("float32")], schema.AddOptionsT())
    )
    return against_litert(model)


def sparse(draw: Draw, real: Array, _: int) -> Operand:
    """The layouts for which LiteRT has a product."""
    real = pruned(draw, real.shape)
    real[0, 0] = 1
    if draw.form.quantized:
        return compressed(draw, symmetric(real), [0, 1], {1: 16}, [1])
    return compressed(draw, Operand(real, "constant"), [0, 1], draw.choice([{}, {1: 4}]), [1])


ROWS: list[Row] = [
    ("BATCH_MATMUL of bytes", "float32", hybrid(lambda draw: batch_matmul(draw, bytes_per_tensor))),
    ("CONV_2D of bytes", "float32", hybrid(lambda draw: conv(draw, bytes_per_tensor, grouped=False))),
    ("CONV_2D of bytes per channel", "float32", hybrid(lambda draw: conv(draw, bytes_per_channel, grouped=False))),
    ("CONV_2D of 4 bits", "qint8 qint16", lambda draw: conv(draw, narrow("int4"))),
    ("DENSIFY", "float32 float16 qint8", densify),
    ("DEPTHWISE_CONV_2D of bytes", "float32", hybrid(lambda draw: depthwise(draw, bytes_per_channel))),
    ("DEPTHWISE_CONV_2D of 4 bits", "qint8", lambda draw: depthwise(draw, narrow("int4"))),
    ("DEQUANTIZE of 2 bits", "float32", lambda draw: dequantized(draw, narrow("int2"))),
    ("DEQUANTIZE of 4 bits", "float32", lambda draw: dequantized(draw, narrow("int4"))),
    ("EMBEDDING_LOOKUP of bytes", "float32", lambda draw: embedding(draw, bytes_per_tensor)),
    ("EMBEDDING_LOOKUP of bytes per row", "float32", lambda draw: embedding(draw, bytes_per_channel)),
    ("EMBEDDING_LOOKUP of bytes declared unsigned", "float32", lambda draw: embedding(draw, declared_unsigned)),
    ("EMBEDDING_LOOKUP of 2 bits", "float32", lambda draw: embedding(draw, narrow("int2"))),
    ("EMBEDDING_LOOKUP of 4 bits", "float32", lambda draw: embedding(draw, narrow("int4"))),
    ("EMBEDDING_LOOKUP of blocks", "float32", lambda draw: embedding(draw, in_blocks)),
    ("FULLY_CONNECTED of bytes", "float32", hybrid(lambda draw: fully_connected(draw, bytes_per_tensor))),
    ("FULLY_CONNECTED of bytes per channel", "float32", hybrid(lambda draw: fully_connected(draw, bytes_per_channel))),
    (
        "FULLY_CONNECTED of bytes declared unsigned",
        "float32",
        hybrid(lambda draw: fully_connected(draw, declared_unsigned)),
    ),
    ("FULLY_CONNECTED of 2 bits", "qint8", lambda draw: fully_connected(draw, narrow("int2"))),
    ("FULLY_CONNECTED of 4 bits", "qint8 qint16", lambda draw: fully_connected(draw, narrow("int4"))),
    ("FULLY_CONNECTED of 4 bits", "float32", hybrid(lambda draw: fully_connected(draw, narrow("int4"), 2))),
    ("FULLY_CONNECTED of blocks", "float32", hybrid(lambda draw: fully_connected(draw, in_blocks, BLOCK))),
    ("FULLY_CONNECTED of shuffled weights", "quint8", shuffled),
    ("FULLY_CONNECTED of sparse weights", "float32 qint8", lambda draw: fully_connected(draw, sparse, 16)),
    ("TRANSPOSE_CONV of bytes", "float32", hybrid(lambda draw: transposed_conv(draw, bytes_per_channel))),
]
