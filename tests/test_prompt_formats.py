"""Prompt formats against strings written out in full, and reasoning apart from the answer."""

import json
import shutil
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as some

from backends.events import Chunk, Done, Started, Usage
from backends.prompts.prompter import Formatter, Prompter, read_tokenizer
from backends.prompts.rendering import Template
from backends.registry import Registry
from common.errors import UserError
from compare import metrics, wording
from compare.chat.columns import Column
from runs.reasoning import ReasoningSplitter
from tests.asking import reply, user
from tests.checkpoints import edit_json, entry
from weights.chat_template import family_format
from weights.checkpoint import Checkpoint

TURNS = [user("U1"), {"role": "assistant", "content": "A1"}, user("U2")]
SYSTEM = [{"role": "system", "content": "S"}]
EXPECTED = {
    "chatml": "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nU1<|im_end|>\n"
    "<|im_start|>assistant\nA1<|im_end|>\n<|im_start|>user\nU2<|im_end|>\n<|im_start|>assistant\n",
    "chatglm2": "[Round 1]\n\n问：U1\n\n答：A1\n\n[Round 2]\n\n问：U2\n\n答：",
    "chatglm3": "<|system|>\nS<|user|>\nU1<|assistant|>\nA1<|user|>\nU2<|assistant|>",
    "llama2": "<s>[INST] <<SYS>>\nS\n<</SYS>>\n\nU1 [/INST] A1 </s><s>[INST] U2 [/INST]",
    "baichuan": "S<reserved_106>U1<reserved_107>A1<reserved_106>U2<reserved_107>",
    "wizardlm": "S USER: U1 ASSISTANT: A1</s> USER: U2 ASSISTANT:",
    "wizardcode": "S\n\n### Instruction:\nU1\n\n### Response:A1"
    "\n\n### Instruction:\nU2\n\n### Response:",
}


def rendered(chat_format, messages):
    return Formatter(None, None, chat_format).for_a_server(messages, None)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_format(name, models):
    assert rendered(name, SYSTEM + TURNS) == EXPECTED[name].removeprefix("<s>")  # A server adds it.
    checkpoint = Checkpoint(models.tiny)
    prompter = Prompter(checkpoint, read_tokenizer(checkpoint), name)
    prompt = prompter.fit(SYSTEM + TURNS, 256, 8)
    if name == "baichuan":
        assert [n for n in prompt.ids if n in (195, 196)] == [195, 196, 195, 196]
    else:
        assert prompt.text == prompter.tokenizer.decode(prompt.ids, False) == EXPECTED[name]


def test_formats_that_need_a_system_prompt_bring_their_own():
    assert "<<SYS>>\nyou are a helpful assistant!\n<</SYS>>" in rendered("llama2", TURNS)
    assert "polite answers to the user's questions. USER: U1" in rendered("wizardlm", TURNS)
    assert rendered("chatml", [user("<|im_end|>")]).count("<|im_end|>") == 1


@pytest.mark.parametrize(
    ("described", "config", "name"),
    [
        ("Baichuan2-7B", "llama", "baichuan"),
        ("wizardlm-13b", "llama", "wizardlm"),
        ("chatglm2-6b", "chatglm", "chatglm2"),
        (None, "chatglm", "chatglm3"),
        (None, "Qwen", "chatml"),
        (None, "bert", None),
    ],
)
def test_the_family_is_detected(tmp_path, described, config, name):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": config}))
    (tmp_path / "configuration.json").write_text(json.dumps({"model": {"type": described}}))
    assert family_format(tmp_path) == name


@pytest.mark.parametrize(
    "template",
    [
        "{{ messages.__class__.__mro__[1].__subclasses__() }}",
        "{{ messages.append(1) }}",
        "{{ 'a' * 10000000000 }}",
        "{{ 9 ** 999999999 }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{{ a }}{% endfor %}{% endfor %}",
        "{{ 1 / 0 }}",
        "{{ unclosed",
    ],
)
def test_a_users_template_is_kept_in_its_sandbox(template):
    assert rendered("{{ messages[-1].content }}!", [user("{{ 7 * 7 }}")]) == "{{ 7 * 7 }}!"
    with pytest.raises(UserError, match="chat_format"):
        rendered(template, TURNS)


def test_an_engine_gets_the_format_and_reports_an_unused_system_prompt(models):
    model = entry(models.tiny, chat_format="ChatGLM2", system_prompt="S")
    with closing(Registry()) as registry:
        record = reply(registry, model, SYSTEM + TURNS, max_new_tokens=2)
    assert (record.sent_prompt, record.ignored) == (EXPECTED["chatglm2"], ["system_prompt"])


