"""MNN's operators on shapes and positions."""

from collections.abc import Iterator

import numpy as np

from mnn_cases import PACKED, Graph, Made, blob, int32s, ints, recipe, single, sizes
from onnx_cases import RANDOM, Array, Fed, between, chance, pick, uniform

ADD, MULTIPLY = 0, 2


def floats(rank: int, low: int = 2, high: int = 5) -> Fed:
    return Fed(uniform(sizes(rank, low, high)))


def shuffled(count: int) -> Array:
    return RANDOM.permutation(count).astype(np.int32)


@recipe
def makers() -> Iterator[Made]:
    for kind in ("Const", "TrainableParam"):
        graph = Graph()
        yield graph.made(graph.binary(ADD, floats(0), graph.op(kind, Blob=blob(uniform(sizes(2))))))
    x = floats(3)
    yield single("Identity", x, floats(2), count=2)
    # MNN's converter removes it, and its runtime does not know it.
    yield single("Dropout", x, expected=[x.array])
    yield single("ZerosLike", x)
    yield single("Fill", Fed(ints(*sizes(3))), floats(0))
    yield single("Range", Fed(np.array(between(-3, 3), np.int32)), np.int32(20), np.int32(between(1, 4)))
    yield single("LinSpace", floats(0), floats(0), np.int32(between(1, 9)))
    yield single("EyeLike", floats(2), ints(between(-1, 1)))


@recipe
def shapes() -> Iterator[Made]:
    x = floats(4)
    for layout, tag in (("NCHW", "NCHW"), (PACKED, "NHWC"), (PACKED, "NCHW")):
        yield single(
            "Shape",
            x,
            layout=layout,
            tag=tag,
            ShapeRange={"has_start": chance(), "start": 1, "has_end": chance(), "end": -1},
        )
        yield single("Reshape", x, layout=layout, Reshape={"shape": [0, -1, x.array.shape[2], 1], "layout": tag})
    yield single("Size", x)
    yield single("Rank", x)
    yield single("Reshape", x, ints(0, -1), Reshape={})
    yield single("Flatten", x, Flatten={"axis": between(1, 2), "last_axis": pick(0, -1)})
    yield single("Squeeze", Fed(uniform([1, 3, 1, 2])), Squeeze={"values": pick(None, [-2], [0, 2])})
    yield single("Unsqueeze", x, ints(0, -1), Squeeze={})
    yield single("ExpandDims", x, np.int32(between(-5, 4)), ExpandDims={})
    for source, target in (("NHWC", PACKED), (PACKED, "NHWC"), ("NCHW", "NHWC"), ("NCHW", PACKED)):
        yield single("ConvertTensor", floats(pick(2, 4)), layout=source, Convert={"to": target})


@recipe
def movements() -> Iterator[Made]:
    x = floats(4, 3, 5)
    shape = x.array.shape
    yield single("Permute", x, Permute={"values": pick(None, shuffled(4))})
    yield single("Transpose", x, shuffled(4))
    yield single("Reverse", x, ints(between(0, 3)))
    yield single(
        "ReverseSequence",
        x,
        Fed(np.full(shape[0], shape[1], np.int32)),
        ReverseSequence={"batch_axis": 0, "time_axis": 1},
    )
    yield single("BroadcastTo", Fed(uniform([3, 1])), ints(2, 3, 4))
    yield single("Tile", x, int32s([4], 1, 2))
    for fill in ("Constant", "Reflect", "Symmetric", "Edge"):
        value = [np.float32(0.5)] if fill == "Constant" else []
        yield single(
            "Padding", x, np.array([[0, 0], [0, 0], *int32s([2, 2], 0, 2)], np.int32), *value, Pad={"fill": fill}
        )
    yield single("Concat", x, uniform(shape), Axis={"value": between(-4, 3)})
    yield single("Pack", x, uniform(shape), Pack={"axis": between(-5, 4)})
    yield single("Unpack", x, count=shape[2], Axis={"value": 2})


