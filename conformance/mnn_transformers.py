"""The fused operators of MNN's language and diffusion models."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import torch

from mnn_cases import PACKED, Graph, Made, recipe, single
from mnn_math import GATED_PRODUCT
from onnx_cases import Array, Fed, between, chance, pick, uniform


def heads(tokens: int) -> list[Array]:
    return [uniform([1, tokens, count, 16]) for count in (4, *[pick(1, 2, 4)] * 2)]


def norm(size: int) -> dict[str, object]:
    return {"axes": [-1], "epsilon": 1e-3, "scale": uniform([size]), "shift": uniform([size]), "rms": chance()}


@recipe
def attention() -> Iterator[Made]:
    tokens = between(2, 9)
    mask = Fed(uniform([1, 1, tokens, tokens], -3, 0))
    for more in ([], [mask], [np.float32(0)], [mask, uniform([4])]):
        yield single(
            "Attention", *map(Fed, heads(tokens)), *more, Attention={"cached": False, "packed_output": chance()}
        )


@recipe
def attention_with_a_cache() -> Iterator[Made]:
    """Only MNN's LLM engine keeps a cache, so the reference is one run of MNN on all tokens."""
    inputs = heads(7)
    causal = np.triu(np.full([1, 1, 7, 7], -1e9, np.float32), 1)
    (whole,) = single("Attention", *map(Fed, inputs), Attention={"cached": False}).run_in_mnn()
    for masked in ("not", "all keys", "new keys"):
        runs = []
        for start, end in ((0, 4), (4, 5), (5, 7)):
            mask = [] if masked == "not" else [causal[..., start:end, start if masked == "new keys" else 0 : end]]
            feeds = [*(x[:, start:end] for x in inputs), *mask]
            runs.append(single("Attention", *map(Fed, feeds), Attention={}, expected=[whole[:, start:end]]))
        yield replace(runs[0], later=[(run.feeds, run.expected or ()) for run in runs[1:]])


@recipe
def linear_attention() -> Iterator[Made]:
    """As for the cache, the reference for several runs is one run of MNN on all tokens."""
    delta = {"kind": "gated_delta_rule", "key_heads": 2, "value_heads": pick(2, 4), "key_depth": 8, "value_depth": 16}
    short = {"kind": "short_conv", "key_heads": 1, "value_heads": 1, "key_depth": 16, "value_depth": 16}
    layers: list[dict[str, Any]] = [delta | {"normalizes": chance()}, short]
    for layer, packed in product(layers, (False, True)):
        count = layer["value_heads"]
        channels = 48 if layer is short else 32 + 16 * count
        filters = uniform([16 if layer is short else channels, 1, between(2, 4)])
        series = uniform([7, channels]), uniform([7, count], -1, 0), uniform([7, count], 0, 1)

        def on_tokens(start: int, end: int, **more: Any) -> Made:
            x, decay, rate = (values[start:end] for values in series)
            inputs = (
                [values[..., None, None] for values in (x, decay, rate)]
                if packed
                else [x.T[None], decay[None], rate[None]]
            )
            feeds = (Fed(np.ascontiguousarray(values)) for values in inputs)
            return single(
                "LinearAttention", *feeds, filters, LinearAttention=layer, layout=PACKED if packed else "NCHW", **more
            )

        (whole,) = on_tokens(0, 7).run_in_mnn()
        first, rest = np.split(whole, [4 * count]) if packed else np.split(whole, [4], 1)
        yield on_tokens(0, 4, expected=[first], later=[(on_tokens(4, 7).feeds, [rest])])

    # Gates that the operator computes itself are newer than MNN's last release.
    x, filters, factors, offsets = uniform([1, 96, 5]), uniform([96, 1, 3]), uniform([4], -2, 0), uniform([4])
    decay, rate, layer = uniform([1, 5, 4]), uniform([1, 5, 4]), delta | {"value_heads": 4}
    gates = Fed(factors * np.log1p(np.exp(decay + offsets))), Fed(1 / (1 + np.exp(-rate)))
    expected = single("LinearAttention", Fed(x), *gates, filters, LinearAttention=layer).run_in_mnn()
    raw = layer | {"raw_gates": True, "decay_factors": factors, "decay_offsets": offsets}
    yield single("LinearAttention", Fed(x), Fed(decay), Fed(rate), filters, LinearAttention=raw, expected=expected)


