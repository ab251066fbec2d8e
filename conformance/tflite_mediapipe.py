"""MediaPipe's custom operators, which LiteRT lacks. The references are NumPy, element by element."""

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from tflite_cases import Row, Single, case_of, feeds_of, named
from tflite_model import Array, Custom, Operand, result
from tflite_random import Draw

SAME, VALID = 1, 2


def against(name: str, inputs: Sequence[Operand], options: Custom, *expected: Array) -> dict[str, object]:
    model = Single(inputs, options, [result("float32")] * len(expected)).model(name)
    return case_of(model, feeds_of(model), [named(model, [array.astype(np.float32) for array in expected])])


def second_version(options: Mapping[str, object]) -> Custom:
    return Custom(bytes(flexbuffers.Dumps(options)), version=2)


def pool_options(padding: int, strides: Sequence[int], kernel: Sequence[int]) -> Custom:
    return Custom(struct.pack("<10i", padding, *strides[::-1], *kernel[::-1], 0, 0, 0, 0, 0))


def transposed_conv(draw: Draw) -> dict[str, object]:
    x, outputs, padding = draw.tensor(draw.shape(4, 4)), draw.integer(1, 9), draw.choice([SAME, VALID])
    strides, kernel = np.array(draw.integers(2, 1, 3)), np.array(draw.integers(2, 1, 4))
    weight, bias = draw.floats([outputs, *kernel, x.data.shape[3]]), draw.floats([outputs])
    sizes = np.array(x.data.shape[1:3])
    full = np.zeros([len(x.data), *((sizes - 1) * strides + kernel), outputs])
    for row, column in np.ndindex(*sizes):
        top, left = strides * (row, column)
        full[:, top : top + kernel[0], left : left + kernel[1]] += np.einsum(
            "bc,oyxc->byxo", x.data[:, row, column], weight
        )
    crop = np.maximum(kernel - 1 - (sizes - 1) % strides, 0) * (padding == SAME)
    (top, left), (height, width) = crop // 2, full.shape[1:3] - crop
    inputs = [x, Operand(weight, "constant"), Operand(bias, "constant")]
    options = Custom(struct.pack("<3i", padding, *strides[::-1]))
    return against(
        "Convolution2DTransposeBias", inputs, options, full[:, top : top + height, left : left + width] + bias
    )


