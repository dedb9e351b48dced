"""The real engines, on a tiny model: settings, limits, queueing, Stop and death."""

import os
import signal
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import pytest

from backends.host import machine
from backends.registry import Registry
from compare import metrics
from tests.asking import finish, reply, start, user
from tests.browser import ROOT, has_ended, wait_for
from tests.checkpoints import entry

ENDLESS = {"max_new_tokens": 4000, "ignore_eos": True}


@pytest.fixture(scope="module", params=["dashinfer", "llamacpp", "openvino", "transformers"])
def engine(request, models):
    with closing(Registry()) as registry:
        precision = "float16" if request.param == "openvino" else "float32"
        settings = {"max_batch": 2, "precision": precision}
        model = entry(models.tiny, request.param, context=4096, engine=settings)
        assert reply(registry, model, max_new_tokens=1).backend == request.param
        yield registry, model


def text(engine, prompt="Hello", **settings):
    record = reply(*engine, prompt, **{"max_new_tokens": 24, "seed": 1, **settings})
    assert record.error is None
    return record.text


def worker_of(engine):
    registry, model = engine
    return psutil.Process(registry.loaded(model)._worker.child.pid)


def test_a_seed_repeats_an_answer_and_an_unset_one_is_recorded(engine):
    first, second = (reply(*engine, max_new_tokens=16) for _ in range(2))
    assert first.seed != second.seed and first.text != second.text
    assert reply(*engine, max_new_tokens=16, seed=first.seed).text == first.text


@pytest.mark.parametrize("narrow", [{"top_k": 1}, {"top_p": 0.01}, {"temperature": 1e-30}], ids=str)
def test_the_narrowest_sampling_is_greedy(engine, narrow):
    assert text(engine, **narrow) == text(engine, temperature=0, seed=2) != text(engine)


@pytest.mark.parametrize("top_k", [0, 2000, 49152, 10**12])
def test_any_top_k_is_safe(engine, top_k):
    assert text(engine, top_k=top_k, temperature=2) != text(engine, top_k=2, temperature=2)


@pytest.mark.parametrize(
    "penalty", [{"repetition_penalty": 0.1}, {"presence_penalty": -2}], ids=str
)
def test_penalties_have_their_effect(engine, penalty):
    assert text(engine, temperature=0, **penalty) != text(engine, temperature=0)


def test_what_an_engine_cannot_do_is_reported(engine):
    record = reply(*engine, temperature=0, max_new_tokens=24, frequency_penalty=-2, thinking=True)
    changed = record.text != text(engine, temperature=0)
    if record.backend in ("dashinfer", "llamacpp"):
        assert (record.ignored, changed) == (["frequency_penalty", "thinking"], False)
    else:
        assert (record.ignored, changed) == (["thinking"], True)


def test_a_stop_text_ends_the_answer_just_before_it(engine):
    whole = text(engine)
    record = reply(*engine, seed=1, max_new_tokens=24, stop=[whole[30:42], "never said"])
    assert (record.text, record.finish_reason) == (whole[:30], "stop")
    assert text(engine, stop=[whole[-5:] + "never said"]) == whole


def test_one_token_has_no_rate(engine):
    record = reply(*engine, max_new_tokens=1)
    assert (record.output_tokens, record.finish_reason) == (1, "length")
    assert metrics.decode_tokens_per_s(record) is None and metrics.ttft_s(record) > 0


def test_the_edge_of_the_context(engine):
    template = reply(*engine, " the", max_new_tokens=1).prompt_tokens - 1
    fits = reply(*engine, " the" * (4094 - template), ignore_eos=True)
    assert (fits.prompt_tokens, fits.output_tokens, fits.finish_reason) == (4094, 2, "length")
    assert "cut to 2 tokens" in str(fits.notices[-1])
    for words in (4095 - template, 3_000_000):
        refusal = str(reply(*engine, " the" * words).error)
        assert "limit is 4094" in refusal and "context_length" in refusal
    assert text(engine)


def test_old_turns_are_dropped_and_the_system_prompt_stays(engine):
    system = {"role": "system", "content": "Be brief."}
    turns = [
        [user(f"{n}" + " word" * 1000), {"role": "assistant", "content": "Yes."}] for n in range(6)
    ]
    messages = [system, *(message for turn in turns for message in turn), user("And?")]
    record = reply(*engine, messages, max_new_tokens=200)
    assert record.messages == [system, *messages[7:]]
    assert "oldest turns (3)" in str(record.notices[0])
    assert reply(*engine, record.messages, max_new_tokens=1).prompt_tokens == record.prompt_tokens


