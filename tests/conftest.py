import hashlib
import os
import shutil
import tempfile
from contextlib import closing

import pytest
from hypothesis import settings

from backends.kinds import BACKENDS
from common.secret_names import SECRET_VARIABLES
from manage.workspace import Workspace
from tests import checkpoints
from tests.browser import ROOT, chromium
from tests.hub_server import UNNEEDED, Hub, files_in
from tests.scripted import ScriptedBackend
from weights.hubs import sources
from weights.hubs.huggingface import constants

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_machine():
    """Conversions last between runs only while their code is the same, so none hides a fault."""
    cache = ROOT / ".test_cache" / "缓存 cache"
    cache.mkdir(parents=True, exist_ok=True)
    code = [*sorted(ROOT.glob("backends/**/*.py")), *sorted(ROOT.glob("requirements*.txt"))]
    made_by = cache / hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()
    kept = ("runtime", "converted", "self-checks") if made_by.exists() else ("runtime",)
    for folder in cache.iterdir():
        if folder.name not in kept:
            shutil.rmtree(folder)
    made_by.mkdir()
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        patch.setenv("ABREAST_CACHE", str(cache))
        patch.setenv("TMPDIR", scratch)  # Keeps a real Abreast's work out of these timings.
        patch.setattr(tempfile, "tempdir", scratch)
        patch.setenv("ABREAST_LANGUAGE", "en")
        for name in ("ABREAST_CATALOG", "ABREAST_MEMORY_GB", *SECRET_VARIABLES):
            patch.delenv(name, raising=False)
        yield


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
