"""Where a value comes from, what a change costs, and that a saved one reaches a real engine."""

import json
import shutil
from contextlib import closing

import psutil
import pytest

from access.roles import User
from backends.host import machine
from catalog.fields import FIELDS
from common.errors import UserError
from common.jobs import Job
from common.units import GB
from compare.chat.columns import Column
from compare.cost import costs, refusal
from compare.wording import settings_used
from manage.settings.trial import Trial
from manage.settings.unsaved import UnsavedChanges
from manage.settings.values import Values
from manage.workspace import Workspace
from tests.browser import wait_for
from tests.checkpoints import described, write_catalog

BASE = {"generation": {"max_new_tokens": 24, "seed": 1}}


def proposed(workspace, scope, **values):
    draft, saved = UnsavedChanges(scope), workspace.catalog()
    for key, value in values.items():
        draft.change(key, value, saved)
    return draft, draft.proposed(saved, workspace.catalog_store)


def save(workspace, scope, **values):
    return workspace.catalog_store.edit(
        list(proposed(workspace, scope, **values)[0].edits.values())
    )


def ask(workspace, columns=1, prompt="Hello"):
    conversation = workspace.new_conversation([Column("m") for _ in range(columns)])
    turn = conversation.ask(prompt, workspace.catalog(), together=columns > 1)
    assert conversation.wait(300)
    records = [reply.record for reply in turn.replies.values()]
    assert not any(record.error for record in records), records[0].error
    return records[0] if columns == 1 else records


@pytest.fixture
def workspace(models, tmp_path):
    folder = shutil.copytree(models.tiny, tmp_path / "model")
    (folder / "generation_config.json").write_text(json.dumps({"top_k": 20, "top_p": 0.8}))
    entries = {"m": described(folder, generation={"temperature": 0.9}), "n": described(folder)}
    file = write_catalog(tmp_path, entries, defaults={"generation": {"top_p": 0.5}})
    with closing(Workspace(file)) as opened:
        wait_for(lambda: opened.previews.get(opened.catalog().models["m"]))
        yield opened


def values_of(workspace, scope="m", **changed):
    catalog = proposed(workspace, scope, **changed)[1]
    return Values(catalog, scope, workspace.previews.known(catalog.models["m"]) if scope else None)


def test_each_value_names_its_origin_and_a_reset_uncovers_the_next(workspace):
    values = values_of(workspace)
    assert [values.lookup(key) for key in ("temperature", "top_p", "top_k", "max_batch")] == [
        (0.9, "model"),
        (0.5, "defaults"),
        (20, "checkpoint"),
        (8, "built-in"),
    ]
    assert values_of(workspace, temperature=None).lookup("temperature") == (0.7, "built-in")
    assert values_of(workspace, None).overriding("temperature") == ["m"]


def test_a_setting_that_would_do_nothing_says_so(workspace):
    assert values_of(workspace, max_new_tokens=9).caveats().keys() == {
        "choices",
        "json_schema",
        "frequency_penalty",
        "device",
        "gguf",
        "speculation",
        "draft_model",
        "thinking",
    }
    changed = {"temperature": 0, "context_length": 5000, "threads": 1024, "max_new_tokens": 5000}
    said = {key: str(text) for key, text in values_of(workspace, **changed).caveats().items()}
    assert "temperature is 0" in said["top_p"] and "dashinfer ignores" in said["device"]
    assert "4096 tokens at most" in said["context_length"] and "full" in said["max_new_tokens"]
    assert "can be used here" in said["threads"]
    assert "top-k is 1" in str(values_of(workspace, top_k=1).caveats()["temperature"])


def test_a_bad_value_is_refused_with_its_remedy(workspace):
    for change, words in [({"max_batch": 0}, "The least is 1"), ({"cpus": "x"}, "0-7,16")]:
        with pytest.raises(UserError, match=words):
            proposed(workspace, "m", **change)


def test_only_an_engine_setting_reloads(workspace):
    saved, previews = workspace.catalog(), workspace.previews
    assert costs(saved, proposed(workspace, "m", top_k=3, label="M")[1], previews) == []
    found = costs(saved, proposed(workspace, None, max_batch=2)[1], previews)
    assert [(cost.model, cost.fits) for cost in found] == [("m", True), ("n", True)]


