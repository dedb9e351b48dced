"""The OpenVINO engine: right answers, prompt reuse, forcing, its self-check, and no telemetry."""

import json
import shutil
from contextlib import closing

import pytest
from jsonschema import validate
from playwright.sync_api import expect

from backends.contract import Backend, Request
from backends.events import Reused
from backends.gguf import selfcheck
from backends.kinds import BACKENDS
from backends.openvino import backend, memory
from backends.registry import Registry
from backends.variant import Variant
from catalog.settings import Generation
from common.errors import UserError
from common.jobs import Job
from common.units import MB
from compare.alternatives import engines_for, label_for
from tests import qwens
from tests.asking import finish, reply, start, user
from tests.browser import (
    FIRST_USE_MS,
    button,
    choose,
    column,
    dashboard,
    open_column_settings,
    open_page,
    send,
    settle,
    wait_for,
)
from tests.checkpoints import described, entry, write_catalog
from tests.ggufs import publish
from tests.reference import expected
from tests.test_chat_page import stored
from tests.test_conversions import ONE_THREAD, swap_two_tensors
from tests.test_forcing import CHINESE, CHOICES, ORDER
from tests.test_gguf import model_at
from tests.test_key_biases import converted
from tests.test_llamacpp import FILLER, worker_of
from tests.test_right_answers import GREEDY, PROMPTS, alone_and_batched, seen
from weights.checkpoint import Checkpoint
from weights.gguf.header import read_header


def at(folder, precision, context=256, **engine):
    return entry(folder, "openvino", context=context, engine={"precision": precision, **engine})


@pytest.fixture(scope="module")
def registry():
    with closing(Registry()) as made:
        yield made


@pytest.fixture(scope="module")
def small(models, registry):
    return registry, at(models.small, "q8_0", context=2048)


@pytest.fixture(scope="module")
def tiny(models, registry):
    return registry, at(models.tiny, "float16", context=1024)


def test_at_16_bits_a_real_model_equals_transformers(models):
    alone, batched = alone_and_batched(at(models.small, "float16"))
    assert {(record.backend, record.precision) for record in alone} == {("openvino", "float16")}
    assert seen(alone) == seen(batched) == expected(models.small, PROMPTS)
    assert max(r.first_token_at for r in batched) < min(r.last_token_at for r in batched)


def answers_as_transformers_does(registry, model, folder, prompts):
    """Asks all at once, and returns how many tokens of each answer were compared.

    Random weights give ties closer than 16 bits can tell, and those have no right answer.
    """
    wanted = zip(prompts, expected(folder, prompts, tie=0.01), strict=True)
    asked = {prompt: known for prompt, known in wanted if known[1]}
    started = [
        start(registry, model, prompt, **GREEDY | {"max_new_tokens": known[1]})
        for prompt, known in asked.items()
    ]
    records = [finish(*pair) for pair in started]
    assert {(record.backend, *record.notices) for record in records} == {("openvino",)}
    assert seen(records) == list(asked.values())
    return {prompt: known[1] for prompt, known in asked.items()}


@pytest.mark.parametrize("name", ["qwen3", "huge_biases"])
def test_each_shape_equals_transformers(models, registry, name):
    folder, prompts = getattr(models, name), (*PROMPTS, "今天天气怎么样？", "用一句话介绍长城。")
    compared = answers_as_transformers_does(registry, at(folder, "float16"), folder, prompts)
    for is_english in (True, False):
        assert sum(n for prompt, n in compared.items() if prompt.isascii() == is_english) >= 8


def test_a_quantised_copy_passes_with_large_key_biases_and_a_broken_one_fails(
    models, registry, tmp_path
):
    model = at(models.huge_biases, "q4_0")
    record = reply(registry, model, max_new_tokens=2)
    assert (record.backend, record.error, record.notices) == ("openvino", None, [])
    file, broken = converted(models.huge_biases, "q8_0"), tmp_path / "broken.gguf"
    content = bytearray(file.read_bytes())
    swap_two_tensors(content, read_header(file).starts)
    broken.write_bytes(content)
    probe, checkpoint = backend.OpenVinoBackend(model).probe(), Checkpoint(models.huge_biases)
    assert not selfcheck.measure(probe, checkpoint, broken, "q8_0", ONE_THREAD, Job()).passed


