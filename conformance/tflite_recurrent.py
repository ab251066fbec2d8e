"""Recurrent layers. Each runs several times, since its state lasts."""

from dataclasses import dataclass, replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import Row, Single
from tflite_model import Operand, Steps, result
from tflite_random import ACTIVATIONS, CLAMPS, Draw, Shape, bias_for, quantize, steps_for, symmetric
from tflite_weights import hybrid

Operands = list[Operand | None]
GATES = 4
STATE_STEPS = Steps((2**-11,))


def variable(shape: Shape, dtype: str = "float32", steps: Steps | None = None) -> Operand:
    return Operand(np.zeros(shape, dtype), "variable", steps)


@dataclass
class Layer:
    draw: Draw
    # Weights of 8 bits between float activations.
    is_hybrid: bool = False

    def __post_init__(self) -> None:
        self.batch, self.steps = self.draw.integer(1, 3), self.draw.integer(1, 5)
        self.features, self.size = self.draw.integers(2, 3, 12)
        self.time_major = self.draw.flag()
        self.projected_size = self.draw.choice([None, self.draw.integer(2, self.size)])
        # Unbounded activations would magnify LiteRT's own rounding.
        self.activation = self.draw.choice([ACTIVATIONS.TANH] * 2 + ([] if self.is_hybrid else CLAMPS))

    def input(self, sequence: bool) -> Operand:
        leading = [self.steps, self.batch][:: 1 if self.time_major else -1] if sequence else [self.batch]
        return self.draw.tensor([*leading, self.features], -1, 1)

    def weight(self, *shape: int, dtype: str = "int8") -> Operand:
        real = self.draw.floats(shape) / shape[-1] ** 0.5
        return symmetric(real, dtype) if self.is_hybrid or self.draw.form.quantized else Operand(real, "constant")

    def vector(self, size: int, low: float = -1) -> Operand:
        return Operand(self.draw.floats([size], low), "constant")

    def rnn(self) -> Operands:
        size = self.size
        return [
            self.weight(size, self.features),
            self.weight(size, size),
            self.vector(size),
            variable([self.batch, size]),
        ]

    def per_gate(self, coupled: bool, *shape: int) -> Operands:
        return [None if coupled and gate == 0 else self.weight(*shape) for gate in range(GATES)]

    def lstm(self, coupled: bool, diagonal: bool = False) -> Operands:
        """The inputs from the first weight to the cell state."""
        draw, size = self.draw, self.size
        projects = self.projected_size is not None and not diagonal
        outputs = (projects and self.projected_size) or size
        peepholes = self.per_gate(coupled, size)[:3] if draw.flag() else [None] * 3
        biases = [None if coupled and gate == 0 else self.vector(size) for gate in range(GATES)]
        projection = [self.weight(outputs, size), draw.choice([None, self.vector(outputs)])] if projects else [None] * 2
        recurrent = self.per_gate(coupled, size) if diagonal else self.per_gate(coupled, size, outputs)
        states = [variable([self.batch, outputs]), variable([self.batch, size])]
        return [*self.per_gate(coupled, size, self.features), *recurrent, *peepholes, *biases, *projection, *states]

    def clips(self) -> tuple[int, float, float]:
        # With no activation LiteRT's LSTMs read memory that nothing wrote.
        return self.activation or ACTIVATIONS.TANH, self.draw.choice([0, 0.6]), self.draw.choice([0, 0.3])


def rnn(layer: Layer, sequence: bool) -> Single:
    options = (
        schema.SequenceRNNOptionsT(layer.time_major, layer.activation)
        if sequence
        else schema.RNNOptionsT(layer.activation)
    )
    return Single([layer.input(sequence), *layer.rnn()], options)


