"""Changing one value in a YAML text, and no other line."""

from difflib import ndiff

import pytest
from hypothesis import given
from hypothesis import strategies as some

from catalog.document import parse, value_at
from catalog.editing import edited
from catalog.reading import SHIPPED

WRITTEN = """\
---
# 我的模型
version: 1
defaults:
    system_prompt: |
        Be brief.
        Be kind.

    generation: { max_new_tokens: 64 ,top_p: "0.9" }   # for all
models:
    a: &base
        backend: 'dashinfer'     # the fast one
        source: {path: here}
        engine: &roomy
            context_length: 4096  # enough
        generation:
            temperature: &warm 0.7
            stop:
                - END
                - FIN

    # Like a.
    b:
        <<: *base
        label:
    c:
        backend: transformers
        source:
            huggingface: owner/name
        engine: *roomy
        generation:   # nothing yet
"""


def at(dotted):
    return tuple(dotted.split("."))


def changed_lines(before, after):
    lines = ndiff(before.splitlines(), after.splitlines())
    return [line[0] + line[2:].strip() for line in lines if line[0] in "+-"]


@pytest.mark.parametrize(
    ("path", "value", "lines"),
    [
        ("models.a.backend", "transformers", ["+backend: 'transformers'  # the fast one"]),
        ("models.a.engine.context_length", 512, ["+context_length: 512   # enough"]),
        ("models.a.generation.temperature", 0.2, ["+temperature: &warm 0.2"]),
        ("models.a.generation.top_k", 5, ["+top_k: 5"]),
        ("models.a.generation.stop", ("X", "a: b"), ["+stop: [X, 'a: b']"]),
        ("models.b.label", "007", ["+label: '007'"]),
        ("models.c.generation.seed", 1, ["+seed: 1"]),
        ("models.c.engine.max_batch", 2, ["+engine: {<<: *roomy, max_batch: 2 }"]),
        ("models.b.engine.max_batch", 2, ["+engine:", "+context_length: 4096", "+max_batch: 2"]),
        ("defaults.system_prompt", "一\n二", ['+system_prompt: "一\\n二"']),
        (
            "defaults.generation.top_p",
            0.5,
            ['+generation: { max_new_tokens: 64 ,top_p: "0.5" }   # for all'],
        ),
        ("defaults.generation.max_new_tokens", None, ['+generation: { top_p: "0.9" }   # for all']),
        ("models.a.generation.stop", None, []),
    ],
)
def test_an_edit_writes_only_its_own_lines(path, value, lines):
    difference = changed_lines(WRITTEN, edited(WRITTEN, at(path), value))
    assert [line for line in difference if line[0] == "+"] == lines
    assert len(difference) - len(lines) <= 3


def as_text(value):
    if isinstance(value, list):
        return list(map(as_text, value))
    return value if isinstance(value, str | None) else str(value).lower()


def flat(data, path=()):
    if not isinstance(data, dict):
        return {} if data is None else {path: data}
    return {k: v for key, value in data.items() for k, v in flat(value, (*path, key)).items()}


SETTINGS = ["system_prompt", "engine.context_length", "engine.cpus", "generation.temperature"]
SETTINGS += ["generation.stop", "generation.top_p", "generation.max_new_tokens"]
TEXTS = some.text(" \n\t\r:-[]{}&*!|>'\"#%@,?<~0a：\\\x85\u2028\ufeff😀", max_size=8)
VALUES = (
    some.none() | some.booleans() | some.integers(0, 99) | TEXTS | some.lists(TEXTS, max_size=2)
)
STYLES = [WRITTEN, WRITTEN.replace("\n", "\r\n"), WRITTEN.rstrip()]
STYLES += ['{"models": {"a": {"engine": {}}, "b": {"label": "x"},\n "c": {"engine": {"cpus": 1}}}}']
SCOPES = some.sampled_from(["defaults", "models.a", "models.b", "models.c"])


@pytest.mark.slow
@given(
    some.sampled_from(STYLES),
    some.lists(some.tuples(SCOPES, some.sampled_from(SETTINGS), VALUES), max_size=6),
)
def test_any_edits_give_just_those_values_and_keep_the_other_comments(text, edits):
    remarks = [
        r for r in ("# 我的模型", "# the fast one", "# Like a.", "# nothing yet") if r in text
    ]
    for scope, setting, value in edits:
        path, before = at(f"{scope}.{setting}"), flat(parse(text.encode()).data)
        text = edited(text, path, value)
        document = parse(text.encode())
        assert (value_at(document.data, path), document.problems) == (as_text(value), [])
        after = flat(document.data)
        others = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
        # Only a's lines are shared, and then only that one setting may follow.
        assert all(key == path or (scope == "models.a" and key[2:] == path[2:]) for key in others)
    assert all(remark in text for remark in remarks)


def test_setting_and_resetting_gives_the_file_back():
    text = SHIPPED.read_text("utf-8")
    new = {"backend": "dashinfer", "source": {"path": "/我的 模型"}}
    for path, value in [
        (("models", "qwen2.5-3b", "generation", "top_k"), 5),
        (("defaults", "engine", "threads"), 2),
        (("models", "new"), new),
    ]:
        assert edited(edited(text, path, value), path, None) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  top_k: 5   # why\n", "  top_k:     # why\n"),
        ("  # why\n  top_k: 5\n", "  # why\n  top_k:\n"),
        ("  top_k:  # why\n    - 5\n", "  top_k:  # why\n"),
        ("  top_k: '# 5'\n", ""),
    ],
)
def test_a_reset_keeps_the_comment_with_its_key(before, after):
    text = edited(f"defaults:\n{before}  seed: 1\n", at("defaults.top_k"), None)
    assert text == f"defaults:\n{after}  seed: 1\n"
    if before.endswith("why\n"):
        assert edited(text, at("defaults.top_k"), 5) == f"defaults:\n{before}  seed: 1\n"


def test_a_removed_model_takes_its_own_comments_and_no_others():
    first = "models:\n  a:\n    label: A\n    # top_k: 1\n"
    own = "  # About b,\n  # twice.\n  b:  # Slow.\n    label: B\n    # top_k: 2\n"
    last = "  # About c.\n  c: {}\n"
    assert edited(first + own + last, at("models.b"), None) == first + last
