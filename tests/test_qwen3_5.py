"""Qwen3.5 on llama.cpp: right answers, advised settings, its recurrent state, and prompt reuse."""

from contextlib import closing

import pytest

from backends.gguf import conversion, recipe
from backends.kinds import backend_rules
from backends.llamacpp import memory
from backends.llamacpp.backend import LlamaCppBackend
from backends.registry import Registry
from backends.variant import Variant
from catalog.reading import read_catalog
from catalog.settings import EngineSettings
from common.jobs import Job
from common.units import MB
from tests import qwens
from tests.asking import finish, reply, start, user
from tests.checkpoints import write_catalog
from tests.reference import expected
from tests.test_gguf import model_at
from tests.test_llamacpp import FILLER, at
from tests.test_right_answers import GREEDY, PROMPTS, seen
from weights import advice
from weights.checkpoint import Checkpoint
from weights.gguf.header import read_header

QWEN3_5_4B = {
    "model_type": "qwen3_5",
    "tie_word_embeddings": True,
    "text_config": {
        "num_hidden_layers": 32,
        "hidden_size": 2560,
        "intermediate_size": 9216,
        "num_attention_heads": 16,
        "num_key_value_heads": 4,
        "head_dim": 256,
        "vocab_size": 248_320,
        "full_attention_interval": 4,
        "linear_num_key_heads": 16,
        "linear_num_value_heads": 32,
        "linear_key_head_dim": 128,
        "linear_value_head_dim": 128,
        "linear_conv_kernel_dim": 4,
        "rope_parameters": {"rope_theta": 1e7, "partial_rotary_factor": 0.25},
    },
}


@pytest.fixture(scope="module")
def registry():
    with closing(Registry()) as made:
        yield made


@pytest.fixture(scope="module")
def folder(models):
    return qwens.qwen3_5(models)


@pytest.fixture(scope="module")
def model(folder):
    return at(folder, "float32", context=1024)


@pytest.fixture(scope="module")
def copy(folder, model, registry):
    registry.load(model, Job())
    return conversion.GgufCopy(Checkpoint(folder), "float32", Job()).file


def test_it_equals_transformers_alone_and_in_a_batch(folder, model, registry):
    prompts, settings = (*PROMPTS, FILLER * 20), GREEDY | {"thinking": True}
    alone = [reply(registry, model, prompt, **settings) for prompt in prompts]
    batched = [finish(*pair) for pair in [start(registry, model, p, **settings) for p in prompts]]
    wanted = [(sent, count, text.strip()) for sent, count, text in expected(folder, prompts)]
    for records in (alone, batched):
        assert [(r.prompt_tokens, r.output_tokens, r.reasoning) for r in records] == wanted
    assert (alone[0].backend, LlamaCppBackend(model).self_check()) == ("llamacpp", True)


def test_at_4_bits_it_passes_its_check_and_has_the_expected_size(folder, registry):
    assert reply(registry, at(folder, "q4_0"), max_new_tokens=2).backend == "llamacpp"
    checkpoint = Checkpoint(folder)
    file = conversion.GgufCopy(checkpoint, "q4_0", Job()).file
    tensors = file.stat().st_size - min(read_header(file).starts.values())
    assert tensors == pytest.approx(recipe.converted_size(checkpoint.config, "q4_0"), rel=0.02)


@pytest.mark.parametrize("ready_made", [False, True])
def test_it_gets_qwens_advised_settings(model, copy, registry, ready_made):
    def used(**generation):
        record = reply(registry, chosen, max_new_tokens=3, seed=1, **generation)
        assert bool(record.text) != bool(record.reasoning) and not record.ignored
        names = ("thinking", "temperature", "top_p", "top_k", "presence_penalty")
        return [record.settings[name] for name in names]

    chosen = model_at(copy) if ready_made else model
    assert used() == [False, 0.7, 0.8, 20, 0]
    assert used(thinking=True) == [True, 1, 0.95, 20, 0]
    assert used(thinking=True, temperature=0.3) == [True, 0.3, 0.95, 20, 0]
    shown = registry.preview(chosen.with_values({"generation": {"thinking": True}}), Job())
    assert shown.unloaded.checkpoint_defaults["top_p"] == 0.95