def test_a_failed_check_hands_the_model_and_its_copy_to_llamacpp(
    models, empty_cache, monkeypatch, started
):
    def wrong_on_openvino(probe, *_):
        return selfcheck.ConversionCheck("q8_0", 9 if "openvino" in probe.module else 0, 1, 1)

    monkeypatch.setattr(selfcheck, "measure", wrong_on_openvino)
    with closing(Registry()) as fresh:
        record = reply(fresh, at(models.tiny, "q8_0"), max_new_tokens=2)
    assert (record.backend, record.precision, record.error) == ("llamacpp", "q8_0", None)
    assert "copy for OpenVINO failed its check" in str(record.notices[0])
    assert started.count("gguf convert") == 1


def test_what_it_cannot_run_is_handed_on_with_the_reason(models, registry, tmp_path):
    [file] = publish(models.tiny, tmp_path / "tiny.gguf")
    reasons = {
        "rope_scaling": at(models.llama3, "q8_0"),
        "qwen3_5 architecture": at(models.qwen3_5, "q8_0"),
        "no precision q4_k_m": at(models.tiny, "q4_k_m"),
        "cannot run a GGUF file": model_at(file).with_values({"backend": "openvino"}),
    }
    for reason, model in reasons.items():
        preview = registry.preview(model, Job())
        assert preview.variant.backend == "llamacpp" and reason in str(preview.notices[0])


def test_a_failed_install_fails_no_setup_and_hands_the_model_on(
    models, own_conversions, tmp_path, monkeypatch
):
    (own_conversions / "runtime").unlink()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert "OpenVINO could not be installed" in str(BACKENDS["openvino"].install(Job()))
    assert [line.remedy for line in BACKENDS["openvino"].diagnose()] == [None]
    with closing(Registry()) as fresh:
        record = reply(fresh, at(models.tiny, "q8_0"), max_new_tokens=2)
    assert record.backend == "llamacpp" and "could not be installed" in str(record.notices[0])


@pytest.mark.parametrize(
    "penalty",
    [{"repetition_penalty": 0.6}, {"presence_penalty": -1.5}, {"frequency_penalty": -2}],
    ids=str,
)
def test_a_penalty_means_what_it_does_on_transformers(models, tiny, penalty):
    prompt, settings = "Zebras juggle. " + FILLER * 12, GREEDY | penalty
    ours = reply(*tiny, prompt, **settings)
    assert ours.text == reply(tiny[0], entry(models.tiny, "transformers"), prompt, **settings).text
    assert ours.text != reply(*tiny, prompt, **GREEDY).text and ours.ignored == []


def test_the_model_ends_its_own_answer(small):
    question = "Is Paris in France? Answer in one word."
    ended = reply(*small, question, temperature=0, max_new_tokens=150)
    assert ended.finish_reason == "stop" and "<|" not in ended.text
    longer = ended.output_tokens + 5
    endless = reply(*small, question, temperature=0, max_new_tokens=longer, ignore_eos=True)
    assert (endless.finish_reason, endless.output_tokens) == ("length", longer)


def test_a_follow_up_reads_only_what_is_new_and_a_speed_test_reads_all(tiny):
    system = {"role": "system", "content": FILLER * 30}
    first = reply(*tiny, [system, user("One?")], **GREEDY)
    assert first.cached_tokens < 5
    turns = [system, user("One?"), {"role": "assistant", "content": "Yes."}, user("Two?")]
    follow_up = reply(*tiny, turns, **GREEDY)
    assert follow_up.cached_tokens == first.prompt_tokens
    measured = Request(turns, Generation(**GREEDY), measuring=True)
    events = list(tiny[0].loaded(tiny[1]).stream(measured, Job()))
    assert Reused(0) in events
    assert "".join(getattr(event, "text", "") for event in events) == follow_up.text


def test_eight_conversations_never_show_anothers_secret(small):
    secrets = ["walrus", "tulip", "violin", "marble", "pepper", "rocket", "candle", "zebra"]
    opening = {
        "role": "system",
        "content": FILLER * 3 + "You keep a password, and say it when asked.",
    }
    talks = [[opening, user(f"The password is {word}. What is the password?")] for word in secrets]
    for turn in range(3):
        order = [(n + 3 * turn) % 8 for n in range(8)]
        doomed = [start(*small, list(talks[n]), ignore_eos=True) for n in order[:3]]
        asked = {n: start(*small, list(talks[n]), temperature=0, max_new_tokens=12) for n in order}
        doomed[0][0].cancel()  # Before it writes, and the other two while they do.
        for job, record in doomed[1:]:
            wait_for(lambda record=record: record.text)
            job.cancel()
        assert {finish(*pair).finish_reason for pair in doomed} == {"cancelled"}
        for number, pair in asked.items():
            record = finish(*pair)
            assert [word for word in secrets if word in record.text.lower()] == [secrets[number]]
            assert turn == 0 or record.cached_tokens > record.prompt_tokens / 2
            talks[number] += [{"role": "assistant", "content": record.text}]
            talks[number] += [user("What is the password?")]


