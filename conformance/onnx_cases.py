"""Turns one ONNX node into a case that onnx_cases.mjs checks, and draws the seeded numbers to make nodes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from cases import Case

Array = NDArray[Any]
T = TypeVar("T")

RANDOM = np.random.default_rng(0)
# Of the largest magnitude in a result, or of 1 if that is more.
TOLERANCE = 2e-5
onnxruntime.set_default_logger_severity(3)


def chance(probability: float = 0.5) -> bool:
    return bool(RANDOM.random() < probability)


def pick(*choices: T) -> T:
    return choices[int(RANDOM.integers(len(choices)))]


def uniform(shape: Sequence[int], low: float = -1, high: float = 1) -> Array:
    return np.asarray(RANDOM.uniform(low, high, shape), np.float32)


def integers(shape: Sequence[int], low: int, high: int) -> Array:
    """Both ends are included."""
    return np.asarray(RANDOM.integers(low, high + 1, shape))


def between(low: int, high: int) -> int:
    return int(integers((), low, high))


def several(count: int, low: int, high: int) -> list[int]:
    return [between(low, high) for _ in range(count)]


def maybe(value: Any) -> Any:
    return value if chance() else None


@dataclass
class Fed:
    """An input that is given at run time, and not stored in the model."""

    array: Array


class Node:
    """An input or an attribute that is None is left out. `by_reference` asks ONNX's reference code, not onnxruntime."""

    def __init__(
        self,
        kind: str,
        inputs: Sequence[Any],
        outputs: int = 1,
        opset: int = 22,
        by_reference: bool = False,
        **attributes: Any,
    ) -> None:
        self.domain, _, self.kind = kind.rpartition(".")
        self.inputs = {f"x{i}": value for i, value in enumerate(inputs)}
        self.outputs = [f"y{i}" for i in range(outputs)]
        self.opset = opset
        self.by_reference = by_reference
        self.attributes = {name: value for name, value in attributes.items() if value is not None}


def model_of(node: Node, open_sizes: bool) -> onnx.ModelProto:
    ports, stored = [], []
    for name, value in node.inputs.items():
        if isinstance(value, Fed):
            shape = [None if open_sizes else size for size in value.array.shape]
            ports.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.array.dtype), shape))
        elif value is not None:
            stored.append(numpy_helper.from_array(value, name))
    names = ["" if value is None else name for name, value in node.inputs.items()]
    while names and not names[-1]:
        names.pop()
    only = helper.make_node(node.kind, names, node.outputs, domain=node.domain, **node.attributes)
    results = [helper.make_empty_tensor_value_info(name) for name in node.outputs]
    opsets = [helper.make_opsetid("", node.opset), *([helper.make_opsetid(node.domain, 1)] if node.domain else [])]
    return helper.make_model(
        helper.make_graph([only], node.kind, ports, results, stored), opset_imports=opsets, ir_version=10
    )


def feeds_of(node: Node) -> dict[str, Array]:
    return {name: value.array for name, value in node.inputs.items() if isinstance(value, Fed)}


def results_of(node: Node, model: onnx.ModelProto) -> list[Array]:
    if node.by_reference:
        results = ReferenceEvaluator(model).run(None, feeds_of(node))
    else:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds_of(node))
    return [np.asarray(result) for result in results]


def onnx_case(node: Node, results: Sequence[Array] = ()) -> Case:
    """Half of the models leave the sizes of their inputs open. `results` are for a node that nothing here can run."""
    model = model_of(node, chance())
    expected = dict(zip(node.outputs, results or results_of(node, model)))
    shapes = [
        getattr(value.array if isinstance(value, Fed) else value, "shape", None) for value in node.inputs.values()
    ]
    return {
        "name": f"{node.kind}-{node.opset} {shapes} {node.attributes}",
        "model": model.SerializeToString(),
        "inputs": feeds_of(node),
        "expected": expected,
        "tolerances": {
            name: TOLERANCE * float(np.abs(result).max(initial=1)) if result.dtype.kind == "f" else 0
            for name, result in expected.items()
        },
    }
