"""A Caffe network and a TensorFlow graph for MNN's converter, written without either framework."""

import numpy as np

from onnx_cases import Array, uniform

CAFFE_LAYERS = """
input: "x"
input_shape { dim: 1 dim: 3 dim: 8 dim: 8 }
layer { name: "conv" type: "Convolution" bottom: "x" top: "a" convolution_param { num_output: 4 kernel_size: 3 pad: 1 } }
layer { name: "scale" type: "Scale" bottom: "a" top: "b" scale_param { bias_term: true } }
layer { name: "lrn" type: "LRN" bottom: "b" top: "c" lrn_param { local_size: 3 alpha: 0.5 } }
layer { name: "power" type: "Power" bottom: "c" top: "d" power_param { power: 2 scale: 0.5 shift: 1 } }
layer { name: "pool" type: "Pooling" bottom: "d" top: "e" pooling_param { pool: AVE kernel_size: 3 stride: 2 } }
layer { name: "crop" type: "Crop" bottom: "c" bottom: "e" top: "f" crop_param { offset: 1 } }
layer { name: "sum" type: "Eltwise" bottom: "e" bottom: "f" top: "g" }
layer { name: "product" type: "InnerProduct" bottom: "g" top: "y" inner_product_param { num_output: 5 } }
"""


def varint(number: int) -> bytes:
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A protocol buffer, from the number and the value of each field."""
    parts = []
    for number, value in fields:
        content = value.encode() if isinstance(value, str) else value
        if isinstance(content, int):
            parts += [varint(number << 3), varint(content)]
        else:
            parts += [varint(number << 3 | 2), varint(len(content)), content]
    return b"".join(parts)


def caffe_weights() -> bytes:
    def blob(shape: list[int]) -> bytes:
        return message((7, message(*((1, size) for size in shape))), (5, uniform(shape).tobytes()))

    layers = {"conv": [[4, 3, 3, 3], [4]], "scale": [[4], [4]], "product": [[5, 64], [5]]}
    return message(
        *((100, message((1, name), *((7, blob(shape)) for shape in shapes))) for name, shapes in layers.items())
    )


def tensorflow_graph() -> bytes:
    nodes: list[bytes] = []

    def node(name: str, kind: str, *inputs: str | Array, **attributes: bytes) -> str:
        names = [value if isinstance(value, str) else constant(f"{name}{i}", value) for i, value in enumerate(inputs)]
        entries = [(5, message((1, key), (2, value))) for key, value in {"T": message((6, 1)), **attributes}.items()]
        nodes.append(message((1, name), (2, kind), *((3, source) for source in names), *entries))
        return name

    def shape(*sizes: int) -> bytes:
        return message(*((2, message((1, size))) for size in sizes))

    def constant(name: str, array: Array) -> str:
        dtype = 1 if array.dtype.kind == "f" else 3
        tensor = message((1, dtype), (2, shape(*array.shape)), (4, array.tobytes()))
        return node(name, "Const", dtype=message((6, dtype)), value=message((8, tensor)))

    def pixels(height: int, width: int) -> bytes:
        return message((1, message(*((3, number) for number in (1, height, width, 1)))))

    window = {"padding": message((2, "SAME")), "strides": pixels(1, 1)}
    blocks, pairs = np.array([2, 2], np.int32), np.zeros([2, 2], np.int32)
    y = node("x", "Placeholder", dtype=message((6, 1)), shape=message((7, shape(1, 8, 8, 3))))
    y = node("bias", "BiasAdd", node("conv", "Conv2D", y, uniform([3, 3, 3, 4]), **window), uniform([4]))
    y = node("dilation", "Dilation2D", y, uniform([2, 3, 4]), rates=pixels(2, 1), **window)
    y = node("depthwise", "DepthwiseConv2dNative", y, uniform([3, 3, 4, 2]), **window)
    y = node("pool", "AvgPool", node("blocks", "SpaceToBatchND", y, blocks, pairs), ksize=pixels(3, 3), **window)
    node("y", "Mean", node("softplus", "Softplus", y), np.array([1], np.int32))
    return message(*((1, each) for each in nodes))