def two_way_rnn(layer: Layer) -> Single:
    draw = layer.draw
    # With weights of 8 bits, LiteRT's time-major kernel disagrees with its other three, or crashes.
    layer.time_major &= not layer.is_hybrid
    weights = [layer.weight(layer.size, layer.features) for _ in range(2)]
    # LiteRT ignores a batch-major second input that has no weights.
    choices: list[Operands] = [[None] * 3, [layer.input(True), *weights]]
    choices += [[layer.input(True), None, None]] * layer.time_major
    options = schema.BidirectionalSequenceRNNOptionsT(layer.time_major, layer.activation, draw.flag())
    inputs = [layer.input(True), *layer.rnn(), *layer.rnn(), *draw.choice(choices)]
    return Single(inputs, options, [result("float32")] * (1 if options.mergeOutputs else 2))


def lstm(layer: Layer, sequence: bool, diagonal: bool = False) -> Single:
    draw, coupled = layer.draw, layer.draw.flag()
    scales: Operands = [None if coupled and gate == 0 else layer.vector(layer.size, 0.5) for gate in range(GATES)]
    norms: list[Operands] = [[], [None] * GATES, scales]
    inputs = [layer.input(sequence), *layer.lstm(coupled, diagonal), *draw.choice(norms)]
    if not sequence:
        return Single(inputs, schema.LSTMOptionsT(*layer.clips()))
    return Single(
        inputs, schema.UnidirectionalSequenceLSTMOptionsT(*layer.clips(), layer.time_major, draw.flag(), diagonal)
    )


def two_way_lstm(layer: Layer) -> Single:
    draw, coupled = layer.draw, layer.draw.flag()
    forward, backward = layer.lstm(coupled), layer.lstm(coupled)
    weights = [weight for _ in range(2) for weight in layer.per_gate(coupled, layer.size, layer.features)]
    choices: list[Operands] = [[None] * 9, [layer.input(True), *[None] * 8], [layer.input(True), *weights]]
    inputs = [layer.input(True), *forward[:-2], *backward[:-2], *forward[-2:], *backward[-2:], *draw.choice(choices)]
    # LiteRT overruns the state of a batch-major batch whose outputs it merges.
    merge = draw.flag() and (layer.time_major or layer.batch == 1)
    options = schema.BidirectionalSequenceLSTMOptionsT(*layer.clips(), merge, layer.time_major)
    return Single(inputs, options, [result("float32")] * (1 if options.mergeOutputs else 2))


def integer_lstm(draw: Draw, sequence: bool) -> Single:
    """Int8 activations, with gates and a cell state of 16 bits."""
    layer = Layer(draw)
    layer.activation = ACTIVATIONS.TANH
    single = lstm(layer, sequence)
    inputs = [*single.inputs, *[None] * (24 - len(single.inputs))]
    x, projection = inputs[0], inputs[16]
    assert x is not None
    if projection:
        # LiteRT's peepholes would cover only as many cells as there are outputs.
        inputs[9:12] = [None] * 3
    hidden = result("int8", Steps((1 / 128,), draw.integer(-9, 9)))
    output = result("int8", steps_for(-1.5, 1.6, "int8")) if projection else hidden
    for i in (*range(9, 12), *range(20, 24)):
        inputs[i] = (given := inputs[i]) and symmetric(given.real, "int16")
    for gate in range(GATES):
        weight, scale, bias = inputs[1 + gate], inputs[20 + gate], inputs[12 + gate]
        if weight and bias:
            normalized = result("int8", Steps((2**-10,)))
            inputs[12 + gate] = bias_for(bias.real, *((normalized, scale) if scale else (x, weight)))
    if projection and inputs[17]:
        inputs[17] = bias_for(inputs[17].real, hidden, projection)
    for i, dtype, steps in ((18, "int8", output.steps), (19, "int16", STATE_STEPS)):
        inputs[i] = (given := inputs[i]) and variable(given.data.shape, dtype, steps)
    gates = [result("int16", Steps((2**-12,)))] * GATES
    return replace(single, inputs=inputs, outputs=[output], intermediates=[*gates, hidden])