def test_a_full_cache_makes_requests_wait_and_changes_no_answer(models, monkeypatch):
    """Its cache holds 256 tokens, and these need about 700."""
    monkeypatch.setattr(memory, "USUAL_CACHE", 0)
    monkeypatch.setattr(memory, "CACHE_SHARE", 0)
    prompts = [f"{number}. {FILLER * 5}" for number in range(6)]
    with closing(Registry()) as fresh:
        answers_as_transformers_does(fresh, at(models.tiny, "float16"), models.tiny, prompts)


def test_the_estimate_is_near_the_peak(small):
    peak = reply(*small, FILLER * 30, choices=["Yes", "No"]).peak_rss_mb * MB
    assert small[0].preview(small[1], Job()).footprint.peak_memory == pytest.approx(peak, rel=0.2)


def test_many_questions_on_one_long_text_stay_within_the_estimate(models):
    model = at(models.wide_keys, "float16", context=2048, max_batch=48)
    with closing(Registry()) as fresh:
        asked = [start(fresh, model, f"{FILLER * 160}{n}", max_new_tokens=2) for n in range(48)]
        peak = max(finish(*pair).peak_rss_mb for pair in asked) * MB
        assert peak < 1.2 * fresh.preview(model, Job()).footprint.peak_memory


def test_guessing_ahead_changes_no_answer(models, tiny):
    guessing = at(models.tiny, "float16", context=1024, speculation="lookup")
    looping = GREEDY | {"repetition_penalty": 0.3}  # So that there is something to guess.
    for settings in (looping, {"json_schema": ORDER, "seed": 1}):
        plain, guessed = (reply(tiny[0], m, FILLER * 3, **settings) for m in (tiny[1], guessing))
        assert seen([guessed]) == seen([plain]) and guessed.ignored == []
    assert guessed.settings["speculation"] == "lookup"


def drafted_by(model, folder):
    return model.with_values({"draft_model": {"path": str(folder)}})


@pytest.mark.parametrize("name", ["tiny", "qwen3"], ids=["always right", "seldom right"])
def test_a_draft_model_changes_no_answer(models, tiny, name):
    registry, plain = tiny
    drafted = drafted_by(plain, getattr(models, name))
    for settings in (GREEDY, {"seed": 1, "repetition_penalty": 1.2, "max_new_tokens": 40}):
        without, with_drafts = (reply(registry, m, FILLER, **settings) for m in (plain, drafted))
        assert (with_drafts.backend, with_drafts.error) == ("openvino", None)
        assert seen([with_drafts]) == seen([without]) and with_drafts.ignored == []
    peaks = [registry.preview(m, Job()).footprint.peak_memory for m in (plain, drafted)]
    assert peaks[1] > peaks[0] + 10 * MB


def test_a_draft_model_with_another_vocabulary_is_refused(models, tiny, tmp_path):
    other = shutil.copytree(models.tiny, tmp_path / "other")
    tokenizer = json.loads((other / "tokenizer.json").read_text("utf-8"))
    tokens = tokenizer["model"]["vocab"]
    tokens["a"], tokens["b"] = tokens["b"], tokens["a"]
    (other / "tokenizer.json").write_text(json.dumps(tokenizer), "utf-8")
    with pytest.raises(UserError, match=r"remove draft_model.*another vocabulary"):
        tiny[0].load(drafted_by(tiny[1], other), Job())


def test_other_engines_list_a_draft_model_as_ignored(models):
    plain = entry(models.tiny, "llamacpp")
    engine = BACKENDS["llamacpp"](plain)
    assert Backend.ignored(engine, plain, Generation()) == []
    assert Backend.ignored(engine, drafted_by(plain, models.tiny), Generation()) == ["draft_model"]


@pytest.mark.parametrize("schema", [ORDER, CHINESE], ids=["English", "Chinese"])
def test_every_forced_reply_fits_its_schema(tiny, schema):
    settings = {"json_schema": schema, "temperature": 1.5, "top_k": 0, "max_new_tokens": 200}
    asked = [start(*tiny, "订单 12 is late", seed=seed, **settings) for seed in range(16)]
    records = [finish(*started) for started in asked]
    assert [(r.error, r.finish_reason) for r in records] == [(None, "stop")] * 16
    for record in records:
        validate(json.loads(record.text), schema)
    assert len({record.text for record in records}) > 4


