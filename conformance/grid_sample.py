"""GridSample and Texture as PyTorch computes them, and their gradients as its autograd does."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import flatbuffers
import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from cases import Case, write_cases

Floats = NDArray[np.float32]
Inputs = Mapping[str, Floats]
Sampler = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

# In the order of their numbers in a .mnn file.
MNN_MODES = ["bilinear", "nearest"]
PADDINGS = ["zeros", "border", "reflection"]
MNN_CUBE = 3
MNN_CONST, MNN_INPUT, MNN_TEXTURE, MNN_GRID_SAMPLE = 11, 34, 59, 604
MNN_BLOB, MNN_INPUT_PARAMETERS, MNN_GRID_PARAMETERS = 7, 21, 91
MNN_NCHW, MNN_INT32 = 0, 3

MODES = [*MNN_MODES, "bicubic"]
# An image and its grid.
SHAPES = [
    ((2, 7, 5, 6), (2, 9, 7, 2)),
    ((1, 1, 1, 8), (1, 3, 11, 2)),
    ((3, 3, 16, 9), (3, 10, 10, 2)),
    ((2, 6, 3, 4, 5), (2, 4, 3, 5, 3)),
]
TOLERANCE = 1e-5
RANDOM = np.random.default_rng(0)


def uniform(shape: Sequence[int], low: float = -1, high: float = 1) -> Floats:
    return RANDOM.uniform(low, high, shape).astype(np.float32)


def onnx_model(inputs: Inputs, mode: str, padding: str, align: bool) -> bytes:
    def port(name: str, shape: Sequence[int] | None) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    node = onnx.helper.make_node(
        "GridSample", list(inputs), ["y"], mode=mode.removeprefix("bi"), padding_mode=padding, align_corners=int(align)
    )
    ports = [port(name, array.shape) for name, array in inputs.items()]
    graph = onnx.helper.make_graph([node], "grid_sample", ports, [port("y", None)])
    return bytes(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 20)]).SerializeToString())


def mnn_model(inputs: Inputs, op_type: int, parameters: Sequence[int], shape: Sequence[int] = ()) -> bytes:
    """One operator on the inputs and then any constant shape. The slots are those of schema/mnn.fbs."""
    builder = flatbuffers.Builder()
    builder.ForceDefaults(True)
    offset, int32, byte = builder.PrependUOffsetTRelativeSlot, builder.PrependInt32Slot, builder.PrependUint8Slot

    def table(*fields: tuple[Callable[[int, int, int], object], int, int]) -> int:
        builder.StartObject(8)
        for add, slot, value in fields:
            add(slot, value, 0)
        return int(builder.EndObject())

    def integers(values: Sequence[int]) -> int:
        return int(builder.CreateNumpyVector(np.array(values, np.int32)))

    def offsets(items: Sequence[int]) -> int:
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return int(builder.EndVector())

    def op(kind: int, reads: Sequence[int], writes: int, tag: int, options: int) -> int:
        lists = (offset, 0, integers(reads)), (offset, 4, integers([writes]))
        return table(*lists, (byte, 1, tag), (offset, 2, options), (int32, 5, kind))

    ops = []
    for index, array in enumerate(inputs.values()):
        options = table((offset, 0, integers(array.shape)), (byte, 2, MNN_NCHW))
        ops.append(op(MNN_INPUT, [], index, MNN_INPUT_PARAMETERS, options))
    names = list(inputs)
    if shape:
        blob = table((offset, 0, integers([len(shape)])), (int32, 2, MNN_INT32), (offset, 5, integers(shape)))
        ops.append(op(MNN_CONST, [], len(names), MNN_BLOB, blob))
        names.append("shape")
    options = table(*((byte, slot, value) for slot, value in enumerate(parameters)))
    ops.append(op(op_type, range(len(names)), len(names), MNN_GRID_PARAMETERS, options))
    strings = offsets([builder.CreateString(name) for name in [*names, "y"]])
    builder.Finish(table((offset, 3, offsets(ops)), (offset, 7, strings)))
    return bytes(builder.Output())


def sample_texture(image: torch.Tensor, uv: torch.Tensor, mode: str, padding: str) -> torch.Tensor:
    planes = image.permute(0, 3, 1, 2)
    return torch.nn.functional.grid_sample(planes, uv * 2 - 1, mode, padding, False).permute(0, 2, 3, 1)


def sample_cube(cube: torch.Tensor, directions: torch.Tensor, mode: str) -> torch.Tensor:
    x, y, z = directions.unbind(-1)
    length, major = directions.abs().max(-1, keepdim=True)
    chosen = 2 * major + (directions.gather(-1, major) < 0)
    faces = []
    for face, on_face in enumerate([(-z, -y), (z, -y), (x, z), (x, -z), (x, -y), (-x, -y)]):
        uv = torch.stack(on_face, -1) / length / 2 + 0.5
        faces.append(sample_texture(cube[:, face], uv, mode, "border") * (chosen == face))
    return torch.stack(faces).sum(0)


def case(name: str, model: bytes, inputs: Inputs, expected: torch.Tensor) -> Case:
    values = expected.detach().numpy()
    return {"name": name, "model": model, "inputs": inputs, "expected": values, "tolerance": TOLERANCE}


def mnn_cases(
    name: str, op_type: int, parameters: Sequence[int], image: Floats, grid: Floats, sample: Sampler
) -> Iterator[Case]:
    source = torch.tensor(image, requires_grad=True)
    samples = sample(source, torch.tensor(grid))
    inputs: Inputs = {"image": image, "grid": grid}
    yield case(name, mnn_model(inputs, op_type, [*parameters, False]), inputs, samples)

    gradient = uniform(samples.shape)
    (expected,) = torch.autograd.grad(samples, source, torch.tensor(gradient))
    inputs = {"gradient": gradient, "grid": grid}
    yield case(f"{name}, backward", mnn_model(inputs, op_type, [*parameters, True], image.shape), inputs, expected)


def grid_cases() -> Iterator[Case]:
    for (image_shape, grid_shape), mode, padding, align in product(SHAPES, MODES, PADDINGS, (False, True)):
        # PyTorch has no tricubic sampling.
        if mode == "bicubic" and len(image_shape) == 5:
            continue
        name = f"{image_shape}, {mode}, {padding}, align_corners={align}"
        sample = partial(torch.nn.functional.grid_sample, mode=mode, padding_mode=padding, align_corners=align)
        image, grid = uniform(image_shape), uniform(grid_shape, -1.2, 1.2)
        grid[:, 0] *= 4
        if mode in MNN_MODES:
            parameters = [MNN_MODES.index(mode), PADDINGS.index(padding), align]
            yield from mnn_cases(f".mnn {name}", MNN_GRID_SAMPLE, parameters, image, grid, sample)
        # Eighths make ties, which ONNX rounds as PyTorch does and MNN does not.
        tied = grid.copy()
        tied[:, :2] = np.round(tied[:, :2] * 8) / 8
        inputs = {"image": image, "grid": tied}
        expected = sample(torch.tensor(image), torch.tensor(tied))
        yield case(f".onnx {name}", onnx_model(inputs, mode, padding, align), inputs, expected)


def texture_cases() -> Iterator[Case]:
    for (mode_number, mode), (padding_number, padding) in product(enumerate(MNN_MODES), enumerate(PADDINGS)):
        image, grid = uniform((2, 5, 7, 6)), uniform((2, 9, 8, 2), -0.6, 1.6)
        sample = partial(sample_texture, mode=mode, padding=padding)
        parameters = [mode_number, padding_number, False]
        yield from mnn_cases(f"Texture, {mode}, {padding}", MNN_TEXTURE, parameters, image, grid, sample)


def cube_cases() -> Iterator[Case]:
    for (mode_number, mode), op_type in product(enumerate(MNN_MODES), (MNN_TEXTURE, MNN_GRID_SAMPLE)):
        image, grid = uniform((2, 6, 4, 5, 7)), uniform((2, 12, 13, 3))
        sample = partial(sample_cube, mode=mode)
        parameters = [mode_number, MNN_CUBE, False]
        yield from mnn_cases(f"a cube in operator {op_type}, {mode}", op_type, parameters, image, grid, sample)


if __name__ == "__main__":
    write_cases([*grid_cases(), *texture_cases(), *cube_cases()])
