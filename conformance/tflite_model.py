"""Writes .tflite files without TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Array = NDArray[Any]
PACKED_BITS = {"int4": 4, "int2": 2}


@dataclass(frozen=True)
class Steps:
    """real = (stored - zero) * scale, with one scale or one for each position of the axis."""

    scales: tuple[float, ...]
    zero: int = 0
    axis: int = 0

    def along(self, rank: int) -> Array:
        return np.array(self.scales, np.float32).reshape([-1 if i == self.axis else 1 for i in range(rank)])


@dataclass(frozen=True)
class Operand:
    """A tensor. That of a result or a variable has data only for the sake of its type and shape."""

    data: Array
    role: Literal["input", "constant", "variable", "result"] = "input"
    steps: Steps | None = None
    # For what NumPy lacks, such as "int4" or "resource".
    stored_type: str | None = None
    # Float16 scales for blocks along the last axis.
    block_scales: Array | None = None
    # The schema's table, and the values that it leaves.
    sparse: tuple[Any, Array] | None = None

    @property
    def real(self) -> Array:
        if self.block_scales is not None:
            block = self.data.shape[-1] // self.block_scales.shape[-1]
            return np.asarray(self.data * self.block_scales.astype(np.float32).repeat(block, -1), np.float32)
        if self.steps is None:
            return self.data
        return np.asarray(
            (self.data.astype(np.float64) - self.steps.zero) * self.steps.along(self.data.ndim), np.float32
        )

    def in_floats(self) -> "Operand":
        return self if self.real is self.data else Operand(self.real, self.role)

    def constant(self) -> "Operand":
        return replace(self, role="constant")

    def result(self) -> "Operand":
        return Operand(self.data, "result", self.steps, self.stored_type)

    def content(self) -> bytes:
        values = self.sparse[1] if self.sparse else self.data
        bits = PACKED_BITS.get(self.stored_type or "")
        if bits is None:
            return values.tobytes()
        codes = np.unpackbits(values.reshape(-1, 1).view(np.uint8), axis=1, count=bits, bitorder="little")
        return np.packbits(codes.ravel(), bitorder="little").tobytes()


def result(dtype: str, steps: Steps | None = None) -> Operand:
    """LiteRT works out its shape."""
    return Operand(np.zeros((), dtype), "result", steps)


@dataclass(frozen=True)
class Custom:
    options: bytes
    version: int = 1


@dataclass
class Graph:
    model: "Model"
    number: int
    table: Any
    # The operands that a run has to supply, by name.
    feeds: dict[str, Operand] = field(default_factory=dict)

    def add(self, operand: Operand | None) -> int:
        if operand is None:
            return -1
        quantization = self._quantization(operand)
        index = len(self.table.tensors)
        tensor = schema.TensorT(
            name=f"t{index}",
            shape=list(operand.data.shape),
            type=getattr(schema.TensorType, (operand.stored_type or operand.data.dtype.name).upper()),
            quantization=quantization,
            isVariable=operand.role == "variable",
            sparsity=operand.sparse[0] if operand.sparse else None,
        )
        if operand.role == "constant":
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=np.frombuffer(operand.content(), np.uint8)))
        elif operand.role == "input":
            self.table.inputs.append(index)
            self.feeds[tensor.name] = operand
        self.table.tensors.append(tensor)
        return index

    def _quantization(self, operand: Operand) -> Any:
        if operand.block_scales is not None:
            blocks = schema.BlockwiseQuantizationT(
                scales=self.add(Operand(operand.block_scales, "constant")),
                zeroPoints=-1,
                blockSize=operand.data.shape[-1] // operand.block_scales.shape[-1],
            )
            kind = schema.QuantizationDetails.BlockwiseQuantization
            return schema.QuantizationParametersT(detailsType=kind, details=blocks)
        if operand.steps is None:
            return None
        scales, zero, axis = list(operand.steps.scales), operand.steps.zero, operand.steps.axis
        return schema.QuantizationParametersT(scale=scales, zeroPoint=[zero] * len(scales), quantizedDimension=axis)

    def apply(
        self,
        name: str,
        inputs: Sequence[int | Operand | None],
        outputs: Sequence[Operand],
        options: Any = None,
        intermediates: Sequence[Operand] = (),
    ) -> list[int]:
        """`options` is a table of the schema, or Custom. Gives the tensors of the results."""
        operator = schema.OperatorT(
            opcodeIndex=len(self.model.codes),
            inputs=[given if isinstance(given, int) else self.add(given) for given in inputs],
            outputs=[self.add(output.result()) for output in outputs],
            intermediates=[self.add(inner) for inner in intermediates],
        )
        code = schema.BuiltinOperator.CUSTOM if isinstance(options, Custom) else getattr(schema.BuiltinOperator, name)
        kind = schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, 127))
        # LiteRT has dropped its first version.
        kind.version = 2 if name == "BROADCAST_TO" else 1
        table = type(options).__name__.removesuffix("T")
        if isinstance(options, Custom):
            kind.customCode, kind.version, operator.customOptions = name, options.version, list(options.options)
        elif hasattr(schema.BuiltinOptions, table):
            operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, table), options
        elif options is not None:
            operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, table), options
        self.model.codes.append(kind)
        self.table.operators.append(operator)
        return list(operator.outputs)

    def give(self, outputs: Sequence[int]) -> int:
        """Sets the graph's outputs, and gives its number."""
        self.table.outputs = list(outputs)
        return self.number


class Model:
    def __init__(self) -> None:
        # By convention buffer 0 is empty, and stands for "not a constant".
        self.buffers: list[Any] = [schema.BufferT()]
        self.codes: list[Any] = []
        self.graphs: list[Graph] = []
        self.main = self.graph()

    def graph(self) -> Graph:
        table = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.graphs.append(Graph(self, len(self.graphs), table))
        return self.graphs[-1]

    def file(self) -> bytes:
        graphs = [graph.table for graph in self.graphs]
        table = schema.ModelT(version=3, operatorCodes=self.codes, subgraphs=graphs, buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(table.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
