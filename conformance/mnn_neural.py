"""MNN's convolutions, pools, resizes, products and recurrent layers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from flatbuffer_writer import Fields
from mnn_cases import PACKED, Made, blob, int32s, ints, recipe, single, sizes
from onnx_cases import Fed, between, chance, pick, uniform


def image(channels: int, batch: int | None = None) -> Fed:
    return Fed(uniform([batch or between(1, 2), channels, between(7, 11), between(7, 11)]))


def geometry(inputs: int, outputs: int, groups: int = 1, **fixed: Any) -> dict[str, Any]:
    """Kernels are as large as strides, since MNN would let SAME padding turn negative."""
    window = {
        f"{name}_{axis}": between(*span)
        for name, span in {"kernel": (2, 3), "stride": (1, 2), "dilation": (1, 2)}.items()
        for axis in "xy"
    }
    padding: dict[str, Any] = pick(
        {"padding": "Same"}, {"padding": "Valid"}, {"pad_x": 1, "pad_y": between(0, 1)}, {"pads": int32s([4], 0, 1)}
    )
    return window | padding | {"inputs": inputs, "outputs": outputs, "groups": groups} | fixed


def convolution(shape: Fields) -> dict[str, Any]:
    count = shape["outputs"] * shape["inputs"] // shape["groups"] * shape["kernel_x"] * shape["kernel_y"]
    return {"geometry": shape, "weights": uniform([count]), "bias": uniform([shape["outputs"]])}


@recipe
def convolutions() -> Iterator[Made]:
    for kind in ("Convolution", "ConvolutionDepthwise", "Deconvolution", "DeconvolutionDepthwise"):
        channels = between(2, 9)
        counts = (channels, channels, channels) if kind.endswith("wise") else (channels, between(1, 9))
        shape = geometry(*counts, **pick({}, {"relu": True}, {"relu6": True}))
        yield single(kind, image(channels), Conv=convolution(shape), layout=PACKED)
    yield single("Convolution", image(6), Conv=convolution(geometry(6, 4, 2)), layout=PACKED)
    shape = geometry(3, 4)
    weights = uniform([4, 3, shape["kernel_y"], shape["kernel_x"]])
    yield single("Convolution", image(3), weights, uniform([4]), Conv={"geometry": shape}, layout=PACKED)


@recipe
def volumes() -> Iterator[Made]:
    x = Fed(uniform([1, 3, *sizes(3, 4, 7)]))
    for kind in ("Convolution3D", "ConvTranspose3D"):
        kernel = sizes(3, 2, 3)
        shape = {
            "kernel": kernel,
            "strides": sizes(3, 1, 2),
            "dilations": [1, 1, 1],
            "pads": sizes(3, 0, 1),
            "inputs": 3,
            "outputs": 2,
        }
        yield single(
            kind,
            x,
            Conv3D={"geometry": shape, "weights": uniform([2, 3, *kernel]), "bias": uniform([2])},
            layout=PACKED,
        )
    for kind in ("Max", "Average"):
        window = {
            "kernel": sizes(3, 2, 3),
            "strides": sizes(3, 1, 2),
            "pads": sizes(3, 0, 1),
            "kind": kind,
            "global": chance(0.2),
        }
        yield single("Pooling3D", x, Pool3D=window, layout=PACKED)
    # MNN's own kernel scrambles the volume, so PyTorch is the reference.
    expected = [torch.nn.functional.interpolate(torch.tensor(x.array), (8, 9, 3), mode="trilinear").numpy()]
    resize = {"depth": 8, "height": 9, "width": 3, "sampling": 2, "coordinates": "HalfPixel"}
    yield single("Interp3D", x, Interp=resize, layout=PACKED, expected=expected)


@recipe
def windows() -> Iterator[Made]:
    yield single("Dilation2D", image(3, 1), Conv=convolution(geometry(3, 3, 3)), layout=PACKED)
    shape = {"kernel_x": 2, "kernel_y": 3, "stride_x": 2, "pads": [1, 0, 1, 0]}
    yield single("Im2Col", image(3), Conv={"geometry": shape})
    yield single("Col2Im", Fed(uniform([1, 12, 15])), ints(5, 6), Conv={"geometry": shape})


@recipe
def pools() -> Iterator[Made]:
    for kind in ("Max", "Average"):
        for padding in (
            {"padding": "Same"},
            {"padding": "Valid"},
            {"pad_x": 1, "pad_y": 1},
            {"pads": [1, 1, 1, 1]},
            {"global": True},
        ):
            window = {
                "kernel_x": 3,
                "kernel_y": between(2, 3),
                "stride_x": between(1, 2),
                "stride_y": 1,
                "round_up": chance(),
            }
            yield single("Pooling", image(5), Pool=window | padding | {"kind": kind}, layout=PACKED)


@recipe
def resizes() -> Iterator[Made]:
    for sampling in (1, 2, 4):
        rule = {
            "sampling": sampling,
            "coordinates": pick("AlignCorners", "HalfPixel", "PytorchHalfPixel", "Asymmetric"),
        }
        # Odd sizes from even ones keep clear of ties, which rounding errors would decide.
        x = Fed(uniform([2, 3, 8, 4]))
        yield single("Interp", x, Interp=rule | {"width": 13, "height": 5}, layout=PACKED)
        yield single(
            "Interp",
            x,
            pick(np.array([1, 1, 2, 4], np.float32), ints(2, 3, 13, 5), ints(5, 13)),
            Interp=rule,
            layout=PACKED,
        )
    yield single(
        "Interp",
        image(3),
        Interp={"sampling": 3, "coordinates": "AlignCorners", "width": 17, "height": 5},
        layout=PACKED,
    )
    yield single("Resize", image(3), Resize={"scale_x": 2, "scale_y": 3}, layout=PACKED)
    # The suites grid_sample and image_process go through the options of the next three.
    grid = uniform([1, 3, 4, 2])
    yield single("GridSample", image(3, 1), grid, GridSample={"align_corners": chance()}, layout=PACKED)
    texture = uniform([1, 5, 6, 3])
    planes = torch.nn.functional.grid_sample(
        torch.tensor(texture).permute(0, 3, 1, 2), torch.tensor(grid), align_corners=False
    )
    yield single(
        "Texture",
        Fed(texture),
        grid / 2 + 0.5,
        GridSample={},
        layout="NHWC",
        expected=[planes.permute(0, 2, 3, 1).numpy()],
    )
    picture = {
        "source_format": 1,
        "dest_format": 2,
        "mean": uniform([4], 0, 99),
        "normal": uniform([4]),
        "shape": [1, 3, 4, 5],
    }
    picture |= {"transform": np.eye(3), "output_type": "Float"}
    yield single(
        "ImageProcess", Fed(int32s([1, 4, 5, 3], 0, 255).astype(np.uint8)), ImageProcess=picture, layout="NHWC"
    )


@recipe
def products() -> Iterator[Made]:
    rows, depth, columns = sizes(3, 2, 9)
    for kind, leading in (("MatMul", []), ("MatMul", [2, 3]), ("BatchMatMul", [3])):
        left, right = chance(), chance()
        x = uniform([*leading, *([depth, rows] if left else [rows, depth])])
        y = uniform([*leading[-1:], *([columns, depth] if right else [depth, columns])])
        bias = [] if leading else [uniform([columns])]
        parameters: dict[str, Any] = {kind: {"transpose_left": left, "transpose_right": right}}
        yield single(kind, Fed(x), Fed(y), *bias, **parameters)
    layer = {
        "outputs": columns,
        "has_bias": 1,
        "weights": uniform([columns, depth]),
        "bias": uniform([columns]),
        "axis": 1,
    }
    yield single("InnerProduct", Fed(uniform([1, depth])), InnerProduct=layer)


@recipe
def recurrent_layers() -> Iterator[Made]:
    steps, features, units = sizes(3, 2, 6)
    x = Fed(uniform([steps, 2, features]))
    for kind, gates, states in (("LSTM", 4, 2), ("RNN", 1, 1)):
        directions = between(1, 2)
        weights = [uniform([directions, gates * units, *last]) for last in ([features], [units], [])]
        first = [Fed(uniform([directions, 2, units])) for _ in range(pick(0, states))]
        yield single(kind, x, *weights, *first, count=1 + states, Lstm={"units": units})
    blobs = {"input_weights": [4 * units * features], "state_weights": [4 * units * units], "bias": [4 * units]}
    for stored in (blobs, {"input_weights": [4 * units * (features + units + 2)]}):
        layer = {name: blob(uniform(shape)) for name, shape in stored.items()}
        yield single("LSTM", Fed(uniform([1, steps, 1, features])), Lstm=layer | {"units": units}, layout=PACKED)

    directions, all_steps = between(1, 2), chance()
    shapes = [[features + units, 2 * units], [1, 2 * units], [features + units, units], [1, units], [1, 3 * units]]
    inputs = [
        Fed(uniform([steps, 2, features])),
        *map(uniform, shapes * directions),
        *pick([], [Fed(uniform([directions, 2, units]))]),
    ]
    gru = {"units": units, "bidirectional": directions == 2, "reset_after": chance(), "all_steps": all_steps}
    # Beside all steps, MNN does not give the last state of a backward pass.
    yield single("RNNSequenceGRU", *inputs, count=2 if all_steps and directions == 1 else 1, Gru=gru)

    # MNN crashes where it should clip the cell.
    state = [Fed(uniform([1, size])) for size in (features, units, units)]
    weights = [uniform([features + units, 4 * units]), *(uniform([units]) for _ in range(3)), uniform([4 * units])]
    yield single("LSTMBlockCell", *state, *weights, count=7, LstmCell={"cell_clip": -1, "peepholes": chance()})
