"""Writes .mnn files, and turns them into cases with the results that MNN itself gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import MNN
import numpy as np

from flatbuffer_writer import Fields, Schema
from onnx_cases import Array, Fed, integers, several

SCHEMA = Schema(Path(__file__).parent.parent / "schema/mnn.fbs")
# Of the largest magnitude in a result, or of 1 if that is more. MNN's exponential is good to about this.
TOLERANCE = 1e-4
TYPES = {
    "float32": ("Float", "floats"),
    "int32": ("Int32", "int32s"),
    "uint8": ("Uint8", "uint8s"),
    "int8": ("Int8", "int8s"),
}
PACKED = "NC4HW4"


def ints(*values: int) -> Array:
    return np.array(values, np.int32)


def int32s(shape: Sequence[int], low: int, high: int) -> Array:
    """Both ends are included."""
    return integers(shape, low, high).astype(np.int32)


def sizes(rank: int, low: int = 2, high: int = 5) -> list[int]:
    return several(rank, low, high)


def blob(array: Array, layout: str = "NCHW") -> Fields:
    kind, data = TYPES[array.dtype.name]
    return {"shape": array.shape, "layout": layout, "type": kind, data: array}


@dataclass
class Graph:
    """An input of an operator is the name of a tensor, an array for a constant, or one that is `Fed`."""

    layout: str = "NCHW"
    names: list[str] = field(default_factory=list)
    ops: list[dict[str, Any]] = field(default_factory=list)
    notes: list[Fields] = field(default_factory=list)
    feeds: dict[str, Array] = field(default_factory=dict)
    subgraphs: list[Fields] = field(default_factory=list)
    # Keeps the names of a subgraph apart from those of others.
    prefix: str = "t"

    def many(self, kind: str, inputs: Sequence[Any], count: int, tag: str = "NCHW", **parameters: Fields) -> list[str]:
        """The one keyword names the member of the union of parameters."""
        reads = [self.names.index(self.tensor(value)) for value in inputs]
        writes = list(range(len(self.names), len(self.names) + count))
        self.names += [f"{self.prefix}{index}" for index in writes]
        self.ops.append(
            {
                "type": kind,
                "name": self.names[-count],
                "inputs": reads,
                "outputs": writes,
                "layout": tag,
                "parameters": next(iter(parameters.items()), None),
            }
        )
        return self.names[-count:]

    def op(self, kind: str, *inputs: Any, **parameters: Fields) -> str:
        return self.many(kind, inputs, 1, "NCHW", **parameters)[0]

    def feed(self, array: Array) -> str:
        name = self.op("Input", Input={"shape": array.shape, "type": TYPES[array.dtype.name][0], "layout": self.layout})
        self.feeds[name] = array
        return name

    def tensor(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Fed):
            return self.feed(value.array)
        return self.op("Const", Blob=blob(np.asarray(value), "NHWC" if self.layout == "NHWC" else "NCHW"))

    def binary(self, function: int, x: Any, y: Any) -> str:
        return self.op("BinaryOp", x, y, Binary={"function": function})

    def add_subgraph(self, inner: "Graph", results: Sequence[str]) -> str:
        """Its inputs are those that it feeds. Gives its name."""
        inputs, outputs = ([inner.names.index(name) for name in names] for names in (inner.feeds, results))
        self.subgraphs.append(
            {"name": inner.prefix, "inputs": inputs, "outputs": outputs, "tensor_names": inner.names, "ops": inner.ops}
        )
        return inner.prefix

    def made(self, *outputs: str, **options: Any) -> "Made":
        net = {"oplists": self.ops, "tensor_name": self.names, "output_name": outputs, "source_type": "ONNX"}
        file = SCHEMA.write(
            "Net", net | {"subgraphs": self.subgraphs or None, "extra_tensor_describe": self.notes or None}
        )
        ops = [*self.ops, *(op for subgraph in self.subgraphs for op in subgraph["ops"])]
        operators = [op["type"] for op in ops if op["type"] != "Input"]
        return Made(file, self.feeds, list(outputs), self.layout, list(dict.fromkeys(operators)), **options)


@dataclass
class Made:
    file: bytes
    feeds: Mapping[str, Array]
    outputs: list[str]
    layout: str = "NCHW"
    operators: Sequence[str] = ()
    # From another reference, where MNN lacks the operator.
    expected: Sequence[Array] | None = None
    tolerance: float = TOLERANCE
    # An absolute tolerance in place of that, for results that are rounded to steps.
    steps: float | None = None
    weights: bytes | None = None
    # The numbers are random, so only their distributions can agree.
    random: bool = False
    # For a model with a cache: the feeds and the expected results of each further run.
    later: Sequence[tuple[Mapping[str, Array], Sequence[Array]]] = ()

    def run_in_mnn(self) -> list[Array]:
        Path("case.mnn").write_bytes(self.file)
        Path("case.mnn.weight").write_bytes(self.weights or b"")
        manager = MNN.nn.create_runtime_manager(({"backend": 0, "numThread": 1},))
        manager.set_external("case.mnn.weight")
        module = MNN.nn.load_module_from_file("case.mnn", list(self.feeds), self.outputs, runtime_manager=manager)
        return [
            from_variable(result) for result in module.forward([self.variable(array) for array in self.feeds.values()])
        ]

    def variable(self, array: Array) -> Any:
        expr = MNN.expr
        dtype = {"float32": expr.float, "int32": expr.int, "uint8": expr.uint8}[array.dtype.name]
        plain = expr.const(array.copy(), list(array.shape), expr.NHWC if self.layout == "NHWC" else expr.NCHW, dtype)
        return expr.convert(plain, expr.NC4HW4) if self.layout == PACKED else plain

    def run_of(self, feeds: Mapping[str, Array], results: Sequence[Array]) -> Fields:
        expected = dict(zip(self.outputs, results, strict=True))

        def tolerance(result: Array) -> float:
            if self.random or self.steps is not None:
                return self.steps or self.tolerance
            return self.tolerance * float(np.abs(result).max(initial=1)) if result.dtype.kind == "f" else 0

        return {
            "inputs": feeds,
            "expected": {
                name: np.sort(array, None).reshape(array.shape) if self.random else array
                for name, array in expected.items()
            },
            "tolerances": {name: tolerance(array) for name, array in expected.items()},
            "sorted": self.random,
        }

    def case(self) -> dict[str, object]:
        first = self.run_of(self.feeds, self.run_in_mnn() if self.expected is None else self.expected)
        return {
            "model": self.file,
            "weights": self.weights,
            "runs": [first, *(self.run_of(*run) for run in self.later)],
        }


def from_variable(variable: Any) -> Array:
    if variable.data_format == MNN.expr.NC4HW4:
        variable = MNN.expr.convert(variable, MNN.expr.NCHW)
    dtype = {MNN.expr.float: np.float32, MNN.expr.int: np.int32, MNN.expr.uint8: np.uint8}[variable.dtype]
    return np.array(variable.read_as_tuple() if variable.size else [], dtype).reshape(variable.shape)


def single(kind: str, *inputs: Any, count: int = 1, layout: str = "NCHW", tag: str = "NCHW", **more: Any) -> Made:
    """A model of one operator. A capitalised keyword gives its parameters, and any other is a field of `Made`."""
    graph = Graph(layout)
    outputs = graph.many(kind, inputs, count, tag, **{name: value for name, value in more.items() if name[0].isupper()})
    return graph.made(*outputs, **{name: value for name, value in more.items() if name[0].islower()})


Recipe = Callable[[], Iterator[Made]]
RECIPES: list[Recipe] = []


def recipe(function: Recipe) -> Recipe:
    RECIPES.append(function)
    return function
