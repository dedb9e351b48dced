"""What a model's config asks of an engine, beyond the plainest Llama."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from typing import Any

from common.i18n import Message, msg
from weights.checkpoint import Shape


def text_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Returns the config with the settings that a model which also sees keeps a level down."""
    text = config.get("text_config") or {}
    return config | {key: value for key, value in text.items() if key != "model_type"}


@dataclass(frozen=True)
class LinearAttention:
    """The layers that keep a state of a fixed size, in place of each token's keys and values."""

    layers: tuple[int, ...]
    key_heads: int
    key_dim: int  # Of a head, as is `value_dim`.
    value_heads: int
    value_dim: int
    kernel: int  # How many tokens its convolution sees.

    @classmethod
    def of(cls, config: dict[str, Any]) -> "LinearAttention | None":
        text = text_settings(config)
        names = ("num_key_heads", "key_head_dim", "num_value_heads", "value_head_dim")
        sizes = [text.get(f"linear_{name}", 0) for name in (*names, "conv_kernel_dim")]
        if not all(isinstance(size, int) and size > 0 for size in sizes):
            return None
        if kinds := text.get("layer_types"):
            layers = [n for n, kind in enumerate(kinds) if kind == "linear_attention"]
        else:
            interval = text.get("full_attention_interval") or 4
            layers = [n for n in range(Shape.of(config).layers) if (n + 1) % interval]
        return cls(tuple(layers), *sizes)

    @property
    def value_width(self) -> int:
        return self.value_heads * self.value_dim

    @property
    def width(self) -> int:
        """The size of a token's queries, keys and values together."""
        return 2 * self.key_heads * self.key_dim + self.value_width

    @property
    def state_values(self) -> int:
        """How many numbers all these layers keep for one conversation."""
        return len(self.layers) * (self.key_dim * self.value_width + (self.kernel - 1) * self.width)


def rope_settings(config: dict[str, Any]) -> dict[str, Any]:
    """transformers 5 moved these into `rope_parameters`. Older files have them at the top."""
    config = text_settings(config)
    top = {key: config[key] for key in ("rope_theta", "partial_rotary_factor") if key in config}
    nested = (config.get("rope_scaling") or {}) | (config.get("rope_parameters") or {})
    return {"rope_theta": 10_000.0, "rope_type": nested.get("type", "default")} | top | nested


def features(config: dict[str, Any]) -> list[str]:
    """An engine that passes over one of these in silence answers wrongly."""
    config = text_settings(config)
    kind, shape, rope = config.get("model_type"), Shape.of(config), rope_settings(config)
    window = "use_sliding_window" if kind in ("qwen2", "qwen3") else "sliding_window"
    used = {
        "rope_scaling": rope["rope_type"] != "default",
        "partial_rotary_factor": rope.get("partial_rotary_factor", 1) != 1,
        "sliding_window": config.get(window),
        "head_dim": shape.head_dim * shape.heads != shape.hidden,
        "hidden_act": config.get("hidden_act", "silu") != "silu",
        "attention_bias": kind != "qwen2" and config.get("attention_bias"),
        "mlp_bias": config.get("mlp_bias"),
        "quantization_config": config.get("quantization_config"),
    }
    return [feature for feature, is_used in used.items() if is_used]


def unsupported(
    engine: str, config: dict[str, Any], kinds: Collection[str], handled: Collection[str] = ()
) -> Message | None:
    """Only the config decides, never the model's name."""
    if (kind := config.get("model_type")) not in kinds:
        return msg("{engine} does not support the {kind} architecture.", engine=engine, kind=kind)
    if not all(astuple(Shape.of(config))[:-1]):
        return msg("config.json does not give all of the model's sizes.")
    if used := next((feature for feature in features(config) if feature not in handled), None):
        return msg("{engine} does not support this model's {setting}.", engine=engine, setting=used)
    return None
