"""Whether OpenVINO can run a model here."""

import platform
import sys
from typing import Any

from backends.host import machine
from common.i18n import Message, msg
from weights.architecture import unsupported

MODEL_TYPES = ("qwen2", "qwen3", "llama", "mistral")


def machine_obstacle() -> Message | None:
    if sys.platform != "linux" or platform.machine() != "x86_64":
        return msg("Abreast runs OpenVINO only on Linux, on x86-64.")
    if "avx2" not in machine.cpu_flags():
        return msg("OpenVINO needs a CPU with AVX2.")
    return None


def model_obstacle(config: dict[str, Any]) -> Message | None:
    return unsupported("OpenVINO", config, MODEL_TYPES, handled=["head_dim"])
