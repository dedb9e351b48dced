"""Whether DashInfer can run a model here."""

import platform
import sys
from typing import Any

from backends.host import machine
from common.i18n import Message, msg
from weights.architecture import unsupported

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


def model_obstacle(config: dict[str, Any]) -> Message | None:
    return unsupported("DashInfer", config, MODEL_TYPES)
