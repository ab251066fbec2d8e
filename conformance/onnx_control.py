"""Seeded random graphs of nested branches, loops, scans, sequences, functions and sizes that depend on data.

Every value is a float32 vector of any length. Each model runs on several inputs in one session, against onnxruntime.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from cases import Case, write_cases
from onnx_cases import TOLERANCE, integers, pick, uniform

MODELS = 100
RUNS = 6
MAX_DEPTH = 3
OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
NUMBERS = count()


def fresh() -> str:
    return f"v{next(NUMBERS)}"


def port(name: str, element: int = TensorProto.FLOAT, shape: Sequence[int | None] = (None,)) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, element, shape)


class Graph:
    """`vectors` are the values in sight, those of the graphs around it included."""

    def __init__(self, vectors: list[str], functions: list[onnx.FunctionProto], depth: int) -> None:
        self.vectors, self.functions, self.depth = vectors, functions, depth
        self.nodes: list[onnx.NodeProto] = []

    def many(self, kind: str, inputs: Sequence[str], outputs: int, **attributes: Any) -> list[str]:
        names = [fresh() for _ in range(outputs)]
        self.nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.many(kind, inputs, 1, **attributes)[0]

    def constant(self, value: Any, dtype: type = np.int64) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.asarray(value, dtype)))

    def vector(self) -> str:
        return pick(*self.vectors[-4:])

    def total(self, vector: str, keep: bool = True) -> str:
        """Scaled down, or rounding errors would grow from step to step."""
        return self.add("Div", self.add("ReduceSum", vector, keepdims=int(keep)), self.constant(8, np.float32))

    def condition(self) -> str:
        wave = self.add("Sin", self.add("ReduceSum", self.vector(), keepdims=0))
        return self.add("Greater", wave, self.constant(-0.4, np.float32))

    def number(self, limit: int) -> str:
        """A scalar below the limit, from the length of a vector."""
        return self.add("Mod", self.add("Size", self.vector()), self.constant(limit))

    def inner(self, *parameters: str) -> "Graph":
        return Graph([*self.vectors, *parameters], self.functions, self.depth + 1).grown()

    def grown(self) -> "Graph":
        for _ in range(pick(1, 2, 3) if self.depth else 5):
            self.vectors.append(pick(*PLAIN, *(NESTING if self.depth < MAX_DEPTH else []))(self))
        return self

    def result(self) -> onnx.ValueInfoProto:
        return port(self.add("Tanh", self.vectors[-1]))

    def scalar_result(self) -> onnx.ValueInfoProto:
        return port(self.total(self.vector(), False), shape=[])

    def proto(self, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[onnx.ValueInfoProto]) -> onnx.GraphProto:
        return helper.make_graph(self.nodes, fresh(), inputs, outputs)


def shifted(g: Graph) -> str:
    return g.add("Sin", g.add("Add", g.vector(), g.total(g.vector())))


def joined(g: Graph) -> str:
    both = g.add("Concat", g.vector(), g.constant(uniform([1]), np.float32), g.vector(), axis=0)
    return g.add("Slice", both, g.constant([0]), g.constant([12]))


def positives(g: Graph) -> str:
    x = g.vector()
    positions = g.add("NonZero", g.add("Greater", x, g.constant(0.1, np.float32)))
    return g.add("Gather", x, g.add("Squeeze", positions, g.constant([0])))


def squeezed(g: Graph) -> str:
    """The rank in the middle depends on the length."""
    return g.add("Reshape", g.add("Cos", g.add("Squeeze", joined(g))), g.constant([-1]))


def reordered(g: Graph) -> str:
    parts = g.add("SplitToSequence", joined(g), g.constant(pick(1, 2, 5)))
    parts = g.add("SequenceInsert", parts, g.vector(), g.number(2))
    parts = g.add("SequenceInsert", g.add("SequenceErase", parts), g.add("SequenceAt", parts, g.number(2)))
    return g.add("ConcatFromSequence", parts, axis=0)


def branch(g: Graph) -> str:
    first, second = g.inner(), g.inner()
    return g.add("If", g.condition(), then_branch=first.proto([], [first.result()]), else_branch=second.proto([], [second.result()]))


def loop_ports() -> list[onnx.ValueInfoProto]:
    return [port(fresh(), TensorProto.INT64, []), port(fresh(), TensorProto.BOOL, [])]


def loop(g: Graph) -> str:
    carried = fresh()
    body = g.inner(carried)
    proto = body.proto([*loop_ports(), port(carried)], [port(body.condition(), TensorProto.BOOL, []), body.result(), body.scalar_result()])
    return g.add("Concat", *g.many("Loop", [g.number(4), g.condition(), g.vector()], 2, body=proto), axis=0)


def collecting_loop(g: Graph) -> str:
    ports = [*loop_ports(), helper.make_tensor_sequence_value_info(fresh(), TensorProto.FLOAT, [None])]
    body = g.inner()
    longer = helper.make_value_info(body.add("SequenceInsert", ports[2].name, body.result().name), ports[2].type)
    proto = body.proto(ports, [port(body.add("Identity", ports[1].name), TensorProto.BOOL, []), longer])
    parts = g.add("Loop", g.number(3), g.constant(True, np.bool_), g.add("SequenceConstruct", g.vector()), body=proto)
    return g.add("ConcatFromSequence", parts, axis=0)


def scan(g: Graph) -> str:
    state, element = fresh(), fresh()
    body = g.inner(state, element)
    proto = body.proto([port(state), port(element)], [port(body.add("Sin", body.total(body.result().name))), body.scalar_result()])
    axis = pick(0, 1)
    rows = g.add("Unsqueeze", g.add("Slice", joined(g), g.constant([0]), g.constant([3])), g.constant([1 - axis]))
    results = g.many(
        "Scan", [g.total(g.vector()), rows], 2, body=proto, num_scan_inputs=1, scan_input_axes=[axis],
        scan_input_directions=[pick(0, 1)], scan_output_directions=[pick(0, 1)],
    )  # fmt: skip
    return g.add("Concat", *results, axis=0)


def mapped(g: Graph) -> str:
    """The body reads nothing from outside, which onnxruntime could not run."""
    element = fresh()
    body = Graph([element], g.functions, MAX_DEPTH).grown()
    parts = g.add("SequenceMap", g.add("SequenceConstruct", g.vector(), g.vector()), body=body.proto([port(element)], [body.result()]))
    return g.add("ConcatFromSequence", parts, axis=0)


def call(g: Graph) -> str:
    name, parameters = fresh(), [fresh(), fresh()]
    body = Graph([*parameters], g.functions, g.depth + 1).grown()
    result = body.add("LeakyRelu", body.result().name)
    body.nodes[-1].attribute.append(onnx.AttributeProto(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT))
    g.functions.append(helper.make_function("local", name, parameters, [result], body.nodes, OPSETS, ["slope"]))
    return g.add(name, g.vector(), g.vector(), domain="local", slope=pick(0.5, -1.0))


PLAIN: list[Callable[[Graph], str]] = [shifted, shifted, joined, positives, squeezed, reordered]
NESTING: list[Callable[[Graph], str]] = [branch, branch, loop, loop, collecting_loop, scan, mapped, call]


def cases() -> Iterator[Case]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    for number in range(MODELS):
        main = Graph(["a", "b"], [], 0).grown()
        graph = main.proto([port("a"), port("b")], [port(main.add("Concat", *main.vectors[2:], axis=0))])
        model = helper.make_model(graph, opset_imports=OPSETS, functions=main.functions, ir_version=10).SerializeToString()
        session = onnxruntime.InferenceSession(model, options)
        runs = []
        for _ in range(RUNS):
            inputs = {name: uniform(integers([1], 0, 4).tolist()) for name in "ab"}
            runs.append({"inputs": inputs, "expected": session.run(None, inputs)[0]})
        yield {"name": f"graph {number}", "model": model, "runs": runs, "tolerance": TOLERANCE}


write_cases(cases())
