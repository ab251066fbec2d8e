"""Convolutions, products, pools and resizes."""

from collections.abc import Callable
from dataclasses import replace

from ai_edge_litert import schema_py_generated as schema

from tflite_cases import FRACTIONS, Row, Single, against_litert, moving
from tflite_model import Array, Model, Operand, result
from tflite_random import CLAMPS, Draw, bias_for, constant, quantize, steps_for, symmetric

# Stores weights, given the axis of the output channels.
Encoding = Callable[[Draw, Array, int], Operand]


def usual(draw: Draw, real: Array, axis: int) -> Operand:
    """As converters store weights for activations in the case's form."""
    if not draw.form.quantized:
        return draw.choice([Operand(real), *[Operand(real, "constant")] * 3])
    if draw.form.dtype != "uint8":
        return symmetric(real, axis=draw.choice([axis, axis, None]))
    steps = steps_for(float(real.min()), float(real.max()), "uint8")
    return Operand(quantize(real, steps, "uint8"), "constant", steps)


def window(draw: Draw, axes: str = "HW", dilated: bool = False) -> dict[str, int]:
    fields = {"padding": draw.integer(0, 1), "fusedActivationFunction": draw.choice(CLAMPS)}
    fields |= {f"stride{axis}": draw.integer(1, 3) for axis in axes}
    return fields | {f"dilation{axis}Factor": draw.choice([1, 1, 2]) for axis in axes if dilated}


def image(draw: Draw, channels: int, axes: int = 2) -> Operand:
    return draw.tensor([draw.integer(1, 2), *draw.integers(axes, 5, 11), channels])


def conv(draw: Draw, encode: Encoding = usual, grouped: bool = True) -> Single:
    groups, depth = draw.choice([1, 1, 2]) if grouped else 1, draw.integer(1, 20)
    x, outputs = image(draw, groups * depth), groups * draw.integer(1, 12)
    weight = encode(draw, draw.floats([outputs, *draw.integers(2, 1, 3), depth]) / depth**0.5, 0)
    return Single(
        [x, weight, bias_for(draw.floats([outputs]), x, weight)], schema.Conv2DOptionsT(**window(draw, dilated=True))
    )


def depthwise(draw: Draw, encode: Encoding = usual) -> Single:
    channels, multiplier = draw.integer(1, 20), draw.choice([1, 1, 2, 3])
    x, weight = image(draw, channels), encode(draw, draw.floats([1, *draw.integers(2, 1, 3), channels * multiplier]), 3)
    options = schema.DepthwiseConv2DOptionsT(depthMultiplier=multiplier, **window(draw, dilated=True))
    return Single([x, weight, bias_for(draw.floats([channels * multiplier]), x, weight)], options)


def depthwise_on_placeholders(draw: Draw) -> dict[str, object]:
    """The file does not tell the channels of its input."""
    single, model = depthwise(draw), Model()
    hidden = model.main.apply("RELU", single.inputs[:1], [result("float32")])
    tensor = model.main.table.tensors[-1]
    tensor.shape, tensor.shapeSignature = draw.choice([([1] * 4, [-1] * 4), ([], [])])
    operands = [*hidden, *single.inputs[1:]]
    model.main.give(model.main.apply("DEPTHWISE_CONV_2D", operands, [result("float32")], single.options))
    return against_litert(model)


def conv_with_odd_bias(draw: Draw) -> dict[str, object]:
    """LiteRT heeds neither the rank nor the scale of a bias."""
    single = conv(draw, grouped=False)
    x, weight, bias = single.inputs
    assert bias is not None
    steps = bias.steps and replace(bias.steps, scales=tuple(3 * scale for scale in bias.steps.scales))
    odd = replace(bias, steps=steps) if steps else replace(bias, data=bias.data.reshape(1, 1, 1, -1))
    y = result(draw.form.dtype, steps_for(-8, 8, draw.form.dtype) if steps else None)
    return replace(single, inputs=[x, weight, odd], outputs=[y]).case("CONV_2D", draw)


def spread_size(draw: Draw, size: int, span: int, stride: int, padding: int) -> int:
    """One of the sizes from which a convolution gives `size`."""
    return (size - 1) * stride + (1 if padding == schema.Padding.SAME else span) + draw.integer(0, stride - 1)


def transposed_conv(draw: Draw, encode: Encoding = usual) -> Single:
    depth, outputs, kernel, fields = draw.integer(1, 9), draw.integer(1, 9), draw.integers(2, 1, 4), window(draw)
    x, weight = image(draw, depth), encode(draw, draw.floats([outputs, *kernel, depth]) / depth**0.5, 0)
    sizes = [
        spread_size(draw, size, span, fields[f"stride{axis}"], fields["padding"])
        for axis, size, span in zip("HW", x.data.shape[1:], kernel)
    ]
    bias = [bias_for(draw.floats([outputs]), x, weight)] * draw.flag()
    return Single(
        [draw.parameter([len(x.data), *sizes, outputs]), weight, x, *bias], schema.TransposeConvOptionsT(**fields)
    )


def volume_conv(draw: Draw) -> Single:
    depth, outputs = draw.integers(2, 1, 6)
    weight = usual(draw, draw.floats([*draw.integers(3, 1, 3), depth, outputs]), 4)
    bias = [draw.tensor([outputs]).constant()] * draw.flag()
    return Single([image(draw, depth, 3), weight, *bias], schema.Conv3DOptionsT(**window(draw, "DHW", dilated=True)))