@recipe
def rotary_embedding() -> Iterator[Made]:
    tokens, turned = between(1, 5), pick(0, 8)
    rope = {
        "turned": turned,
        "heads": 4,
        "key_heads": 2,
        "depth": 16,
        **pick({}, {"query_norm": norm(16), "key_norm": norm(16)}),
    }
    projections = [Fed(uniform([tokens, 16 * count, 1, 1])) for count in (4, 2)]
    yield single(
        "RoPE",
        *projections,
        *(uniform([1, tokens, 1, turned or 16]) for _ in range(2)),
        count=2,
        Rope=rope,
        layout=PACKED,
    )


@recipe
def newest_fusions() -> Iterator[Made]:
    """These two are newer than MNN's last release, which is given the operators that they stand for."""
    tokens, normal = between(1, 5), norm(32)
    for gated, normalizes in product((False, True), repeat=2):
        convs = [
            {"geometry": {"inputs": 32, "outputs": 16}, "weights": uniform([16, 32]), "bias": uniform([16])}
            for _ in range(3 - gated)
        ]
        inputs = [Fed(uniform([tokens, 32, 1, 1])) for _ in range(1 + normalizes)]
        graph = Graph(PACKED)
        *total, x = (
            graph.many("LayerNorm", inputs, 2, PACKED, LayerNorm=normal) if normalizes else [graph.tensor(inputs[0])]
        )
        results = [graph.op("Convolution", x, Conv=conv) for conv in convs]
        results = [graph.binary(GATED_PRODUCT, *reversed(results))] if gated else results
        expected = graph.made(*results, *total).run_in_mnn()
        fused = {"products": convs, "gated": gated, "normalizes": normalizes, "norm": normal}
        yield single(
            "FusedLinear", *inputs, count=len(expected), FusedLinear=fused, layout=PACKED, tag=PACKED, expected=expected
        )

    graph, inputs = Graph(PACKED), [Fed(uniform(shape)) for shape in ([2 * tokens, 32, 1, 1], [tokens, 64, 1, 1])]
    (x,) = graph.many("LayerNorm", inputs[:1], 1, PACKED, LayerNorm=normal)
    expected = graph.made(
        graph.binary(GATED_PRODUCT, graph.op("Reshape", x, Reshape={"shape": [tokens, 64, 1, 1]}), inputs[1])
    ).run_in_mnn()
    yield single("GatedRMSNorm", *inputs, LayerNorm=normal, layout=PACKED, tag=PACKED, expected=expected)


@recipe
def diffusion_layers() -> Iterator[Made]:
    """MNN runs these only on GPUs, so PyTorch is the reference."""
    query, key, value = (torch.tensor(uniform([2, 5, 3, 8])) for _ in range(3))
    attended = torch.nn.functional.scaled_dot_product_attention(*(x.transpose(1, 2) for x in (query, key, value)))
    expected = [attended.transpose(1, 2).flatten(2).numpy()]

    def joined(*parts: torch.Tensor) -> Fed:
        return Fed(torch.stack(parts, 3).flatten(2).numpy())

    yield single("FmhaV2", joined(query, key, value), SelfAttention={"count": 3}, expected=expected)
    yield single("Fmhca", joined(query), joined(key, value), CrossAttention={"count": 3}, expected=expected)
    x, bias = uniform([2, 3, 8]), uniform([8])
    hidden, gate = torch.tensor(x + bias).chunk(2, -1)
    yield single("SplitGeLU", Fed(x), bias, expected=[(hidden * torch.nn.functional.gelu(gate)).numpy()])
