"""Elementwise operators, reductions, Fourier transforms and random numbers."""

from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import ANY, FRACTIONS, NUMBERS, REAL, Recipe, Row, Single, feeds_of, moving, named
from tflite_model import Operand, Steps, result
from tflite_random import CLAMPS, Draw, constant, quantize, steps_for, symmetric

# LiteRT interpolates functions of 16 bits in tables.
TABLE_SLACK = 1e-3


def unary(low: float = -4, high: float = 4, options: Any = None) -> Recipe:
    return lambda draw: Single([draw.tensor(draw.shape(), low, high)], options)


def approximated(recipe: Recipe, **slack: float) -> Recipe:
    """With the slack that LiteRT needs in some forms."""

    def make(draw: Draw) -> Single:
        single = recipe(draw)
        assert isinstance(single, Single)
        return replace(single, slack=slack.get(draw.form.name))

    return make


def pair(draw: Draw, low: float = -4, high: float = 4, alike: bool = False) -> list[Operand]:
    shape = draw.shape()
    shapes = draw.choice([[shape, shape], [shape, draw.narrowed(shape)], [draw.narrowed(shape), shape]])
    left = draw.tensor(shapes[0], low, high)
    return [left, draw.either(draw.tensor(shapes[1], low, high, left if alike else None))]


def arithmetic(table: Any, low: float = -4) -> Recipe:
    return lambda draw: Single(pair(draw, low), table(0 if draw.form.name == "complex64" else draw.choice(CLAMPS)))


def division(draw: Draw) -> Single:
    x, divisor = pair(draw, 1, 9)
    signs = np.where(draw.floats(divisor.data.shape) > 0, 1, -1).astype(divisor.data.dtype)
    return moving([x, replace(divisor, data=np.asarray(divisor.data * signs))])


def comparison(draw: Draw) -> Single:
    x, y = pair(draw, alike=True)
    if x.steps is None and x.data.dtype.kind == "f":
        x, y = (replace(z, data=np.asarray(z.data.round())) for z in (x, y))
    return Single([x, y], outputs=[result("bool")])


def shift(draw: Draw) -> Single:
    shape = draw.shape()
    return Single([draw.tensor(shape, -100, 100), draw.tensor(draw.narrowed(shape), -1, 9)])


def bounded(draw: Draw, signed: bool, options: Any = None, rank: int = 4) -> Single:
    """For results in 0..1 or -1..1, whose steps the format prescribes."""
    dtype = draw.form.dtype
    if dtype == "int16":
        steps = Steps((2**-15,))
    else:
        steps = Steps((2**-7,), 128 * (dtype == "uint8")) if signed else Steps((2**-8,), -128 * (dtype == "int8"))
    return Single([draw.tensor(draw.shape(1, rank))], options, [result(dtype, steps)] if draw.form.quantized else None)


def softmax(draw: Draw) -> Single:
    return bounded(draw, False, schema.SoftmaxOptionsT(draw.number(0.5, 2)))


def wide_softmax(draw: Draw) -> Single:
    return replace(softmax(draw), outputs=[result("int16", Steps((2**-16,), -(2**15)))])


def log_softmax(draw: Draw) -> Single:
    dtype = draw.form.dtype
    outputs = [result(dtype, Steps((1 / 16,), int(np.iinfo(dtype).max)))] if draw.form.quantized else None
    return Single([draw.tensor(draw.shape())], outputs=outputs)


def prelu(draw: Draw) -> Single:
    shape = draw.shape(2)
    slopes = draw.tensor(draw.narrowed(shape), -1, 1).constant()
    return Single([draw.tensor(shape), symmetric(slopes.real) if draw.form.name == "qint16" else slopes])


def select(draw: Draw, broadcast: bool) -> Single:
    shape = draw.shape(smallest=2)
    x = draw.tensor(shape)
    condition = draw.plain("bool", draw.narrowed(shape) if broadcast else draw.choice([shape, shape[:1], []]))
    return moving([condition, x, draw.tensor(draw.narrowed(shape) if broadcast else shape, like=x)], like=1)


def cast(draw: Draw) -> Single:
    types = ["float32", "float16", "float64", "int64", "int32", "uint32", "int16", "uint16", "int8", "uint8", "bool"]
    return Single([draw.tensor(draw.shape(), 0, 100)], outputs=[result(draw.choice([*types, "complex64"]))])


