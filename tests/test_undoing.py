"""Undoing a model's removal, after whatever else was done to the catalogue."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from catalog.comments import comments_in
from catalog.document import parse
from catalog.editing import edited
from tests.checkpoints import write_catalog
from tests.test_merging import NEW, after, together

CATALOG = """\
version: 1
models:
  # About a.
  a:
    backend: dashinfer
    licence: MIT  # As its card says.
    generation: {top_k: 1, seed: 1}

  # About b.
  b:
    backend: dashinfer
    licence: MIT  # As its card says.
    system_prompt: |
      # No comment
      Be brief.
    source:
      path: b
    # label: B

  # The larger ones.

  c:
    backend: dashinfer  # For now.
    engine:
      threads: 2

  d: {backend: dashinfer, label: "D #1"}  # On one line.
"""


def models_in(text):
    return parse(text.encode()).data["models"]


def undone(model, later, text=CATALOG):
    """Removes the model, changes what is left with `later`, and then undoes the removal."""
    removed = after((model, None), text=text)
    return together(removed, text, later(removed))


@pytest.mark.parametrize("model", "abcd")
def test_a_model_comes_back_as_it_was_written_beside_an_edit_and_a_comment(model):
    neighbour = {"a": "b", "b": "a", "c": "b", "d": "c"}[model]

    def later(text):
        return "# Mine.\n" + after((f"{neighbour}.generation.top_p", 0.5), text=text)

    assert undone(model, later) == later(CATALOG)


def test_a_model_comes_back_into_a_file_that_was_indented_anew():
    def later(text):
        return "".join(f"  {line}" if line[0] == " " else line for line in text.splitlines(True))

    assert undone("b", later) == later(CATALOG)


def test_a_model_comes_back_after_what_it_shared_has_gone():
    text = CATALOG.replace("generation: {", "generation: &usual {").replace(
        "    source:", "    generation: *usual\n    source:"
    )
    result = undone("b", lambda left: "# Mine.\n" + after(("a", None), text=left), text)
    assert list(models_in(result).items()) == list(models_in(text).items())[1:]
    assert result.startswith("# Mine.\n") and "  # About b.\n  b:\n" in result


def test_a_model_comes_back_into_braces():
    text = "models: {\n  a: {backend: x},\n  b: {backend: y}\n}\n"
    result = together(
        after(("b", None), text=text), f"# Old.\n{text}", "models: {a: {backend: z}}  # New."
    )
    assert models_in(result) == {"a": {"backend": "z"}, "b": {"backend": "y"}}
    assert sorted(comments_in(result)) == ["# New.", "# Old."]


def test_an_undone_edit_brings_its_comment_back_beside_a_new_one():
    remarked = CATALOG.replace("seed: 1}", "seed: 2}  # Two is luckier.")
    later = CATALOG.replace("top_k: 1, seed: 1}", "top_k: 3, seed: 1}  # Mine.")
    both = "    # Two is luckier.\n    generation: {top_k: 3, seed: 2}  # Mine."
    assert both in together(CATALOG, remarked, later)


@pytest.mark.parametrize("sign", ["|", ">-"])
def test_a_comment_beside_the_sign_of_a_long_text_is_kept(sign):
    base = CATALOG.replace("system_prompt: |", f"system_prompt: {sign}")
    remarked = base.replace("seed: 1", "seed: 2").replace(f": {sign}", f": {sign}  # Mine.")
    result = together(base, remarked, base.replace("top_k: 1", "top_k: 3"))
    assert result == remarked.replace("top_k: 1", "top_k: 3")


KEYS = ["label", "licence", "generation.seed", "generation.top_p", "engine.threads", "source"]
PLACES = some.integers(0, 40)
STEPS = some.one_of(
    some.tuples(some.just("set"), PLACES, some.sampled_from(KEYS), some.sampled_from([None, 3])),
    some.tuples(some.just("comment"), PLACES, some.sampled_from(["", "  ", "    ", "beside"])),
    some.tuples(some.sampled_from(["add", "remove", "uncomment", "blank"]), PLACES),
)


def changed_by(text, number, action, place, *details):
    """Makes one change as a page or a person would, and never to the model that was removed."""
    models, lines = list(models_in(text)), text.split("\n")
    model, index = models[place % len(models)], place % len(lines)
    if action == "set":
        return edited(text, ("models", model, *details[0].split(".")), details[1])
    if action == "add":
        return after((f"new{number}", NEW), text=text)
    if action == "remove":
        return after((model, None), text=text) if len(models) > 1 else text
    if action == "uncomment":
        lines[index : index + 1] = [] if lines[index].lstrip().startswith("#") else [lines[index]]
    elif action == "blank":
        lines.insert(index, "")
    elif details[0] == "beside":
        lines[index] += f"  # Note {number}."
    else:
        lines.insert(index, f"{details[0]}# Note {number}.")
    changed = "\n".join(lines)
    is_in_a_value = "Be brief" in text and "# No comment" in "".join(
        lines[max(0, index - 1) : index + 2]
    )
    return text if is_in_a_value else changed


@pytest.mark.slow
@settings(max_examples=30)
@given(some.sampled_from("abcd"), some.lists(STEPS, min_size=1, max_size=5))
def test_a_removal_is_undone_after_any_other_changes_and_nothing_is_lost(model, steps):
    later = removed = after((model, None), text=CATALOG)
    for number, step in enumerate(steps):
        later = changed_by(later, number, *step)
    result = together(removed, CATALOG, later)
    assert models_in(result) == models_in(later) | {model: models_in(CATALOG)[model]}
    assert list(models_in(result)) == sorted(models_in(result))  # The new ones sort last.
    its_comments = comments_in(CATALOG) - comments_in(removed)
    assert comments_in(result) == comments_in(later) + its_comments


def test_undo_stays_through_other_clicks_until_it_is_closed(open_app, scripted, tmp_path):
    entries = {name: {"backend": "scripted", "source": {"path": name}} for name in "abc"}
    before = (catalog := write_catalog(tmp_path, entries)).read_text()
    page = open_app(catalog, "models")
    notice, first, second = page.part("notice"), page.part("card-a"), page.part("card-b")
    second.choose("Remove")
    second.click("Remove")
    notice.shows("Removed b.")
    first.choose("Free disk space")
    first.click("Cancel")
    scripted.may_load.clear()
    first.click("Load")
    page.part("card-c").choose("Free disk space")
    first.shows("Loading")
    assert "Removed b." in notice.text
    first.choose("Remove")
    first.click("Remove")  # It is refused, as the model is loading.
    assert "Cancel that first" in notice.text and "Removed b." in notice.text
    scripted.may_load.set()
    notice.click("Undo")
    assert catalog.read_text() == before and "Cancel that first" not in notice.text
    notice.click("Close")
    assert not page.containers("notice")
