"""Two changes to one catalogue together. What counts is each model's keys, and not the lines."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from catalog.comments import comments_in, with_comments_of
from catalog.document import KeyPath, Unreadable, parse, value_at
from catalog.editing import edited, typed, with_model_of
from catalog.saving import Conflict, changed_elsewhere, in_the_form_of, text_of
from catalog.schema import SOURCES

Values = dict[KeyPath, Any]
THERE = object()  # The value of a model itself.


def merged(base: bytes, mine: bytes, theirs: bytes) -> bytes:
    if base in (mine, theirs) or mine == theirs:
        return mine if base == theirs else theirs
    old, *sides = texts = [text_of(content) for content in (base, mine, theirs)]
    with suppress(Unreadable):
        wanted = _together(*map(_values, texts))
        comments = _comments_to_keep(*map(comments_in, texts))
        for text in _attempts(old, sides[0], sides[1], wanted, comments):
            with suppress(Unreadable):
                if _values(text) == wanted and comments <= comments_in(text):
                    return in_the_form_of(theirs, text)
    raise Conflict(
        "The same part of the catalogue has been changed elsewhere meanwhile, so nothing was "
        "saved. Start again from the file as it is now."
    )


def _values(text: str) -> Values:
    def within(data: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
        is_model = len(path) == 2 and path[0] == "models"
        if is_model:
            yield path, THERE
        # Half of one source and half of another would be a model that nobody named.
        if isinstance(data, dict) and not (len(path) == 3 and path[-1] in SOURCES):
            for key, value in data.items():
                yield from within(value, (*path, key))
        elif data is not None and not is_model:
            yield path, data

    if (document := parse(text.encode())).problems:
        raise Unreadable(document.problems)
    return dict(within(document.data, ()))


def _together(base: Values, mine: Values, theirs: Values) -> Values:
    wanted = {}
    for path in {**theirs, **mine, **base}:
        old, own, other = (values.get(path) for values in (base, mine, theirs))
        both_added = own is other is THERE and old is None and _of(path, mine) != _of(path, theirs)
        if both_added or (old != own != other != old):
            raise changed_elsewhere(path)
        if (value := other if own == old else own) is not None:
            wanted[path] = value
    for path in wanted:
        if path[0] == "models" and path[1:] and path[:2] not in wanted:
            raise Conflict(
                "The model “{model}” was removed by one change and edited by another, so nothing "
                "was saved. Take back the edit first, or remove the model on the Models page.",
                model=path[1],
            )
    return wanted


def _of(model: KeyPath, values: Values) -> Values:
    return {path: value for path, value in values.items() if path[:2] == model}


def _comments_to_keep(base: Counter[str], mine: Counter[str], theirs: Counter[str]) -> Counter[str]:
    """Counts how often each comment that either side has written must be in the result."""
    written = (mine - base) + (theirs - base)
    deleted_by_me, deleted_by_them = base - mine, base - theirs
    remaining = (mine - deleted_by_them) | (theirs - deleted_by_me)  # The higher count of each.
    return Counter({comment: remaining[comment] for comment in written})


def _attempts(
    base: str, mine: str, theirs: str, wanted: Values, comments: Counter[str]
) -> Iterator[str]:
    """Yields texts that may mean what is wanted. The first would keep both sides' layout."""
    earlier = _models_in(base)
    added = [model for model in _models_in(mine) if model not in earlier]
    base, theirs = (_with_models(text, mine, added) for text in (base, theirs))
    yield from _by_line(base, mine, theirs)
    lacking_comments = []
    for start, other in ((theirs, mine), (mine, theirs)):
        with suppress(Unreadable):
            text = _by_key(start, parse(other.encode()).data, wanted)
            lacking_comments.append(text)
            yield text
    for text in lacking_comments:  # The last resort, as it moves comments to lines of their own.
        for side in (mine, theirs):
            text = with_comments_of(text, side, comments - comments_in(text))
        yield text


def _models_in(text: str) -> list[str]:
    models = value_at(parse(text.encode()).data, ("models",))
    return list(models) if isinstance(models, dict) else []


def _with_models(text: str, other: str, models: list[str]) -> str:
    """Copies those of these models that the text lacks, each in one piece and to its own place.

    A merge by line would mix a model's lines up with any changes just above or below it.
    """
    for model in models:
        if model not in _models_in(text):
            copied = with_model_of(text, other, model)
            try:
                parse(copied.encode())
            except Unreadable:  # It uses an alias of something that is gone.
                copied = with_model_of(text, other, model, as_written=False)
            text = copied
    return text


def _by_key(text: str, other: Any, wanted: Values) -> str:
    for path in {**wanted, **(now := _values(text))}:
        if now.get(path) != (value := wanted.get(path)):
            text = edited(text, path, typed(value_at(other, path) if value is THERE else value))
            now = _values(text)
    return text


def _by_line(base: str, *sides: str) -> Iterator[str]:
    lines, *others = (
        [f"{one}\n" for one in t.removesuffix("\n").split("\n")] for t in (base, *sides)
    )
    hunks = {
        (i, j, tuple(other[k:m]))
        for other in others
        for kind, i, j, k, m in SequenceMatcher(None, lines, other).get_opcodes()
        if kind != "equal"
    }
    next_start = len(lines)
    for start, end, new in sorted(hunks, reverse=True):
        if end > next_start:
            return
        lines[start:end], next_start = new, start
    yield "".join(lines)
