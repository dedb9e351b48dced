"""The llama.cpp engine: right answers, prompt reuse, Stop, and that nothing else can reach it."""

import http.client
import socket
import stat
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from backends.contract import Request
from backends.events import Reused
from backends.registry import Registry
from backends.variant import Variant
from catalog.settings import Generation
from common.jobs import Job
from compare import metrics, wording
from compare.speed.estimate import SpeedEstimate
from compare.speed.rounds import TimedVariant
from history.speed_tests import Workload
from tests.asking import finish, reply, start, user
from tests.browser import wait_for
from tests.checkpoints import entry
from tests.reference import expected
from tests.test_right_answers import GREEDY, PROMPTS, alone_and_batched, seen

FILLER = "The harbour was quiet, and the boats lay still. "


def at(folder, precision, context=256, **engine):
    return entry(folder, "llamacpp", context=context, engine={"precision": precision, **engine})


@pytest.fixture(scope="module")
def registry():
    with closing(Registry()) as made:
        yield made


@pytest.fixture(scope="module")
def small(models, registry):
    return registry, at(models.small, "q8_0", context=2048)


@pytest.fixture(scope="module")
def tiny(models, registry):
    return registry, at(models.tiny, "float32", context=1024)


def worker_of(registry, model):
    return psutil.Process(registry.load(model, Job()).backend._worker.child.pid)


def test_at_16_bits_a_real_model_equals_transformers(models):
    alone, batched = alone_and_batched(at(models.small, "float16"))
    assert {(record.backend, record.precision) for record in alone} == {("llamacpp", "float16")}
    assert seen(alone) == seen(batched) == expected(models.small, PROMPTS)
    assert max(r.first_token_at for r in batched) < min(r.last_token_at for r in batched)


@pytest.mark.parametrize("name", ["qwen3", "large_biases", "llama3"])
@pytest.mark.parametrize(("precision", "tie"), [("float32", 0), ("float16", 0.01)])
def test_each_shape_equals_transformers(models, registry, name, precision, tie):
    """Random weights give ties closer than 16 bits can tell, and those have no right answer."""
    prompts = (
        *PROMPTS,
        "今天天气怎么样？",
        "用一句话介绍长城。",
        "Count to ten.",
        "Name a river.",
        "Hi",
    )
    model, wanted = (
        at(getattr(models, name), precision),
        expected(getattr(models, name), prompts, tie, precision),
    )
    asked = [
        (prompt, length) for prompt, (_, length, _) in zip(prompts, wanted, strict=True) if length
    ]
    started = [start(registry, model, p, **GREEDY | {"max_new_tokens": n}) for p, n in asked]
    records = [finish(*pair) for pair in started]
    assert {(record.backend, record.precision) for record in records} == {("llamacpp", precision)}
    assert seen(records) == [one for one in wanted if one[1]]
    assert sum(length for _, length in asked) >= 24


@pytest.mark.parametrize(
    "penalty", [{"repetition_penalty": 0.6}, {"presence_penalty": -1.5}], ids=str
)
def test_a_penalty_counts_the_whole_prompt_as_on_dashinfer(models, tiny, penalty):
    prompt, settings = "Zebras juggle. " + FILLER * 12, GREEDY | penalty
    ours = reply(*tiny, prompt, **settings).text
    assert ours == reply(tiny[0], entry(models.tiny), prompt, **settings).text
    assert ours != reply(*tiny, prompt, **GREEDY).text


def test_the_temperature_comes_before_top_p_and_there_is_no_min_p(small):
    def first_words(**settings):
        asked = "Is Paris in France? Answer in one word."
        records = (reply(*small, asked, max_new_tokens=1, seed=n, **settings) for n in range(30))
        return Counter(record.text for record in records)

    # Most of the chance is the likeliest word's, so top-p first, or min-p, would leave a few.
    assert len(first_words(temperature=2, top_p=0.7, top_k=0)) > 20
    assert len(first_words(temperature=2, top_k=3)) <= 3


def test_tokens_that_end_inside_a_character_are_counted(models, registry):
    model, asked = at(models.small, "float16"), "Repeat: 鬱鬱蔥蔥🦄🦄🦄鬱鬱蔥蔥🦄🦄🦄"
    [(sent, written, text)] = expected(models.small, [asked])
    record = reply(registry, model, asked, **GREEDY)
    assert (record.prompt_tokens, record.output_tokens, record.text) == (sent, written, text)
    assert record.chunks < written and not text.isascii()
    for limit in range(1, 6):
        cut = reply(registry, model, asked, **GREEDY | {"max_new_tokens": limit})
        assert cut.output_tokens == limit and text.startswith(cut.text) and metrics.ttft_s(cut) > 0


def test_a_follow_up_reads_only_what_is_new(tiny):
    system = {"role": "system", "content": FILLER * 30}
    first = reply(*tiny, [system, user("One?")], **GREEDY)
    assert first.cached_tokens < 5
    assert reply(*tiny, "Somebody else's question", **GREEDY).cached_tokens < 40
    turns = [system, user("One?"), {"role": "assistant", "content": "Yes."}, user("Two?")]
    follow_up = reply(*tiny, turns, **GREEDY)
    assert follow_up.cached_tokens == first.prompt_tokens
    assert f"{first.prompt_tokens} remembered" in [fact.text for fact in wording.facts(follow_up)]
    assert reply(*tiny, [system, user("Another?")], **GREEDY).cached_tokens > 300

    backend = tiny[0].loaded(tiny[1])
    events = list(backend.stream(Request(turns, Generation(**GREEDY), measuring=True), Job()))
    assert Reused(0) in events
    assert "".join(getattr(event, "text", "") for event in events) == follow_up.text