def basic_lstm(draw: Draw) -> Single:
    batch, features, size = draw.integer(1, 3), draw.integer(1, 9), draw.integer(1, 9)
    real = [
        draw.floats(shape)
        for shape in ([batch, features], [batch, size], [GATES * size, features + size], [batch, size])
    ]
    options = schema.LSTMOptionsT(ACTIVATIONS.TANH, kernelType=schema.LSTMKernelType.BASIC)
    x, hidden, weight, cell = map(Operand, real)
    outputs = [result("float32")] * 4
    if draw.form.quantized:
        unit = Steps((1 / 128,), 128)
        x, hidden, weight = (Operand(quantize(values, unit, "uint8"), steps=unit) for values in real[:3])
        cell = Operand(quantize(real[3], STATE_STEPS, "int16"), steps=STATE_STEPS)
        outputs = [
            result("uint8", unit),
            result("int16", STATE_STEPS),
            result("uint8", unit),
            result("int16", Steps((2**-12,))),
        ]
    return Single(
        [x, hidden, weight.constant(), bias_for(draw.floats([GATES * size]), x, weight), cell], options, outputs
    )


def svdf(layer: Layer) -> Single:
    draw = layer.draw
    rank, memory = draw.integer(1, 3), draw.integer(1, 5)
    filters, quantized = layer.size * rank, draw.form.quantized
    over_time = layer.weight(filters, memory, dtype="int16" if quantized else "int8")
    shape = [layer.batch, filters * memory]
    state = variable(shape, "int16", STATE_STEPS) if quantized else variable(shape)
    bias = bias_for(draw.floats([layer.size]), replace(state, data=np.zeros((), np.int8)), over_time)
    inputs = [layer.input(False), layer.weight(filters, layer.features), over_time, draw.choice([bias, None]), state]
    return Single(inputs, schema.SVDFOptionsT(rank, ACTIVATIONS.RELU if quantized else layer.activation))


ROWS: list[Row] = [
    ("BIDIRECTIONAL_SEQUENCE_LSTM", "float32", lambda draw: two_way_lstm(Layer(draw))),
    ("BIDIRECTIONAL_SEQUENCE_LSTM of bytes", "float32", hybrid(lambda draw: two_way_lstm(Layer(draw, True)))),
    ("BIDIRECTIONAL_SEQUENCE_RNN", "float32", lambda draw: two_way_rnn(Layer(draw))),
    ("BIDIRECTIONAL_SEQUENCE_RNN of bytes", "float32", hybrid(lambda draw: two_way_rnn(Layer(draw, True)))),
    ("LSTM", "float32", lambda draw: lstm(Layer(draw), False)),
    ("LSTM", "qint8", lambda draw: integer_lstm(draw, False)),
    ("LSTM of bytes", "float32", hybrid(lambda draw: lstm(Layer(draw, True), False))),
    ("LSTM with the basic kernel", "float32 quint8", basic_lstm),
    ("RNN", "float32", lambda draw: rnn(Layer(draw), False)),
    ("RNN of bytes", "float32", hybrid(lambda draw: rnn(Layer(draw, True), False))),
    ("SVDF", "float32 qint8", lambda draw: svdf(Layer(draw))),
    ("SVDF of bytes", "float32", hybrid(lambda draw: svdf(Layer(draw, True)))),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", "float32", lambda draw: lstm(Layer(draw), True)),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", "qint8", lambda draw: integer_lstm(draw, True)),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM of bytes", "float32", hybrid(lambda draw: lstm(Layer(draw, True), True))),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM of diagonals", "float32", lambda draw: lstm(Layer(draw), True, diagonal=True)),
    ("UNIDIRECTIONAL_SEQUENCE_RNN", "float32", lambda draw: rnn(Layer(draw), True)),
    ("UNIDIRECTIONAL_SEQUENCE_RNN of bytes", "float32", hybrid(lambda draw: rnn(Layer(draw, True), True))),
]