def quantize_to(source: str) -> Recipe:
    def make(draw: Draw) -> Single:
        x = draw.plain("float32", draw.shape())
        if source != "float32":
            steps = steps_for(-4, draw.number(4, 6), source)
            x = Operand(quantize(x.data, steps, source), steps=steps)
        return Single([x], outputs=[result(draw.form.dtype, steps_for(-3, draw.number(2, 6), draw.form.dtype))])

    return make


def widen(draw: Draw) -> Single:
    return Single([draw.tensor(draw.shape())], outputs=[result("int32", Steps((draw.number(1e-5, 1e-3),)))])


def per_channel(draw: Draw, dequantize: bool) -> Single:
    real = draw.floats(draw.shape(2, smallest=2))
    levels = replace(symmetric(real, draw.form.dtype, draw.integer(0, real.ndim - 1)), role="input")
    return Single([levels], outputs=[result("float32")]) if dequantize else Single([Operand(real)], outputs=[levels])


def fake_quant(draw: Draw) -> Single:
    low = draw.number(-3, 1)
    return Single(
        [draw.tensor(draw.shape())], schema.FakeQuantOptionsT(low, low + draw.number(1, 5), draw.integer(2, 10))
    )


def local_response(draw: Draw) -> Single:
    numbers = (draw.integer(0, 3), draw.number(0.5, 2), draw.number(0.1, 1), draw.choice([0.5, 0.75, 1]))
    return Single([draw.tensor(draw.shape(4, 4))], schema.LocalResponseNormalizationOptionsT(*numbers))


def sum_on_scaled_axes(draw: Draw) -> Single:
    return Single([draw.tensor([2, 3]), replace(constant([1]), steps=Steps((0.0,)))], schema.ReducerOptionsT())


def reduction(keeps_steps: bool = False, bound: float = 4, rank: int = 4) -> Recipe:
    def make(draw: Draw) -> Single:
        shape = draw.shape(1, rank)
        axes = [draw.axis(len(shape)) for _ in range(draw.integer(1, 3))]
        inputs = [draw.tensor(shape, -bound, bound), draw.parameter(axes)]
        return (moving if keeps_steps else Single)(inputs, schema.ReducerOptionsT(draw.flag()))

    return make


def product(draw: Draw) -> Single:
    """LiteRT rounds after each factor of a quantised product."""
    inputs = [draw.tensor([draw.integer(2, 9), draw.integer(2, 4)], 0.7, 1.3), constant([1])]
    return Single(inputs, schema.ReducerOptionsT(draw.flag()), slack=0.02)


def arg_extreme(table: Any) -> Recipe:
    def make(draw: Draw) -> Single:
        shape, dtype = draw.shape(), draw.index_type()
        inputs = [draw.tensor(shape), draw.parameter(draw.axis(len(shape)))]
        return Single(inputs, table(getattr(schema.TensorType, dtype.upper())), [result(dtype)])

    return make


def running_sum(draw: Draw) -> Single:
    shape = draw.shape()
    return Single(
        [draw.tensor(shape), draw.parameter(draw.axis(len(shape)))], schema.CumsumOptionsT(draw.flag(), draw.flag())
    )


def fourier(draw: Draw) -> Single:
    shape = [*draw.shape(0, 2), draw.integer(1, 9), draw.integer(2, 40)]
    lengths = [draw.choice([1, 2, 8]), draw.choice([2, 16, 32])]
    return Single([draw.tensor(shape), draw.parameter(lengths)], outputs=[result("complex64")])


def complex_part(draw: Draw) -> Single:
    return Single([draw.tensor(draw.shape())], outputs=[result("float32")])


