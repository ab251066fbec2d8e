"""MNN's anchors, suppression and crops of boxes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mnn_cases import PACKED, Graph, Made, blob, int32s, ints, recipe, single
from onnx_cases import Array, Fed, between, chance, pick, uniform

PRIORS = {
    "min_sizes": [20, 40],
    "max_sizes": [45, 70],
    "ratios": [2, 3],
    "variances": [0.1, 0.1, 0.2, 0.2],
    "offset": 0.5,
}


def corners(count: int, extent: float = 1) -> Array:
    first = uniform([count, 2], 0, 0.5)
    return np.concatenate([first, first + uniform([count, 2], 0.2, 0.5)], 1) * np.float32(extent)


@recipe
def suppression() -> Iterator[Made]:
    thresholds = [np.float32(0.3), *pick([], [np.float32(0.2)])]
    yield single("NonMaxSuppressionV2", Fed(corners(30)), Fed(uniform([30])), np.int32(pick(3, 20, 50)), *thresholds)


@recipe
def tflite_detector() -> Iterator[Made]:
    # Enough boxes pass to fill the results, since MNN leaves the rest unwritten.
    options = {
        "limit": 5,
        "classes_per_box": 1,
        "score_threshold": 0.3,
        "iou_threshold": 0.5,
        "classes": 3,
        "scales": [10, 9, 5, 4],
    }
    inputs = Fed(uniform([1, 40, 4])), Fed(uniform([1, 40, pick(3, 4)], 0, 1)), uniform([40, 4], 0.1, 0.9)
    yield single("DetectionPostProcess", *inputs, count=4, DetectionPostProcess=options)


@recipe
def ssd() -> Iterator[Made]:
    maps = Fed(uniform([1, 2, 3, 4])), Fed(uniform([1, 3, 90, 120]))
    stated = pick({}, {"image_width": 100, "image_height": 80, "step_x": 16, "step_y": 24})
    yield single("PriorBox", *maps, PriorBox=PRIORS | stated | {"flip": chance(), "clip": chance()}, layout=PACKED)

    count = 3 * 4 * 8
    for refines in (False, True):
        graph = Graph(PACKED)
        offsets, scores, *first_stage = (Fed(uniform([1, count * size, 1, 1])) for size in (4, 3, 2, 4))
        priors = graph.op("PriorBox", *maps, PriorBox=PRIORS)
        options = {"classes": 3, "iou_threshold": 0.4, "limit": 10, "score_threshold": 0.3, "box_code": 2}
        yield graph.made(
            graph.op("DetectionOutput", offsets, scores, priors, *first_stage * refines, DetectionOutput=options)
        )


@recipe
def proposals() -> Iterator[Made]:
    options: dict[str, Any] = {
        "stride": 16,
        "base_size": 16,
        "candidates": pick(0, 30),
        "limit": pick(8, 40),
        "iou_threshold": 0.5,
        "min_size": 12,
    }
    options |= {"ratios": blob(np.array([0.5, 1, 2], np.float32)), "scales": blob(np.array([1, 3], np.float32))}
    image = np.array([60, 80, 1.5], np.float32).reshape(1, 3, 1, 1)
    inputs = uniform([1, 12, 4, 5], 0, 1), uniform([1, 24, 4, 5], -0.5, 0.5), image
    yield single("Proposal", *map(Fed, inputs), Proposal=options, layout=PACKED)


@recipe
def crops() -> Iterator[Made]:
    x, boxes, images = Fed(uniform([2, 5, 9, 9])), corners(4, 16), int32s([4], 0, 1)
    rows = np.column_stack([images, boxes]).astype(np.float32)
    size = {"width": between(1, 3), "height": between(1, 3), "scale": 0.5}
    yield single("ROIPooling", x, Fed(rows.reshape(4, 5, 1, 1)), Roi=size, layout=PACKED)
    for kind in ("Max", "Average"):
        options = size | {"samples": pick(-1, 2), "half_pixel": chance(), "kind": kind}
        yield single("ROIAlign", x, *pick([rows], [boxes, images]), Roi=options, layout=PACKED)
    options = {"fill": 0.5, "nearest": chance()}
    yield single(
        "CropAndResize",
        x,
        Fed(corners(4, 1.2)),
        Fed(images),
        ints(between(1, 4), 3),
        CropAndResize=options,
        layout="NHWC",
    )
