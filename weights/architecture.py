"""What a model's config asks of an engine, beyond the plainest Llama."""

from collections.abc import Collection
from dataclasses import astuple
from typing import Any

from common.i18n import Message, msg
from weights.checkpoint import Shape


def rope_settings(config: dict[str, Any]) -> dict[str, Any]:
    """transformers 5 moved these into `rope_parameters`. Older files have them at the top."""
    top = {key: config[key] for key in ("rope_theta", "partial_rotary_factor") if key in config}
    nested = (config.get("rope_scaling") or {}) | (config.get("rope_parameters") or {})
    return {"rope_theta": 10_000.0, "rope_type": nested.get("type", "default")} | top | nested


def features(config: dict[str, Any]) -> list[str]:
    """An engine that passes over one of these in silence answers wrongly."""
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
