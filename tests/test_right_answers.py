"""DashInfer against transformers' own `generate`, and the self-check against each known fault."""

import shutil
from contextlib import closing

import pytest

from backends.dashinfer import conversion, runtime, selfcheck
from backends.host import machine
from backends.registry import Registry
from catalog.settings import EngineSettings
from common.jobs import Job
from tests.asking import finish, reply, start
from tests.checkpoints import edit_json, entry
from tests.reference import expected
from weights.checkpoint import Checkpoint

PROMPTS = (
    "Explain why the sky is blue.",
    "请用中文介绍一下北京的历史。",
    "Write a short story about a lighthouse keeper who has 3 cats and 12 lamps.",
)
GREEDY = {"temperature": 0, "max_new_tokens": 32, "ignore_eos": True}


def seen(records):
    assert [record.error for record in records] == [None] * len(records)
    return [(record.prompt_tokens, record.output_tokens, record.text) for record in records]


def alone_and_batched(model):
    with closing(Registry()) as registry:
        alone = [reply(registry, model, prompt, **GREEDY) for prompt in PROMPTS]
        started = [start(registry, model, prompt, **GREEDY) for prompt in PROMPTS]
        return alone, [finish(*pair) for pair in started]


@pytest.mark.parametrize(
    ("name", "threads"), [("small", "auto"), ("medium", 1), ("sharded", "auto")]
)
def test_dashinfer_equals_transformers(models, name, threads):
    folder = getattr(models, name)
    alone, batched = alone_and_batched(entry(folder, engine={"threads": threads}))
    assert {record.backend for record in alone} == {"dashinfer"}
    assert seen(alone) == seen(batched) == expected(folder, PROMPTS)
    if name != "sharded":  # That one is so quick that its requests need not overlap.
        assert max(r.first_token_at for r in batched) < min(r.last_token_at for r in batched)


@pytest.mark.parametrize("name", ["tiny", "sharded"])
def test_long_prompts_are_right_with_either_kind_of_attention(models, name):
    prompts = [" ".join(PROMPTS[2].split()[n % 15] for n in range(words)) for words in (166, 700)]
    wanted = expected(getattr(models, name), prompts)
    with closing(Registry()) as registry:
        model = entry(getattr(models, name), context=1024)
        started = [start(registry, model, prompt, **GREEDY) for prompt in prompts]
        assert seen([finish(*pair) for pair in started]) == wanted


def test_qwen2_with_large_biases_is_right_on_any_cpu(models):
    alone, batched = alone_and_batched(entry(models.large_biases))
    if "avx512f" in machine.cpu_flags():
        assert alone[0].backend == "dashinfer"
    else:
        assert alone[0].backend == "llamacpp"
        assert "failed its self-check" in str(alone[0].notices[0])
    assert seen(alone) == seen(batched) == expected(models.large_biases, PROMPTS)


def test_an_unsupported_architecture_falls_back_and_says_why(models):
    alone, batched = alone_and_batched(entry(models.qwen3))
    assert alone[0].backend == "llamacpp"
    assert "qwen3 architecture" in str(alone[0].notices[0])
    assert seen(alone) == seen(batched) == expected(models.qwen3, PROMPTS)


def test_a_model_that_neither_engine_runs_falls_back_twice(models, tmp_path):
    folder = shutil.copytree(models.qwen3, tmp_path / "stretched")
    rope = {"rope_type": "linear", "factor": 2.0, "rope_theta": 1e4}
    edit_json(folder / "config.json", rope_parameters=rope)
    with closing(Registry()) as registry:
        record = reply(registry, entry(folder), max_new_tokens=2)
        quantised = registry.preview(entry(folder, engine={"precision": "q8_0"}), Job())
    told, obstacle = str(record.notices[0]), "llama.cpp does not support this model's rope_scaling"
    assert (record.backend, record.output_tokens) == ("transformers", 2)
    assert "which is slower" in told and "DashInfer does not" in told and obstacle in told
    assert obstacle in str(quantised.problem)


def test_qwen3_5_is_right_on_transformers_too(models):
    alone, batched = alone_and_batched(entry(models.qwen3_5, "transformers"))
    assert seen(alone) == seen(batched) == expected(models.qwen3_5, PROMPTS)


def result(folder, cache):
    checkpoint, converted = Checkpoint(folder), cache / "faulty"
    conversion.convert(checkpoint, converted, Job())
    return selfcheck.run(checkpoint, converted, machine.placement(EngineSettings(threads=1)), Job())


@pytest.mark.parametrize(
    ("name", "fault"), [("small", {"rotary_base": 10_000.0}), ("sharded", {"graph": "LLaMA_v2"})]
)
def test_the_self_check_catches_a_lost_rope_base(models, empty_cache, monkeypatch, name, fault):
    recipe = conversion.recipe
    monkeypatch.setattr(conversion, "recipe", lambda checkpoint: recipe(checkpoint) | fault)
    assert not result(getattr(models, name), empty_cache).passed


def test_the_self_check_catches_the_prefill_softmax(models, empty_cache, monkeypatch):
    untuned = runtime.serving_environment()
    untuned.pop("AS_FLASH_THRESH", None)
    monkeypatch.setattr(runtime, "serving_environment", lambda: untuned)
    assert not result(models.large_biases, empty_cache).passed


@pytest.mark.parametrize(
    ("engine", "passed"),
    [
        ([(9, -1.005), (7, -1.009), (8, -2.0)], True),  # A near tie may swap ranks.
        ([(7, -1.0), (9, -1.001), (8, -2.02)], False),
        ([(7, -1.0), (9, -1.001), (5, -2.0)], False),
        ([(7, -1.0), (9, float("nan")), (8, -2.0)], False),
    ],
)
def test_tokens_are_compared_by_id(engine, passed):
    assert selfcheck.compare([[(7, -1.0), (9, -1.001), (8, -2.0)]], [engine]).passed is passed