def random_numbers(name: str) -> Recipe:
    """Two samples of 20,000 from one distribution are this close in all but one of 10^10 tries."""
    count, tolerance = 20_000, 0.035

    def make(draw: Draw) -> dict[str, object]:
        inputs, output = [draw.parameter([count // 8, 8])], result("float32")
        if name == "MULTINOMIAL":
            inputs, output = [draw.plain("float32", [1, 6], -1, 2), constant(count)], result(draw.index_type())
        single = Single(inputs, schema.RandomOptionsT(draw.integer(1, 99), draw.integer(0, 1)), [output])
        model, [[numbers]] = single.model(name), single.run(name)
        expected = named(model, [np.sort(numbers, None).reshape(numbers.shape)])
        tolerances = dict.fromkeys(expected, tolerance)
        run = {"inputs": feeds_of(model)[0], "expected": expected, "tolerances": tolerances, "sorted": True}
        return {"model": model.file(), "runs": [run]}

    return make


ROWS: list[Row] = [
    ("ABS", "float32 int32 int16 qint8 qint16", unary()),
    ("ADD", "float32 int32 int64 int16 qint8 quint8 qint16", arithmetic(schema.AddOptionsT)),
    ("ADD_N", "float32 int32", lambda draw: Single([draw.tensor([3, 5]) for _ in range(draw.integer(2, 5))])),
    ("ARG_MAX", "float32 int32 int8 uint8 bool qint8 quint8", arg_extreme(schema.ArgMaxOptionsT)),
    ("ARG_MIN", "float32 int32 int8 uint8 bool qint8 quint8", arg_extreme(schema.ArgMinOptionsT)),
    ("ATAN2", "float32", lambda draw: Single([draw.tensor([4, 7]), draw.tensor([4, 7])])),
    ("BITWISE_XOR", "int32 int16 int8 uint8 uint32", lambda draw: Single(pair(draw, -100, 100))),
    ("CAST", "float32 int32 int64 int16 int8 uint8 uint32 bool complex64 qint8 quint8 qint16", cast),
    ("CEIL", "float32", unary()),
    ("COMPLEX_ABS", "complex64", complex_part),
    ("COS", "float32", unary()),
    ("CUMSUM", "float32 int32 int64", running_sum),
    (
        "DEQUANTIZE",
        "qint8 quint8 qint16 float16",
        lambda draw: Single([draw.tensor(draw.shape())], None, [result("float32")]),
    ),
    ("DEQUANTIZE per channel", "qint8", lambda draw: per_channel(draw, True)),
    ("DIV", "float32 int32 qint8 quint8 qint16", arithmetic(schema.DivOptionsT, 1)),
    ("DIV with signs", "float32 int32", division),
    ("ELU", "float32 qint8", unary()),
    ("EQUAL", "float32 int32 int64 int16 bool qint8 quint8 qint16", comparison),
    ("EXP", "float32 qint8 qint16", approximated(unary(-3, 2), qint16=TABLE_SLACK)),
    ("FAKE_QUANT", "float32", fake_quant),
    ("FLOOR", "float32", unary()),
    ("FLOOR_DIV", "float32 int32 int16 int8 qint8 qint16", division),
    ("FLOOR_MOD", "float32 int32 int64 int16 int8 qint8 qint16", division),
    ("GELU", FRACTIONS, lambda draw: Single([draw.tensor(draw.shape())], schema.GeluOptionsT(draw.flag()))),
    ("GREATER", "float32 int32 int64 int16 qint8 quint8 qint16", comparison),
    ("GREATER_EQUAL", "float32 int32 int64 int16 qint8 quint8 qint16", comparison),
    ("HARD_SWISH", "float32 qint8 quint8", lambda draw: Single([draw.tensor([draw.integer(20, 99)])])),
    ("IMAG", "complex64", complex_part),
    ("L2_NORMALIZATION", "float32 qint8 quint8", lambda draw: bounded(draw, True, schema.L2NormOptionsT())),
    (
        "LEAKY_RELU",
        FRACTIONS,
        lambda draw: Single([draw.tensor(draw.shape())], schema.LeakyReluOptionsT(draw.number(0, 1.5))),
    ),
    ("LESS", "float32 int32 int64 int16 qint8 quint8 qint16", comparison),
    ("LESS_EQUAL", "float32 int32 int64 int16 qint8 quint8 qint16", comparison),
    ("LOCAL_RESPONSE_NORMALIZATION", "float32", local_response),
    ("LOG", "float32 qint8 qint16", approximated(unary(0.5, 9), qint16=TABLE_SLACK)),
    ("LOGICAL_AND", "bool", lambda draw: Single(pair(draw))),
    ("LOGICAL_NOT", "bool", unary()),
    ("LOGICAL_OR", "bool", lambda draw: Single(pair(draw))),
    ("LOGISTIC", FRACTIONS, approximated(lambda draw: bounded(draw, False), qint16=TABLE_SLACK)),
    ("LOG_SOFTMAX", "float32 qint8 quint8", log_softmax),
    ("MAXIMUM", NUMBERS, lambda draw: moving(pair(draw, alike=True))),
    ("MAXIMUM on unlike steps", "qint8 quint8", lambda draw: moving(pair(draw))),
    ("MEAN", NUMBERS, reduction()),
    ("MINIMUM", NUMBERS, lambda draw: moving(pair(draw, alike=True))),
    ("MUL", "float32 int32 int64 complex64 qint8 quint8 qint16", arithmetic(schema.MulOptionsT)),
    ("MULTINOMIAL", "float32", random_numbers("MULTINOMIAL")),
    ("NEG", "float32 int32 int64 int16 int8 qint8 qint16", unary()),
    ("NOT_EQUAL", REAL, comparison),
    ("POW", "float32 int32", lambda draw: Single(pair(draw, 1, 4))),
    ("PRELU", FRACTIONS, prelu),
    ("QUANTIZE", "qint8 quint8 qint16", quantize_to("float32")),
    ("QUANTIZE from int8", "qint8 quint8 qint16", quantize_to("int8")),
    ("QUANTIZE from uint8", "qint8 quint8 qint16", quantize_to("uint8")),
    ("QUANTIZE from int16", "qint8 qint16", quantize_to("int16")),
    ("QUANTIZE to 32 bits", "qint16", widen),
    ("QUANTIZE per channel", "qint8 qint16", lambda draw: per_channel(draw, False)),
    ("RANDOM_STANDARD_NORMAL", "float32", random_numbers("RANDOM_STANDARD_NORMAL")),
    ("RANDOM_UNIFORM", "float32", random_numbers("RANDOM_UNIFORM")),
    ("REAL", "complex64", complex_part),
    ("REDUCE_ALL", "bool", reduction()),
    ("REDUCE_ANY", "bool", reduction()),
    ("REDUCE_MAX", NUMBERS, reduction(keeps_steps=True)),
    ("REDUCE_MIN", NUMBERS, reduction(keeps_steps=True)),
    ("REDUCE_PROD", "float32 int32 int64", reduction(bound=2, rank=2)),
    ("REDUCE_PROD", "qint8 qint16", product),
    ("RELU", FRACTIONS, unary()),
    ("RELU6", FRACTIONS, unary(-2, 8)),
    ("RELU_0_TO_1", "float32 qint8 quint8", unary(-1, 2)),
    ("RELU_N1_TO_1", "float32 qint8 quint8", unary(-2, 2)),
    ("RFFT2D", "float32", fourier),
    ("RIGHT_SHIFT", "int32 int16 int8 uint8 uint32", shift),
    ("ROUND", "float32", lambda draw: Single([Operand(draw.floats(draw.shape(), -20, 20).round() / 4)])),
    ("RSQRT", "float32 qint8 qint16", approximated(unary(0.5, 9), qint16=TABLE_SLACK)),
    ("SELECT", ANY, lambda draw: select(draw, False)),
    ("SELECT_V2", ANY, lambda draw: select(draw, True)),
    ("SIGN", "float32 int32", unary()),
    ("SIN", "float32", unary()),
    ("SOFTMAX to 16 bits", "qint8 quint8", wide_softmax),
    ("SOFTMAX", FRACTIONS, approximated(softmax, qint16=TABLE_SLACK)),
    ("SQRT", "float32 qint8 qint16", unary(0.5, 9)),
    ("SQUARE", "float32", unary()),
    ("SQUARED_DIFFERENCE", "float32 int32 qint8", lambda draw: Single(pair(draw))),
    ("SUB", NUMBERS, arithmetic(schema.SubOptionsT)),
    ("SUM", NUMBERS, reduction()),
    ("SUM on axes with a scale of 0", "float32", sum_on_scaled_axes),
    ("SUM of a scalar", "float32", lambda draw: Single([draw.tensor([]), constant([0])], schema.ReducerOptionsT())),
    ("TANH", FRACTIONS, approximated(lambda draw: bounded(draw, True), qint16=TABLE_SLACK)),
]
