"""The machine and the libraries that a figure was measured with."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import psutil

from backends.dashinfer import runtime
from backends.host import machine
from common.units import MB

FEATURES = ("avx2", "avx512f", "avx512_bf16", "amx_bf16", "sve", "bf16")
LIBRARIES = ("abreast", "tokenizers", "torch", "transformers")


def hardware() -> dict[str, Any]:
    return {
        "cpu": machine.cpu_name(),
        "features": [flag for flag in FEATURES if flag in machine.cpu_flags()],
        "cores": psutil.cpu_count(logical=False),
        "usable_cpus": len(machine.allowed_cpus()),
        "cpu_quota": machine.cpu_quota(),
        "memory_mb": round(machine.memory().total / MB),
        "system": platform.platform(),
    }


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):  # A checkout can run without being installed.
            found[name] = version(name)
    for pin in runtime.pins():
        name, _, number = pin.partition(";")[0].partition("==")
        found[name] = number
    return found
