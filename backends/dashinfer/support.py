"""Whether DashInfer can run a model here. Only the config decides, never the model's name."""

import platform
import sys
from dataclasses import astuple
from typing import Any

from backends.host import machine
from common.i18n import Message, msg
from weights.checkpoint import Shape

MODEL_TYPES = ("qwen2", "llama", "mistral")  # Qwen1.5 and Qwen2.5 are of type qwen2.


def machine_obstacle() -> Message | None:
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        return msg("DashInfer runs only on Linux, on x86-64 or Arm.")
    if sys.version_info[:2] != (3, 11):
        return msg(
            "DashInfer needs Python 3.11, and this is {version}.", version=platform.python_version()
        )
    needed = "avx2" if platform.machine() == "x86_64" else "sve"
    if needed not in machine.cpu_flags():
        return msg("DashInfer needs a CPU with {feature}.", feature=needed.upper())
    return None


def rope_settings(config: dict[str, Any]) -> dict[str, Any]:
    """transformers 5 moved these into `rope_parameters`. Older files have them at the top."""
    top = {key: config[key] for key in ("rope_theta", "partial_rotary_factor") if key in config}
    nested = (config.get("rope_scaling") or {}) | (config.get("rope_parameters") or {})
    return {"rope_theta": 10_000.0} | top | nested


def model_obstacle(config: dict[str, Any]) -> Message | None:
    kind, shape, rope = config.get("model_type"), Shape.of(config), rope_settings(config)
    if kind not in MODEL_TYPES:
        return msg("DashInfer does not support the {kind} architecture.", kind=kind)
    if not all(astuple(shape)[:-1]):
        return msg("config.json does not give all of the model's sizes.")
    windowed = config.get("use_sliding_window") if kind == "qwen2" else config.get("sliding_window")
    # The engine would pass over each of these in silence, and answer wrongly.
    unread = {
        "rope_scaling": rope.get("rope_type", rope.get("type", "default")) != "default",
        "partial_rotary_factor": rope.get("partial_rotary_factor", 1) != 1,
        "sliding_window": windowed,
        "head_dim": shape.head_dim * shape.heads != shape.hidden,
        "hidden_act": config.get("hidden_act", "silu") != "silu",
        "attention_bias": kind != "qwen2" and config.get("attention_bias"),
        "mlp_bias": config.get("mlp_bias"),
        "quantization_config": config.get("quantization_config"),
    }
    if setting := next((key for key, used in unread.items() if used), None):
        return msg("DashInfer does not support this model's {setting}.", setting=setting)
    return None
