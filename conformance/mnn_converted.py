"""Small networks that MNN's converter has translated, in each of its weight encodings, against MNN."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

# MNN's converter itself. Its usual front ends install a logging package and report usage to an outside host.
import _tools
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper

import mnn_sources
from cases import Case, write_cases
from mnn_cases import PACKED, Made
from onnx_cases import Array, integers, uniform
from tflite_model import Model, Operand, Steps


def converted(
    framework: str, source: bytes, feeds: Mapping[str, Array], outputs: Sequence[str], *options: str, **more: Any
) -> Made:
    target, weights = Path("converted.mnn"), Path("converted.mnn.weight")
    for file in (target, weights):
        file.unlink(missing_ok=True)
    Path("source").write_bytes(source)
    _tools.mnnconvert(
        ["mnnconvert", "--framework", framework, "--modelFile", "source", "--MNNModel", str(target), *options]
    )
    return Made(
        target.read_bytes(), feeds, list(outputs), weights=weights.read_bytes() if weights.exists() else None, **more
    )


class Network:
    """An ONNX graph whose input is "x". An array among the inputs of a node is a weight."""

    def __init__(self, *shape: int) -> None:
        self.x = uniform(shape)
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def __call__(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.weights.append(numpy_helper.from_array(value, f"w{len(self.weights)}"))
            names.append(value if isinstance(value, str) else self.weights[-1].name)
        self.nodes.append(helper.make_node(kind, names, [f"t{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def convert(self, *options: str, **more: Any) -> Made:
        result = self.nodes[-1].output[0]
        ports = [
            [helper.make_tensor_value_info(name, 1, shape)] for name, shape in (("x", self.x.shape), (result, None))
        ]
        graph = helper.make_graph(self.nodes, "network", *ports, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return converted("ONNX", model.SerializeToString(), {"x": self.x}, [result], *options, **more)


def weights(*shape: int) -> Array:
    return uniform(shape, -0.2, 0.3)


def classifier() -> Network:
    """Its last product is large enough to stay packed, and the one before has rows that end within a byte."""
    n = Network(2, 32, 6, 6)
    y = n("Relu", n("Conv", "x", weights(16, 32, 3, 3), weights(16), pads=[1, 1, 1, 1]))
    y = n("Conv", y, weights(16, 1, 3, 3), group=16)
    y = n("Tanh", n("ConvTranspose", y, weights(16, 3, 2, 2), weights(3)))
    y = n("Add", n("MatMul", n("Flatten", y), weights(75, 128)), uniform([1, 128]))
    y = n("LayerNormalization", y, weights(128), weights(128))
    n("Mul", n("Gemm", y, weights(1040, 128), weights(1040), transB=1), weights(2, 1040))
    return n


def encodings() -> Iterator[tuple[str, Made]]:
    choices = [[], ["--fp16"]]
    for bits in range(2, 9):
        for asymmetric in "01":
            choices += [
                [f"--weightQuantBits={bits}", f"--weightQuantAsymmetric={asymmetric}", f"--weightQuantBlock={block}"]
                for block in (-1, 32)
            ]
    for options in choices:
        for external in ([], ["--saveExternalData"]):
            yield " ".join(["classifier", *options, *external]), classifier().convert(*options, *external)


def decoder() -> Network:
    n = Network(1, 4, 6, 5)
    y = n("Gather", "x", integers([5], 0, 5), axis=2)
    y = n("Softmax", n("MatMul", y, n("Transpose", y, perm=[0, 1, 3, 2])))
    y = n("Pad", n("Conv", y, weights(8, 1, 3, 3), group=4, pads=[1, 1, 1, 1]), np.array([0, 0, 1, 0, 0, 0, 1, 2]))
    y = n("Resize", y, weights(0), np.array([1, 1, 2, 2], np.float32), mode="linear")
    y = n("Sum", n("Add", y, n("ReduceMax", y, axes=[2])), weights(8, 1, 1))
    n("Concat", y, n("Sigmoid", y), axis=2)
    return n


def recurrent(kind: str, gates: int, directions: int, **attributes: int) -> Network:
    n = Network(5, 2, 6)
    parameters = (weights(directions, *shape) for shape in ([gates * 4, 6], [gates * 4, 4], [gates * 8]))
    n(kind, "x", *parameters, hidden_size=4, direction="bidirectional" if directions == 2 else "forward", **attributes)
    # The converter needs every output to have a name.
    n.nodes[-1].output.extend(["hidden", "cell"][: 2 if kind == "LSTM" else 1])
    return n


def from_onnx() -> Iterator[tuple[str, Made]]:
    yield "decoder", decoder().convert()
    for make in (decoder, classifier):
        yield f"static {make.__name__}", make().convert("--saveStaticModel")
    # MNN's Module cannot run a static LSTM, so it is given the ordinary one.
    network = recurrent("LSTM", 4, 2)
    expected = network.convert().run_in_mnn()
    yield "static LSTM", network.convert("--saveStaticModel", "--useOriginRNNImpl", expected=expected)
    yield "GRU that resets after its product", recurrent("GRU", 3, 1, linear_before_reset=1).convert()
    yield "LSTM in 8 bits", recurrent("LSTM", 4, 2).convert("--weightQuantBits=8", "--saveExternalData")
    for kind, gates in (("LSTM", 4), ("GRU", 3), ("RNN", 1)):
        for directions in (1, 2):
            # MNN cannot run the loops that its converter makes of a bidirectional GRU.
            for options in ([], ["--useOriginRNNImpl"])[(kind, directions) == ("GRU", 2) :]:
                yield (
                    f"{kind} in {directions} directions {options}",
                    recurrent(kind, gates, directions).convert(*options),
                )


def from_tflite(in_int8: bool) -> Made:
    """In int8, the converter gives the tensors ranges."""
    model, x, step, weight_step = Model(), uniform([1, 7, 8, 3]), 1 / 64, 1 / 256

    def apply(name: str, inputs: Sequence[int | Operand], shape: Sequence[int], options: Any = None) -> int:
        narrow = in_int8 and name != "DEQUANTIZE"
        result = Operand(
            np.zeros(shape, np.int8 if narrow else np.float32), "result", Steps((step,), -5) if narrow else None
        )
        return model.main.apply(name, inputs, [result], options)[0]

    def layer(shape: Sequence[int], axis: int = 0) -> list[Operand]:
        if not in_int8:
            return [Operand(weights(*shape), "constant"), Operand(weights(shape[axis]), "constant")]
        levels, bias = integers(shape, -127, 127).astype(np.int8), integers([shape[axis]], -999, 999).astype(np.int32)
        return [
            Operand(levels, "constant", Steps((weight_step,) * shape[axis], 0, axis)),
            Operand(bias, "constant", Steps((weight_step * step,) * shape[axis])),
        ]

    window = {"strideH": 2, "strideW": 1, "fusedActivationFunction": schema.ActivationFunctionType.RELU6}
    y = model.main.add(Operand(x))
    y = apply("QUANTIZE", [y], x.shape) if in_int8 else y
    y = apply("CONV_2D", [y, *layer([8, 3, 3, 3])], [1, 4, 8, 8], schema.Conv2DOptionsT(**window))
    y = apply(
        "DEPTHWISE_CONV_2D",
        [y, *layer([1, 3, 3, 8], 3)],
        [1, 2, 8, 8],
        schema.DepthwiseConv2DOptionsT(depthMultiplier=1, **window),
    )
    y = apply(
        "RESHAPE",
        [y, Operand(np.array([4, 32], np.int32), "constant")],
        [4, 32],
        schema.ReshapeOptionsT(newShape=[4, 32]),
    )
    if in_int8:
        # The converter loses the scales of a fully connected layer.
        y = apply("DEQUANTIZE", [y], [4, 32])
    else:
        y = apply("FULLY_CONNECTED", [y, *layer([5, 32])], [4, 5], schema.FullyConnectedOptionsT())
    model.main.give([y])
    return converted(
        "TFLITE", model.file(), {"t0": x}, [f"t{y}"], layout="NHWC", steps=1.001 * step if in_int8 else None
    )


def cases() -> Iterator[Case]:
    Path("source.prototxt").write_text(mnn_sources.CAFFE_LAYERS)
    caffe = converted(
        "CAFFE",
        mnn_sources.caffe_weights(),
        {"x": uniform([1, 3, 8, 8])},
        ["y"],
        "--prototxt=source.prototxt",
        layout=PACKED,
    )
    tensorflow = converted("TF", mnn_sources.tensorflow_graph(), {"x": uniform([1, 8, 8, 3])}, ["y"], layout="NHWC")
    for name, made in (
        *encodings(),
        *from_onnx(),
        ("TFLite", from_tflite(False)),
        ("TFLite in int8", from_tflite(True)),
        ("Caffe", caffe),
        ("TensorFlow", tensorflow),
    ):
        yield {"name": name} | made.case()


if __name__ == "__main__":
    write_cases(cases())
