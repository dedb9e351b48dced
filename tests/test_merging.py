"""Two changes to one catalogue, such as a later save and an undo."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from catalog.document import parse
from catalog.editing import edited
from catalog.merging import merged
from catalog.saving import Conflict
from tests.test_editing import at, flat

BASE = """\
models:
  a:
    backend: dashinfer
    generation: {top_k: 1, seed: 1}

  # About b.
  b:
    backend: dashinfer
    source:
      path: b
"""
NEW = {"backend": "dashinfer", "source": {"path": "b"}}


def after(*edits, text=BASE):
    for path, value in edits:
        text = edited(text, at(f"models.{path}"), value)
    return text


def together(*texts):
    return merged(*(text.encode() for text in texts)).decode()


def test_a_removed_models_new_setting_lands_on_no_other():
    added = after(("c", NEW))
    creative = after(("c.generation.temperature", 1.1), text=added)
    for mine, theirs in ((BASE, creative), (creative, BASE)):
        with pytest.raises(Conflict, match="“c” was removed by one change and edited by another"):
            together(added, mine, theirs)


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (("a.generation.top_k", 2), ("a.generation.seed", 2)),
        (("b.generation.top_k", 2), ("b.generation.seed", 2)),
        (("b.label", "B"), ("c", NEW)),
        (("c", NEW), ("d", NEW)),
        (("b", None), ("c", NEW)),
        (("a", None), ("b.engine.threads", 1)),
    ],
    ids=str,
)
def test_different_keys_merge_wherever_they_stand(mine, theirs):
    both = together(BASE, f"# Mine.\n{after(mine)}", after(theirs).replace("\n", "\r\n"))
    assert parse(both.encode()).data == parse(after(mine, theirs).encode()).data
    assert both.startswith("# Mine.\r\n")


@pytest.mark.parametrize(
    ("mine", "theirs", "words"),
    [
        (("a.generation.top_k", 2), ("a.generation.top_k", None), "“Top-k” of a"),
        (("b.source.path", "x"), ("b.source", {"huggingface": "x/y"}), "of b"),
        (("c", NEW), ("c", {"backend": "dashinfer", "label": "C"}), "The model “c”"),
    ],
)
def test_one_key_conflicts(mine, theirs, words):
    with pytest.raises(Conflict, match=words):
        together(BASE, after(mine), after(theirs))


def test_an_undone_removal_brings_its_comment_back():
    removed = after(("b", None))
    assert "# About b." in together(removed, BASE, after(("a.label", "A"), text=removed))


MODELS = some.sampled_from("abc")
KEYS = some.sampled_from(
    [".label", ".generation.temperature", ".generation.seed", ".engine.threads"]
)
EDITS = some.tuples(MODELS, some.sampled_from([None, NEW])) | some.builds(
    lambda model, key, value: (model + key, value), MODELS, KEYS, some.none() | some.integers(2, 3)
)


@pytest.mark.slow
@settings(max_examples=200)
@given(EDITS, EDITS)
def test_after_two_edits_and_an_undo_no_model_has_a_value_that_nobody_gave_it(first, second):
    once, twice = after(first), after(first, second)
    start, middle, end = (flat(parse(text.encode()).data) for text in (BASE, once, twice))
    with suppress(Conflict):
        undone = flat(parse(together(once, BASE, twice).encode()).data)
        for path in {*start, *end, *undone}:
            edited_later = middle.get(path) != end.get(path)
            assert undone.get(path) == (end if edited_later else start).get(path)
        return
    assert first[0][0] == second[0][0]  # Only changes to one model can conflict.
