"""MNN's subgraphs, tensor arrays, and operators on regions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from flatbuffer_writer import Fields
from mnn_cases import Graph, Made, int32s, ints, recipe, single
from onnx_cases import Fed, between, chance, pick, uniform

ADD, SUBTRACT, MULTIPLY, LESS, TANH = 0, 1, 2, 12, 30
ARRAY = {"uniform": True, "element_shape": [2, 3]}


def names(*lists: Sequence[str]) -> list[Fields]:
    return [{"items": items} for items in lists]


def scalar(value: int) -> Any:
    return np.array(value, np.int32)


@recipe
def branches() -> Iterator[Made]:
    x = uniform([2, 3])
    for condition in (0, 1):
        graph, then, otherwise = Graph(), Graph(prefix="then"), Graph(prefix="else")
        results = [then.binary(ADD, Fed(x), Fed(x)), otherwise.op("Concat", Fed(x), uniform([1, 3]), Axis={"value": 0})]
        first, second = then.feeds
        parameters = {
            "then_graph": graph.add_subgraph(then, results[:1]),
            "else_graph": graph.add_subgraph(otherwise, results[1:]),
            "arguments": names([], [second, *otherwise.feeds], [first]),
            "results": pick(None, names(results)),
        }
        yield graph.made(graph.op("If", Fed(scalar(condition)), Fed(x), uniform([2, 3]), If=parameters))


@recipe
def counted_loops() -> Iterator[Made]:
    graph, body, x = Graph(), Graph(prefix="body"), uniform([2, 3])
    number, _, carried, fixed = (body.feed(array) for array in (scalar(0), scalar(0), x, x))
    grown = body.binary(ADD, body.binary(MULTIPLY, carried, fixed), body.op("Cast", number, Cast={"to": "Float"}))
    results = [body.binary(LESS, number, scalar(3)), grown, body.op("Identity", fixed), body.op("TanH", grown)]
    inputs = [Fed(scalar(between(1, 6))), scalar(1), Fed(x), Fed(uniform([2, 3]))]
    yield graph.made(*graph.many("While", inputs, 3, While={"body": graph.add_subgraph(body, results)}))


@recipe
def conditioned_loops() -> Iterator[Made]:
    """As TensorFlow writes a recurrent layer."""
    graph, test, body = Graph(), Graph(prefix="test"), Graph(prefix="body")
    steps, state, flow = between(1, 5), uniform([2, 3]), uniform([1])
    goes_on = test.binary(LESS, Fed(scalar(0)), scalar(steps))
    number, last, source, target = (body.feed(array) for array in (scalar(0), state, flow, flow))
    element = body.op("TensorArrayRead", source, number, source, TensorArray=ARRAY)
    following = body.op("TanH", body.binary(ADD, last, element))
    written = body.op("TensorArrayWrite", target, number, following, target, TensorArray=ARRAY)
    results = [body.binary(ADD, number, scalar(1)), following, written]

    handle, empty = graph.many("TensorArray", [scalar(steps)], 2, TensorArray=ARRAY)
    filled = graph.op(
        "TensorArrayScatter", handle, ints(*range(steps)), Fed(uniform([steps, 2, 3])), empty, TensorArray=ARRAY
    )
    loop = {
        "condition": graph.add_subgraph(test, [goes_on]),
        "body": graph.add_subgraph(body, results),
        "arguments": names([number, *test.feeds], [last], [source], [target]),
        "updates": names(*zip(results, (number, last, target)), (results[0], *test.feeds)),
        "results": [following, written],
    }
    final, array = graph.many("While", [scalar(0), Fed(state), filled, empty], 2, While=loop)
    yield graph.made(final, graph.op("TensorArrayGather", handle, ints(*range(steps)), array, TensorArray=ARRAY))


@recipe
def sequences() -> Iterator[Made]:
    """MNN inserts rightly only at the end, and erases rightly only among parts of one length."""
    graph, along = Graph(), {"axis": 0}
    handle, empty = graph.many("TensorArray", [scalar(0)], 2, TensorArray={"grows": True})
    parts = graph.op(
        "TensorArraySplit", handle, Fed(uniform([6, 3])), pick(ints(2), ints(2, 2, 2)), empty, TensorArray=along
    )
    more = graph.op("TensorArrayInsert", handle, scalar(3), Fed(uniform([2, 3])), parts, TensorArray=along)
    fewer = graph.op("TensorArrayErase", handle, scalar(between(-2, 2)), more, TensorArray=along)
    yield graph.made(
        *(graph.op(kind, handle, fewer, TensorArray=along) for kind in ("TensorArrayConcat", "TensorArraySize"))
    )


@recipe
def rasters() -> Iterator[Made]:
    """A transposed block, a strided one that runs backwards, and gaps."""
    regions = [1, 0, 1, 4, 2, 0, 3, 1, 1, 3, 3] + [11, 0, -4, -1, between(12, 14), 0, 8, 2, 1, 2, 4]
    values: list[Fields] = [
        {"name": name, "list": {"integers": numbers}} for name, numbers in (("shape", [5, 6]), ("region", regions))
    ]
    values += [{"name": "code", "integer": 2}, {"name": "bits", "integer": 32}]
    yield single("Raster", Fed(uniform([3, 4])), Fed(uniform([12])), Foreign={"values": values})


def command(op: Fields, extent: Sequence[int], *operands: tuple[int, int, int, Sequence[int]], **more: Any) -> Fields:
    """Each operand is (slot, step, offset, strides)."""
    slots, steps, offsets, strides = zip(*operands)
    views = [{"offset": offset, "strides": each} for offset, each in zip(offsets, strides)]
    return {
        "op": op,
        "extent": extent,
        "slots": slots,
        "steps": steps,
        "views": views,
        "position_slots": [-1] * len(slots),
    } | more


def region_loop(
    inputs: Sequence[Any], shapes: Sequence[Sequence[int]], iterations: int, *commands: Fields, **more: Any
) -> Made:
    """The slots of the results follow those of the inputs."""
    slots = range(len(inputs) + len(shapes))
    loop = {
        "slot_count": len(slots),
        "input_slots": slots[: len(inputs)],
        "output_slots": slots[len(inputs) :],
        "parallel": False,
    }
    loop |= {
        "outputs": [{"blob": {"shape": shape}} for shape in shapes],
        "iterations": iterations,
        "commands": commands,
    }
    return single("While", *inputs, count=len(shapes), RegionLoop=loop | more)


@recipe
def region_loops() -> Iterator[Made]:
    copy, row = {"type": "UnaryOp"}, [0, 0, 1]
    table, indices = Fed(uniform([6, 4])), Fed(int32s([5], 0, 5))
    yield region_loop(
        [table, indices], [[5, 4]], 5, command(copy, [1, 1, 4], (2, 4, 0, row), (0, 4, 0, row), position_slots=[-1, 1])
    )
    scatter = command(copy, [1, 1, 4], (3, 4, 0, row), (0, 4, 0, row), position_slots=[1, -1], combine=pick(-1, ADD))
    start = command(copy, [1, 1, 24], (3, 0, 0, row), (2, 0, 0, row))
    yield region_loop([table, indices, Fed(uniform([6, 4]))], [[6, 4]], 5, scatter, preparations=[start])

    product: Fields = {"type": "MatMul", "parameters": ("MatMul", {})}
    operands = [(3, 15, 0, [5, 0, 1]), (0, 12, 0, [4, 1, 0]), (1, 20, 0, [0, 5, 1]), (2, 0, 0, row)][: 3 + chance()]
    yield region_loop(
        [Fed(uniform(shape)) for shape in ([2, 3, 4], [2, 4, 5], [5])],
        [[2, 3, 5]],
        2,
        command(product, [3, 4, 5], *operands),
    )

    # Each row of the result follows from the one before it.
    subtract = {"type": "BinaryOp", "parameters": ("Binary", {"function": SUBTRACT})}
    squash = {"type": "UnaryOp", "parameters": ("Unary", {"function": TANH})}
    steps = (
        command(subtract, [1, 1, 4], (2, 0, 0, row), (0, 4, 4, row), (1, 4, 0, row)),
        command(squash, [1, 1, 4], (1, 4, 4, row), (2, 0, 0, row)),
    )
    yield region_loop(
        [table], [[6, 4], [4]], 5, *steps, preparations=[command(copy, [1, 1, 4], (1, 0, 0, row), (0, 0, 0, row))]
    )