def pool_with_argmax(draw: Draw) -> dict[str, object]:
    # Rounding makes ties, some of them at the zero that padding would have.
    x = draw.floats(draw.shape(4, 4, smallest=3), -2, 1).round(draw.choice([0, 3]))
    strides, kernel, padding = draw.integers(2, 1, 3), draw.integers(2, 1, 3), draw.choice([SAME, VALID])
    totals = [
        max((size - 1) // step * step + taps - size, 0) * (padding == SAME)
        for size, step, taps in zip(x.shape[1:], strides, kernel)
    ]
    padded = np.pad(
        x, [(0, 0), *((total // 2, total - total // 2) for total in totals), (0, 0)], constant_values=-np.inf
    )
    view: Callable[..., Array] = np.lib.stride_tricks.sliding_window_view
    taps = view(padded, kernel, (1, 2))[:, :: strides[0], :: strides[1]]
    taps = taps.reshape(*taps.shape[:4], -1)
    options = pool_options(padding, strides, kernel)
    return against("MaxPoolingWithArgmax2D", [Operand(x)], options, taps.max(-1), taps.argmax(-1) + 0.1)


def unpool(draw: Draw) -> dict[str, object]:
    x, (rows, columns) = draw.tensor(draw.shape(4, 4)), draw.integers(2, 1, 3)
    taps = draw.plain("int32", x.data.shape, 0, rows * columns - 1).data
    expected = np.zeros(np.multiply(x.data.shape, [1, rows, columns, 1]))
    for (image, row, column, channel), tap in np.ndenumerate(taps):
        expected[image, row * rows + tap // columns, column * columns + tap % columns, channel] = x.data[
            image, row, column, channel
        ]
    options = pool_options(SAME, [rows, columns], [rows, columns])
    return against("MaxUnpooling2D", [x, Operand((taps + 0.1).astype(np.float32))], options, expected)


def sample(image: Array, point: Array) -> Any:
    """Bilinear, with zeros outside. Each pixel's weight falls to nothing one pixel away."""
    across, down = (np.maximum(1 - np.abs(np.arange(size) - at), 0) for size, at in zip(image.shape[1::-1], point))
    return np.einsum("y,x,yxc->c", down, across, image)


def resampler(draw: Draw) -> dict[str, object]:
    x = draw.tensor(draw.shape(4, 4))
    points = draw.floats([*x.data.shape[:3], 2], -2, 7)
    expected = np.array([sample(x.data[index[0]], points[index]) for index in np.ndindex(*points.shape[:3])])
    return against("Resampler", [x, Operand(points)], Custom(b""), expected.reshape(x.data.shape))


def affine_matrix(draw: Draw) -> Array:
    matrix = np.eye(4, dtype=np.float32)
    matrix[:2] += draw.floats([2, 4], -0.5, 0.5)
    return matrix


def mapped(matrix: Array, x: float, y: float) -> Array:
    return np.asarray((matrix @ np.array([x, y, 0, 1]))[:2])


def transform_tensor(draw: Draw) -> dict[str, object]:
    x, matrix, (height, width) = draw.tensor([1, *draw.shape(3, 3, smallest=3)]), affine_matrix(draw), draw.shape(2, 2)
    expected = np.zeros([1, height, width, x.data.shape[3]])
    for row, column in np.ndindex(height, width):
        point = mapped(matrix, column + 0.5, row + 0.5) - 0.5
        if np.all(point >= 0) and np.all(point + 1 <= x.data.shape[2:0:-1]):
            expected[0, row, column] = sample(x.data[0], point)
    options = second_version({"output_height": height, "output_width": width})
    return against("TransformTensorBilinear", [x, Operand(matrix[None])], options, expected)


def transform_landmarks(draw: Draw) -> dict[str, object]:
    x, matrix = draw.tensor([1, draw.integer(1, 30), draw.integer(2, 3)]), affine_matrix(draw)
    expected = np.array([[[*mapped(matrix, *point[:2]), *point[2:]] for point in x.data[0]]])
    return against("TransformLandmarks", [x, Operand(matrix[None])], Custom(b"", version=2), expected)


def rotation(angle: float) -> Array:
    matrix = np.eye(4)
    matrix[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return matrix


def translation(offset: Array) -> Array:
    matrix = np.eye(4)
    matrix[:2, 3] = offset
    return matrix


def landmarks_to_matrix(draw: Draw) -> dict[str, object]:
    x = draw.tensor([1, 300, 3], 0, 40)
    left, right, *subset = draw.order(300)[: draw.integer(4, 30)]
    target, scales, sizes = draw.number(-2, 2), draw.floats([2], 1, 2), np.array(draw.integers(2, 4, 32))
    across, down = (x.data[0, right] - x.data[0, left])[:2]
    angle = target - np.arctan2(down, across)
    upright = np.array([mapped(rotation(angle), *x.data[0, i, :2]) for i in subset])
    centre = mapped(rotation(-angle), *(upright.min(0) + upright.max(0)) / 2)
    stretch = np.diag([*(np.ptp(upright, 0) * scales / sizes), 1, 1])
    expected = translation(centre) @ rotation(-angle) @ stretch @ translation(-sizes / 2)
    options = {
        "left_rotation_idx": left,
        "right_rotation_idx": right,
        "subset_idxs": subset,
        "target_rotation_radians": target,
        **dict(zip(["scale_x", "scale_y", "output_width", "output_height"], [*scales.tolist(), *sizes.tolist()])),
    }
    return against("Landmarks2TransformMatrix", [x], second_version(options), expected[None])


ROWS: list[Row] = [
    ("Convolution2DTransposeBias", "float32", transposed_conv),
    ("Landmarks2TransformMatrix", "float32", landmarks_to_matrix),
    ("MaxPoolingWithArgmax2D", "float32", pool_with_argmax),
    ("MaxUnpooling2D", "float32", unpool),
    ("Resampler", "float32", resampler),
    ("TransformLandmarks", "float32", transform_landmarks),
    ("TransformTensorBilinear", "float32", transform_tensor),
]
