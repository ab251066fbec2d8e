"""The newest forms of ONNX's attention operators, as its reference code computes them."""

from cases import write_cases
from onnx_cases import Array, Fed, Node, chance, integers, onnx_case, pick, uniform


def attention() -> Node:
    batch, key_heads, queries, keys = pick(1, 2), pick(1, 2), pick(1, 3, 30), pick(2, 9, 40)
    heads, depth, value_depth = key_heads * pick(1, 3), pick(3, 8), pick(4, 10)
    cache, joined = pick("none", "past", "counted"), chance()
    past = pick(1, 11) if cache == "past" else 0

    def split(count: int, length: int, width: int) -> Fed:
        return Fed(uniform((batch, length, count * width) if joined else (batch, count, length, width), -2, 2))

    mask_shape = (*pick((), (heads,), (batch, 1)), queries, past + keys - pick(0, 1))
    mask: Array | None = pick(None, uniform(mask_shape), uniform(mask_shape) > 0)
    inputs = [
        split(heads, queries, depth),
        split(key_heads, keys, depth),
        split(key_heads, keys, value_depth),
        None if mask is None else Fed(mask),
        *(Fed(uniform((batch, key_heads, past, width))) if past else None for width in (depth, value_depth)),
        Fed(integers((batch,), 1, keys)) if cache == "counted" else None,
    ]
    return Node(
        "Attention",
        inputs,
        pick(1, 4),
        opset=25,
        by_reference=True,
        q_num_heads=heads if joined else None,
        kv_num_heads=key_heads if joined else None,
        is_causal=pick(0, 1),
        left_window_size=pick(None, 0, 4),
        right_window_size=pick(None, 2),
        scale=pick(None, 0.3),
        softcap=pick(None, 1.5),
        qk_matmul_output_mode=pick(1, 3),
    )


def linear_attention() -> Node:
    batch, tokens, key_heads, depth, value_depth = pick(1, 2), pick(1, 6), pick(1, 2), pick(3, 4), pick(2, 5)
    query_heads, heads = pick((key_heads, key_heads), (2 * key_heads, key_heads), (key_heads, 3 * key_heads))
    rule = pick("linear", "gated", "delta", "gated_delta")
    inputs = [
        *(uniform((batch, tokens, width)) for width in (query_heads * depth, key_heads * depth, heads * value_depth)),
        pick(None, uniform((batch, heads, depth, value_depth))),
        uniform((batch, tokens, heads * pick(1, depth)), -1, 0) if "gated" in rule else None,
        uniform((batch, tokens, pick(1, heads)), 0, 1) if "delta" in rule else None,
    ]
    return Node(
        "LinearAttention",
        [None if x is None else Fed(x) for x in inputs],
        pick(2, 3),
        opset=29,
        by_reference=True,
        update_rule=rule,
        q_num_heads=query_heads,
        kv_num_heads=key_heads,
        v_num_heads=heads if heads != key_heads else None,
        scale=pick(None, 0.3),
    )


write_cases(onnx_case(make()) for make in [attention] * 150 + [linear_attention] * 50)
