"""Limits and topology, read from made-up /proc and /sys trees."""

import pytest

from backends.host import machine
from catalog.settings import EngineSettings
from common.errors import UserError
from common.units import MB


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Two NUMA nodes, each of four cores with two threads."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(machine, "allowed_cpus", lambda: set(range(16)))
    folder = "sys/devices/system"
    write({f"{folder}/node/node0/cpulist": "0-3,8-11", f"{folder}/node/node1/cpulist": "4-7,12-15"})
    write(
        {
            f"{folder}/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 8},{n % 8 + 8}"
            for n in range(16)
        }
    )
    return write


def test_auto_is_the_physical_cores_of_one_node(system):
    assert machine.placement(EngineSettings()) == machine.Placement(4, [0, 1, 2, 3, 8, 9, 10, 11])
    assert machine.placement(EngineSettings(cpus="4-5,12")) == machine.Placement(2, [4, 5, 12])
    assert machine.placement(EngineSettings(threads=12)) == machine.Placement(12, list(range(16)))
    with pytest.raises(UserError, match="CPU 16"):
        machine.placement(EngineSettings(cpus="15-16"))


V2 = {
    "proc/self/cgroup": "0::/service/abreast",
    "sys/fs/cgroup/service/abreast/cpu.max": "max 100000",
    "sys/fs/cgroup/service/abreast/memory.max": "max",
    "sys/fs/cgroup/service/cpu.max": "250000 100000",
    "sys/fs/cgroup/service/memory.max": 500 * MB,
    "sys/fs/cgroup/service/memory.current": 400 * MB,
    "sys/fs/cgroup/service/memory.stat": f"active_file {50 * MB}\ninactive_file {100 * MB}",
}
V1 = {
    "proc/self/cgroup": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": 250000,
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100000,
    "sys/fs/cgroup/memory/memory.limit_in_bytes": 500 * MB,
    "sys/fs/cgroup/memory/memory.usage_in_bytes": 400 * MB,
    "sys/fs/cgroup/memory/memory.stat": f"total_inactive_file {150 * MB}",
}


@pytest.mark.parametrize("files", [V2, V1], ids=["cgroup v2", "cgroup v1"])
def test_container_limits_count(system, files):
    system(files)
    assert machine.memory() == machine.MachineMemory(total=500 * MB, free=250 * MB)
    assert machine.placement(EngineSettings()).threads == 2
