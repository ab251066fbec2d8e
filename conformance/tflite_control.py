"""Subgraphs and resource variables."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite_cases import RUNS_WITH_STATE, Row, against_litert, case_of, feeds_of, run_litert
from tflite_model import Graph, Model, Operand, result
from tflite_random import Draw, constant

HANDLE = Operand(np.zeros((), np.int32), stored_type="resource")
COUNTER = Operand(np.zeros((), np.int32))


def combine(graph: Graph, name: str, inputs: Sequence[int | Operand], like: Operand) -> int:
    tables = {"ADD": schema.AddOptionsT, "MUL": schema.MulOptionsT, "SUB": schema.SubOptionsT}
    return graph.apply(name, inputs, [like], tables[name]() if name in tables else None)[0]


def binary_graph(model: Model, name: str, x: Operand) -> int:
    graph = model.graph()
    return graph.give([combine(graph, name, [x, x], x)])


def two_operands(draw: Draw) -> list[Operand]:
    x = draw.tensor(draw.shape())
    return [x, draw.either(draw.tensor(x.data.shape, like=x))]


def with_choices(model: Model, choices: Sequence[object]) -> dict[str, object]:
    """One run for each value of the first input."""
    [feed] = feeds_of(model)
    feeds = [{**feed, "t0": np.array(choice, feed["t0"].dtype)} for choice in choices]
    return case_of(model, feeds, run_litert(model.file(), feeds))


def conditional(draw: Draw) -> dict[str, object]:
    model, operands = Model(), two_operands(draw)
    options = schema.IfOptionsT(*(binary_graph(model, name, operands[0]) for name in ("ADD", "MUL")))
    model.main.give(model.main.apply("IF", [draw.plain("bool", []), *operands], operands[:1], options))
    return with_choices(model, [True, False, True])


def conditional_shape(draw: Draw) -> dict[str, object]:
    model, x = Model(), draw.tensor(draw.shape())
    branches = [model.graph(), model.graph()]
    for graph, repeats in zip(branches, (2, 3)):
        graph.give(graph.apply("TILE", [x, constant([repeats] * x.data.ndim)], [x]))
    options = schema.IfOptionsT(*(graph.number for graph in branches))
    [chosen] = model.main.apply("IF", [draw.plain("bool", []), x], [x], options)
    model.main.give([combine(model.main, "ABS", [chosen], x)])
    return with_choices(model, [False, True])


def switch(draw: Draw) -> dict[str, object]:
    model, operands = Model(), two_operands(draw)
    options = schema.StablehloCaseOptionsT([binary_graph(model, name, operands[0]) for name in ("ADD", "MUL", "SUB")])
    model.main.give(model.main.apply("STABLEHLO_CASE", [COUNTER, *operands], operands[:1], options))
    return with_choices(model, [1, 0, 2, -1, 7])


def composite(draw: Draw) -> dict[str, object]:
    model, operands = Model(), two_operands(draw)
    options = schema.StableHLOCompositeOptionsT("example.difference", binary_graph(model, "SUB", operands[0]), [])
    model.main.give(model.main.apply("STABLEHLO_COMPOSITE", operands, operands[:1], options))
    return against_litert(model)


def counted_loop(model: Model, others: Sequence[Operand]) -> tuple[Graph, list[int], object]:
    """A loop whose first value counts down to zero. Gives its body, what that gives so far, and its options."""
    condition, body = model.graph(), model.graph()
    counter, *_ = [condition.add(Operand(x.data, "input", x.steps, x.stored_type)) for x in (COUNTER, *others)]
    condition.give([combine(condition, "GREATER", [counter, constant(0)], result("bool"))])
    counter, *values = [body.add(Operand(x.data, "input", x.steps, x.stored_type)) for x in (COUNTER, *others)]
    options = schema.WhileOptionsT(condition.number, body.number)
    return body, [combine(body, "SUB", [counter, constant(1)], COUNTER), *values], options


def loop(draw: Draw, grows: bool) -> dict[str, object]:
    model, (x, other) = Model(), two_operands(draw)
    body, (counter, total, term), options = counted_loop(model, [x, other])
    if grows:
        [total] = body.apply("CONCATENATION", [total, term], [x], schema.ConcatenationOptionsT(0))
    else:
        total = combine(body, "ADD", [total, term], x)
    body.give([counter, total, term])
    _, last, _ = model.main.apply("WHILE", [COUNTER, x, other], [COUNTER, x, other], options)
    model.main.give([last])
    return with_choices(model, [draw.integer(2, 4), 0, 1])


def handle(graph: Graph) -> int:
    return graph.apply("VAR_HANDLE", [], [HANDLE], schema.VarHandleOptionsT("", "total"))[0]


def accumulate(graph: Graph, variable: int, term: int, like: Operand) -> int:
    total = combine(graph, "ADD", [*graph.apply("READ_VARIABLE", [variable], [like]), term], like)
    graph.apply("ASSIGN_VARIABLE", [variable, total], [])
    return total


def with_variable(draw: Draw) -> tuple[Model, Operand]:
    model, x = Model(), draw.tensor(draw.shape())
    initializer = model.graph()
    first: int | Operand = draw.tensor(x.data.shape, like=x).constant()
    if draw.flag():
        [first] = initializer.apply("FILL", [constant(x.data.shape), draw.tensor([], like=x).constant()], [x])
    initializer.apply("ASSIGN_VARIABLE", [handle(initializer), first], [])
    model.main.apply("CALL_ONCE", [], [], schema.CallOnceOptionsT(initializer.number))
    return model, x


def variable(draw: Draw) -> dict[str, object]:
    model, x = with_variable(draw)
    model.main.give([accumulate(model.main, handle(model.main), model.main.add(x), x)])
    return against_litert(model, RUNS_WITH_STATE)


def variable_in_loop(draw: Draw) -> dict[str, object]:
    model, x = with_variable(draw)
    main = model.main
    counter = main.add(COUNTER)
    body, values, options = counted_loop(model, [x, HANDLE])
    accumulate(body, values[2] if draw.flag() else handle(body), values[1], x)
    body.give(values)
    before = main.apply("READ_VARIABLE", [handle(main)], [x])
    main.apply("WHILE", [counter, x, handle(main)], [COUNTER, x, HANDLE], options)
    main.give(before + main.apply("READ_VARIABLE", [handle(main)], [x]))
    return with_choices(model, [2, 0, 3])


def variable_in_branch(draw: Draw) -> dict[str, object]:
    model, x = with_variable(draw)
    main, then, otherwise = model.main, model.graph(), model.graph()
    then.give([accumulate(then, handle(then), then.add(x), x)])
    otherwise.give([combine(otherwise, "ADD", [otherwise.add(x)] * 2, x)])
    chosen = main.apply("IF", [draw.plain("bool", []), x], [x], schema.IfOptionsT(then.number, otherwise.number))
    main.give(chosen + main.apply("READ_VARIABLE", [handle(main)], [x]))
    return with_choices(model, [True, False, True])


ROWS: list[Row] = [
    *[
        (name, "float32 int32 qint8 qint16", variable)
        for name in ("ASSIGN_VARIABLE", "CALL_ONCE", "READ_VARIABLE", "VAR_HANDLE")
    ],
    ("IF", "float32 int32 qint8 quint8", conditional),
    ("IF with a variable", "float32 qint8", variable_in_branch),
    ("IF with results of two shapes", "float32", conditional_shape),
    ("STABLEHLO_CASE", "float32 int32 qint8", switch),
    ("STABLEHLO_COMPOSITE", "float32 int32 qint8", composite),
    ("WHILE", "float32 int32 qint8", lambda draw: loop(draw, False)),
    ("WHILE with a value that grows", "float32 qint8", lambda draw: loop(draw, True)),
    ("WHILE with a variable", "float32 int32 qint8", variable_in_loop),
]
