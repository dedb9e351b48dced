import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing

import pytest
from hypothesis import settings

from backends.dashinfer import runtime
from backends.kinds import BACKENDS
from backends.local import process
from backends.registry import Registry
from backends.remote import connection
from common.jobs import Job
from common.secret_names import SECRET_VARIABLES
from manage.workspace import Workspace
from tests import cache, checkpoints
from tests.forking import forked_workers
from tests.hub_server import UNNEEDED, Hub, files_in
from tests.scripted import ScriptedBackend
from tests.variants import varied_workspace
from weights.hubs import sources
from weights.hubs.huggingface import constants

pytest_plugins = ["tests.page_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    if not hasattr(session.config, "workerinput"):  # Once, before the test processes start.
        cache.discard_outdated()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"models", "browser"} & set(item.fixturenames) and not item.get_closest_marker("quick"):
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def private_machine():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        patch.setenv("ABREAST_CACHE", str(cache.ABREAST))
        patch.setenv("TMPDIR", scratch)  # Keeps a real Abreast's work out of these timings.
        patch.setattr(tempfile, "tempdir", scratch)
        patch.setenv("HF_MODULES_CACHE", f"{scratch}/modules")  # Models' own code is copied there.
        patch.setenv("ABREAST_LANGUAGE", "en")
        patch.setenv("OMP_NUM_THREADS", "1")  # For torch outside an engine. See `described`.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each child compiles anew.
        for name in ("ABREAST_CATALOG", "ABREAST_MEMORY_GB", *SECRET_VARIABLES):
            patch.delenv(name, raising=False)
        with forked_workers():
            yield


@pytest.fixture
def unforked(monkeypatch):
    """Every worker starts as a new Python, as it does for users. See `forking.py`."""
    monkeypatch.setattr(process, "subprocess", subprocess)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ABREAST_HOME", str(tmp_path / "数据 home"))
    return tmp_path / "数据 home"


@pytest.fixture
def empty_cache(tmp_path, monkeypatch, private_machine):
    runtime.PACKAGES.install(Job())
    BACKENDS["openvino"].install(Job())  # Or another test process might be installing it there.
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "runtime").symlink_to(cache.ABREAST / "runtime")
    monkeypatch.setenv("ABREAST_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "cache"
    shutil.rmtree(tmp_path / "cache")


@pytest.fixture
def own_conversions(empty_cache):
    """An empty cache, except that weights which any test has checked are not checked again."""
    (checks := cache.ABREAST / "self-checks").mkdir(exist_ok=True)
    (empty_cache / "self-checks").symlink_to(checks)
    return empty_cache


@pytest.fixture(scope="session")
def models(private_machine):
    return checkpoints.Models(cache.CHECKPOINTS)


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


@pytest.fixture
def started(monkeypatch):
    """The names of the child processes that were started."""
    names, original = [], process.Child.__init__

    def noting(self, module, *rest):
        names.append(module.removeprefix("backends.").replace(".worker.", " "))
        original(self, module, *rest)

    monkeypatch.setattr(process.Child, "__init__", noting)
    return names


@pytest.fixture
def serve(monkeypatch):
    """Starts a stand-in for a server."""
    monkeypatch.setattr(connection, "RETRY_WAITS_S", (0, 0, 0))
    with ExitStack() as stack:
        yield lambda kind, **more: stack.enter_context(closing(kind(**more)))


@pytest.fixture
def registry():
    with closing(Registry()) as made:
        yield made


@pytest.fixture
def varied(tmp_path):
    with varied_workspace(tmp_path) as workspace:
        yield workspace
