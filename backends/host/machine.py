"""This machine's CPU and memory, as far as a container lets this process use them."""

import math
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from catalog.settings import EngineSettings
from common.errors import UserError
from common.units import GB

ROOT = Path("/")
BUDGET_VARIABLE = "ABREAST_MEMORY_GB"
DEFAULT_BUDGET_SHARE = 0.9


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:  # Each of these files is absent on some system.
        return ""


@cache
def _cpuinfo() -> dict[str, str]:
    first_cpu = _read(ROOT / "proc/cpuinfo").split("\n\n")[0]
    pairs = (line.partition(":") for line in first_cpu.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def cpu_name() -> str:
    return _cpuinfo().get("model name") or platform.processor() or platform.machine()


def cpu_flags() -> frozenset[str]:
    return frozenset((_cpuinfo().get("flags") or _cpuinfo().get("Features", "")).split())


def has_bfloat16() -> bool:
    return "avx512_bf16" in cpu_flags() or {"sve", "bf16"} <= cpu_flags()


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's cgroup and its ancestors, any of which may set a limit."""
    for line in _read(ROOT / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = ROOT / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(path.lstrip("/"))
            yield from (mount / folder for folder in (group, *group.parents))


@dataclass(frozen=True)
class MachineMemory:
    total: int
    free: int


def memory() -> MachineMemory:
    host = psutil.virtual_memory()
    total, free = host.total, host.available
    for group in _control_groups("memory"):
        limit = _read(group / "memory.max") or _read(group / "memory.limit_in_bytes")
        if not limit.isdigit():
            continue
        used = _read(group / "memory.current") or _read(group / "memory.usage_in_bytes")
        stat = dict(line.split() for line in _read(group / "memory.stat").splitlines())
        cached = ("active_file", "inactive_file")
        file_cache = sum(int(stat.get(f"total_{key}", stat.get(key, 0))) for key in cached)
        total = min(total, int(limit))
        free = min(free, int(limit) - int(used or 0) + file_cache)
    return MachineMemory(total, max(min(free, total), 0))


def memory_budget() -> int:
    """What all loaded models may hold together."""
    if not (written := os.environ.get(BUDGET_VARIABLE)):
        return int(memory().total * DEFAULT_BUDGET_SHARE)
    with suppress(ValueError):
        if 0 < float(written) < math.inf:
            return int(float(written) * GB)
    raise UserError(
        "{name} must be a number of gigabytes, such as 12 or 7.5.", name=BUDGET_VARIABLE
    )


def cpu_quota() -> float | None:
    quotas = []
    for group in _control_groups("cpu"):
        older = (_read(group / f"cpu.cfs_{part}_us") for part in ("quota", "period"))
        quota, period = _read(group / "cpu.max").split() or older
        if quota.isdigit():
            quotas.append(int(quota) / int(period))
    return min(quotas, default=None)


def allowed_cpus() -> set[int]:
    if sys.platform == "linux":
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _cpu_list(file: Path) -> set[int]:
    return set(EngineSettings.model_validate({"cpus": _read(file)}).cpus)


def numa_nodes() -> dict[int, set[int]]:
    """The CPUs of each that this process may use. A machine that names none is one node."""
    files, allowed = sorted(ROOT.glob("sys/devices/system/node/node*/cpulist")), allowed_cpus()
    nodes = {int(file.parent.name[4:]): _cpu_list(file) & allowed for file in files}
    return {number: cpus for number, cpus in nodes.items() if cpus} or {0: allowed}


def _physical_cores(cpus: set[int]) -> int:
    if sys.platform != "linux":
        return psutil.cpu_count(logical=False) or len(cpus)
    folder = ROOT / "sys/devices/system/cpu"
    return len({_read(folder / f"cpu{n}/topology/thread_siblings_list") or n for n in cpus})


@dataclass(frozen=True)
class Placement:
    threads: int
    cpus: list[int]


def placement(engine: EngineSettings) -> Placement:
    """Where a worker runs. It keeps to one NUMA node, as memory on another is much slower."""
    allowed = allowed_cpus()
    if engine.cpus and sys.platform == "linux":
        cpus = set(engine.cpus)
        if not cpus <= allowed:
            raise UserError(
                "engine.cpus names CPU {cpu}, which is not available. Choose from: {allowed}.",
                cpu=min(cpus - allowed),
                allowed=", ".join(map(str, sorted(allowed))),
            )
    else:
        cpus = max(numa_nodes().values(), key=len)
        if engine.threads != "auto" and engine.threads > len(cpus):
            cpus = allowed
    if engine.threads != "auto":
        # More spinning threads than CPUs would all but stop the engine.
        return Placement(min(engine.threads, len(cpus)), sorted(cpus))
    cores = _physical_cores(cpus)
    return Placement(max(1, min(cores, int(cpu_quota() or cores))), sorted(cpus))
