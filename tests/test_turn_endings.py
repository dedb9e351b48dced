"""A forced answer can end as the chat does, and a converted copy is a whole chat model."""

import shutil
import struct
from contextlib import closing

import pytest

from backends.gguf import backend, conversion
from backends.prompts.prompter import Prompter, read_tokenizer
from backends.registry import Registry
from backends.variant import Variant
from common.jobs import Job
from tests import qwens
from tests.asking import reply
from tests.checkpoints import edit_json, entry
from tests.ggufs import publish
from tests.test_gguf import model_at
from tests.test_llamacpp import at
from tests.test_right_answers import GREEDY, PROMPTS, seen
from weights.checkpoint import Checkpoint
from weights.gguf.header import read_header

END_OF_TEXT, IM_END = 0, 2


@pytest.fixture(scope="module")
def registry():
    with closing(Registry()) as made:
        yield made


def copy_of(registry, folder, precision):
    registry.load(at(folder, precision), Job())
    return conversion.GgufCopy(Checkpoint(folder), precision, Job()).file


def with_the_wrong_ending(file, target):
    """As llama.cpp reads a published file, which names none."""
    content, key = bytearray(file.read_bytes()), b"eot_token_id"
    struct.pack_into("<I", content, content.index(key) + len(key) + 4, END_OF_TEXT)
    target.write_bytes(content)
    return target


@pytest.mark.parametrize("ready_made", [False, True])
def test_a_choice_that_begins_another_can_be_the_answer(models, registry, tmp_path, ready_made):
    model = at(models.small, "q8_0")
    if ready_made:
        copy = copy_of(registry, models.small, "q8_0")
        model = model_at(with_the_wrong_ending(copy, tmp_path / "published.gguf"))
    shown = [("user", "Say 2."), ("assistant", "2"), ("user", "Say 5."), ("assistant", "5")]
    turns = [{"role": role, "content": text} for role, text in (*shown, ("user", "Say 1."))]
    assert reply(registry, model, turns, temperature=0).text == "1"
    for form in ({"choices": ["1", "2", "10"]}, {"json_schema": {"type": "integer"}}):
        forced = reply(registry, model, turns, temperature=0, **form)
        assert (forced.text, forced.finish_reason, forced.output_tokens) == ("1", "stop", 2)


@pytest.mark.parametrize(
    ("chat_format", "token"),
    [
        (None, IM_END),
        (qwens.REASONS_BY_DEFAULT, IM_END),
        ("{% for m in messages %}{{ m.content }} <|endoftext|>{% endfor %}", END_OF_TEXT),
        ("wizardcode", None),
        ("{{ raise_exception('One question only') if messages[1:] }}", None),
    ],
)
def test_the_chat_format_tells_how_a_turn_ends(models, chat_format, token):
    checkpoint = Checkpoint(models.tiny)
    assert Prompter(checkpoint, read_tokenizer(checkpoint), chat_format).end_of_turn() == token


def test_a_copy_added_as_a_file_answers_as_its_original(models, registry, tmp_path):
    original = qwens.with_two_endings(models.tiny, tmp_path / "original")
    file = shutil.copy(copy_of(registry, original, "float32"), tmp_path / "mine-f32.gguf")
    values = read_header(file).values
    assert values["tokenizer.ggml.eot_token_id"] == values["tokenizer.ggml.eos_token_id"] == IM_END
    wanted = seen([reply(registry, at(original, "float32"), p, **GREEDY) for p in PROMPTS])
    # Other programs know only llama.cpp's own description of the tokenizer.
    elsewhere = tmp_path / "elsewhere-f32.gguf"
    elsewhere.write_bytes(file.read_bytes().replace(b"huggingface.json", b"huggingface.none"))
    for added in (file, elsewhere):
        assert seen([reply(registry, model_at(added), p, **GREEDY) for p in PROMPTS]) == wanted
    record = reply(registry, model_at(file), max_new_tokens=1)
    assert (record.precision, record.settings["temperature"]) == ("float32", 0.5)


def test_an_earlier_converters_copy_is_replaced_unasked(models, own_conversions, monkeypatch):
    def copies_after_a_reply():
        with closing(Registry()) as fresh:
            assert reply(fresh, at(models.tiny, "q8_0"), max_new_tokens=1).error is None
        return list(own_conversions.glob("converted/*/model.gguf"))

    with monkeypatch.context() as released:
        released.setattr(conversion, "FORMAT", 1)
        [old] = copies_after_a_reply()
    [new] = copies_after_a_reply()
    assert new != old


def test_only_forced_answers_are_asked_again_after_a_change_to_forcing(models, monkeypatch):
    free = at(models.tiny, "q8_0")
    forced = free.with_values({"generation": {"choices": ["1", "10"]}})
    free_key, forced_key = (Variant.of(model).answer_key() for model in (free, forced))
    monkeypatch.setattr(backend, "FORCING_VERSION", 0)
    assert Variant.of(free).answer_key() == free_key
    assert Variant.of(forced).answer_key() != forced_key


def test_an_earlier_converters_copy_is_refused_as_a_file(models, registry, tmp_path):
    [file] = publish(models.tiny, tmp_path / "old.gguf", tokenizer__ggml__merges=["a b"])
    assert "Add the original model" in str(registry.preview(model_at(file), Job()).problem)


def test_a_chosen_format_stands_in_for_a_template_that_cannot_be_read(models, registry, tmp_path):
    folder = shutil.copytree(models.tiny, tmp_path / "odd")
    edit_json(folder / "tokenizer_config.json", chat_template="{% unknown_tag %}")
    record = reply(registry, entry(folder, "llamacpp", chat_format=qwens.TURNS), max_new_tokens=2)
    assert (record.error, record.backend) == (None, "llamacpp")
