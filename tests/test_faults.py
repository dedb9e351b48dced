"""Real workers that are killed, hang or crash. Each fault is named, and the next request works."""

import os
import resource
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from backends import load_failures
from backends.dashinfer import selfcheck
from backends.local import watchdog, worker_link
from backends.local.process import Child, Died, run_task
from backends.registry import Registry
from common import clock
from common.i18n import msg
from common.jobs import Job, Progress
from tests.asking import finish, reply, start
from tests.browser import ABREAST, has_ended, wait_for
from tests.checkpoints import described, entry, write_catalog
from tests.hub_server import MODEL, files_in

pytestmark = pytest.mark.usefixtures("unforked")

ENDLESS = {"max_new_tokens": 4000, "ignore_eos": True}
CONVERTER, ENGINE = "backends.dashinfer.worker.convert", "backends.dashinfer.worker.engine"


@pytest.fixture
def tiny(models):
    return entry(models.tiny, context=4096, engine={"max_batch": 2})


@pytest.fixture
def impatient(monkeypatch):
    for name, seconds in (("TICK_S", 0.5), ("IDLE_S", 2)):
        monkeypatch.setattr(watchdog, name, seconds)


@pytest.fixture
def patch_workers(tmp_path, monkeypatch):
    """Gives a file of Python that each serving worker runs as it starts."""
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys\nif {ENGINE!r} in sys.orig_argv:\n    import patch\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return tmp_path / "patch.py"


def worker(module=ENGINE, parent=None):
    def found():
        for child in psutil.Process(parent).children():
            with suppress(psutil.Error):
                if module in child.cmdline():
                    return child
        return None

    return wait_for(found)


def works(registry, model):
    record = reply(registry, model, max_new_tokens=2)
    return (record.error, record.backend, record.output_tokens) == (None, "dashinfer", 2)


def goes_first_when_memory_runs_out(process):
    return Path(f"/proc/{process.pid}/oom_score_adj").read_text() == "1000\n"


def drafts(cache):
    return list(cache.glob("*/*.partial"))


def test_killed_while_converting_and_then_while_loading(registry, tiny, empty_cache, monkeypatch):
    monkeypatch.setattr(selfcheck, "remembered", lambda _: selfcheck.CheckResult(0))
    for module in (CONVERTER, ENGINE):
        asked = start(registry, tiny, "Hello")
        worker(module).kill()
        assert "killed, which often means too little memory" in str(finish(*asked).error)
        assert not drafts(empty_cache)
    assert works(registry, tiny)


def test_killed_while_answering_fails_the_queue_too_and_loses_nobody(registry, tiny):
    asked = [start(registry, tiny, "Hello", **ENDLESS) for _ in range(3)]
    wait_for(lambda: sum(bool(record.text) for _, record in asked) == 2)
    wait_for(lambda: all(record.submitted_at for _, record in asked))
    worker().kill()
    assert all("killed" in str(finish(*pair).error) for pair in asked)
    assert works(registry, tiny)


def test_stopped_while_loading_and_then_while_answering(registry, tiny, impatient):
    asked = start(registry, tiny, "Hello")
    (stopped := worker()).suspend()
    assert "gave no answer for" in str(finish(*asked).error) and has_ended(stopped)
    job, record = start(registry, tiny, "Hello", **ENDLESS)
    wait_for(lambda: record.text)
    worker().suspend()
    too_long_for_the_pipe = start(registry, tiny, "word " * 100_000)
    assert "gave no answer for" in str(finish(job, record).error) and record.text
    assert "gave no answer for" in str(finish(*too_long_for_the_pipe).error)
    assert works(registry, tiny)


def test_stop_does_not_wait_for_a_worker_that_hangs(registry, tiny, monkeypatch):
    monkeypatch.setattr(watchdog, "IDLE_S", 3600)
    monkeypatch.setattr(worker_link, "IDLE_AFTER_CANCEL_S", 1)
    job, record = start(registry, tiny, "Hello", **ENDLESS)
    wait_for(lambda: record.text)
    worker().suspend()
    job.cancel()
    assert finish(job, record).finish_reason == "cancelled" and record.text
    worker().resume()
    assert works(registry, tiny)


MISBEHAVING = """
import time
from backends.worker.serving import RequestLoop
def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: pass
real = RequestLoop._send
def send(self, number, event, *rest, **more):
    real(self, number, event, *rest, **more)
    if type(event).__name__ == "Started":
        self.manner = event.prompt
        if "sleep" in self.manner: time.sleep(3600)
        if "slow" in self.manner: spin(4)
    elif "spin" in self.manner: spin(3600)
RequestLoop._send = send
"""


def test_silence_is_a_hang_unless_a_prompt_is_being_read(
    registry, tiny, impatient, patch_workers, monkeypatch
):
    patch_workers.write_text(MISBEHAVING)
    monkeypatch.setattr(watchdog, "STEP_S", 2)
    assert reply(registry, tiny, "slow", max_new_tokens=2).output_tokens == 2
    for manner in ("sleep", "spin"):
        assert "gave no answer for" in str(reply(registry, tiny, manner).error)
    assert works(registry, tiny)