@recipe
def slices() -> Iterator[Made]:
    x = Fed(uniform([5, 6, 7, 5]))
    for convention, points in (("CAFFE", [1, 4]), ("TENSORFLOW", [1, -1, 2]), ("TENSORFLOW", [3]), ("TORCH", [2])):
        yield single("Slice", x, count=3, Split={"axis": 1, "points": points, "convention": convention})
    yield single("SliceTf", x, ints(-1, -3, 0, -2), ints(1, 2, -1, 2))
    yield single("SliceTf", x, int32s([4], 0, 2), ints(2, -1, 3, 1))
    yield single("StridedSlice", x, ints(1, -4), ints(99, -1), ints(1, -1), ints(2, 1), StridedSlice={"onnx_inputs": 1})
    bounds = int32s([4], 0, 2), int32s([4], 3, 5), int32s([4], 1, 2)
    masks = {"begin_mask": between(0, 7), "end_mask": between(0, 7), "shrink_mask": pick(0, 8)}
    yield single("StridedSlice", x, *bounds, StridedSlice=masks)
    yield single(
        "StridedSlice", x, ints(0, 1), ints(0, 3), ints(1, 1), StridedSlice={pick("ellipsis_mask", "new_axis_mask"): 1}
    )
    yield single("StridedSlice", x, *bounds, floats(0), StridedSlice={})
    yield single("Crop", x, Fed(uniform([5, 6, 3, 2])), Crop={"axis": 2, "offsets": pick([2], [3, 1])}, layout=PACKED)


@recipe
def blocks() -> Iterator[Made]:
    for layout in ("NHWC", "NCHW"):
        x = Fed(uniform([4, 4, 8, 12]))
        yield single("DepthToSpace", x, Blocks={"size": 2, "depth_first": chance()}, layout=layout)
        yield single("SpaceToDepth", x, Blocks={"size": 2}, layout=layout)
    # MNN overruns its input if there is padding before it.
    pairs = np.array([[0, 2], [0, 4]], np.int32)
    for kind, batch in (("SpaceToBatchND", 1), ("BatchToSpaceND", 4)):
        x = Fed(uniform([batch, 4, 8, 12]))
        yield single(kind, x, SpaceBatch={"blocks": blob(ints(2, 2)), "pairs": blob(pairs)}, layout="NHWC")
        yield single(kind, x, ints(2, 2), pairs, layout=pick("NHWC", PACKED))


@recipe
def gathers_and_scatters() -> Iterator[Made]:
    x = floats(3, 3, 5)
    shape = x.array.shape
    yield single("Gather", x, Fed(int32s(sizes(2), 0, 2)))
    yield single("GatherV2", x, Fed(int32s(sizes(between(0, 2)), 0, 2)), np.int32(between(-2, 2)))
    yield single("GatherElements", x, Fed(int32s(shape, 0, 2)), ints(between(0, 2)))
    yield single("GatherND", x, Fed(int32s([4, between(1, 3)], 0, 2)))
    for update in (-1, ADD, MULTIPLY):
        combine = {"function": update}
        yield single(
            "ScatterElements", x, Fed(int32s([2, 3, 3], 0, 2)), Fed(uniform([2, 3, 3])), ints(1), Binary=combine
        )
        points, updates = Fed(int32s([4, 1], 0, 2)), Fed(uniform([4, *shape[1:]]))
        yield single("ScatterNd", points, updates, ints(*shape), *pick([], [x]), Binary=combine)


@recipe
def searches() -> Iterator[Made]:
    x = floats(4, 3, 6)
    for kind in ("ArgMax", "ArgMin"):
        yield single(kind, x, ArgExtreme={"axis": between(-4, 3)})
    for axis in (0, 1):
        scores = Fed(uniform([1, 9, 1, 1]))
        yield single(
            "ArgMax", scores, ArgExtreme={"axis": axis, "top_k": between(1, 3), "with_values": chance()}, layout=PACKED
        )
    yield single("TopKV2", x, ints(between(1, 3)), *pick([], [ints(1)]), count=2, TopK={"largest": chance()})
    yield single("Where", Fed(int32s(sizes(3), -1, 1)), Foreign={})
    for count in (2, 4):
        yield single("Unique", Fed(int32s([20], -5, 5)), count=count)
    yield single("SetDiff1D", Fed(int32s([20], 0, 9)), Fed(int32s([4], 0, 9)))


@recipe
def positions() -> Iterator[Made]:
    yield single(
        "OneHot",
        Fed(int32s(sizes(2), -1, 5)),
        np.int32(5),
        np.float32(2),
        np.float32(-1),
        OneHot={"axis": between(-1, 2)},
    )
    yield single("MatrixBandPart", floats(3), np.int32(between(-1, 2)), np.int32(between(-1, 2)))
    yield single("Segment", Fed(uniform([7, 3])), Fed(ints(0, *np.cumsum(int32s([6], 0, 1)))))
    yield single("UnravelIndex", Fed(int32s([6], 0, 59)), ints(3, 4, 5))
