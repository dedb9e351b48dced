"""Which checkpoints convert to GGUF, and the type that each of their tensors gets."""

import sys
from typing import Any

from common.i18n import Message, msg
from weights.architecture import LinearAttention, rope_settings, text_settings, unsupported
from weights.checkpoint import Shape

# llama.cpp's name for each `model_type`.
ARCHITECTURES = {"qwen2": "qwen2", "qwen3": "qwen3", "llama": "llama", "mistral": "llama"}
ARCHITECTURES |= {"qwen3_5": "qwen35", "qwen3_5_text": "qwen35"}
MAIN_TYPES = {"float32": "F32", "float16": "F16", "bfloat16": "BF16", "q8_0": "Q8_0"}
MAIN_TYPES |= {"q4_k_m": "Q4_K", "q4_0": "Q4_0"}
# The weights in a block, and its bytes.
BLOCKS = {"F32": (1, 4), "F16": (1, 2), "BF16": (1, 2), "Q8_0": (32, 34), "Q5_0": (32, 22)}
BLOCKS |= {"Q4_0": (32, 18), "Q6_K": (256, 210), "Q4_K": (256, 144)}
SMALLER_BLOCKS = {"Q4_K": "Q5_0", "Q6_K": "Q8_0"}  # For rows that are no whole number of blocks.
# These are never rounded: they are tiny, and their errors would add up from token to token.
STATE_GATES = ("ssm_alpha", "ssm_beta")


def obstacle(config: dict[str, Any], precision: str) -> Message | None:
    if precision == "q4_k_m" and sys.platform == "win32":  # Its wheel hides the quantiser.
        return msg("On Windows, Abreast cannot make q4_k_m. Use q4_0, or a ready-made GGUF file.")
    architecture = ARCHITECTURES.get(config.get("model_type", ""))
    handled = [] if architecture == "qwen2" else ["head_dim"]
    if architecture == "llama" and rope_settings(config)["rope_type"] == "llama3":
        handled.append("rope_scaling")
    if architecture == "qwen35":
        handled.append("partial_rotary_factor")
        linear = LinearAttention.of(config)
        if not linear or linear.key_dim != linear.value_dim or not attention_interval(config):
            return msg(
                "{engine} does not support this model's {setting}.",
                engine="llama.cpp",
                setting="linear_attention",
            )
    return unsupported("llama.cpp", config, ARCHITECTURES, handled)


def attention_interval(config: dict[str, Any]) -> int | None:
    """Returns n where every nth layer has full attention, and all the others linear attention."""
    linear, layers = LinearAttention.of(config), Shape.of(config).layers
    full = [n for n in range(layers) if not (linear and n in linear.layers)]
    is_regular = full and full == list(range(full[0], layers, full[0] + 1))
    return full[0] + 1 if is_regular else None


def matrix_type(precision: str, role: str, layer: int, layers: int, row: int) -> str:
    """As llama.cpp's own quantiser chooses, except that the output layer always keeps 8 bits."""
    kind = "F32" if role in STATE_GATES else MAIN_TYPES[precision]
    if role == "output" and kind.startswith("Q"):
        kind = "Q8_0"
    first, last = layers // 8, 7 * layers // 8
    delicate = not first <= layer < last or (layer - first) % 3 == 2
    if kind == "Q4_K" and role in ("attn_v", "attn_qkv", "ffn_down") and delicate:
        kind = "Q6_K"
    while row % BLOCKS[kind][0]:
        kind = SMALLER_BLOCKS.get(kind, "F16")
    return kind


def has_large_key_biases(config: dict[str, Any]) -> bool:
    """Qwen2 and Qwen2.5 add 100 and more to their keys, so 16 bits lose the rest of a key."""
    return str(config.get("model_type")).startswith("qwen2")


def is_tied(config: dict[str, Any]) -> bool:
    """Whether the input embedding is the output layer too."""
    return any(part.get("tie_word_embeddings") for part in (config, text_settings(config)))


def _matrices(config: dict[str, Any], layer: int) -> list[tuple[str, int, int]]:
    """Returns the role, the number of rows and the length of a row of each matrix in a layer."""
    shape, linear = Shape.of(config), LinearAttention.of(config)
    heads, kv_heads = shape.heads * shape.head_dim, shape.kv_heads * shape.head_dim
    if linear and layer in linear.layers:
        attention = [
            ("attn_qkv", linear.width, shape.hidden),
            ("attn_gate", linear.value_width, shape.hidden),
            ("ssm_out", shape.hidden, linear.value_width),
            *((gate, linear.value_heads, shape.hidden) for gate in STATE_GATES),
        ]
    else:
        attention = [
            ("attn_q", 2 * heads if linear else heads, shape.hidden),  # Qwen3.5's holds a gate too.
            ("attn_k", kv_heads, shape.hidden),
            ("attn_v", kv_heads, shape.hidden),
            ("attn_output", shape.hidden, heads),
        ]
    return [
        *attention,
        ("ffn_gate", shape.intermediate, shape.hidden),
        ("ffn_up", shape.intermediate, shape.hidden),
        ("ffn_down", shape.hidden, shape.intermediate),
    ]


def converted_size(config: dict[str, Any], precision: str) -> int:
    shape = Shape.of(config)

    def size(role: str, rows: int, row: int, layer: int = 0) -> int:
        weights, length = BLOCKS[matrix_type(precision, role, layer, shape.layers, row)]
        return rows * row // weights * length

    tables = ["output"] if is_tied(config) else ["output", "token_embd"]
    layers = sum(size(*matrix, n) for n in range(shape.layers) for matrix in _matrices(config, n))
    return layers + sum(size(role, shape.vocabulary, shape.hidden) for role in tables)