def transposed_volume_conv(draw: Draw) -> Single:
    (depth, outputs), kernel, fields = draw.integers(2, 1, 4), draw.integers(3, 1, 3), window(draw, "DHW", dilated=True)
    x = draw.tensor([draw.integer(1, 2), *draw.integers(3, 1, 4), depth])
    sizes = [
        spread_size(
            draw, size, (taps - 1) * fields[f"dilation{axis}Factor"] + 1, fields[f"stride{axis}"], fields["padding"]
        )
        for axis, size, taps in zip("DHW", x.data.shape[1:], kernel)
    ]
    inputs = [constant([len(x.data), *sizes, outputs]), usual(draw, draw.floats([*kernel, outputs, depth]), 3), x]
    return Single(inputs + [draw.tensor([outputs]).constant()] * draw.flag(), schema.Conv3DOptionsT(**fields))


def wrapped_conv(draw: Draw) -> dict[str, object]:
    """TensorFlow's spelling of a dilated convolution."""
    name, single = draw.choice([("CONV_2D", conv(draw)), ("DEPTHWISE_CONV_2D", depthwise(draw))])
    x, *weights = single.inputs
    assert x is not None
    single.options.strideH = single.options.strideW = draw.choice([1, 1, 1, 2])
    single.options.dilationHFactor = 1
    blocks, before = draw.integers(2, 1, 3), draw.integers(2, 5, 7)
    pads = [[first, 6 + -(first + size) % block] for first, size, block in zip(before, x.data.shape[1:], blocks)]
    y = result(draw.form.dtype, steps_for(-8, 8, draw.form.dtype) if draw.form.quantized else None)
    model = Model()
    batched = model.main.apply("SPACE_TO_BATCH_ND", [x, constant(blocks), constant(pads)], [x])
    convolved = model.main.apply(name, [*batched, *weights], [y], single.options)
    crops = constant([draw.integers(2, 0, 1) for _ in blocks])
    model.main.give(model.main.apply("BATCH_TO_SPACE_ND", [*convolved, constant(blocks), crops], [y]))
    return against_litert(model)


def fully_connected(draw: Draw, encode: Encoding = usual, multiple: int = 1) -> Single:
    depth, outputs = multiple * draw.integer(1, 40 // multiple + 2), draw.integer(min(multiple, 4), 20)
    x, weight = draw.tensor([*draw.shape(1, 3), depth]), encode(draw, draw.floats([outputs, depth]) / depth**0.5, 0)
    options = schema.FullyConnectedOptionsT(draw.choice(CLAMPS), 0, draw.flag(), draw.flag())
    return Single([x, weight, draw.choice([None, bias_for(draw.floats([outputs]), x, weight)])], options)


def batch_matmul(draw: Draw, encode: Encoding | None = None) -> Single:
    batch, (rows, depth, columns) = draw.shape(0, 2), draw.integers(3, 1, 12)
    options = schema.BatchMatMulOptionsT(draw.flag(), draw.flag(), draw.flag())
    x = draw.tensor([*draw.narrowed(batch), *[rows, depth][:: -1 if options.adjX else 1]])
    shape = [*draw.narrowed(batch), *[depth, columns][:: -1 if options.adjY else 1]]
    return Single([x, encode(draw, draw.floats(shape), 0) if encode else draw.either(draw.tensor(shape))], options)


def pool(draw: Draw) -> Single:
    options = schema.Pool2DOptionsT(filterHeight=draw.integer(1, 4), filterWidth=draw.integer(1, 4), **window(draw))
    return moving([image(draw, draw.integer(1, 20))], options)


def resize(draw: Draw, linear: bool) -> Single:
    corners, centres = draw.choice([(False, False), (True, False), (False, True)])
    table = schema.ResizeBilinearOptionsT if linear else schema.ResizeNearestNeighborOptionsT
    single = moving([image(draw, draw.integer(1, 9)), draw.parameter(draw.integers(2, 1, 24))], table(corners, centres))
    # LiteRT's signed kernels have positions of 10 fractional bits.
    return replace(single, slack=0.02) if linear and draw.form.name in ("qint8", "qint16") else single


ROWS: list[Row] = [
    ("DEPTHWISE_CONV_2D on placeholders", "float32", depthwise_on_placeholders),
    ("CONV_2D with an odd bias", "float32 qint8", conv_with_odd_bias),
    ("AVERAGE_POOL_2D", FRACTIONS, pool),
    ("BATCH_MATMUL", "float32 qint8 qint16", batch_matmul),
    ("BATCH_TO_SPACE_ND after a convolution", "float32 qint8 quint8", wrapped_conv),
    ("CONV_2D", FRACTIONS, conv),
    ("CONV_3D", "float32", volume_conv),
    ("CONV_3D_TRANSPOSE", "float32", transposed_volume_conv),
    ("DEPTHWISE_CONV_2D", FRACTIONS, depthwise),
    ("FULLY_CONNECTED", FRACTIONS, fully_connected),
    ("L2_POOL_2D", "float32", pool),
    ("MAX_POOL_2D", FRACTIONS, pool),
    ("RESIZE_BILINEAR", FRACTIONS, lambda draw: resize(draw, True)),
    ("RESIZE_NEAREST_NEIGHBOR", "float32 int32 bool qint8 quint8 qint16", lambda draw: resize(draw, False)),
    ("TRANSPOSE_CONV", FRACTIONS, transposed_conv),
]
