"""Seeded models of one of ONNX's convolution, pooling, recurrent, resizing, detection, signal, normalisation or
loss operators, with onnxruntime's results.

Where onnxruntime lacks a case or departs from ONNX's specification, the case says so, and the results are those of
ONNX's reference code.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cases import Case, write_cases
from onnx_cases import Array, Fed, Node, between, chance, integers, maybe, onnx_case, pick, several, uniform

CASES_PER_MAKER = 60
ACTIVATIONS = {
    "Relu": 0, "Tanh": 0, "Sigmoid": 0, "Softsign": 0, "Softplus": 0, "LeakyRelu": 1, "ThresholdedRelu": 1, "Elu": 1,
    "Affine": 2, "ScaledTanh": 2, "HardSigmoid": 2,
}  # fmt: skip


def window(axes: int, same: bool = True) -> tuple[dict[str, Any], list[int]]:
    """The attributes, and sizes that the window fits in."""
    kernel = several(axes, 1, 3)
    attributes: dict[str, Any] = {"kernel_shape": kernel, "strides": several(axes, 1, 3)}
    if same and chance(0.3):
        attributes["auto_pad"] = pick("SAME_UPPER", "SAME_LOWER", "VALID")
        # onnxruntime crops where SAME padding would be negative.
        attributes["strides"] = [min(pair) for pair in zip(kernel, attributes["strides"])]
    else:
        attributes["dilations"] = several(axes, 1, 2)
        attributes["pads"] = [between(0, size - 1) for size in kernel * 2]
    return attributes, several(axes, 5, 8)


def convolution() -> Node:
    attributes, sizes = window(between(1, 3))
    groups, depth, each = pick(1, 1, 2, 4), between(1, 3), between(1, 3)
    x, bias = Fed(uniform([between(1, 2), groups * depth, *sizes])), maybe(uniform([groups * each]))
    weight = uniform([groups * each, depth, *attributes["kernel_shape"]])
    inputs = [x, Fed(weight) if chance(0.2) else weight, bias]
    if chance(0.7):
        return Node("Conv", inputs, group=groups, **attributes)
    activation, count = pick(
        ("Relu", 0), ("Tanh", 0), ("Sigmoid", 0), ("LeakyRelu", 1), ("Clip", 2), ("HardSigmoid", 2)
    )
    parameters = [0.2, 0.6][:count] or None
    return Node(
        "com.microsoft.FusedConv",
        inputs,
        group=groups,
        activation=activation,
        activation_params=parameters,
        **attributes,
    )


def transposed_convolution() -> Node:
    attributes, sizes = window(between(1, 3))
    groups, depth, each = pick(1, 1, 2), between(1, 3), between(1, 3)
    if "pads" in attributes and chance():
        attributes["output_padding"] = [between(0, stride - 1) for stride in attributes["strides"]]
    elif "pads" in attributes and chance():
        del attributes["pads"]
        numbers = zip(sizes, attributes["strides"], attributes["kernel_shape"], attributes["dilations"])
        attributes["output_shape"] = [(n - 1) * s + (k - 1) * d + 1 - between(0, k - 1) for n, s, k, d in numbers]
    x = Fed(uniform([between(1, 2), groups * depth, *sizes]))
    weight = uniform([groups * depth, each, *attributes["kernel_shape"]])
    return Node("ConvTranspose", [x, weight, maybe(uniform([groups * each]))], group=groups, **attributes)


def window_counts(sizes: Sequence[int], kernel: Sequence[int], attributes: dict[str, Any]) -> list[int]:
    pads, strides, dilations = attributes["pads"], attributes["strides"], attributes["dilations"]
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilations)]
    return [(n + pads[i] + pads[len(sizes) + i] - spans[i]) // strides[i] + 1 for i, n in enumerate(sizes)]


def deformable_convolution() -> Node:
    attributes, sizes = window(2, same=False)
    kernel, batch, groups, parts = attributes["kernel_shape"], between(1, 2), between(1, 2), pick(1, 2, 4)
    windows, taps = window_counts(sizes, kernel, attributes), parts * math.prod(kernel)
    offsets, mask = Fed(uniform([batch, 2 * taps, *windows], -3, 3)), Fed(uniform([batch, taps, *windows]))
    inputs = [
        Fed(uniform([batch, 4, *sizes])),
        uniform([6, 4 // groups, *kernel]),
        offsets,
        maybe(uniform([6])),
        maybe(mask),
    ]
    return Node("DeformConv", inputs, group=groups, offset_group=parts, **attributes)


def causal_convolution() -> Node:
    channels, size, dilation = between(1, 9), between(1, 4), between(1, 3)
    past = maybe(Fed(uniform([2, channels, (size - 1) * dilation])))
    inputs = [
        Fed(uniform([2, channels, between(0, 6)])),
        uniform([channels, 1, size]),
        maybe(uniform([channels])),
        past,
    ]
    activation = pick("none", "silu", "swish")
    return Node(
        "CausalConvWithState", inputs, outputs=2, opset=29, by_reference=True, dilation=dilation, activation=activation
    )


def columns() -> Node:
    """On one or three axes, onnxruntime differs from the reference code."""
    attributes, sizes = window(between(1, 3), same=False)
    kernel = attributes.pop("kernel_shape")
    x = uniform([between(1, 2), between(1, 3) * math.prod(kernel), math.prod(window_counts(sizes, kernel, attributes))])
    return Node("Col2Im", [Fed(x), np.array(sizes), np.array(kernel)], by_reference=len(sizes) != 2, **attributes)


def pool() -> Node:
    attributes, sizes = window(between(1, 3))
    shape = [between(1, 2), between(1, 6), *sizes]
    if "pads" in attributes:
        attributes["ceil_mode"] = between(0, 1)
    kind = between(0, 5)
    if kind == 0:
        return Node("AveragePool", [Fed(uniform(shape))], count_include_pad=between(0, 1), **attributes)
    if kind == 1:
        return Node("LpPool", [Fed(uniform(shape))], p=between(1, 3), **attributes)
    if kind == 2:
        return Node("GlobalLpPool", [Fed(uniform(shape))], opset=17, p=between(1, 3))
    # Few values, so that there are ties.
    x = integers(shape, 0, 9).astype(pick(np.float32, np.int8, np.uint8))
    return Node("MaxPool", [Fed(x)], outputs=between(1, 2), storage_order=between(0, 1), **attributes)


def unpool() -> Node:
    axes = between(1, 3)
    kernel, strides, shape = several(axes, 2, 3), several(axes, 1, 3), [2, 2, *several(axes, 1, 3)]
    room = 4 * math.prod((n - 1) * s + k for n, s, k in zip(shape[2:], strides, kernel))
    inputs = [Fed(uniform(shape)), Fed(integers(shape, 0, room - 1))]
    return Node("MaxUnpool", inputs, kernel_shape=kernel, strides=strides)


def recurrent() -> Node:
    kind, gates, roles = pick(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    direction, count = pick(("forward", 1), ("reverse", 1), ("bidirectional", 2))
    steps, batch, inputs, size = between(1, 6), between(1, 4), between(1, 5), between(1, 11)
    attributes: dict[str, Any] = {"direction": direction, "hidden_size": size}
    # onnxruntime has no layout 1, and the reference code has none of the other options.
    batch_first = chance(0.15)
    if not batch_first:
        attributes["clip"] = maybe(0.8)
        names = [pick(*ACTIVATIONS) for _ in range(roles * count)]
        if kind == "RNN":  # There, onnxruntime gives every activation an alpha and a beta.
            names = [pick("Relu", "Tanh", "Sigmoid", "Softsign")] * count
        if chance():
            attributes["activations"] = names
            for least, key in enumerate(["activation_alpha", "activation_beta"]):
                attributes[key] = [float(uniform((), 0.2, 0.8)) for name in names if ACTIVATIONS[name] > least] or None
        if kind != "RNN":
            attributes["input_forget" if kind == "LSTM" else "linear_before_reset"] = between(0, 1)
    state = [batch, count, size] if batch_first else [count, batch, size]
    weight = uniform([count, gates * size, size], -0.3, 0.3)
    values = [
        Fed(uniform([batch, steps, inputs] if batch_first else [steps, batch, inputs])),
        uniform([count, gates * size, inputs], -0.5, 0.5),
        Fed(weight) if chance(0.2) else weight,
        maybe(uniform([count, 2 * gates * size], -0.5, 0.5)),
        None if batch_first else maybe(Fed(integers([batch], 0, steps).astype(np.int32))),
        maybe(Fed(uniform(state))),
    ]
    if kind == "LSTM":
        values += [maybe(Fed(uniform(state))), maybe(uniform([count, 3 * size], -0.5, 0.5))]
    return Node(
        kind,
        values,
        outputs=3 if kind == "LSTM" else 2,
        by_reference=batch_first,
        layout=int(batch_first),
        **attributes,
    )


def resize() -> Node:
    """onnxruntime takes only a few combinations of ranks, axes and modes, so these follow the reference code."""
    rank = between(1, 5)
    shape = several(rank, 2, 6)
    axes = [axis for axis in range(rank) if chance()] or [rank - 1]
    rules = [
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "asymmetric",
        "align_corners",
        "tf_crop_and_resize",
    ]
    mode, rule = pick("nearest", "linear", "cubic"), pick(*rules)
    attributes: dict[str, Any] = {"mode": mode, "coordinate_transformation_mode": rule, "axes": axes}
    if mode == "nearest":
        attributes["nearest_mode"] = pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    else:
        attributes |= {"antialias": between(0, 1), "exclude_outside": between(0, 1), "cubic_coeff_a": pick(-0.5, -0.75)}
    region = scales = sizes = None
    if rule == "tf_crop_and_resize":
        region, attributes["extrapolation_value"] = uniform([2 * len(axes)], -0.2, 1.2), 7.0
    if rule in rules[:4] and (mode == "nearest" or chance()):
        # Powers of two, so that a tie is a tie in any precision.
        factors = (0.5, 1, 2, 4) if mode == "nearest" else (0.55, 0.77, 1, 1.37, 2)
        scales = np.array([pick(*factors) for _ in axes], np.float32)
    else:
        sizes = np.array([pick(1, 2, 3, 5, 9) for _ in axes])
        if mode != "nearest" and chance(0.3):
            attributes["keep_aspect_ratio_policy"] = pick("not_larger", "not_smaller")
            sizes += 2
    x = uniform(shape, 0, 100).astype(pick(np.float32, np.uint8, np.int64) if mode == "nearest" else np.float32)
    return Node("Resize", [Fed(x), region, scales, sizes], by_reference=True, **attributes)


def image_resize() -> Node:
    rule = pick("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric", "align_corners")
    mode, antialias = pick("linear", "cubic"), between(0, 1) if rule == "half_pixel" else 0
    axes = 2 if mode == "cubic" or antialias else between(2, 3)
    inputs = [Fed(uniform([2, 3, *several(axes, 4, 9)])), None, None, np.array([2, 3, *several(axes, 2, 12)])]
    return Node("Resize", inputs, mode=mode, coordinate_transformation_mode=rule, antialias=antialias)


def affine_grid() -> Node:
    axes, batch = between(2, 3), between(1, 3)
    inputs = [Fed(uniform([batch, axes, axes + 1])), np.array([batch, 2, *several(axes, 2, 5)])]
    return Node("AffineGrid", inputs, align_corners=between(0, 1))


def boxes(count: int, reach: float) -> Array:
    corners = uniform([count, 2], -0.1 * reach, reach)
    return np.concatenate([corners, corners + uniform([count, 2], 0, reach / 2)], axis=1)


def region_pool() -> Node:
    x, count, scale = Fed(uniform([2, between(1, 9), 7, 9])), between(1, 6), pick(1.0, 0.5)
    images, (height, width) = integers([count], 0, 1), several(2, 1, 4)
    if chance(0.3):
        regions = np.concatenate([images[:, None].astype(np.float32), boxes(count, 12)], axis=1)
        return Node("MaxRoiPool", [x, Fed(regions)], opset=17, pooled_shape=[height, width], spatial_scale=scale)
    rule = pick(None, "half_pixel", "output_half_pixel")
    return Node(
        "RoiAlign", [x, Fed(boxes(count, 12)), Fed(images)], opset=pick(10, 16) if rule is None else 16,
        mode=pick("avg", "max"), output_height=height, output_width=width, sampling_ratio=between(0, 3),
        spatial_scale=scale, coordinate_transformation_mode=rule,
    )  # fmt: skip


def suppression() -> Node:
    batch, count = between(1, 2), between(1, 40)
    inputs = [
        Fed(np.abs(boxes(batch * count, 4)).reshape(batch, count, 4)),
        Fed(uniform([batch, between(1, 3), count])),
        pick(None, np.array([between(0, 9)]), Fed(np.array([5])), np.array([2**63 - 1])),
        maybe(Fed(uniform([1], 0, 0.6))),
        maybe(uniform([1])),
    ]
    return Node("NonMaxSuppression", inputs, center_point_box=between(0, 1))


def fourier() -> Node:
    """onnxruntime loses three digits on lengths that are not powers of two."""
    rank, inverse, onesided, opset = between(2, 4), between(0, 1), between(0, 1), pick(17, 20)
    shape, axis = several(rank, 1, 4), between(0, rank - 2)
    shape[axis], shape[-1] = pick(2, 5, 8, 18, 31, 137), 1 + inverse if onesided else between(1, 2)
    inputs = [Fed(uniform(shape)), maybe(np.array(between(2, 40))), np.array(axis - rank) if opset == 20 else None]
    return Node(
        "DFT",
        inputs,
        opset=opset,
        by_reference=True,
        inverse=inverse,
        onesided=onesided,
        axis=axis if opset == 17 else None,
    )


def short_time_fourier() -> Node:
    length, onesided = pick(4, 16, 32), between(0, 1)
    signal, taper = Fed(uniform([between(1, 2), between(40, 70), 1])), maybe(uniform([length]))
    stated = np.array(length) if taper is None else maybe(np.array(length))
    return Node("STFT", [signal, np.array(between(1, 9)), taper, stated], onesided=onesided)


def table() -> Node:
    if chance():
        kind = pick("HannWindow", "HammingWindow", "BlackmanWindow")
        return Node(kind, [Fed(np.array(between(2, 50)))], periodic=between(0, 1))
    numbers = [np.array(pick(16, 64, 400, 512)), np.array(16000), uniform((), 0, 300), uniform((), 3000, 8000)]
    return Node("MelWeightMatrix", [Fed(np.array(between(1, 40))), *numbers])


def normalisation() -> Node:
    groups = between(1, 3)
    channels = groups * between(1, 4)
    shape = [between(2, 3), channels, *several(between(1, 3), 2, 4)]
    x, kind = Fed(uniform(shape, -1, 3)), between(0, 3)
    if kind == 0:
        return Node(
            "GroupNormalization", [x, uniform([channels]), uniform([channels])], num_groups=groups, epsilon=0.01
        )
    if kind == 1:
        return Node("InstanceNormalization", [x, uniform([channels]), uniform([channels])], epsilon=0.01)
    statistics = [uniform([channels] if kind == 2 else shape[1:], 0.1, 1) for _ in range(4)]
    if kind == 2:
        return Node("BatchNormalization", [x, *statistics], outputs=3, training_mode=1, momentum=0.7)
    return Node("BatchNormalization", [x, *statistics], opset=7, spatial=0)


def loss() -> Node:
    classes, rest = between(2, 5), several(between(0, 2), 1, 3)
    labels, ignored = integers([4, *rest], 0, classes - 1), pick(None, 1, -100)
    labels.flat[0], labels.flat[1] = 0, 0 if ignored is None else ignored
    kind, outputs = pick(
        ("NegativeLogLikelihoodLoss", 1), ("SoftmaxCrossEntropyLoss", 1), ("SoftmaxCrossEntropyLoss", 2)
    )
    inputs = [Fed(uniform([4, classes, *rest], -3, 3)), Fed(labels), maybe(uniform([classes], 0.1, 1))]
    return Node(kind, inputs, outputs=outputs, reduction=pick("none", "sum", "mean"), ignore_index=ignored)


MAKERS: list[Callable[[], Node]] = [
    convolution, transposed_convolution, deformable_convolution, causal_convolution, columns, pool, pool, unpool,
    recurrent, recurrent, recurrent, resize, resize, resize, image_resize, affine_grid, region_pool, suppression,
    fourier, short_time_fourier, table, normalisation, loss,
]  # fmt: skip


def cases() -> Iterator[Case]:
    for make in MAKERS:
        for _ in range(CASES_PER_MAKER):
            yield onnx_case(make())


write_cases(cases())