def test_a_released_catalogues_entry_answers_hello(folder, registry, tmp_path):
    """As the last release shipped it, but for the source."""
    defaults = {"engine": {"context_length": 2048}, "generation": {"max_new_tokens": 512}}
    written = {"backend": "transformers", "source": {"path": str(folder)}, "engine": {"threads": 1}}
    file = write_catalog(tmp_path, {"qwen3.5-4b": written}, defaults=defaults)
    released = read_catalog(file, backend_rules()).models["qwen3.5-4b"]
    record = reply(registry, released, seed=1, max_new_tokens=8)  # Random weights would never end.
    assert record.text and not record.reasoning and record.settings["top_p"] == 0.8


def test_answers_from_before_the_advice_are_not_reused(models, model, monkeypatch):
    def keys():
        return [Variant.of(chosen).answer_key() for chosen in (model, at(models.tiny, "q8_0"))]

    advised = keys()
    monkeypatch.setattr(advice, "QWEN3_5", ())
    assert [now == before for now, before in zip(advised, keys(), strict=True)] == [False, True]


def test_a_speed_tests_prompt_is_exact_with_reasoning_off(model, registry):
    registry.unload(model)
    registry.load(model, Job())
    exact = registry.loaded(model).exact_prompt(77, seed=0, number=3)
    assert reply(registry, model, exact, max_new_tokens=1).prompt_tokens == 77


@pytest.mark.parametrize("in_the_question", [False, True])
def test_a_long_question_reuses_the_shared_beginning(model, registry, in_the_question):
    def conversation(word):
        shared, question = f"Rule {in_the_question}. " + FILLER * 50, f"{word} " * 70
        if in_the_question:
            return [user(shared + question)]
        return [{"role": "system", "content": shared}, user(question)]

    words = ("north", "south", "east", "west")
    records = [reply(registry, model, conversation(word), **GREEDY) for word in words]
    first_to_reuse = 2 if in_the_question else 1  # Only a second question shows what is shared.
    assert all(record.cached_tokens > 520 for record in records[first_to_reuse:])
    assert records[0].cached_tokens < 20  # What it read for itself is not counted as reused.
    registry.unload(model)
    afresh = reply(registry, model, conversation("west"), **GREEDY)
    assert afresh.cached_tokens == 0 and seen([afresh]) == seen(records[-1:])


def test_a_follow_up_reads_only_what_is_new(model, registry):
    turns = [user("Remember this. " + FILLER * 20)]
    before = reply(registry, model, turns, **GREEDY)
    for _ in range(3):
        turns += [{"role": "assistant", "content": before.text}, user("Go on. " * 30)]
        after = reply(registry, model, turns, **GREEDY)
        assert after.cached_tokens >= before.prompt_tokens - 68
        before = after


def test_the_estimate_holds_the_state_of_every_slot(model, copy, registry):
    state = 24 * (32 * 128 * 128 + 3 * 8192) * 4  # Of one conversation with the 4B model.
    assert memory.recurrent_states(QWEN3_5_4B, EngineSettings(max_batch=1)) == 4 * state
    assert memory.recurrent_states(QWEN3_5_4B, EngineSettings(max_batch=8)) == 32 * state
    for chosen in (model, model_at(copy)):
        backend = registry.preview(chosen, Job()).unloaded
        few, many = (EngineSettings(context_length=32_768, max_batch=n) for n in (1, 101))
        more = backend.memory_with(many, 1) - backend.memory_with(few, 1)
        assert more == pytest.approx(100 * 3.34 * MB, rel=0.05)


@pytest.mark.parametrize(
    ("change", "setting"),
    [
        ({}, None),
        ({"linear_value_head_dim": 64}, "linear_attention"),
        ({"layer_types": ["full_attention"] + ["linear_attention"] * 31}, "linear_attention"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "rope_scaling"),
    ],
)
def test_what_llamacpp_would_get_wrong_is_handed_on(change, setting):
    config = QWEN3_5_4B | {"text_config": QWEN3_5_4B["text_config"] | change}
    obstacle = recipe.obstacle(config, "q8_0")
    assert setting in str(obstacle) if setting else obstacle is None