def test_what_cannot_fit_is_refused_with_the_largest_that_can(workspace):
    workspace.registry.budget = GB // 5
    workspace.previews.refresh()
    saved, previews = workspace.catalog(), workspace.previews
    wait_for(lambda: previews.get(saved.models["m"]).free_memory == GB // 5)

    def cost_of(context):
        return costs(saved, proposed(workspace, "m", context_length=context)[1], previews)[0]

    most = cost_of(4096).largest["context_length"]
    assert cost_of(4096).largest.keys() == {"context_length"} and 256 < most < 4096
    assert cost_of(most).fits and cost_of(most + 1).refused
    said = refusal(saved, proposed(workspace, "m", context_length=4096)[1], previews)
    assert f"Context length can be {most} at most" in str(said)
    save(workspace, "m", context_length=4096)  # As an editor could.
    saved = workspace.catalog()
    wait_for(lambda: previews.get(saved.models["m"]))
    assert not cost_of(4095).fits and not cost_of(4095).refused


def test_a_trial_shares_its_seed_and_saves_nothing(workspace):
    def tried(**change):
        entries = workspace.catalog(), proposed(workspace, "m", **change)[1]
        trial = Trial(workspace.registry, *(catalog.models["m"] for catalog in entries), "Hello")
        wait_for(lambda: not any(reply.running for reply in trial.replies))
        return [reply.record for reply in trial.replies]

    before = workspace.catalog().content
    old, new = tried(max_new_tokens=8)
    assert old.seed == new.seed and old.text.startswith(new.text) and new.output_tokens == 8
    assert old.last_token_at < new.submitted_at
    assert (
        workspace.catalog_store.content() == before
        and workspace.conversations.latest(User(), 1) == []
    )


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_engine_that_was_only_tried_is_unloaded(scripted_workspace, is_saved):
    workspace, registry = scripted_workspace, scripted_workspace.registry
    old = workspace.catalog().models["a"]
    new = proposed(workspace, "a", context_length=300)[1].models["a"]
    trial = Trial(registry, old, new, "Hello")
    wait_for(lambda: not any(reply.running for reply in trial.replies))
    assert registry.loaded(old) and registry.loaded(new)
    if is_saved:
        save(workspace, "a", context_length=300)
        workspace.catalog()
    trial.close()
    assert (bool(registry.loaded(old)), bool(registry.loaded(new))) == (not is_saved, is_saved)


@pytest.fixture(scope="module", params=["dashinfer", "transformers"])
def running(request, models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("running")
    file = write_catalog(folder, {"m": described(models.tiny, request.param)}, defaults=BASE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABREAST_HOME", str(folder))
        opened = Workspace(file)
    with closing(opened):
        yield opened, ask(opened), file.read_bytes()


@pytest.fixture
def fresh(running):
    workspace, usual, content = running
    workspace.catalog_file.write_bytes(content)
    return workspace, usual


SAMPLING = {
    "temperature": 0.1,
    "top_p": 0.1,
    "top_k": 2,
    "seed": 2,
    "repetition_penalty": 0.1,
    "presence_penalty": -2,
    "max_new_tokens": 5,
    "system_prompt": "Answer in French.",
}


@pytest.mark.parametrize("key", SAMPLING)
def test_a_saved_setting_changes_the_next_reply_with_no_reload(fresh, key):
    workspace, usual = fresh
    engine = workspace.registry.loaded(workspace.catalog().models["m"])
    save(workspace, "m", **{key: SAMPLING[key]})
    record = ask(workspace)
    assert record.text != usual.text and record.ignored == []
    assert (f"{FIELDS[key].title} ({key})", str(SAMPLING[key])) in settings_used(record)
    assert workspace.registry.loaded(workspace.catalog().models["m"]) is engine


def test_saved_stop_texts_and_frequency_penalty(fresh):
    workspace, usual = fresh
    save(workspace, None, stop=[usual.text[20:30]])
    assert ask(workspace).text == usual.text[:20]
    save(workspace, None, stop=None, frequency_penalty=-2, top_k=3, max_new_tokens=60)
    record = ask(workspace)
    save(workspace, None, frequency_penalty=None)
    ignored = record.backend == "dashinfer"
    assert (ask(workspace).text == record.text) == ignored
    shown = dict(settings_used(record))["Frequency penalty (frequency_penalty)"]
    assert shown == ("-2 (not applied)" if ignored else "-2")


def test_saved_engine_settings_reload_and_act(fresh):
    workspace, usual = fresh
    cpu, halved = (
        max(machine.allowed_cpus()),
        machine.has_bfloat16() or usual.backend != "dashinfer",
    )
    engine = {
        "context_length": 64,
        "max_batch": 1,
        "threads": 1,
        "cpus": [cpu],
        "precision": "bfloat16",
    }
    save(workspace, "m", **engine, max_new_tokens=99, ignore_eos=True)
    first, second = sorted(ask(workspace, columns=2), key=lambda record: record.started_at)
    assert first.prompt_tokens + first.output_tokens == 64
    assert second.started_at >= first.last_token_at
    assert first.settings.items() >= (engine | ({} if halved else {"precision": "float32"})).items()
    worker = workspace.registry.loaded(workspace.catalog().models["m"])._worker.child.pid
    assert psutil.Process(worker).cpu_affinity() == [cpu]


def test_the_remaining_settings_act(models, tmp_path):
    folder = shutil.copytree(models.tiny, tmp_path / "thinker")
    template = "{% for m in messages %}{{ m.content }}{% endfor %}"
    (folder / "chat_template.jinja").write_text(
        template + "{% if enable_thinking %} one two three{% endif %}"
    )
    ends = {"eos_token_id": list(range(0, 49152, 2))}  # Every other token, so an answer soon ends.
    (folder / "generation_config.json").write_text(json.dumps(ends))
    with closing(
        Workspace(write_catalog(tmp_path, {"m": described(folder)}, defaults=BASE))
    ) as opened:
        usual = ask(opened)
        save(opened, "m", thinking=True, ignore_eos=True, label="新", licence="MIT")
        record = ask(opened)
        assert (usual.finish_reason, record.output_tokens, record.label) == ("stop", 24, "新")
        assert record.prompt_tokens == usual.prompt_tokens + 3
        save(opened, "m", backend="transformers", source=str(models.sharded))
        assert ask(opened).backend == "transformers"
        assert (
            opened.registry.preview(opened.catalog().models["m"], Job()).footprint.folder
            == models.sharded
        )


def test_no_setting_is_left_untested():
    here = {
        *SAMPLING,
        "stop",
        "frequency_penalty",
        "context_length",
        "max_batch",
        "threads",
        "cpus",
    }
    here |= {"precision", "thinking", "ignore_eos", "label", "licence", "backend", "source"}
    elsewhere = {"device", "revision", "trust_remote_code", "di_config", "adapter", "chat_format"}
    elsewhere |= {
        "url",
        "remote_model",
        "api_key_env",
        "dialect",
        "timeout_s",
        "gguf",
        "speculation",
        "draft_model",
    }
    elsewhere |= {"choices", "json_schema", "examples", "question_format"}
    assert FIELDS.keys() == here | elsewhere