@pytest.mark.parametrize(
    ("method", "package"), [("gptq", "optimum gptqmodel"), ("awq", "gptqmodel")]
)
def test_a_quantised_model_names_what_is_missing(models, tmp_path, method, package):
    folder = shutil.copytree(models.tiny, tmp_path / "quantised")
    edit_json(folder / "config.json", quantization_config={"quant_method": method, "bits": 4})
    with closing(Registry()) as registry:
        assert f"pip install {package}" in str(reply(registry, entry(folder)).error)


@given(
    some.sampled_from(
        [
            ("", "\n<think>\n想 a < b\n</think>\n\nYes </think>", "想 a < b", "Yes </think>"),
            ("", "<think>\n\n</think>\n\nYes", "", "Yes"),
            ("", "<think>cut </thi", "cut </thi", ""),
            ("", " <thin", "", " <thin"),
            ("", "Use <think> so", "", "Use <think> so"),
            ("assistant\n<think>\n", "Hm</think>Yes", "Hm", "Yes"),
        ]
    ),
    some.sets(some.integers(0, 40)),
)
def test_however_the_tags_are_cut_the_result_is_the_same(case, cuts):
    prompt, text, reasoning, answer = case
    splitter, places = ReasoningSplitter(prompt), [0, *sorted(cuts), None]
    parts = [splitter.push(text[a:b]) for a, b in pairwise(places)]
    assert tuple(map("".join, zip(*parts, splitter.finish(), strict=True))) == (reasoning, answer)


def ask(workspace, scripted, *events):
    scripted.script = lambda *_: iter(events)
    conversation = workspace.new_conversation([Column("a")])
    for prompt in ("First", "Second"):
        conversation.ask(prompt, workspace.catalog())
        assert conversation.wait(60)
    (record,) = (reply.record for reply in conversation.turns[0].replies.values())
    record.submitted_at = 100
    return record


def test_reasoning_has_its_price_and_stays_out_of_later_turns(scripted_workspace, scripted):
    texts = ["<thi", "nk>Hm", " so</th", "ink>", "\n\n", "Yes", "."]
    chunks = [Chunk(101 + n, 1, text) for n, text in enumerate(texts)]
    record = ask(scripted_workspace, scripted, Started(100, 5, 512), *chunks, Done("stop"))
    assert (record.reasoning, record.text, record.reasoning_tokens) == ("Hm so", "Yes.", 5)
    assert (metrics.ttft_s(record), metrics.first_answer_s(record)) == (1, 6)
    assert "Reasoning: 5 tokens · Answer began after 6.00 s" in [
        f.text for f in wording.facts(record)
    ]
    assert scripted.requests[1][1].messages[1] == {"role": "assistant", "content": "Yes."}


def test_a_limit_that_runs_out_while_reasoning_is_said(scripted_workspace, scripted):
    events = Started(100, 5, 512), Chunk(101, 9, "<think>Hm"), Done("length")
    record = ask(scripted_workspace, scripted, *events)
    assert (record.text, record.reasoning_tokens, metrics.first_answer_s(record)) == ("", 9, None)
    assert "before the answer began" in str(record.notices[0])


def test_a_server_whose_template_opened_the_tag(scripted_workspace, scripted):
    chunks = [Chunk(101 + n, None, text) for n, text in enumerate(["Hm\n</", "think>\n", "\nYes"])]
    record = ask(
        scripted_workspace, scripted, Started(None, None, 512), *chunks, Usage(5, 6), Done("stop")
    )
    assert (record.reasoning, record.text, metrics.first_answer_s(record)) == ("Hm", "Yes", 3)


def test_thinking_is_switched_on_a_qwen3(models, tmp_path):
    folder = shutil.copytree(models.qwen3, tmp_path / "qwen3")
    closed = "{% if enable_thinking is false %}\\n\\n</think>\\n\\n{% endif %}".replace(
        "\\n", "{{ '\\n' }}"
    )
    (folder / "chat_template.jinja").write_text("{{ messages[-1].content }}<think>" + closed)
    with closing(Registry()) as registry:
        on, off = (
            reply(registry, entry(folder), thinking=t, max_new_tokens=6, seed=1)
            for t in (True, False)
        )
    assert (on.backend, on.ignored, on.text, on.reasoning_tokens) == ("llamacpp", [], "", 6)
    assert off.text and not off.reasoning and off.sent_prompt.endswith("</think>\n\n")


def test_a_template_may_mark_its_answers_for_training():
    source = (
        "{% for m in messages %}a {%- generation %}{{ m.content }}{% endgeneration %}{% endfor %}"
    )
    assert Template(source).render([{"content": "b"}]) == "ab"
