"""Seeded random shapes, options and operands for TFLite's operators."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_model import Array, Operand, Steps

T = TypeVar("T")
Shape = Sequence[int]
ACTIVATIONS = schema.ActivationFunctionType
CLAMPS = [ACTIVATIONS.NONE, ACTIVATIONS.RELU, ACTIVATIONS.RELU_N1_TO_1, ACTIVATIONS.RELU6]


def steps_for(low: float, high: float, dtype: str) -> Steps:
    """As converters choose them: with zero among the steps, and symmetric for 16 bits."""
    low, high = min(low, 0), max(high, 1e-3)
    if dtype == "int16":
        return Steps((max(-low, high) / 32767,))
    scale = (high - low) / 255
    return Steps((scale,), int(np.iinfo(dtype).min + round(-low / scale)))


def quantize(real: Array, steps: Steps, dtype: str) -> Array:
    limits = np.iinfo(dtype)
    levels = np.round(real.astype(np.float64) / steps.along(real.ndim)) + steps.zero
    return np.asarray(np.clip(levels, limits.min, limits.max), dtype)


@dataclass(frozen=True)
class Form:
    """The type of an operator's main operands. Its name is NumPy's, after a "q" if it is quantised."""

    name: str

    @property
    def quantized(self) -> bool:
        return self.name.startswith("q")

    @property
    def dtype(self) -> str:
        return self.name.removeprefix("q")


class Draw:
    """The choices for one case. They follow from its name, so that one case does not disturb another."""

    def __init__(self, name: str, form: Form) -> None:
        self.form = form
        self.random = np.random.default_rng(zlib.crc32(name.encode()))

    def integer(self, low: int, high: int) -> int:
        """Both bounds are included."""
        return int(self.random.integers(low, high + 1))

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def number(self, low: float, high: float) -> float:
        return float(np.float32(self.random.uniform(low, high)))

    def flag(self) -> bool:
        return self.integer(0, 1) == 1

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]

    def order(self, count: int) -> list[int]:
        return [int(i) for i in self.random.permutation(count)]

    def shape(self, lowest_rank: int = 1, highest_rank: int = 4, smallest: int = 1) -> list[int]:
        return self.integers(self.integer(lowest_rank, highest_rank), smallest, 6)

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int) -> list[int]:
        return self.order(rank)[: self.integer(1, rank)]

    def narrowed(self, shape: Shape) -> list[int]:
        """A shape that broadcasts to this one."""
        return [self.choice([size, size, 1]) for size in shape[self.integer(0, len(shape)) :]]

    def floats(self, shape: Shape, low: float = -1, high: float = 1) -> Array:
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def plain(self, dtype: str, shape: Shape, low: float = -4, high: float = 4) -> Operand:
        if dtype == "bool":
            return Operand(np.asarray(self.floats(shape) > 0))
        if dtype == "complex64":
            return Operand(np.asarray(self.floats(shape, low, high) + 1j * self.floats(shape, low, high), dtype))
        if dtype.startswith("float"):
            return Operand(self.floats(shape, low, high).astype(dtype))
        lowest = max(int(np.ceil(low)), np.iinfo(dtype).min)
        return Operand(np.asarray(self.random.integers(lowest, int(high) + 1, shape), dtype))

    def tensor(self, shape: Shape, low: float = -4, high: float = 4, like: Operand | None = None) -> Operand:
        """An input in the case's form, on the steps of `like` if that is given."""
        dtype = self.form.dtype
        if not self.form.quantized:
            return self.plain(dtype, shape, low, high)
        steps = (like and like.steps) or steps_for(low * self.number(1, 1.5), high * self.number(1, 1.5), dtype)
        return Operand(quantize(self.floats(shape, low, high), steps, dtype), steps=steps)

    def either(self, operand: Operand) -> Operand:
        """As an input or as a constant."""
        return operand if self.flag() else operand.constant()

    def parameter(self, values: object, dtype: str = "int32") -> Operand:
        """Axes, sizes and the like, which now and then are known only at run time."""
        return Operand(np.array(values, dtype), "input" if self.integer(0, 3) == 0 else "constant")

    def index_type(self) -> str:
        return self.choice(["int32", "int64"])


def constant(values: object, dtype: str = "int32") -> Operand:
    return Operand(np.array(values, dtype), "constant")


def symmetric(real: Array, dtype: str = "int8", axis: int | None = None, highest: int | None = None) -> Operand:
    """Constant weights with no zero point, and a scale for each position of the axis if there is one."""
    others = tuple(i for i in range(real.ndim) if i != axis)
    scales = np.maximum(np.abs(real).max(others), 1e-3) / (highest or np.iinfo(dtype).max)
    steps = Steps(tuple(float(scale) for scale in np.ravel(scales).astype(np.float32)), 0, axis or 0)
    return Operand(quantize(real, steps, dtype), "constant", steps)


def bias_for(real: Array, x: Operand, weight: Operand) -> Operand:
    """On the steps of the product, if that is one of integers."""
    if x.steps is None or weight.steps is None:
        return Operand(real, "constant")
    steps = Steps(tuple(x.steps.scales[0] * scale for scale in weight.steps.scales))
    return Operand(quantize(real, steps, "int64" if x.data.dtype == np.int16 else "int32"), "constant", steps)
