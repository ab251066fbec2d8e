"""Usage: generate.py FOLDER. Writes every generated network there as .onnx, .tflite and .mnn."""

import sys
from collections.abc import Callable
from pathlib import Path

# MNN's converter itself. Its usual front ends, the mnnconvert command and MNN.tools, install a logging package and
# report usage to an outside host.
import _tools

import backbones
from network import Network
from onnx_writer import to_onnx
from tflite_writer import to_tflite

# Each with its GFLOP, so that a slip in a description cannot quietly change what is measured.
NETWORKS: dict[str, tuple[Callable[[], Network], float]] = {
    "mobilenet-v2": (backbones.mobilenet_v2, 0.60),
    "resnet-18": (backbones.resnet18, 3.63),
    "resnet-50": (backbones.resnet50, 8.18),
    "starter": (backbones.starter, 0.0),
    "yolov8n-backbone": (backbones.yolov8n_backbone, 3.02),
}


def convert_to_mnn(onnx_file: Path) -> None:
    mnn_file = onnx_file.with_suffix(".mnn")
    files = ["--modelFile", str(onnx_file), "--MNNModel", str(mnn_file)]
    _tools.mnnconvert(["mnnconvert", "--framework", "ONNX", "--bizCode", "bench", *files])
    if not mnn_file.exists():
        sys.exit(f"{onnx_file.name} could not be converted to .mnn")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (describe, gflop) in NETWORKS.items():
        network = describe()
        if round(network.gflop, 2) != gflop:
            sys.exit(f"{name} has {network.gflop:.2f} GFLOP, not {gflop:.2f}")
        (folder / f"{name}.tflite").write_bytes(to_tflite(network))
        (folder / f"{name}.onnx").write_bytes(to_onnx(network))
        convert_to_mnn(folder / f"{name}.onnx")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
