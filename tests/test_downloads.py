import shutil
from contextlib import closing

import pytest
from huggingface_hub.utils import _shared_blobs
from urllib3 import Retry

from backends.registry import Registry
from catalog.schema import Entry
from common.errors import UserError, explain
from common.jobs import Job
from manage.models.space import free_space, stored_for
from manage.workspace import Workspace
from tests.asking import reply
from tests.browser import free_port, wait_for
from tests.checkpoints import write_catalog
from tests.hub_server import MODEL, Hub, files_in
from weights.hubs import blobs, reach, sources

either_hub = pytest.mark.parametrize("place", ["modelscope", "huggingface"])


def on(*places, name=MODEL, **more):
    return Entry(id="model", backend="dashinfer", source=dict.fromkeys(places, name), **more)


@either_hub
def test_only_needed_files_are_fetched_and_then_no_network_is_used(hubs, models, place):
    with closing(Registry()) as registry:
        seen = registry.preview(on(place), Job())
        assert not any(name.endswith(".safetensors") for name, _ in hubs[place].sent)
        weights = (models.tiny / "model.safetensors").stat().st_size
        assert weights < seen.footprint.download < 1.3 * weights
        assert "of memory" in str(seen.summary()) and "of disk" in str(seen.summary())
        assert reply(registry, on(place), max_new_tokens=2).output_tokens == 2
    assert sorted(name for name, _ in hubs[place].sent) == sorted(files_in(models.tiny))
    before = [hub.requests for hub in hubs.values()]
    with closing(Registry()) as registry:
        assert reply(registry, on(*hubs), max_new_tokens=2).output_tokens == 2
    assert [hub.requests for hub in hubs.values()] == before


@either_hub
def test_shards_are_found_through_their_index(hubs, models, place, monkeypatch):
    with closing(Hub(files_in(models.sharded))) as hub:
        monkeypatch.setenv(sources.repo_at(place, MODEL).endpoint_variable, hub.url)
        checkpoint = sources.obtain(on(place), Job())
        assert len(checkpoint.weight_files) > 1
        assert files_in(checkpoint.folder) == files_in(models.sharded)
        checkpoint.weight_files[-1].unlink()
        assert sources.on_disk(on(place)) is None
        assert files_in(sources.obtain(on(place), Job()).folder) == files_in(models.sharded)


@either_hub
def test_a_download_shows_bytes_can_be_cancelled_and_resumes(hubs, models, place):
    hub = hubs[place]
    hub.past_half.clear()
    job = Job().start(lambda job: sources.obtain(on(place), job))
    wait_for(lambda: job.progress and job.progress.in_bytes and job.progress.done > 5_000_000)
    assert job.progress.total == sum(map(len, files_in(models.tiny).values()))
    job.cancel()
    hub.past_half.set()
    assert job.wait(60) and job.error is None and sources.on_disk(on(place)) is None
    assert files_in(sources.obtain(on(place), Job()).folder) == files_in(models.tiny)
    name, start = hub.sent[-1]
    assert name == "model.safetensors" and start > 2_000_000


def test_a_dropped_connection_goes_on_where_it_stopped(hubs, models):
    hubs["huggingface"].drop_after = 3_000_000
    assert files_in(sources.obtain(on("huggingface"), Job()).folder) == files_in(models.tiny)


def test_a_damaged_download_is_not_kept(hubs):
    files = hubs["huggingface"].files
    files["model.safetensors"] = files["model.safetensors"][:-1] + b"!"
    with pytest.raises(UserError, match="arrived damaged"):
        sources.obtain(on("huggingface"), Job())
    assert sources.on_disk(on("huggingface")) is None


@pytest.mark.parametrize("order", [("modelscope", "huggingface"), ("huggingface", "modelscope")])
def test_hubs_are_tried_in_order_and_a_silent_one_costs_once(hubs, order, monkeypatch):
    first, second = (hubs[place] for place in order)
    sources.inspect(on(*order), Job())
    assert first.requests and not second.requests
    monkeypatch.setattr(reach, "ANSWER_WITHIN_S", 1)
    first.silent, first.requests = True, 0
    sources.inspect(on(*order), Job())
    assert not sources.obtain(on(*order), Job()).missing()
    assert first.requests == 1


def test_each_hubs_failure_is_named_and_a_later_try_works(hubs, monkeypatch):
    monkeypatch.setenv("MODELSCOPE_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UserError) as failure:
        sources.obtain(on(*hubs, name="owner/misspelt"), Job())
    assert "ModelScope did not answer" in str(failure.value)
    assert "no public model “owner/misspelt”" in str(failure.value)
    monkeypatch.setenv("MODELSCOPE_ENDPOINT", hubs["modelscope"].url)
    with pytest.raises(UserError, match="ModelScope has no public model"):
        sources.obtain(on("modelscope", name="owner/misspelt"), Job())
    hubs["modelscope"].silent = True
    monkeypatch.setattr(reach, "ANSWER_WITHIN_S", 1)
    with pytest.raises(UserError, match="did not answer"):
        sources.obtain(on("modelscope"), Job())
    hubs["modelscope"].silent = False
    assert not sources.obtain(on("modelscope"), Job()).missing()


@either_hub
def test_a_full_disk_is_named(hubs, place):
    sources.inspect(on(place), Job())
    folder = sources.repo_at(place, MODEL).cached_folder()
    blob = folder.parents[1] / "blobs" / f"{hubs[place].hashes['model.safetensors']}.partial"
    draft = blob if place == "huggingface" else folder / "model.safetensors.incomplete"
    draft.symlink_to("/dev/full")
    with pytest.raises(OSError) as failure:
        sources.obtain(on(place), Job())
    assert "disk is full" in str(explain(failure.value))
    draft.unlink(missing_ok=True)
    assert not sources.obtain(on(place), Job()).missing()


@either_hub
@pytest.mark.parametrize("damage", [lambda b: b[:-20], lambda b: b[:-1] + b"!"], ids=["cut", "hit"])
def test_a_file_damaged_since_its_download_is_fetched_again(hubs, models, place, damage):
    folder = sources.obtain(on(place), Job()).folder
    for name in ("model.safetensors", "tokenizer.json", "config.json", "generation_config.json"):
        (folder / name).write_bytes(damage((folder / name).read_bytes()))
        hubs[place].sent.clear()
        sources.inspect(on(place), Job())
        assert files_in(sources.obtain(on(place), Job()).folder) == files_in(models.tiny)
        assert hubs[place].sent == [(name, 0)]


def test_without_a_hub_a_damaged_file_is_named_and_left(hubs, monkeypatch):
    file = sources.obtain(on("huggingface"), Job()).weight_files[0]
    file.write_bytes(file.read_bytes()[:-1] + b"!")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match=r"cut short or damaged.*did not answer"):
        sources.obtain(on("huggingface"), Job())
    assert file.exists()


