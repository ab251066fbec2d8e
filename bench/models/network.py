"""A description of a convolutional network that belongs to no file format."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Activation = Literal["linear", "relu", "relu6", "silu"]

# Weight scales that make up for what each activation removes, so that values stay near 1 at any depth.
GAINS: dict[Activation, float] = {"linear": 1.0, "relu": math.sqrt(2), "relu6": math.sqrt(2), "silu": 1.75}
BIAS_DEVIATION = 0.1


@dataclass(frozen=True)
class Value:
    """A square feature map with a batch of one, or a vector where `side` is 0."""

    name: str
    channels: int
    side: int


@dataclass(frozen=True)
class Conv:
    """Padded so that only the stride changes the size. `weights` is [out, in / groups, row, column]."""

    source: Value
    result: Value
    weights: Floats
    bias: Floats
    stride: int
    depthwise: bool
    activation: Activation


@dataclass(frozen=True)
class MaxPool:
    source: Value
    result: Value
    kernel: int
    stride: int


@dataclass(frozen=True)
class Add:
    sources: tuple[Value, Value]
    result: Value
    activation: Activation


@dataclass(frozen=True)
class Split:
    """Into equal parts, by channel."""

    source: Value
    results: tuple[Value, ...]


@dataclass(frozen=True)
class Concat:
    """By channel."""

    sources: tuple[Value, ...]
    result: Value


@dataclass(frozen=True)
class GlobalAverage:
    source: Value
    result: Value


@dataclass(frozen=True)
class Dense:
    """`weights` is [out, in]."""

    source: Value
    result: Value
    weights: Floats
    bias: Floats


Layer = Conv | MaxPool | Add | Split | Concat | GlobalAverage | Dense


class Network:
    """Collects layers over an RGB input, with seeded weights. The newest value is the output."""

    def __init__(self, side: int) -> None:
        self.input = self.output = Value("input", 3, side)
        self.layers: list[Layer] = []
        self._random = np.random.default_rng(0)

    @property
    def gflop(self) -> float:
        """Two operations for each multiply-add of the convolutions and dense layers."""
        weighted = [layer for layer in self.layers if isinstance(layer, Conv | Dense)]
        return 2e-9 * sum(layer.weights.size * max(layer.result.side, 1) ** 2 for layer in weighted)

    def conv(
        self,
        source: Value,
        channels: int,
        kernel: int,
        activation: Activation,
        *,
        stride: int = 1,
        depthwise: bool = False,
        gain: float = 1.0,
    ) -> Value:
        """`gain` scales the weights; below 1, it keeps a residual branch from growing the sum."""
        shape = (channels, 1 if depthwise else source.channels, kernel, kernel)
        weights, bias = self._parameters(shape, gain * GAINS[activation])
        result = self._value("conv", channels, math.ceil(source.side / stride))
        self.layers.append(Conv(source, result, weights, bias, stride, depthwise, activation))
        return result

    def max_pool(self, source: Value, kernel: int, stride: int) -> Value:
        result = self._value("pool", source.channels, math.ceil(source.side / stride))
        self.layers.append(MaxPool(source, result, kernel, stride))
        return result

    def add(self, first: Value, second: Value, activation: Activation = "linear") -> Value:
        result = self._value("add", first.channels, first.side)
        self.layers.append(Add((first, second), result, activation))
        return result

    def halves(self, source: Value) -> list[Value]:
        results = [self._value(kind, source.channels // 2, source.side) for kind in ("lower", "upper")]
        self.layers.append(Split(source, tuple(results)))
        return results

    def concat(self, sources: list[Value]) -> Value:
        result = self._value("concat", sum(source.channels for source in sources), sources[0].side)
        self.layers.append(Concat(tuple(sources), result))
        return result

    def global_average(self, source: Value) -> Value:
        result = self._value("average", source.channels, 0)
        self.layers.append(GlobalAverage(source, result))
        return result

    def dense(self, source: Value, channels: int) -> Value:
        result = self._value("dense", channels, 0)
        self.layers.append(Dense(source, result, *self._parameters((channels, source.channels), 1.0)))
        return result

    def _value(self, kind: str, channels: int, side: int) -> Value:
        self.output = Value(f"{kind}_{len(self.layers)}", channels, side)
        return self.output

    def _parameters(self, shape: tuple[int, ...], gain: float) -> tuple[Floats, Floats]:
        weights = self._random.normal(0, gain / math.sqrt(math.prod(shape[1:])), shape)
        bias = self._random.normal(0, BIAS_DEVIATION, shape[0])
        return weights.astype(np.float32), bias.astype(np.float32)
