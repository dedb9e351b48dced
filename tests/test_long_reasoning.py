"""A model that would reason until its answer length ran out still answers, wherever it runs."""

import pytest

from backends.kinds import backend_rules
from catalog.reading import SHIPPED, read_catalog
from tests import qwens
from tests.asking import reply
from tests.checkpoints import entry
from tests.ggufs import publish
from tests.servers import Ollama, OpenAi, delta, on, usage
from tests.test_gguf import model_at
from tests.test_llamacpp import FILLER
from weights.encoders import names_a_shipped_encoder


def reasoner(models, backend="llamacpp", **more):
    """Its weights are random, so it never ends a reasoning by itself."""
    return entry(models.tiny, backend, chat_format=qwens.ALWAYS_REASONS, **more)


def test_every_engine_ends_the_reasoning_and_answers_alike(models, registry):
    records = [
        reply(registry, reasoner(models, backend), temperature=0, max_new_tokens=64)
        for backend in ("llamacpp", "dashinfer", "transformers")
    ]
    for record in records:
        assert (record.reasoning_tokens, record.output_tokens, record.error) == (32, 64, None)
        assert "ended after 32 tokens" in str(record.notices[0])
        assert record.first_token_at < record.first_answer_at
    assert len({(record.reasoning, record.text) for record in records}) == 1
    assert records[0].text and "think>" not in records[0].reasoning + records[0].text


def test_an_added_file_answers_hello_at_the_default_settings(models, registry, tmp_path):
    template = {"tokenizer__chat_template": qwens.ALWAYS_REASONS}
    # In 32 bits, as each kind of CPU rounds 8 bits its own way, and would draw other tokens.
    [file] = publish(models.tiny, tmp_path / "reasoner.gguf", kind="F32", **template)
    record = reply(registry, model_at(file, engine={"context_length": 2048}), seed=1)
    assert record.text and record.reasoning_tokens == 256


def test_the_answer_gets_its_share_of_what_the_context_leaves(models, registry):
    model = reasoner(models)
    record = reply(registry, model, FILLER * 12, temperature=0)
    assert record.text and record.prompt_tokens + record.output_tokens == 256
    assert record.finish_reason == "length"
    timed = reply(registry, model, ignore_eos=True, max_new_tokens=64)
    assert timed.reasoning_tokens == 64  # A speed test's answer is written in one go.
    plain = reply(registry, entry(models.tiny, "llamacpp"), temperature=0, max_new_tokens=64)
    assert (plain.output_tokens, plain.reasoning, plain.notices) == (64, "", [])


def test_shipped_models_that_are_set_to_reason_have_room_for_it():
    models = read_catalog(SHIPPED, backend_rules()).models.values()
    reasoners = [model for model in models if model.generation.thinking]
    assert reasoners and all(
        2048 <= model.generation.max_new_tokens < model.engine.context_length for model in reasoners
    )
    writers = [model for model in models if not names_a_shipped_encoder(model)]
    assert "transformers" not in {model.backend for model in writers}


def reasons_to_the_end(limit):
    return [delta(reasoning_content="Hm, hm."), delta("length"), usage(8, limit), "[DONE]"]


@pytest.mark.parametrize(
    ("kind", "switch"),
    [
        (OpenAi, {"chat_template_kwargs": {"enable_thinking": False}}),
        (Ollama, {"reasoning_effort": "none"}),
    ],
)
def test_a_server_is_asked_again_with_reasoning_off(serve, registry, kind, switch):
    (server := serve(kind)).scripts = [reasons_to_the_end(512)]
    record = reply(registry, on(server))
    assert (record.finish_reason, record.reasoning, record.output_tokens) == ("stop", "", 6)
    assert server.bodies[1] == server.bodies[0] | switch and len(server.bodies) == 2
    assert "asked again with reasoning off" in str(record.notices[-1])
    assert record.submitted_at < record.first_token_at and record.settings["thinking"] is False


def test_a_model_with_no_switch_is_given_longer(serve, registry):
    (server := serve(OpenAi)).scripts = [reasons_to_the_end(512)] * 2
    record = reply(registry, on(server))
    assert record.text and "asked again with 2048 tokens" in str(record.notices[-1])
    assert server.bodies[2] == server.bodies[0] | {"max_tokens": 2048}


def test_what_the_user_has_set_is_never_changed(serve, registry):
    (server := serve(OpenAi)).scripts = [reasons_to_the_end(300)]
    record = reply(registry, on(server), thinking=True, max_new_tokens=300)
    assert len(server.bodies) == 1 and "ran out during the reasoning" in str(record.notices[-1])
