"""ImageProcess as MNN does it. Conversions that MNN lacks and OpenCV has come from OpenCV."""

from collections.abc import Iterator
from itertools import product

import cv2
import MNN
import numpy as np
from numpy.typing import NDArray

from cases import Case, write_cases

Pixels = NDArray[np.uint8]

# In the order of MNN's numbers, with the bytes of a pixel.
FORMATS = {"RGBA": 4, "RGB": 3, "BGR": 3, "GRAY": 1, "BGRA": 4, "YCrCb": 3, "YUV": 3, "HSV": 3, "XYZ": 3}
FORMATS |= {"BGR555": 2, "BGR565": 2, "YUV_NV21": 1, "YUV_NV12": 1, "YUV_I420": 1, "HSV_FULL": 3}
FILTERS = ["NEAREST", "BILINEAR"]
WRAPS = ["CLAMP_TO_EDGE", "ZERO"]
PLAIN = ["RGBA", "RGB", "BGR", "GRAY", "BGRA"]
PLANAR = ["YUV_NV21", "YUV_NV12", "YUV_I420"]
INVERSES = {
    "YCrCb": cv2.COLOR_YCrCb2RGB,
    "YUV": cv2.COLOR_YUV2RGB,
    "HSV": cv2.COLOR_HSV2RGB,
    "XYZ": cv2.COLOR_XYZ2RGB,
    "BGR555": cv2.COLOR_BGR5552RGB,
    "BGR565": cv2.COLOR_BGR5652RGB,
}
WIDTH, HEIGHT = 150, 40
IDENTITY = [1.0, 0, 0, 0, 1, 0, 0, 0, 1]
# Sums of these are exact in float32, so MNN's running sum does not stray.
TRANSFORMS: dict[str, list[float]] = {
    "shrunk": [1.375, 0, 0.3125, 0, 1.25, 0.125, 0, 0, 1],
    "enlarged": [0.25, 0, 3.0625, 0, 0.375, 2.0625, 0, 0, 1],
    "turned": [0.875, -0.125, 9.0625, 0.125, 0.875, 0.5625, 0, 0, 1],
    "shifted out": [1, 0, -7, 0, 1, 20, 0, 0, 1],
}
MEAN = (103.5, 116.25, 123.0, 10.0)
NORMAL = (0.017, 0.018, 0.019, 0.02)

random = np.random.default_rng(0)


def noise(source: str) -> Pixels:
    if source not in PLANAR:
        return random.integers(0, 256, (HEIGHT, WIDTH, FORMATS[source]), np.uint8)
    # From 254 on, MNN's 16-bit sum for blue can overflow, and gives 0 for 255.
    return random.integers(0, 254, (HEIGHT * 3 // 2, WIDTH, 1), np.uint8)


def case_of(
    pixels: Pixels,
    source: str,
    destination: str,
    filter_name: str = "NEAREST",
    wrap: str = "CLAMP_TO_EDGE",
    transform: str | None = None,
    floats: bool = False,
) -> Case:
    names = list(FORMATS)
    width, height = (101, 27) if transform else (WIDTH, HEIGHT)
    numbers = TRANSFORMS[transform] if transform else IDENTITY
    process = MNN.CVImageProcess(
        {
            "sourceFormat": names.index(source),
            "destFormat": names.index(destination),
            "filterType": FILTERS.index(filter_name),
            "wrap": WRAPS.index(wrap),
            "mean": MEAN,
            "normal": NORMAL,
        }
    )
    matrix = MNN.CVMatrix()
    matrix.write([float(number) for number in numbers])
    process.setMatrix(matrix)
    process.setPadding(77)
    shape = (1, height, width, FORMATS[destination])
    blank = np.zeros(shape, np.float32 if floats else np.uint8)
    halide_type = MNN.Halide_Type_Float if floats else MNN.Halide_Type_Uint8
    tensor = MNN.Tensor(shape, halide_type, blank, MNN.Tensor_DimensionType_Tensorflow)
    # MNN wants no fewer bytes than the result has.
    process.convert(np.append(pixels, np.zeros(blank.size, np.uint8)), WIDTH, HEIGHT, 0, tensor)
    return {
        "name": f"{source} to {destination}, {transform or 'as it is'}, {filter_name}, {wrap}, {blank.dtype}",
        "image": {"pixels": pixels, "width": WIDTH, "height": HEIGHT},
        "options": {
            "sourceFormat": source,
            "destFormat": destination,
            "filterType": filter_name,
            "wrap": wrap,
            "mean": MEAN,
            "normal": NORMAL,
            "transform": numbers,
            "paddingValue": 77,
            "outputType": blank.dtype.name,
        },
        "expected": np.array(tensor.getNumpyData(), blank.dtype).reshape(shape),
        "tolerance": max(NORMAL) * 1.001 if floats else 1,
    }


def conversions() -> Iterator[Case]:
    for source, destination in product(PLAIN + PLANAR, PLAIN):
        if (source, destination) in [("RGB", "BGRA"), ("BGR", "RGBA")]:
            continue
        yield case_of(noise(source), source, destination, floats=True)
        if source != destination:
            yield case_of(noise(source), source, destination)
    for source, destination in product(["RGB", "BGR"], [*INVERSES, "HSV_FULL"]):
        # MNN wraps around where the strongest colours should saturate.
        pixels = noise(source) // 2 + 64 if destination in ["YCrCb", "YUV"] else noise(source)
        yield case_of(pixels, source, destination)


def samplings() -> Iterator[Case]:
    for source, filter_name, wrap, transform in product(PLAIN, FILTERS, WRAPS, TRANSFORMS):
        yield case_of(noise(source), source, source, filter_name, wrap, transform)
    for source, wrap in product(["YUV_NV21", "YUV_NV12"], WRAPS):
        yield case_of(noise(source), source, "GRAY", "NEAREST", wrap, "shrunk")


def inverses() -> Iterator[Case]:
    for source, code in INVERSES.items():
        pixels = noise(source)
        if source == "HSV":
            pixels[..., 0] %= 180
        yield {
            "name": f"{source} to RGB, as OpenCV",
            "image": {"pixels": pixels, "width": WIDTH, "height": HEIGHT},
            "options": {"sourceFormat": source, "destFormat": "RGB", "outputType": "uint8"},
            "expected": cv2.cvtColor(pixels, code)[np.newaxis],
            "tolerance": 1,
        }


if __name__ == "__main__":
    write_cases([*conversions(), *samplings(), *inverses()])
