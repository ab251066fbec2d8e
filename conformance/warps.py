"""Affine and perspective warps as OpenCV does them."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from cases import Case, write_cases

Matrix = NDArray[np.float64]

FILTERS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
CHANNELS = {"GRAY": 1, "RGB": 3, "RGBA": 4}
YUV_CODES = {"NV12": cv2.COLOR_YUV2RGB_NV12, "NV21": cv2.COLOR_YUV2RGB_NV21, "I420": cv2.COLOR_YUV2RGB_I420}
WIDTH, HEIGHT = 158, 96
SIZE = (141, 67)
PAD = (114, 7, 250, 33)
# From source to tensor, with whole coordinates at the centres of pixels. No pixel maps to a tie between two.
MATRICES = {
    "turned": [[0.8, 0.6, -20.27], [-0.6, 0.8, 35.13], [0, 0, 1]],
    "enlarged": [[4, 0, 9.3], [0, 3, -200.2], [0, 0, 1]],
    "shrunk and mirrored": [[-0.25, 0, 100.03], [0, 0.2, 11.01], [0, 0, 1]],
    "in perspective": [[1.2031, 0.3107, -14.71], [0.0513, 1.1009, -9.37], [0.00213, 0.00307, 1]],
}


def shift(amount: float) -> Matrix:
    return np.array([[1, 0, amount], [0, 1, amount], [0, 0, 1]], np.float64)


def warp(pixels: NDArray[np.uint8], matrix: Matrix, filter_name: str) -> NDArray[np.uint8]:
    flags = FILTERS[filter_name]
    if matrix[2, :2].any():
        warped = cv2.warpPerspective(pixels, matrix, SIZE, flags=flags, borderValue=PAD)
    else:
        warped = cv2.warpAffine(pixels, matrix[:2], SIZE, flags=flags, borderValue=PAD)
    return np.atleast_3d(np.asarray(warped, np.uint8))[np.newaxis]


def warps(data: NDArray[np.uint8], source_format: str, decoded: NDArray[np.uint8]) -> Iterator[Case]:
    is_yuv = source_format in YUV_CODES
    for (name, rows), filter_name in product(MATRICES.items(), FILTERS):
        matrix = np.array(rows, np.float64)
        continuous = shift(0.5) @ matrix @ shift(-0.5)
        corners = np.array([[[0, 0], [SIZE[0], 0], SIZE, [0, SIZE[1]]]], np.float64)
        region = cv2.perspectiveTransform(corners, np.linalg.inv(continuous))
        for option, value in {"matrix": continuous.ravel().tolist(), "regions": region.tolist()}.items():
            yield {
                "name": f"{source_format} {name}, {filter_name}, through {option}",
                "pixels": data,
                "source": {"width": WIDTH, "height": HEIGHT, "format": source_format},
                "options": {
                    option: value,
                    "width": SIZE[0],
                    "height": SIZE[1],
                    "filter": filter_name,
                    "format": "RGB" if is_yuv else source_format,
                    "pad": PAD[: decoded.shape[2]],
                },
                "expected": warp(decoded, matrix, filter_name),
                "tolerance": 0 if filter_name == "nearest" and not is_yuv else 1,
            }


def all_cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    for source_format, channels in CHANNELS.items():
        pixels = random.integers(0, 256, (HEIGHT, WIDTH, channels), np.uint8)
        yield from warps(pixels, source_format, pixels)
    for source_format, code in YUV_CODES.items():
        planes = random.integers(0, 256, (HEIGHT * 3 // 2, WIDTH), np.uint8)
        yield from warps(planes, source_format, np.asarray(cv2.cvtColor(planes, code), np.uint8))


if __name__ == "__main__":
    write_cases(all_cases())