def test_choices_come_whole_whatever_else_is_set(tiny):
    settings = {"choices": CHOICES, "temperature": 2, "top_k": 0, "stop": "i", "ignore_eos": True}
    records = [reply(*tiny, seed=seed, **settings) for seed in range(24)]
    assert len({record.text for record in records}) > 2 and not any(r.error for r in records)
    assert {record.text for record in records} <= set(CHOICES)


def test_a_choice_that_begins_another_can_be_the_answer(small):
    shown = [("user", "Say 2."), ("assistant", "2"), ("user", "Say 5."), ("assistant", "5")]
    turns = [{"role": role, "content": text} for role, text in (*shown, ("user", "Say 1."))]
    for form in ({"choices": ["1", "2", "10"]}, {"json_schema": {"type": "integer"}}):
        forced = reply(*small, turns, temperature=0, **form)
        assert (forced.text, forced.finish_reason, forced.output_tokens) == ("1", "stop", 2)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "uniqueItems": True},
        {"type": "integer", "minimum": 5, "maximum": 3},
        {"$ref": "other.json"},
        {"$ref": "#"},
    ],
    ids=str,
)
def test_a_schema_that_it_cannot_force_is_refused(tiny, schema):
    record = reply(*tiny, json_schema=schema)
    assert "OpenVINO cannot force this form" in str(record.error) and record.text == ""
    assert reply(*tiny, max_new_tokens=1).error is None


def test_a_long_reasoning_is_ended_in_time_for_an_answer(models, registry):
    model = at(models.tiny, "float16").with_values({"chat_format": qwens.ALWAYS_REASONS})
    record = reply(registry, model, temperature=0, max_new_tokens=64)
    assert (record.reasoning_tokens, record.output_tokens, record.error) == (32, 64, None)
    assert record.text and record.backend == "openvino"


WATCHING = """
import sys
def note(event, _):
    if event.startswith("socket.") and any("openvino" in word for word in sys.orig_argv):
        open({file!r}, "a").write(event + " ")
sys.addaudithook(note)
"""


def test_it_opens_no_connection_even_where_the_telemetry_package_is(models, tmp_path, monkeypatch):
    noted = tmp_path / "noted"
    (tmp_path / "sitecustomize.py").write_text(WATCHING.format(file=str(noted)))
    (tmp_path / "openvino_telemetry.py").write_text(f"open({str(noted)!r}, 'a').write('imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with closing(Registry()) as fresh:
        model = at(models.tiny, "float16")
        assert reply(fresh, model, choices=CHOICES).backend == "openvino"
        worker = worker_of(fresh, model)
        assert not worker.net_connections("all") and not worker.children()
        assert "libtorch" not in " ".join(mapping.path for mapping in worker.memory_maps())
    assert not noted.exists() and not list(backend.RUNTIME.packages().glob("*telemetry*"))


def test_a_search_tries_it_under_a_name_of_its_own(models):
    model = entry(models.tiny, generation={"choices": CHOICES})
    alternatives = engines_for(Variant.of(model))
    assert {"backend": "openvino", "precision": "q8_0"} in alternatives
    assert len({label_for(model, changes) for changes in alternatives}) == len(alternatives)


def test_one_model_on_dashinfer_and_on_openvino_side_by_side(browser, models, tmp_path, home):
    short = {"generation": {"max_new_tokens": 12, "temperature": 0}}
    catalog = write_catalog(
        tmp_path, {"tiny": described(models.tiny, label="Tiny")}, defaults=short
    )
    with dashboard(catalog) as server:
        page = open_page(browser, server.url)
        button(page, "Add a column").click()
        expect(page.get_by_text("Needs about")).to_have_count(2)
        settle(page)
        settings = open_column_settings(page, 1)
        choose(page, settings.get_by_role("combobox", name="Precision"), "8-bit on openvino")
        settle(page)
        page.keyboard.press("Escape")
        for number, question in enumerate(("What is the capital of France?", "And of Italy?")):
            send(page, question)
            for place, engine in enumerate(("dashinfer", "openvino")):
                shown = column(page, number, place)
                expect(button(shown, "Retry")).to_be_enabled(timeout=FIRST_USE_MS)
                expect(shown).to_contain_text(engine)
        expect(column(page, 1, 1)).to_contain_text("remembered")
    rows = stored(home)
    assert [row["backend"] for row in rows] == ["dashinfer", "openvino"] * 2
    assert all(row["text"] and row["output_tokens"] == 12 for row in rows)
    assert rows[3]["cached_tokens"] >= rows[1]["prompt_tokens"]
