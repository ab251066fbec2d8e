"""Resizing as OpenCV and Pillow do it, and YUV as OpenCV converts it."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cases import Case, write_cases

Pixels = NDArray[np.uint8]
Size = tuple[int, int]

FILTERS = {
    "nearest": (cv2.INTER_NEAREST, Image.Resampling.NEAREST),
    "bilinear": (cv2.INTER_LINEAR, Image.Resampling.BILINEAR),
    "bicubic": (cv2.INTER_CUBIC, Image.Resampling.BICUBIC),
}
CHANNELS = {"GRAY": 1, "RGB": 3, "RGBA": 4}
YUV_CODES = {"NV12": cv2.COLOR_YUV2RGB_NV12, "NV21": cv2.COLOR_YUV2RGB_NV21, "I420": cv2.COLOR_YUV2RGB_I420}
# Horizontal and vertical.
ZOOMS = [(zoom, zoom) for zoom in (1 / 16, 1 / 9.3, 1 / 5, 1 / 3, 1 / 2.4, 1 / 2, 0.77, 1, 1.3, 2, 4)]
ZOOMS += [(1 / 16, 4), (4, 1 / 16), (1, 0.4), (0.4, 1)]


def resize(pixels: Pixels, size: Size, filter_name: str, antialias: bool) -> Pixels:
    in_opencv, in_pillow = FILTERS[filter_name]
    if not antialias:
        return np.atleast_3d(np.asarray(cv2.resize(pixels, size, interpolation=in_opencv), np.uint8))
    # Channel by channel, or Pillow would weigh colour by alpha.
    planes = [Image.fromarray(pixels[..., channel]).resize(size, in_pillow) for channel in range(pixels.shape[2])]
    return np.stack([np.asarray(plane, np.uint8) for plane in planes], axis=2)


def resizings(data: Pixels, source_format: str, decoded: Pixels) -> Iterator[Case]:
    height, width, _ = decoded.shape
    is_yuv = source_format in YUV_CODES
    for (across, down), filter_name, antialias in product(ZOOMS, FILTERS, (False, True)):
        size = (round(width * across), round(height * down))
        library = "Pillow" if antialias else "OpenCV"
        yield {
            "name": f"{source_format} {width}x{height} to {size[0]}x{size[1]}, {filter_name}, as {library}",
            "pixels": data,
            "source": {"width": width, "height": height, "format": source_format},
            "options": {
                "width": size[0],
                "height": size[1],
                "filter": filter_name,
                "antialias": antialias,
                "format": "RGB" if is_yuv else source_format,
            },
            "expected": resize(decoded, size, filter_name, antialias)[np.newaxis],
            # One level for converting, and one for weighing.
            "tolerance": is_yuv + (filter_name != "nearest"),
        }


def all_cases() -> Iterator[Case]:
    # Noise is the hardest picture: any error in a position or a weight shows.
    random = np.random.default_rng(0)
    for (source_format, channels), (width, height) in product(CHANNELS.items(), [(192, 144), (131, 97)]):
        pixels = random.integers(0, 256, (height, width, channels), np.uint8)
        yield from resizings(pixels, source_format, pixels)
    for source_format, code in YUV_CODES.items():
        planes = random.integers(0, 256, (144 * 3 // 2, 190), np.uint8)
        yield from resizings(planes, source_format, np.asarray(cv2.cvtColor(planes, code), np.uint8))


if __name__ == "__main__":
    write_cases(all_cases())
