"""Variants: what their keys depend on, and several of one model in one run."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from backends.contract import Unavailable
from backends.host import machine
from backends.kinds import BACKENDS
from backends.variant import Variant
from catalog.fields import FIELDS, nested
from catalog.schema import Entry
from common.i18n import msg
from common.jobs import Job
from compare.chat.columns import Column
from compare.reports import sentences
from compare.reports.exports import document
from compare.speed.cells import Limits
from compare.speed.exports import run_summary
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from compare.speed.series import series_of
from compare.variants import labelled
from compare.verdict.needs import Needs
from manage.workspace import Workspace
from tests.asking import reply
from tests.browser import wait_for
from tests.checkpoints import described, write_catalog
from tests.evaluating import begin, evaluate, knowing, numbered, spec_for, verdict_on
from tests.scripted import ScriptedBackend
from tests.speed import made_round, made_run, run_to_end
from tests.stored import chat
from ui.charting import colour_of
from ui.speed.bars import rows_at

ENTRY = Entry(id="m", backend="transformers", source={"path": "m"})
LOAD, ANSWER, SPEED = "load", "answer", "speed"
# Each setting, another value for it, and the keys that it is part of.
DEPENDS = {
    "label": ("x", ()),
    "licence": ("x", ()),
    "di_config": ("{}", ()),
    "seed": (3, ()),
    "api_key_env": ("KEY", (LOAD,)),
    "timeout_s": (9, (LOAD,)),
    "system_prompt": ("x", (ANSWER,)),
    "max_new_tokens": (9, (ANSWER,)),
    "stop": ("x", (ANSWER,)),
    "choices": ("x, y", (ANSWER,)),
    "json_schema": ({"type": "object"}, (ANSWER,)),
    "examples": ([{"question": "x", "answer": "y"}], (ANSWER,)),
    "question_format": ("Q: {{question}}", (ANSWER,)),
    "ignore_eos": (True, (ANSWER,)),
    **dict.fromkeys(("temperature", "top_p", "top_k", "thinking"), (1, (ANSWER, SPEED))),
    **{f"{kind}_penalty": (1, (ANSWER, SPEED)) for kind in ("repetition", "presence", "frequency")},
    "threads": (3, (LOAD, SPEED)),
    "max_batch": (3, (LOAD, SPEED)),
    "speculation": ("lookup", (LOAD, SPEED)),
    "draft_model": ({"path": "small"}, (LOAD, SPEED)),
    "gguf": ("x.gguf", (LOAD, ANSWER, SPEED)),
    "cpus": ("0-7", (LOAD, SPEED)),
    "backend": ("dashinfer", (LOAD, ANSWER, SPEED)),
    "precision": ("bfloat16", (LOAD, ANSWER, SPEED)),
    "context_length": (99, (LOAD, ANSWER, SPEED)),
    "device": ("cuda", (LOAD, ANSWER, SPEED)),
    "source": ({"path": "other"}, (LOAD, ANSWER, SPEED)),
    "adapter": ({"path": "lora"}, (LOAD, ANSWER, SPEED)),
    "trust_remote_code": (True, (LOAD, ANSWER, SPEED)),
    "chat_format": ("chatml", (LOAD, ANSWER, SPEED)),
    "url": ("http://127.0.0.1:9", (LOAD, ANSWER, SPEED)),
    **dict.fromkeys(("revision", "remote_model", "dialect"), ("x", (LOAD, ANSWER, SPEED))),
}


def keys(entry=ENTRY, **settings):
    variant = Variant.of(entry.with_values(nested(settings)))
    return {LOAD: variant.load_key, ANSWER: variant.answer_key(), SPEED: variant.speed_key()}


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(machine, "allowed_cpus", lambda: set(range(8)))
    monkeypatch.setattr(machine, "numa_nodes", lambda: {0: set(range(8))})
    monkeypatch.setattr(machine, "_physical_cores", len)
    monkeypatch.setattr(machine, "cpu_quota", lambda: None)
    monkeypatch.setattr(machine, "has_bfloat16", lambda: False)


@pytest.mark.parametrize("setting", FIELDS)
def test_each_key_holds_only_what_it_depends_on(eight_cores, setting):
    entry = ENTRY.with_values({"backend": "llamacpp"}) if setting == "speculation" else ENTRY
    (value, expected), before = DEPENDS[setting], keys(entry)
    after = keys(entry, **{setting: value})
    assert tuple(name for name in before if before[name] != after[name]) == expected


def test_keys_name_what_auto_becomes_and_not_the_id(eight_cores, monkeypatch):
    assert keys() == keys(precision="float32", threads=8) == keys(threads=99)
    assert keys() == keys(ENTRY.model_copy(update={"id": "renamed"}))
    assert keys(backend="dashinfer", precision="bfloat16") == keys(backend="dashinfer")
    before = keys()
    monkeypatch.setattr(machine, "has_bfloat16", lambda: True)
    assert keys() == keys(precision="bfloat16") and not before.items() & keys().items()


def test_labels_name_what_differs_between_a_models_variants(eight_cores):
    def labels(*changes):
        entries = (ENTRY.with_values(nested(change)) for change in changes)
        return labelled(
            [*map(Variant.of, entries), Variant.of(ENTRY.model_copy(update={"id": "n"}))]
        )

    assert labels({}) == {"m": "m", "n": "n"}
    assert labels({}, {"backend": "dashinfer"}) == {
        "m": "m (transformers)",
        "m#2": "m (dashinfer)",
        "n": "n",
    }
    assert list(labels({}, {"threads": 2, "precision": "bfloat16"}).values())[:2] == [
        "m, 32-bit (threads=8)",
        "m, 16-bit bfloat (threads=2)",
    ]
    assert list(labels({}, {"temperature": 0}).values())[:2] == ["m", "m (temperature=0.0)"]


def test_each_variant_has_a_colour_of_its_own():
    run = made_run([made_round(id_, (20, 4, 1), 1, 10) for id_ in ("m", "m#2", "m#3", "n")])
    run.models["m#2"].model = run.models["m#3"].model = "m"
    colours = [row.colour for row in rows_at(series_of(run), (20, 4, 1), ["m", "n"])]
    assert len(set(colours)) == 4
    assert [colours[0], colours[3]] == [colour_of(model, "mn") for model in "mn"]


def with_variants(spec, *changes):
    return replace(spec, entries=tuple(spec.entries[0].with_values(nested(c)) for c in changes))


def finished(workspace, spec):
    run = begin(workspace, spec)
    assert run.job.wait(600) and run.result.status == "finished"
    return verdict_on(workspace, run.result, spec.needs)


def test_a_speed_test_and_an_evaluation_hold_one_model_on_both_engines(models, tmp_path, started):
    def engines_started():
        names = [name for name in started if name.endswith("engine")]
        started.clear()
        return names

    entry = described(models.tiny, label="Tiny", generation={"max_new_tokens": 4})
    both, labels = [{}, {"backend": "transformers"}], ["Tiny (dashinfer)", "Tiny (transformers)"]
    with closing(Workspace(write_catalog(tmp_path, {"tiny": entry}))) as workspace:
        grid = Grid((40,), (4,), (1,), rounds=3)
        test = run_to_end(workspace, ["tiny"], grid, variants={"tiny": both})
        assert engines_started() == ["dashinfer engine", "transformers engine"]
        test = workspace.speed_tests.store.get(test.id)
        assert "".join(round_.records[0].backend[0] for round_ in test.rounds) == "dt" + "td" + "dt"
        assert [series.name for series in series_of(test)] == labels
        assert [
            (row["model"], row["variant"], row["backend"], row["requests"], row["errors"])
            for row in run_summary(test, Limits())["rows"]
        ] == [("tiny", "tiny", "dashinfer", 3, 0), ("tiny", "tiny#2", "transformers", 3, 0)]
        assert len(Plan.of(test).entries(workspace.catalog())) == 2  # For Repeat.

        spec = spec_for(workspace, numbered(3), ["tiny"], Needs(0, wait_s=600))
        verdict = finished(workspace, with_variants(spec, *both))
        assert engines_started() == ["dashinfer engine", "transformers engine"]
    summary = document(verdict)["summary"]
    assert [(row["model"], row["label"], row["backend"], row["answered"]) for row in summary] == [
        ("tiny", labels[0], "dashinfer", 3),
        ("tiny", labels[1], "transformers", 3),
    ]
    for assessment in verdict.assessments:
        assert {record.backend for record in assessment.speed.cell.records} == {
            assessment.card.backend
        }
    assert "Run Tiny (dashinfer), the smallest" in str(sentences.headline(verdict))  # In memory.


def test_other_threads_cost_a_speed_test_and_no_new_answers(scripted_workspace, scripted):
    spec = spec_for(scripted_workspace, numbered(4), needs=Needs(wait_s=60))
    verdict = finished(
        scripted_workspace, with_variants(spec, {"threads": 1}, {"threads": 2}, {"threads": 2})
    )
    assert [assessment.variant.label for assessment in verdict.assessments] == [
        "a (threads=1)",
        "a (threads=2)",
    ]
    assert [len(assessment.card.answered) for assessment in verdict.assessments] == [4, 4]
    assert len({assessment.speed.run.id for assessment in verdict.assessments}) == 2
    assert sum(not request.measuring for _, request in scripted.requests) == 4


def test_a_renamed_model_keeps_its_answers_under_its_new_name(
    scripted_workspace, scripted, tmp_path
):
    evaluate(scripted_workspace, numbered(2))
    write_catalog(tmp_path, {"z": {"backend": "scripted", "source": {"path": "a"}}})
    (card,) = evaluate(scripted_workspace, numbered(2), "z").evidence.cards
    assert len(scripted.requests) == 2 and {mark.record.model for mark in card.marks} == {"z"}


def test_an_engine_goes_once_the_catalogue_no_longer_has_it(scripted_workspace, scripted, tmp_path):
    workspace = scripted_workspace
    chat(workspace, "hi"), chat(workspace, "hi", "b"), chat(workspace, "hi", "c")
    scripted.log.clear()
    content = workspace.catalog_store.content()
    workspace.catalog_store.replace(content, content.replace(b'"path": "a"', b'"path": "other"'))
    assert scripted.log == [("close", "a")]
    write_catalog(tmp_path, {"c": {"backend": "scripted", "source": {"path": "c"}}})  # By hand.
    chat(workspace, "hi", "c")
    assert scripted.log == [("close", "a"), ("close", "b")]


def test_a_reply_that_waited_through_an_edit_leaves_no_obsolete_engine(
    scripted_workspace, scripted
):
    workspace = scripted_workspace
    scripted.may_finish.clear()
    conversation = workspace.new_conversation([Column("a"), Column("b")])
    conversation.ask("hi", workspace.catalog())
    wait_for(lambda: scripted.requests)
    content = workspace.catalog_store.content()
    workspace.catalog_store.replace(content, content.replace(b'"path": "b"', b'"path": "other"'))
    scripted.may_finish.set()
    assert conversation.wait(60) and scripted.log == [("load", "a"), ("load", "b"), ("close", "b")]


def test_a_speed_test_leaves_only_the_catalogues_variant_loaded(scripted_workspace):
    workspace = scripted_workspace
    run_to_end(workspace, variants={"a": [{}, {"max_batch": 2}]})
    saved = workspace.catalog().entry("a")
    assert workspace.registry.engines_of(saved) == [workspace.registry.loaded(saved)]


@pytest.fixture
def failing(scripted, monkeypatch):
    """Models fall back on `spare` as they load, until `mended` is given something."""
    spare, mended, load = ScriptedBackend.fresh(), [], scripted.load

    def load_if_mended(self, job, room):
        if not mended:
            raise Unavailable(msg("It failed its check."), lambda: mended)
        load(self, job, room)

    spare.name, scripted.fallback, scripted.load = "spare", "spare", load_if_mended
    monkeypatch.setitem(BACKENDS, "spare", spare)
    return spare, mended


def test_figures_belong_to_the_engine_that_ran(scripted_workspace, scripted, failing):
    (spare, mended), workspace, needs = failing, scripted_workspace, Needs(wait_s=60)

    def on_the_page():
        draft = workspace.evaluations.evaluation_for(
            spec_for(workspace, numbered(4), "a", needs), "local", {}
        )
        (assessment,) = verdict_on(workspace, draft, needs, linked_only=False).assessments
        return len(assessment.card.answered), bool(assessment.speed)

    knowing(scripted, a=4), knowing(spare, a=1)
    (first,) = evaluate(workspace, numbered(4), needs=needs).assessments
    assert (first.card.backend, first.speed.cell.backend, first.card.rate.passed) == (
        "spare",
        "spare",
        1,
    )
    assert (
        workspace.registry.preview(workspace.catalog().entry("a"), Job()).variant.backend == "spare"
    )
    assert on_the_page() == (4, True)
    spare.requests.clear()
    assert evaluate(workspace, numbered(4), needs=needs).assessments[0].speed == first.speed
    assert spare.requests == []

    mended.append(True)
    assert on_the_page() == (0, False)
    (later,) = evaluate(workspace, numbered(4), needs=needs).assessments
    assert (later.card.backend, later.speed.cell.backend, later.card.rate.passed) == (
        "scripted",
        "scripted",
        4,
    )


def test_a_fallback_shares_an_engine_and_alone_says_why(scripted_workspace, failing):
    registry, entry = scripted_workspace.registry, scripted_workspace.catalog().entry("a")
    fallen, chosen = (
        reply(registry, entry),
        reply(registry, entry.with_values({"backend": "spare"})),
    )
    assert failing[0].log == [("load", "a")] and chosen.notices == []
    assert str(*fallen.notices) == "Running on spare. It failed its check."
    assert scripted_workspace.model_manager.status(entry).engine == "spare"
    scripted_workspace.model_manager.unload(entry)
    assert scripted_workspace.model_manager.status(entry).state == "ready"


def test_a_speed_test_labels_variants_by_what_really_ran(scripted_workspace, failing):
    test = run_to_end(scripted_workspace, variants={"a": [{}, {"backend": "spare"}]})
    assert [(series.name, series.cells[20, 4, 1].backend) for series in series_of(test)] == [
        ("a (a)", "spare"),
        ("a (a#2)", "spare"),
    ]


def test_once_dashinfer_can_be_installed_the_figures_of_its_fallback_decide_nothing(
    models, tmp_path, monkeypatch, own_conversions
):
    def engines():
        (assessment,) = evaluate(workspace, numbered(2), "m", Needs(0, wait_s=600)).assessments
        return {
            r.backend
            for r in (*assessment.speed.cell.records, *(m.record for m in assessment.card.marks))
        }

    runtime = own_conversions / "runtime"
    runtime.rename(tmp_path / "installed")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    entry = described(models.tiny, generation={"max_new_tokens": 4})
    with closing(Workspace(write_catalog(tmp_path, {"m": entry}))) as workspace:
        assert engines() == {"llamacpp"}
        shutil.rmtree(runtime)
        (tmp_path / "installed").rename(runtime)
        assert engines() == {"dashinfer"}