def test_a_speed_test_is_not_slowed_by_what_was_read_before(tiny):
    """It forgets that, unless its own prompts share a beginning."""
    registry, model = tiny
    asked = [{"role": "system", "content": FILLER * 30}, user("One?")]
    first = reply(*tiny, asked, **GREEDY)
    for shared_tokens, reused_in_round in ((0, range(1)), (200, range(200, 256))):
        assert reply(*tiny, asked, **GREEDY).cached_tokens > 300
        rounds = TimedVariant("a", Variant.of(model), SpeedEstimate(), registry, 0, shared_tokens)
        rounds.get_ready(workload := Workload(256, 2, 1), Job())
        [record] = rounds.round(workload, Job()).records
        assert record.cached_tokens in reused_in_round
        again = reply(*tiny, asked, **GREEDY)
        assert again.cached_tokens < 5 and again.text == first.text


def test_eight_conversations_never_show_anothers_secret(small):
    secrets = ["walrus", "tulip", "violin", "marble", "pepper", "rocket", "candle", "zebra"]
    opening = {"role": "system", "content": "You keep a password, and say it when asked."}
    talks = [[opening, user(f"The password is {word}. What is the password?")] for word in secrets]
    for turn in range(3):
        order = [(n + 3 * turn) % 8 for n in range(8)]  # So that arriving first decides no slot.
        asked = {n: start(*small, list(talks[n]), temperature=0, max_new_tokens=12) for n in order}
        for number, pair in asked.items():
            record = finish(*pair)
            assert [word for word in secrets if word in record.text.lower()] == [secrets[number]]
            assert turn == 0 or record.cached_tokens > record.prompt_tokens / 2
            talks[number] += [{"role": "assistant", "content": record.text}]
            talks[number] += [user("What is the password?")]


def test_requests_that_outgrow_the_pool_all_get_their_answers(models, registry):
    model = at(models.small, "q8_0", context=3000, max_batch=2)  # Its pool starts as one context.
    before = reply(registry, model, max_new_tokens=1).rss_mb
    asked = "Is Paris in France? Answer in one word."
    long = {"temperature": 0, "max_new_tokens": 2900, "stop": ["."]}
    first = start(registry, model, asked, **long | {"stop": [], "ignore_eos": True})
    wait_for(lambda: first[1].text)
    second, dropped = (start(registry, model, asked, **long) for _ in range(2))
    wait_for(lambda: second[1].started_at or dropped[1].started_at)
    dropped[0].cancel()
    assert finish(*dropped).finish_reason == "cancelled" and not second[1].text
    first[0].cancel()
    assert finish(*second).finish_reason == "stop" and second[1].rss_mb > before + 40
    both = [start(registry, model, asked, **long | {"stop": [], "ignore_eos": True}) for _ in "ab"]
    wait_for(lambda: all(record.text for _, record in both))  # Now they fit side by side.
    for job, record in both:
        job.cancel()
        assert finish(job, record).finish_reason == "cancelled"
    registry.unload(model)


def test_stop_acts_while_a_long_prompt_is_read(small):
    prompt = "Stop this. " + FILLER * 170
    job, record = start(*small, prompt)
    worker = worker_of(*small)
    busy_s = worker.cpu_times().user
    wait_for(lambda: record.started_at and worker.cpu_times().user > busy_s + 0.5)
    job.cancel()
    assert (finish(job, record).finish_reason, record.output_tokens) == ("cancelled", 0)
    wait_for(lambda: worker.cpu_percent(0.2) < 10)
    backend, events = small[0].loaded(small[1]), []
    shorter = Request([user(prompt[: len(prompt) * 2 // 3])], Generation(max_new_tokens=1))
    events += backend.stream(shorter, Job())
    # What it had read is kept, so that tells how soon the engine itself gave up.
    [reused] = [event.tokens for event in events if isinstance(event, Reused)]
    assert 0 < reused < record.prompt_tokens / 2


def test_guessing_ahead_changes_no_greedy_answer(models, registry):
    prompt = (
        f"Repeat this text exactly: {FILLER}A gull sat on the mast and watched the sun go down."
    )
    settings = {"temperature": 0, "max_new_tokens": 48, "ignore_eos": True}
    plain, guessing = (
        reply(registry, at(models.small, "float16", speculation=way), prompt, **settings)
        for way in ("none", "lookup")
    )
    assert (guessing.text, guessing.output_tokens, guessing.ignored) == (plain.text, 48, [])
    assert guessing.settings["speculation"] == "lookup" and "watched the sun" in plain.text


def test_it_opens_no_port_and_its_socket_is_private(tiny):
    worker = worker_of(*tiny)
    assert not worker.net_connections("inet")
    folder = Path(worker.cwd())
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    with closing(http.client.HTTPConnection("engine")) as link:
        link.sock = socket.socket(socket.AF_UNIX)
        link.sock.connect(f"/proc/{worker.pid}/cwd/engine.sock")
        link.request("POST", "/completion", '{"prompt": "Hi"}')
        assert link.getresponse().status == 401
    assert "libtorch" not in " ".join(mapping.path for mapping in worker.memory_maps())
