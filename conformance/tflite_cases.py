"""Turns small .tflite models into cases for tflite_operators.mjs, with LiteRT's results as the expected ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tflite_model import Array, Model, Operand, result
from tflite_random import Draw, quantize, steps_for

Tensors = Mapping[str, Array]
# Of the largest expected magnitude, or of 1.
FLOAT_TOLERANCE = 2e-5
RUNS_WITH_STATE = 3


def run_litert(file: bytes, feeds: Sequence[Tensors]) -> list[dict[str, Array]]:
    """One run after another, on LiteRT's own kernels."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=file, experimental_op_resolver_type=resolver)
    for port in interpreter.get_input_details():
        if list(port["shape"]) != list(feeds[0][port["name"]].shape):
            interpreter.resize_tensor_input(port["index"], feeds[0][port["name"]].shape)
    interpreter.allocate_tensors()
    results = []
    for feed in feeds:
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], feed[port["name"]])
        interpreter.invoke()
        ports = interpreter.get_output_details()
        results.append({port["name"]: np.asarray(interpreter.get_tensor(port["index"])) for port in ports})
    return results


def as_users_see(array: Array) -> Array:
    if array.dtype == np.complex64:
        return np.stack([array.real, array.imag], -1)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def case_of(model: Model, feeds: Sequence[Tensors], results: Sequence[Tensors], steps: int = 1) -> dict[str, object]:
    """Quantised results may be that many steps off, and other integers not at all."""
    quantized = {tensor.name for tensor in model.main.table.tensors if tensor.quantization}

    def tolerance(name: str, expected: Array) -> float:
        if expected.dtype.kind == "f":
            return FLOAT_TOLERANCE * float(np.abs(expected[np.abs(expected) < 1e30]).max(initial=1))
        return steps if name in quantized else 0

    def run(feed: Tensors, outputs: Tensors) -> dict[str, object]:
        expected = {name: as_users_see(array) for name, array in outputs.items()}
        return {
            "inputs": {name: as_users_see(array) for name, array in feed.items()},
            "expected": expected,
            "tolerances": {name: tolerance(name, array) for name, array in expected.items()},
        }

    runs = [run(feed, outputs) for feed, outputs in zip(feeds, results, strict=True)]
    return {"model": model.file(), "runs": runs}


def feeds_of(model: Model, runs: int = 1) -> list[Tensors]:
    """Later runs get the same numbers in other places."""
    feeds = model.main.feeds.items()
    return [{name: np.roll(x.data, run) if run else x.data for name, x in feeds} for run in range(runs)]


def against_litert(model: Model, runs: int = 1) -> dict[str, object]:
    feeds = feeds_of(model, runs)
    return case_of(model, feeds, run_litert(model.file(), feeds))


@dataclass(frozen=True)
class Single:
    """A model of one operator."""

    inputs: Sequence[Operand | None]
    options: Any = None
    # By default there is one, in the case's form, with steps that about fit its values.
    outputs: Sequence[Operand] | None = None
    # Where LiteRT itself approximates, by how much of the range of a result. We are then held to its
    # float kernel on the same real numbers, and LiteRT to this bound, which shows that it reads the file as we do.
    slack: float | None = None
    intermediates: Sequence[Operand] = ()

    def model(self, name: str) -> Model:
        model = Model()
        model.main.give(model.main.apply(name, self.inputs, self.outputs or [], self.options, self.intermediates))
        return model

    def in_floats(self) -> "Single":
        outputs = [y.in_floats() for y in self.outputs] if self.outputs else [result("float32")]
        return Single([x and x.in_floats() for x in self.inputs], self.options, outputs)

    @property
    def runs(self) -> int:
        return RUNS_WITH_STATE if any(x and x.role == "variable" for x in self.inputs) else 1

    def run(self, name: str) -> list[list[Array]]:
        model = self.model(name)
        return [list(outputs.values()) for outputs in run_litert(model.file(), feeds_of(model, self.runs))]

    def case(self, name: str, draw: Draw) -> dict[str, object]:
        if self.outputs is None:
            return replace(self, outputs=[self._calibrated(name, draw)]).case(name, draw)
        model = self.model(name)
        results = self.run(name)
        if self.slack is not None:
            results = [self._exact(floats, own) for floats, own in zip(self.in_floats().run(name), results)]
        return case_of(model, feeds_of(model, self.runs), [named(model, outputs) for outputs in results])

    def _calibrated(self, name: str, draw: Draw) -> Operand:
        if not draw.form.quantized:
            return result(draw.form.dtype)
        real: Array = np.array(self.in_floats().run(name))
        # Some results saturate.
        margin = draw.number(0.9, 1.3)
        return result(
            draw.form.dtype, steps_for(float(real.min()) * margin, float(real.max()) * margin, draw.form.dtype)
        )

    def _exact(self, floats: Sequence[Array], own: Sequence[Array]) -> list[Array]:
        assert self.outputs is not None and self.slack is not None
        exact = [quantize(x, y.steps, y.data.dtype.name) if y.steps else x for x, y in zip(floats, self.outputs)]
        for ideal, actual in zip(exact, own, strict=True):
            span = np.abs(ideal).max(initial=1) if ideal.dtype.kind == "f" else 256**ideal.itemsize
            error = np.abs(ideal.astype(np.float64) - actual).max() / span
            if not error <= self.slack:
                raise AssertionError(f"LiteRT differs from its own float kernel by {error:.3g} of the range")
        return exact


def named(model: Model, outputs: Sequence[Array]) -> Tensors:
    return {f"t{index}": output for index, output in zip(model.main.table.outputs, outputs, strict=True)}


def moving(inputs: Sequence[Operand | None], options: Any = None, like: int = 0, count: int = 1) -> Single:
    """Its results have the type and the steps of one of its inputs."""
    source = inputs[like]
    assert source is not None
    return Single(inputs, options, [result(source.data.dtype.name, source.steps)] * count)


Recipe = Callable[[Draw], Single | dict[str, object]]
# The name of an operator, which may be followed by remarks; the forms, with spaces between; the recipe.
Row = tuple[str, str, Recipe]

FRACTIONS = "float32 qint8 quint8 qint16"
NUMBERS = f"{FRACTIONS} int32 int64"
REAL = f"{NUMBERS} bool"
ANY = f"{REAL} complex64"
