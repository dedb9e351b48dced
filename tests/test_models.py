"""Adding a model, its state on this machine, and freeing its disk space."""

import json
import shutil
from contextlib import closing

import pytest

from catalog.addresses import locate
from common.errors import UserError
from common.jobs import Job
from manage.models.entries import adding, candidate, duplicating, new_values, removing
from manage.models.space import free_space, model_files
from manage.workspace import Workspace
from tests.browser import wait_for
from tests.checkpoints import described, write_catalog
from tests.hub_server import MODEL, files_in

either_hub = pytest.mark.parametrize("place", ["modelscope", "huggingface"])


@pytest.mark.parametrize(
    ("typed", "places", "revision"),
    [
        (" a/B-1.5 ", ["modelscope", "huggingface"], None),
        ("“a／B-1.5”", ["modelscope", "huggingface"], None),
        ("https://huggingface.co/a/B-1.5", ["huggingface"], None),
        ("hf-mirror.com/a/B-1.5/tree/main", ["huggingface"], None),
        ("https://huggingface.co/a/B-1.5/blob/v2/config.json?download=true", ["huggingface"], "v2"),
        ("https://www.modelscope.cn/models/a/B-1.5/summary", ["modelscope"], None),
        ("https://modelscope.cn/a/B-1.5.git", ["modelscope"], None),
    ],
)
def test_an_id_or_address_as_people_paste_it(typed, places, revision, tmp_path):
    located = locate(typed, tmp_path)
    assert list(located["source"].items()) == [(place, "a/B-1.5") for place in places]
    assert located.get("revision") == revision


def test_a_folder_or_a_file_in_it(tmp_path):
    (folder := tmp_path / "我的 模型").mkdir()
    (folder / "config.json").touch()
    for typed in (f'"{folder}"', "我的 模型/", f"{folder}/config.json"):
        assert locate(typed, tmp_path) == {"source": {"path": str(folder)}}


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("/models/qwen.GGUF", "There is no folder or file"),
        ("https://huggingface.co/datasets/a/b", "not a model's page"),
        ("https://modelscope.cn/models", "not a model's page"),
        ("https://example.org/a/b", "is not a model's id"),
        ("qwen2.5:7b", "is not a model's id"),
        ("a\0b", "is not a model's id"),
        ("/no/such/place", "There is no folder"),
    ],
)
def test_what_is_no_usable_model_says_what_to_do(typed, words, tmp_path):
    with pytest.raises(UserError, match=words):
        locate(typed, tmp_path)


@pytest.fixture
def workspace(models, tmp_path, own_conversions):
    own = shutil.copytree(models.tiny, tmp_path / "own")
    with closing(Workspace(write_catalog(tmp_path, {"own": described(own)}))) as opened:
        yield opened


def add(workspace, source, **more):
    values = new_values({"source": source, "engine": {"context_length": 64, "threads": 1}, **more})
    workspace.catalog_store.edit([edit := adding(workspace.catalog(), values)])
    return workspace.catalog().entry(edit.path[-1])


def look_up(workspace, source):
    entry = candidate(workspace.catalog(), new_values({"source": source}))
    return workspace.registry.preview(entry, Job())


def rewrite(hub, name, **changes):
    hub.replace(name, json.dumps(json.loads(hub.files[name]) | changes).encode())


@either_hub
@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("tokenizer_config.json", {"chat_template": None}, "Instruct or Chat version"),
        ("config.json", {"architectures": ["BertForMaskedLM"]}, "does not write text"),
    ],
)
def test_a_model_not_for_chat_is_told_before_its_weights(
    workspace, hubs, place, name, changes, words
):
    rewrite(hubs[place], "config.json", model_type="gpt2")  # Of no family that has a format.
    rewrite(hubs[place], name, **changes)
    assert words in str(look_up(workspace, {place: MODEL}).problem)
    assert not any(name.endswith(".safetensors") for name, _ in hubs[place].sent)


