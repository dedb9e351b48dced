import os
import shutil
import sys
import tempfile
from contextlib import closing

import pytest
from hypothesis import settings

from backends import machine
from backends.hubs import sources
from backends.hubs.huggingface import constants
from backends.kinds import BACKENDS
from compare.workspace import Workspace
from tests import checkpoints
from tests.browser import ROOT, chromium
from tests.hub_server import UNNEEDED, Hub, files_in
from tests.scripted import ScriptedBackend

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


ALL_CPUS = sorted(machine.allowed_cpus())


def keep_to(cpus):
    if sys.platform == "linux":
        os.sched_setaffinity(0, cpus)


@pytest.fixture(scope="session", autouse=True)
def own_cpus(worker_id):
    """Engines that spin on the same cores all but stop each other, so test processes share none."""
    processes = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    first = 0 if worker_id == "master" else int(worker_id.removeprefix("gw"))
    keep_to(cpus := ALL_CPUS[first::processes] or ALL_CPUS)
    return cpus


@pytest.fixture
def all_cpus(own_cpus):
    keep_to(ALL_CPUS)
    yield
    keep_to(own_cpus)


@pytest.fixture(scope="session", autouse=True)
def private_machine(worker_id):
    """Only DashInfer's runtime lasts between runs, so no old conversion can hide a fault."""
    cache = ROOT / ".test_cache" / f"缓存 {worker_id}"
    cache.mkdir(parents=True, exist_ok=True)
    for folder in cache.iterdir():
        if folder.name != "runtime":
            shutil.rmtree(folder)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        patch.setenv("ABREAST_CACHE", str(cache))
        patch.setenv("TMPDIR", scratch)  # Keeps a real Abreast's work out of these timings.
        patch.setattr(tempfile, "tempdir", scratch)
        patch.setenv("ABREAST_LANGUAGE", "en")
        for name in ("ABREAST_CATALOG", "ABREAST_MEMORY_GB"):
            patch.delenv(name, raising=False)
        yield
    shutil.rmtree(cache / "converted", ignore_errors=True)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_HOME", str(tmp_path / "数据 home"))
    return tmp_path / "数据 home"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch, private_machine):
    from backends.dashinfer import runtime
    from common.jobs import Job

    runtime.install(Job())
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "runtime").symlink_to(
        os.path.join(os.environ["ABREAST_CACHE"], "runtime")
    )
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache")


@pytest.fixture(scope="session")
def models(tmp_path_factory, private_machine):
    return checkpoints.Models(tmp_path_factory.mktemp("models") / "模型 folder")


@pytest.fixture
def hubs(models, tmp_path, monkeypatch):
    files = files_in(models.tiny) | UNNEEDED
    assert models.sharded  # Made before the real hub's cache is swapped out.
    with closing(Hub(dict(files))) as scope, closing(Hub(dict(files))) as face:
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", scope.url)
        monkeypatch.setenv("MODELSCOPE_CACHE", str(tmp_path / "魔搭 cache"))
        monkeypatch.setenv("MODELSCOPE_HOME", str(tmp_path / "modelscope"))
        monkeypatch.setenv("HF_ENDPOINT", face.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
        monkeypatch.setattr(sources, "_listings", {})
        yield {"modelscope": scope, "huggingface": face}


@pytest.fixture
def scripted(monkeypatch):
    """A fresh scripted backend class, registered as `scripted`."""
    backend = ScriptedBackend.fresh()
    monkeypatch.setitem(BACKENDS, backend.name, backend)
    return backend


@pytest.fixture
def scripted_workspace(scripted, tmp_path):
    file = checkpoints.write_catalog(
        tmp_path, {name: {"backend": "scripted", "source": {"path": name}} for name in "abc"}
    )
    with closing(Workspace(file)) as workspace:
        yield workspace


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched
