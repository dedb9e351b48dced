from contextlib import closing

import pytest

from backends.registry import Registry
from catalog.schema import Entry
from common.errors import UserError, explain
from common.jobs import Job
from tests.asking import reply
from tests.browser import free_port, wait_for
from tests.hub_server import MODEL, Hub, files_in
from weights.hubs import reach, sources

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
