"""Turns a quantised model into a case that onnx_cases.mjs checks."""

from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime

from cases import Case
from onnx_cases import Array


def case_of(
    name: str,
    model: onnx.ModelProto,
    feeds: dict[str, Array],
    tolerance: Callable[[Array], float],
    signed: bool = False,
) -> Case:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Without this, its products saturate on x86 CPUs that lack VNNI. It cannot do it for signed inputs.
    if not signed and all(feed.dtype != np.int8 for feed in feeds.values()):
        options.add_session_config_entry("session.x64quantprecision", "1")
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    expected = {output.name: np.asarray(result) for output, result in zip(model.graph.output, results)}
    tolerances = {output: tolerance(result) for output, result in expected.items()}
    return {
        "name": name,
        "model": model.SerializeToString(),
        "inputs": feeds,
        "expected": expected,
        "tolerances": tolerances,
    }
