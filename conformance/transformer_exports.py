"""Usage: transformer_exports.py FOLDER [NAME...]. Fetches published transformers, and exports them there.

The models are shared out among PyTorch's two exporters and its two spellings of attention.
"""

import multiprocessing
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

# MNN's converter itself. Its usual front ends, the mnnconvert command and MNN.tools, install a logging package and
# report usage to an outside host.
import _tools
import torch
import transformers
from huggingface_hub import snapshot_download
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from safetensors.torch import load_file

# By name, an example and the names of the axes that may have any size.
Inputs = Mapping[str, tuple[torch.Tensor, Mapping[int, str]]]
GPT2_CACHE = [f"{layer}.{kind}" for layer in range(6) for kind in ("key", "value")]


def fetch(repository: str, scratch: Path, files: Sequence[str] = ("config.json", "model.safetensors")) -> Path:
    return Path(snapshot_download(repository, allow_patterns=list(files), local_dir=scratch))


class Wrapper(torch.nn.Module):  # type: ignore[misc]
    """A model as a function from tensors to tensors."""

    def __init__(self, model: torch.nn.Module, function: Callable[..., object]) -> None:
        super().__init__()
        self.model = model
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> object:
        return self.function(self.model, *inputs)


def export(wrapper: Wrapper, inputs: Inputs, outputs: Sequence[str], stem: Path, dynamo: bool = False) -> None:
    onnx_file, mnn_file = stem.with_suffix(".onnx"), stem.with_suffix(".mnn")
    axes = {name: dict(open_axes) for name, (_, open_axes) in inputs.items()}
    options: dict[str, Any] = (
        {"dynamic_shapes": (tuple(axes.values()),), "external_data": False}
        if dynamo
        else {"dynamic_axes": axes, "opset_version": 17}
    )
    examples = tuple(example for example, _ in inputs.values())
    with torch.no_grad():
        torch.onnx.export(
            wrapper.eval(), examples, onnx_file, input_names=list(inputs), output_names=outputs, dynamo=dynamo, **options
        )
    files = ["--modelFile", str(onnx_file), "--MNNModel", str(mnn_file)]
    _tools.mnnconvert(["mnnconvert", "--framework", "ONNX", "--bizCode", "conformance", *files])
    if not mnn_file.exists():
        raise RuntimeError(f"{onnx_file.name} could not be converted to .mnn")


def minilm(stem: Path, scratch: Path) -> None:
    files = {"onnx/model.onnx": ".onnx", "onnx/model_quantized.onnx": "-int8.onnx"}
    folder = fetch("Xenova/all-MiniLM-L6-v2", scratch, list(files))
    for file, suffix in files.items():
        shutil.move(folder / file, f"{stem}{suffix}")
    # Mirrors of the hub lack the published 4-bit file, so it is made here as transformers.js makes it.
    quantizer = MatMulNBitsQuantizer(f"{stem}.onnx", block_size=32, is_symmetric=True)
    quantizer.process()
    quantizer.model.save_model_to_file(f"{stem}-q4.onnx")


def vit(stem: Path, scratch: Path) -> None:
    folder = fetch("google/vit-base-patch16-224", scratch)
    # For SDPA this exporter writes IsNaN, which MNN's converter refuses.
    model = transformers.ViTForImageClassification.from_pretrained(folder, attn_implementation="eager")
    inputs = {"pixel_values": (torch.zeros(2, 3, 224, 224), {0: "batch"})}
    export(Wrapper(model, lambda model, x: model(x).logits), inputs, ["logits"], stem, dynamo=True)


def without_timm(name: str) -> str:
    """The name that a weight of DETR has with the ResNet of transformers in place of that of timm."""
    for old, new in [
        (r"model\.conv1", "model.embedder.embedder.convolution"),
        (r"model\.bn1", "model.embedder.embedder.normalization"),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
        *[(rf"\.conv{i + 1}\.", f".layer.{i}.convolution.") for i in range(3)],
        *[(rf"\.bn{i + 1}\.", f".layer.{i}.normalization.") for i in range(3)],
        *[(rf"model\.layer{i + 1}\.", f"model.encoder.stages.{i}.layers.") for i in range(4)],
    ]:
        name = re.sub(old, new, name)
    return name


def detr(stem: Path, scratch: Path) -> None:
    weights = load_file(fetch("facebook/detr-resnet-50", scratch) / "model.safetensors")
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        None,
        config=transformers.DetrConfig(backbone_config=transformers.ResNetConfig(out_indices=[4]), num_labels=91),
        state_dict={without_timm(name): weight for name, weight in weights.items()},
        attn_implementation="eager",
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise RuntimeError(f"DETR lacks {report['missing_keys']}")
    inputs = {"pixel_values": (torch.zeros(2, 3, 320, 384), {0: "batch", 2: "height", 3: "width"})}
    export(Wrapper(model, lambda model, x: model(x)[:2]), inputs, ["logits", "pred_boxes"], stem)


def whisper_encoder(stem: Path, scratch: Path) -> None:
    model = transformers.WhisperModel.from_pretrained(fetch("openai/whisper-tiny", scratch), attn_implementation="sdpa")
    inputs = {"input_features": (torch.zeros(1, 80, 3000), {0: "batch"})}
    export(Wrapper(model.encoder, lambda model, x: model(x).last_hidden_state), inputs, ["last_hidden_state"], stem)


def decode(model: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor, *rest: torch.Tensor) -> list[torch.Tensor]:
    positions, *past = rest
    cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
    logits = model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache).logits
    return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]


def distilgpt2(stem: Path, scratch: Path) -> None:
    folder = fetch("distilbert/distilgpt2", scratch)
    model = transformers.GPT2LMHeadModel.from_pretrained(folder, attn_implementation="eager")
    inputs = {
        "input_ids": (torch.ones(2, 3, dtype=torch.int64), {0: "batch", 1: "tokens"}),
        "attention_mask": (torch.ones(2, 7, dtype=torch.int64), {0: "batch", 1: "total"}),
        "position_ids": (torch.ones(2, 3, dtype=torch.int64), {0: "batch", 1: "tokens"}),
        **{f"past_key_values.{name}": (torch.zeros(2, 12, 4, 64), {0: "batch", 2: "past"}) for name in GPT2_CACHE},
    }
    export(Wrapper(model, decode), inputs, ["logits", *(f"present.{name}" for name in GPT2_CACHE)], stem)


MODELS = {"distilgpt2": distilgpt2, "vit": vit, "detr": detr, "whisper-encoder": whisper_encoder, "minilm": minilm}


def make(name: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        MODELS[name](folder / name, Path(scratch))


def main(folder: Path, names: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # A process for each model, since neither the exporters nor the converter give their memory back.
    for name in names:
        process = multiprocessing.get_context("fork").Process(target=make, args=(name, folder))
        process.start()
        process.join()
        if process.exitcode != 0:
            sys.exit(f"{name} could not be exported")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(MODELS))
