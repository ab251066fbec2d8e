"""Well-known architectures, with batch normalisation taken as folded into the convolutions."""

from network import Network, Value

CLASSES = 1000
RESIDUAL_GAIN = 0.5


def mobilenet_v2() -> Network:
    net = Network(224)
    x = net.conv(net.input, 32, 3, "relu6", stride=2)
    # Expansion, channels, blocks, and the first block's stride.
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for expansion, channels, blocks, stride in stages:
        for block in range(blocks):
            x = _inverted_residual(net, x, expansion, channels, stride if block == 0 else 1)
    net.dense(net.global_average(net.conv(x, 1280, 1, "relu6")), CLASSES)
    return net


def _inverted_residual(net: Network, x: Value, expansion: int, channels: int, stride: int) -> Value:
    y = x if expansion == 1 else net.conv(x, x.channels * expansion, 1, "relu6")
    y = net.conv(y, y.channels, 3, "relu6", stride=stride, depthwise=True)
    if stride != 1 or channels != x.channels:
        return net.conv(y, channels, 1, "linear")
    return net.add(x, net.conv(y, channels, 1, "linear", gain=RESIDUAL_GAIN))


def resnet18() -> Network:
    net = Network(224)
    x = net.max_pool(net.conv(net.input, 64, 7, "relu", stride=2), 3, 2)
    for channels, stride in [(64, 1), (128, 2), (256, 2), (512, 2)]:
        x = _basic_block(net, x, channels, stride)
        x = _basic_block(net, x, channels, 1)
    net.dense(net.global_average(x), CLASSES)
    return net


def _basic_block(net: Network, x: Value, channels: int, stride: int) -> Value:
    y = net.conv(x, channels, 3, "relu", stride=stride)
    y = net.conv(y, channels, 3, "linear", gain=RESIDUAL_GAIN)
    shortcut = x if stride == 1 else net.conv(x, channels, 1, "linear", stride=stride)
    return net.add(y, shortcut, "relu")


def resnet50() -> Network:
    net = Network(224)
    x = net.max_pool(net.conv(net.input, 64, 7, "relu", stride=2), 3, 2)
    for channels, blocks, stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            x = _bottleneck(net, x, channels, stride if block == 0 else 1)
    net.dense(net.global_average(x), CLASSES)
    return net


def _bottleneck(net: Network, x: Value, channels: int, stride: int) -> Value:
    y = net.conv(net.conv(x, channels, 1, "relu"), channels, 3, "relu", stride=stride)
    y = net.conv(y, 4 * channels, 1, "linear", gain=RESIDUAL_GAIN)
    shortcut = x if x.channels == y.channels else net.conv(x, y.channels, 1, "linear", stride=stride)
    return net.add(y, shortcut, "relu")


def starter() -> Network:
    """Loading it starts an engine, so that the time of that stays out of a real model's."""
    net = Network(4)
    net.add(net.input, net.input)
    return net


def yolov8n_backbone() -> Network:
    """The stem and the four C2f stages: everything before the SPPF block."""
    net = Network(640)
    x = net.conv(net.input, 16, 3, "silu", stride=2)
    for channels, bottlenecks in [(32, 1), (64, 2), (128, 2), (256, 1)]:
        x = _c2f(net, net.conv(x, channels, 3, "silu", stride=2), bottlenecks)
    return net


def _c2f(net: Network, x: Value, bottlenecks: int) -> Value:
    parts = net.halves(net.conv(x, x.channels, 1, "silu"))
    for _ in range(bottlenecks):
        last = parts[-1]
        y = net.conv(last, last.channels, 3, "silu")
        parts.append(net.add(last, net.conv(y, last.channels, 3, "silu", gain=RESIDUAL_GAIN)))
    return net.conv(net.concat(parts), x.channels, 1, "silu")
