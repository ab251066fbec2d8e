"""The transformer operators of onnxruntime's own domain, as it computes them."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from cases import Case, write_cases
from onnx_cases import RANDOM, Array, Fed, Node, model_of, onnx_case, results_of

# An input that is absent is None.
Inputs = Sequence[Array | None]

BATCH, TOKENS, HEADS, DEPTH = 2, 5, 4, 16
WIDTH = HEADS * DEPTH


def normal(*shape: int, scale: float = 1) -> Array:
    return RANDOM.normal(0, scale, shape).astype(np.float32)


def integers(limit: int, *shape: int) -> Array:
    return RANDOM.integers(0, limit, shape).astype(np.int32)


def int32(values: object) -> Array:
    return np.array(values, np.int32)


def node_of(kind: str, inputs: Inputs, outputs: int = 1, **attributes: Any) -> Node:
    """Vectors and matrices of floats are weights, which the model stores."""
    ports = [x if x is None or (x.dtype == np.float32 and x.ndim <= 2) else Fed(x) for x in inputs]
    return Node(kind, ports, outputs, **attributes)


def run(kind: str, inputs: Inputs, **attributes: Any) -> Array:
    node = node_of(kind, inputs, **attributes)
    return results_of(node, model_of(node, False))[0]


def case(name: str, inputs: Inputs, outputs: int = 1, expected: Array | None = None, **attributes: Any) -> Case:
    """What onnxruntime runs only on a GPU needs `expected`, from operators that it has on the CPU."""
    kind = name if name == "SimplifiedLayerNormalization" else f"com.microsoft.{name}"
    return onnx_case(node_of(kind, inputs, outputs, **attributes), [] if expected is None else [expected])


def activations() -> Iterator[Case]:
    x, bias = normal(BATCH, TOKENS, 14, scale=3), normal(14)
    yield from (case(name, [x]) for name in ("Gelu", "FastGelu", "QuickGelu"))
    yield from (case(name, [x, bias]) for name in ("BiasGelu", "FastGelu"))
    yield case("QuickGelu", [x], alpha=0.6)
    left, right = np.split(x + bias, 2, axis=-1)
    yield case("BiasSplitGelu", [x, bias], expected=left * run("com.microsoft.Gelu", [right.copy()]))
    skip = normal(*x.shape)
    yield case("BiasAdd", [x, bias, skip], expected=x + bias + skip)


def products() -> Iterator[Case]:
    for flip_a, flip_b, batch_a, batch_b in product((0, 1), repeat=4):
        a, b = normal(2, 3, *((5, 4) if flip_a else (4, 5))), normal(2, 3, *((6, 5) if flip_b else (5, 6)))
        inputs = [np.moveaxis(x, 2, 0).copy() if moved else x for x, moved in ((a, batch_a), (b, batch_b))]
        yield case(
            "FusedMatMul", inputs, alpha=0.3, transA=flip_a, transB=flip_b, transBatchA=batch_a, transBatchB=batch_b
        )
    yield case("FusedMatMul", [normal(5), normal(3, 6, 5)], transA=1, transB=1)


def norms() -> Iterator[Case]:
    x, scale, shift, bias = normal(BATCH, TOKENS, 22), normal(22), normal(22), normal(22)
    yield case("SimplifiedLayerNormalization", [x, scale], epsilon=0.1)
    yield case("SimplifiedLayerNormalization", [x, normal(TOKENS, 22)], axis=1)
    for skip, outputs in product((normal(*x.shape), normal(TOKENS, 22)), (1, 4)):
        yield case("SkipLayerNormalization", [x, skip, scale], outputs)
        yield case("SkipLayerNormalization", [x, skip, scale, shift, bias], outputs, epsilon=0.1)
        yield case("SkipSimplifiedLayerNormalization", [x, skip, scale], outputs)
        yield case("SkipSimplifiedLayerNormalization", [x, skip, scale, bias], outputs, epsilon=0.1)

    words, segments, positions = (integers(limit, BATCH, TOKENS) for limit in (9, 2, 7))
    tables = [normal(9, 22), normal(7, 22), normal(2, 22)]
    mask = int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
    yield case("EmbedLayerNormalization", [words, None, *tables[:2], None, scale, shift], 2)
    for given in (None, positions, positions[:1]):
        yield case("EmbedLayerNormalization", [words, segments, *tables, scale, shift, mask, given], 3, epsilon=0.1)

    image, vectors = normal(BATCH, 12, 3, 5), [normal(12), normal(12)]
    plain = run("GroupNormalization", [image, *vectors], num_groups=3, epsilon=0.1)
    for activation, last in product((0, 1), repeat=2):
        y = plain / (1 + np.exp(-plain)) if activation else plain
        given, y = (np.moveaxis(array, 1, 3 if last else 1).copy() for array in (image, y))
        attributes: dict[str, Any] = {"groups": 3, "epsilon": 0.1, "activation": activation, "channels_last": last}
        yield case("GroupNorm", [given, *vectors], expected=y, **attributes)


def angle_tables(pairs: int) -> list[Array]:
    angles = normal(40, pairs, scale=2)
    return [np.cos(angles), np.sin(angles)]


def rotations() -> Iterator[Case]:
    inputs = (normal(BATCH, TOKENS, WIDTH), normal(BATCH, HEADS, TOKENS, DEPTH))
    for x, positions, interleaved in product(inputs, (integers(40, BATCH, TOKENS), int32([3])), (0, 1)):
        both = [x, positions.astype(np.int64)]
        yield case("RotaryEmbedding", [*both, *angle_tables(DEPTH // 2)], interleaved=interleaved)
        partial: dict[str, Any] = {"interleaved": interleaved, "num_heads": HEADS, "rotary_embedding_dim": 6}
        yield case("RotaryEmbedding", [*both, *angle_tables(3)], **partial)


def masks(keys: int) -> list[Array | None]:
    """The first key stays, so that no causal row is left to the rounding of the penalty."""
    by_key, by_pair = integers(2, BATCH, keys), integers(2, BATCH, TOKENS, keys)
    by_key[:, 0] = by_pair[..., 0] = 1
    return [None, int32([keys - 2, keys]), by_key, by_pair]


def projected_attention() -> Iterator[Case]:
    inputs = [normal(BATCH, TOKENS, 10), normal(10, 3 * WIDTH, scale=0.3), normal(3 * WIDTH)]
    for past, causal in product((0, 3), (0, 1)):
        cache = normal(2, BATCH, HEADS, past, DEPTH) if past else None
        outputs = 2 if past else 1
        for mask in masks(past + TOKENS):
            yield case("Attention", [*inputs, mask, cache], outputs, num_heads=HEADS, unidirectional=causal)
    yield case("Attention", [*inputs, int32([4, 5, 1, 2])], num_heads=HEADS, mask_filter_value=-2.0, scale=0.1)
    yield case("Attention", [*inputs, masks(TOKENS)[2], None, normal(1, HEADS, TOKENS, TOKENS)], num_heads=HEADS)
    yield case("Attention", inputs, num_heads=HEADS, qkv_hidden_sizes=[48, 48, 96])


def multi_head_attention() -> Iterator[Case]:
    query, key, value = (normal(BATCH, TOKENS, WIDTH) for _ in range(3))
    for past, causal in product((0, 3), (0, 1)):
        cache = [normal(BATCH, HEADS, past, DEPTH) for _ in range(2)] if past else []
        for mask in masks(past + TOKENS):
            bias = normal(BATCH, 1, TOKENS, past + TOKENS) if causal else None
            inputs = [query, key, value, normal(3 * WIDTH), mask, bias, *cache]
            yield case("MultiHeadAttention", inputs, 3, num_heads=HEADS, unidirectional=causal)
    yield case("MultiHeadAttention", [query, normal(BATCH, 9, WIDTH), normal(BATCH, 9, 24)], num_heads=HEADS, scale=0.1)
    earlier = [normal(BATCH, HEADS, 9, DEPTH) for _ in range(2)]
    yield case("MultiHeadAttention", [query, *earlier, normal(3 * WIDTH)], num_heads=HEADS)

    expected = run("com.microsoft.MultiHeadAttention", [query, key, value], num_heads=HEADS)
    heads = [x.reshape(BATCH, TOKENS, HEADS, DEPTH) for x in (query, key, value)]
    for packed in ([np.stack(heads, 3)], [query, np.stack(heads[1:], 3)]):
        yield case("MultiHeadAttention", packed, expected=expected, num_heads=HEADS)


def grouped_attention() -> Iterator[Case]:
    variants: list[dict[str, Any]] = [
        {},
        {"scale": 0.6, "softcap": 1.5},
        {"local_window_size": 3},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1},
        {"causal": 0},
    ]
    # The new tokens, the size of the cache that is passed in, and how much of it each batch entry has filled.
    steps = [(TOKENS, 0, [0, 0]), (1, 6, [6, 6]), (4, 6, [6]), (1, 6, [6, 2]), (1, 12, [5, 7]), (3, 12, [0, 0])]
    for attributes, (tokens, size, filled), packed in product(variants, steps, (False, True)):
        batch, total = len(filled), max(filled) + tokens
        parts = [normal(batch, tokens, heads * DEPTH) for heads in (HEADS, 2, 2)]
        in_use = np.arange(size)[:, None] < int32(filled)[:, None, None, None]
        inputs = [
            *([np.concatenate(parts, -1), None, None] if packed else parts),
            *(normal(batch, 2, size, DEPTH) * in_use for _ in range(2)),
            int32(filled) + tokens - 1,
            int32(total),
            *(angle_tables(DEPTH // 2) if "do_rotary" in attributes else [None, None]),
        ]
        if packed:
            positions = integers(30, batch, 1) + np.arange(tokens) if any(filled) else None
            inputs += [positions, normal(batch, 1, tokens, total)]
        yield case("GroupQueryAttention", inputs, 3, num_heads=HEADS, kv_num_heads=2, **attributes)


FAMILIES = [activations, products, norms, rotations, projected_attention, multi_head_attention, grouped_attention]
write_cases(each for family in FAMILIES for each in family())