def test_requests_past_the_batch_queue_and_can_be_stopped_there(engine):
    running = [start(*engine, "Hello", **ENDLESS) for _ in range(2)]
    wait_for(lambda: all(record.text for _, record in running))
    (dropped_job, dropped), queued = (start(*engine, "Hello", max_new_tokens=3) for _ in range(2))
    wait_for(lambda: dropped.submitted_at and queued[1].submitted_at)
    dropped_job.cancel()
    assert finish(dropped_job, dropped).finish_reason == "cancelled" and not dropped.started_at
    assert queued[1].started_at is None
    for job, record in running:
        job.cancel()
        assert finish(job, record).finish_reason == "cancelled"
        assert record.text and record.output_tokens < 4000
    assert finish(*queued).output_tokens == 3
    assert queued[1].started_at > min(record.last_token_at for _, record in running)
    assert 0 < metrics.queue_s(queued[1]) < metrics.ttft_s(queued[1])


def test_the_tuned_path_is_the_default(engine):
    if engine[1].backend == "dashinfer":
        worker = worker_of(engine)
        libraries = " ".join(mapping.path for mapping in worker.memory_maps())
        assert "libiomp5.so" in libraries and "libtorch" not in libraries
        assert ("AS_FLASH_THRESH" in worker.environ()) == ("avx512f" in machine.cpu_flags())
    record = reply(*engine, max_new_tokens=1)
    assert record.settings["threads"] == machine.placement(engine[1].engine).threads
    assert record.peak_rss_mb >= record.rss_mb > 50


def test_a_dead_worker_fails_its_reply_and_restarts(engine):
    job, record = start(*engine, "Hello", **ENDLESS)
    wait_for(lambda: record.text)
    worker_of(engine).kill()
    assert finish(job, record).finish_reason == "error" and record.text
    assert "killed" in str(record.error)
    assert text(engine)


def test_the_smallest_context_and_pinned_cpus(models):
    cpu = max(machine.allowed_cpus())
    settings = {"max_batch": 16, "cpus": [cpu], "precision": "bfloat16", "threads": 64}
    model = entry(models.tiny, context=40, engine=settings)
    with closing(Registry()) as registry:
        record = reply(registry, model, ignore_eos=True)
        assert record.prompt_tokens + record.output_tokens == 40
        assert worker_of((registry, model)).cpu_affinity() == [cpu]
    assert record.ignored == ["threads"] + ["precision"] * (not machine.has_bfloat16())


@pytest.mark.parametrize("backend", ["dashinfer", "llamacpp"])
def test_the_model_ends_its_own_answer(models, backend):
    with closing(Registry()) as registry:
        model, question = entry(models.small, backend), "Is Paris in France? Answer in one word."
        ended = reply(registry, model, question, temperature=0, max_new_tokens=150)
        forced = reply(
            registry,
            model,
            question,
            temperature=0,
            max_new_tokens=ended.output_tokens + 5,
            ignore_eos=True,
        )
    assert ended.finish_reason == "stop" and "<|" not in ended.text
    assert (forced.finish_reason, forced.output_tokens) == ("length", ended.output_tokens + 5)


def test_a_worker_that_holds_the_gil_ends_with_its_parent(models):
    """A long warm-up is when a worker cannot notice its closed pipe."""
    script = (
        "import sys; from backends.registry import Registry; from tests.asking import reply;"
        "from tests.checkpoints import entry; reply(Registry(), entry(sys.argv[1], context=8192))"
    )
    parent = subprocess.Popen([sys.executable, "-c", script, models.small], cwd=ROOT)

    def loading():
        for child in psutil.Process(parent.pid).children():
            with suppress(psutil.Error):
                serving = "backends.dashinfer.worker.engine" in child.cmdline()
                if serving and child.memory_info().rss > 400 * 2**20:
                    return child
        return None

    worker = wait_for(loading)
    worker.suspend()  # Now only the kernel can end it.
    os.kill(parent.pid, signal.SIGKILL)
    parent.wait()
    wait_for(lambda: has_ended(worker), seconds=30)
