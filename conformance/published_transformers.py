"""Whole transformers: each .onnx file as onnxruntime runs it, and each .mnn file as MNN does."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import MNN
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from cases import Case, write_cases

Arrays = Mapping[str, NDArray[Any]]
Runtime = Callable[[Arrays], Arrays]

RANDOM = np.random.default_rng(0)
GPT2_CACHE = [f"{layer}.{kind}" for layer in range(6) for kind in ("key", "value")]
# Of the Euclidean distance, relative to the expected output.
FLOAT_TOLERANCE = 1e-4
# MNN computes the tanh of its GELU with a short fraction.
MNN_GELU_TOLERANCE = 1e-3
# Activations are rounded to 8 bits in every layer. Once a value on an edge has gone the other way, the difference
# grows towards the quantisation's own error of 15 to 20%: onnxruntime's optimisation levels differ by up to 10%.
# So this bound is loose, and most short sentences, which seldom meet an edge, must agree as floats do.
INTEGER_TOLERANCE = 0.2


def exported_models(cache: Path) -> Path:
    """Made once for each version of the script."""
    script = Path(__file__).with_name("transformer_exports.py")
    folder = cache / f"transformers-{hashlib.sha256(script.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        print(f"Fetching and exporting transformers into {folder}...")
        done = subprocess.run([sys.executable, "-B", script, unfinished], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stdout[-4000:] + done.stderr[-4000:])
        unfinished.rename(folder)
    return folder


def with_onnxruntime(file: Path, inputs: Sequence[str], outputs: Sequence[str]) -> Runtime:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Without this, its integer products saturate on x86 CPUs that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(file, options)
    return lambda arrays: dict(zip(outputs, session.run(outputs, {name: arrays[name] for name in inputs}), strict=True))


def with_mnn(file: Path, inputs: Sequence[str], outputs: Sequence[str]) -> Runtime:
    module = MNN.nn.load_module_from_file(str(file), list(inputs), list(outputs))

    def variable(array: NDArray[Any]) -> object:
        dtype = MNN.expr.float if array.dtype == np.float32 else MNN.expr.int
        if array.size == 0:
            return MNN.expr.placeholder(list(array.shape), MNN.expr.NCHW, dtype)
        return MNN.expr.const(array, list(array.shape), MNN.expr.NCHW, dtype)

    def run(arrays: Arrays) -> Arrays:
        results = module.forward([variable(arrays[name]) for name in inputs])
        plain = [MNN.expr.convert(result, MNN.expr.NCHW) for result in results]
        return {name: np.array(result.read()) for name, result in zip(outputs, plain, strict=True)}

    return run


RUNTIMES = {".onnx": with_onnxruntime, ".mnn": with_mnn}


def case(file: Path, runs: Sequence[Mapping[str, Arrays]], tolerance: float = FLOAT_TOLERANCE) -> Case:
    return {"name": file.name, "file": str(file), "runs": runs, "tolerance": tolerance}


def stateless(file: Path, calls: Sequence[Arrays], outputs: Sequence[str], tolerance: float = FLOAT_TOLERANCE) -> Case:
    run = RUNTIMES[file.suffix](file, list(calls[0]), outputs)
    return case(file, [{"inputs": inputs, "expected": run(inputs)} for inputs in calls], tolerance)


def sentences(*lengths: int) -> Arrays:
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    ids = RANDOM.integers(1000, 8000, mask.shape) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}


def noise(*shape: int) -> NDArray[np.float32]:
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def decoding(file: Path) -> Case:
    """A prompt, and then the likeliest token four times. Each side keeps a cache of its own."""
    integer = np.int32 if file.suffix == ".mnn" else np.int64
    past = [f"past_key_values.{name}" for name in GPT2_CACHE]
    present = [f"present.{name}" for name in GPT2_CACHE]
    run = RUNTIMES[file.suffix](file, ["input_ids", "attention_mask", "position_ids", *past], ["logits", *present])
    # "The quick brown fox jumps over"
    tokens = [464, 2068, 7586, 21831, 18045, 625]
    cache = {name: np.zeros((1, 12, 0, 64), np.float32) for name in past}
    runs: list[Mapping[str, Arrays]] = []
    seen = 0
    for _ in range(5):
        inputs = {
            "input_ids": np.array([tokens[seen:]], integer),
            "attention_mask": np.ones((1, len(tokens)), integer),
            "position_ids": np.arange(seen, len(tokens), dtype=integer)[None],
        }
        expected = run({**inputs, **cache})
        runs.append({"inputs": inputs if runs else {**inputs, **cache}, "expected": expected})
        cache = {old: expected[new] for old, new in zip(past, present, strict=True)}
        seen = len(tokens)
        tokens.append(int(expected["logits"][0, -1].argmax()))
    return {**case(file, runs), "carried": dict(zip(past, present, strict=True))}


def cases(folder: Path) -> Iterator[Case]:
    texts = [sentences(16), sentences(128), sentences(9, 30, 1)]
    yield stateless(folder / "minilm.onnx", texts, ["last_hidden_state"])
    short = [sentences(3) for _ in range(20)]
    quantized = stateless(folder / "minilm-int8.onnx", [*texts, *short], ["last_hidden_state"], INTEGER_TOLERANCE)
    yield {**quantized, "medianTolerance": FLOAT_TOLERANCE}
    yield stateless(folder / "minilm-q4.onnx", texts, ["last_hidden_state"])
    for suffix, with_gelu in ((".onnx", FLOAT_TOLERANCE), (".mnn", MNN_GELU_TOLERANCE)):
        yield stateless(folder / f"vit{suffix}", [{"pixel_values": noise(2, 3, 224, 224)}], ["logits"], with_gelu)
        images = [{"pixel_values": noise(1, 3, 480, 640)}, {"pixel_values": noise(2, 3, 225, 190)}]
        yield stateless(folder / f"detr{suffix}", images, ["logits", "pred_boxes"])
        speech = [{"input_features": noise(1, 80, 3000)}]
        yield stateless(folder / f"whisper-encoder{suffix}", speech, ["last_hidden_state"], with_gelu)
        yield decoding(folder / f"distilgpt2{suffix}")


write_cases(cases(exported_models(Path(sys.argv[2]))))