def test_one_that_crashes_on_every_start_is_given_longer_pauses(
    registry, tiny, patch_workers, monkeypatch, tmp_path
):
    patch_workers.write_text(
        f"import os, sys\nopen({str(tmp_path / 'starts')!r}, 'a').write('.')\n"
        "print('chatter\\n' * 100_000, 'libfoo.so is missing', file=sys.stderr)\nos._exit(7)"
    )
    now = [clock.now()]
    monkeypatch.setattr(load_failures, "clock", type("Clock", (), {"now": lambda: now[0]}))

    def starts_and_error(after_s=0):
        now[0] += after_s
        error = str(reply(registry, tiny).error)
        assert "status 7" in error and "libfoo.so is missing" in error and len(error) < 700
        return len((tmp_path / "starts").read_text()), error

    assert [starts_and_error()[0] for _ in range(5)] == [1, 2, 3, 3, 3]
    assert "3 times in a row, so it is not started again for 5 s" in starts_and_error()[1]
    assert starts_and_error(after_s=6)[0] == 4
    assert "4 times in a row, so it is not started again for 4 s" in starts_and_error(6.5)[1]
    patch_workers.write_text("")
    now[0] += 4
    assert works(registry, tiny) and registry.failure(tiny) is None


def test_a_worker_out_of_memory_says_so_and_is_the_kernels_first_choice(registry, models):
    model = entry(models.tiny, "transformers", context=4096)
    assert reply(registry, model, max_new_tokens=2).output_tokens == 2
    process = worker("backends.transformers.worker.engine")
    assert goes_first_when_memory_runs_out(process)
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data // 2, -1))
    error = str(reply(registry, model, " the" * 4000).error)
    assert "ran out of memory" in error
    with suppress(psutil.NoSuchProcess):
        process.rlimit(resource.RLIMIT_DATA, (-1, -1))
    assert reply(registry, model, max_new_tokens=2).output_tokens == 2


def test_a_worker_gets_no_secret_and_little_of_its_output_is_kept(tmp_path, monkeypatch, caplog):
    secrets = (
        "ABREAST_PASSWORD",
        "ABREAST_ADMIN_PASSWORD",
        "ABREAST_API_KEY",
        "HF_TOKEN",
        "MY_KEY",
    )
    for name in secrets:
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("KMP_BLOCKTIME", "kept")
    (tmp_path / "loud").mkdir()
    (tmp_path / "loud" / "child.py").write_text(
        "import os, sys\nsys.stderr.write('x' * 20_000_000)\nsys.exit(str(dict(os.environ)))"
    )
    with pytest.raises(Died, match="status 1"):
        run_task("loud.child", {}, {"PYTHONPATH": str(tmp_path)}, Job(), Progress(msg("Loading")))
    logged = caplog.text.replace("\n", "")
    assert "'kept'" in logged and "hunter2" not in logged and len(logged) < 100_000


def test_workers_leave_no_thread_or_file_open():
    def held():
        return psutil.Process().num_threads(), psutil.Process().num_fds()

    Child("backends.dashinfer.worker.convert", {}, {}).close()
    before = held()
    for _ in range(10):
        Child("backends.dashinfer.worker.convert", {}, {}).close()
    wait_for(lambda: all(now <= then for now, then in zip(held(), before, strict=True)), 30)


def test_a_second_abreast_waits_and_takes_over_when_the_first_is_killed(
    models, hubs, empty_cache, own_conversions, tmp_path
):
    """Two processes want one model. They download it once, and the one that converts is killed."""
    model = described(models.tiny, source={"huggingface": MODEL})
    catalog = write_catalog(tmp_path, {"m": model})
    command = [ABREAST, "ask", "Hi", "-m", "m", "--set", "max_new_tokens=2", "--catalog", catalog]
    env = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub cache")}
    hub, quiet = hubs["huggingface"], {"stdout": subprocess.DEVNULL, "env": env}
    both = [subprocess.Popen(command, **quiet) for _ in range(2)]
    try:
        first = wait_for(lambda: next((p for p in both if psutil.Process(p.pid).children()), None))
        converter = worker(CONVERTER, first.pid)
        wait_for(lambda: goes_first_when_memory_runs_out(converter))  # It has begun its work.
        converter.suspend()
        (second,) = set(both) - {first}
        Registry().close()
        assert drafts(empty_cache)  # It is still being built.
        first.kill()
        wait_for(lambda: has_ended(converter), seconds=30)
        assert second.wait(600) == 0
    finally:
        for process in both:
            process.kill()
            process.wait()
    assert sorted(name for name, _ in hub.sent) == sorted(files_in(models.tiny))
    assert not drafts(empty_cache) and len(list(empty_cache.glob("converted/*/"))) == 1


def test_a_restart_clears_what_a_killed_abreast_left(models, empty_cache, tmp_path):
    catalog = write_catalog(tmp_path, {"m": described(models.tiny)})
    with subprocess.Popen([ABREAST, "setup", "-m", "m", "--catalog", catalog]) as parent:
        try:
            converter = worker(CONVERTER, parent.pid)
        finally:
            parent.kill()
    wait_for(lambda: has_ended(converter), seconds=30)
    announced = Path(os.environ["TMPDIR"], "abreast-activity")
    assert drafts(empty_cache) and list(announced.iterdir())
    Registry().close()
    assert not drafts(empty_cache) and not list(announced.iterdir())
    for lock in empty_cache.glob("*/*.lock"):
        with FileLock(lock, blocking=False):
            pass