def test_code_is_fetched_only_when_trusted(hubs, models, monkeypatch):
    code = {"own.py": b"from .parts import thing\n", "parts.py": b"", "other.py": b""}
    config = {"config.json": b'{"auto_map": {"AutoConfig": "own.Config"}}'}
    with closing(Hub(files_in(models.tiny) | config | code)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        assert not list(sources.obtain(on("huggingface"), Job()).folder.glob("*.py"))
        folder = sources.obtain(on("huggingface", trust_remote_code=True), Job()).folder
    assert sorted(file.name for file in folder.glob("*.py")) == ["own.py", "parts.py"]


def share(file, with_another):
    """As huggingface_hub leaves a file that came through Xet. Gives the shared copy."""
    blob, cache, xet_hash = file.parent / file.readlink(), file.parents[3], "ab" * 32
    where = {"xet_hash": xet_hash, "cache_dir": cache, "expected_size": blob.stat().st_size}
    assert _shared_blobs.publish_blob_to_shared_store(blob_path=str(blob.resolve()), **where)
    if with_another:
        (other := cache / "models--other--model" / "blobs").mkdir(parents=True)
        assert _shared_blobs.try_link_from_shared_store(blob_path=str(other / blob.name), **where)
    assert file.resolve().name == xet_hash
    return file.resolve()


@pytest.mark.parametrize("with_another", [False, True])
def test_a_shared_copy_is_sound_and_goes_only_with_its_last_user(hubs, tmp_path, with_another):
    file = sources.obtain(on("huggingface"), Job()).weight_files[0]
    shared, size = share(file, with_another), file.stat().st_size
    hubs["huggingface"].sent.clear()
    assert sources.obtain(on("huggingface"), Job()).weight_files == [file]
    assert hubs["huggingface"].sent == [] and shared.exists()
    entry = {"backend": "transformers", "source": {"huggingface": MODEL}}
    with closing(Workspace(write_catalog(tmp_path, {"m": entry}))) as workspace:
        catalog = workspace.catalog()
        (downloaded,) = (s for s in stored_for(catalog.entry("m")) if s.folder == file.parent)
        assert downloaded.size == size
        freed = free_space(catalog.entry("m"), catalog, workspace.model_manager, only=file.parent)
    assert (file.exists(), shared.exists(), freed) == (
        False,
        with_another,
        size * (not with_another),
    )


def test_a_damaged_shared_copy_is_left_to_its_other_users(hubs, models):
    file = sources.obtain(on("huggingface"), Job()).weight_files[0]
    (shared := share(file, with_another=True)).chmod(0o600)
    shared.write_bytes(shared.read_bytes()[:-1] + b"!")
    assert files_in(sources.obtain(on("huggingface"), Job()).folder) == files_in(models.tiny)
    assert shared.exists()


def test_a_blob_stays_while_another_revision_links_to_it(hubs):
    file = sources.obtain(on("huggingface"), Job()).weight_files[0]
    other = shutil.copytree(file.parent, file.parents[1] / "older", symlinks=True) / file.name
    blob = file.resolve()
    blobs.delete([file])
    assert other.exists()
    blobs.delete([other])
    assert not blob.exists()


def test_an_older_modelscope_folder_is_no_named_revision(hubs, models):
    older = sources.repo_at("modelscope", MODEL).cache() / "models" / MODEL
    shutil.copytree(models.sharded, older)
    assert sources.obtain(on("modelscope"), Job()).folder == older
    named = on("modelscope", revision="v2")
    assert sources.on_disk(named) is None
    assert files_in(sources.obtain(named, Job()).folder) == files_in(models.tiny)
    assert sources.on_disk(named).folder.name == "v2" and hubs["modelscope"].listings == 1
    assert files_in(older) == files_in(models.sharded)


@either_hub
@pytest.mark.parametrize("limited", ["/", "model.safetensors"])
def test_too_many_requests_is_not_blamed_on_the_id(hubs, place, limited, monkeypatch):
    monkeypatch.setattr(Retry, "sleep", lambda *_: None)
    hubs[place].limited = limited
    with pytest.raises(UserError, match="too many requests") as failure:
        sources.obtain(on(place), Job())
    assert " id" not in str(failure.value)
    hubs[place].limited = ""
    assert not sources.obtain(on(place), Job()).missing()
