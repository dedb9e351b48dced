"""The machine and the libraries that a figure was measured with."""

import platform
from typing import Any

import psutil

from backends.host import machine
from backends.kinds import BACKENDS
from common.units import MB

FEATURES = ("avx2", "avx512f", "avx512_bf16", "amx_bf16", "sve", "bf16")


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
    return {name: number for kind in BACKENDS.values() for name, number in kind.versions().items()}