def test_a_base_model_and_a_gguf_folder_are_noticed(workspace, hubs, tmp_path):
    assert look_up(workspace, {"modelscope": MODEL}).notices == []
    rewrite(hub := hubs["huggingface"], "tokenizer_config.json", eos_token="<|endoftext|>")
    for name in ("config.json", "generation_config.json"):
        rewrite(hub, name, eos_token_id=0)
    assert "base model" in str(*look_up(workspace, {"huggingface": MODEL}).notices)
    (tmp_path / "q4.gguf").touch()
    assert "GGUF" in str(look_up(workspace, {"path": str(tmp_path)}).problem)


@either_hub
def test_a_model_goes_through_its_states_and_its_space_is_freed(
    workspace, hubs, place, own_conversions
):
    (own_conversions / "self-checks").unlink()  # Here it is to be checked for the first time.
    manager, entry = workspace.model_manager, add(workspace, {place: MODEL})
    assert (entry.id, manager.status(entry).state) == ("model", "not downloaded")
    hubs[place].past_half.clear()
    job = manager.download(entry)
    wait_for(lambda: job.progress and job.progress.in_bytes and job.progress.done > 5_000_000)
    assert manager.status(entry).state == "downloading"
    with pytest.raises(UserError, match="Cancel that first"):
        free_space(entry, workspace.catalog(), manager)
    job.cancel()
    hubs[place].past_half.set()
    assert job.wait(60) and manager.status(entry).state == "not downloaded"
    assert free_space(entry, workspace.catalog(), manager) > 1_000_000  # The part that had arrived.
    assert manager.download(entry).wait(300)
    assert (manager.status(entry).state, manager.status(entry).self_check) == ("ready", None)
    assert manager.load(entry).wait(300)
    status = manager.status(entry)
    assert (status.state, status.engine, status.self_check) == ("loaded", "dashinfer", True)
    with workspace.registry.use(entry, Job()), pytest.raises(UserError, match="in use"):
        manager.unload(entry)
    converted, weights = model_files(entry, workspace.catalog(), workspace.model_manager)
    assert free_space(entry, workspace.catalog(), manager) == converted.size + weights.size
    assert not any(file.exists() for one in (converted, weights) for file in one.stored.files)
    assert manager.status(entry).state == "not downloaded" and not workspace.registry.engines_of(
        entry
    )


def test_what_is_shared_or_the_users_own_stays(workspace, hubs, models, tmp_path):
    manager, fetched = workspace.model_manager, add(workspace, {"huggingface": MODEL})
    own = workspace.catalog().entry("own")
    assert manager.load(fetched).wait(300) and manager.load(own).wait(300)

    def needed_by(entry):
        return [one.needed_by for one in model_files(entry, workspace.catalog(), manager)]

    assert needed_by(fetched) == [["own"], []]  # The same weights convert once.
    _, weights = model_files(fetched, workspace.catalog(), manager)
    inside = add(workspace, {"path": str(weights.stored.folder)})
    assert needed_by(fetched)[1] == [inside.name] and len(needed_by(inside)) == 1
    assert [free_space(e, workspace.catalog(), manager) for e in (fetched, inside, own)] == [
        0,
        0,
        0,
    ]
    for entry in (fetched, inside):
        workspace.catalog_store.edit([removing(workspace.catalog(), entry.id)])
    assert free_space(own, workspace.catalog(), manager) > 0
    assert files_in(tmp_path / "own") == files_in(models.tiny)
    with pytest.raises(UserError, match="one model at least"):
        removing(workspace.catalog(), "own")


def test_a_failure_says_why_and_a_copy_is_a_model_of_its_own(workspace, tmp_path):
    workspace.catalog_store.edit([duplicating(workspace.catalog(), "own")])
    own, copy = workspace.catalog().models.values()
    assert (copy.id, copy.label, copy.engine, copy.source) == (
        "own-copy",
        "own (copy)",
        own.engine,
        own.source,
    )
    (tmp_path / "own" / "model.safetensors").write_bytes(b"cut")
    assert workspace.model_manager.load(own).wait(60)
    status = workspace.model_manager.status(own)
    assert status.state == "failed" and "cut short" in str(status.problem)
