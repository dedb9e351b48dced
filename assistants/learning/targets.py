"""What there is to learn from labelled rows: their labels, or each of their fields."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex

from assistants.closed_fields import COPIED_SHARE
from assistants.learning.folds import text_key
from backends.taught.backend import require_readable
from backends.taught.learned import Output
from backends.taught.words import Span, plain_words
from common.errors import UserError
from scoring import fields, labels
from scoring.case import Case
from scoring.structures import WrittenNumber, parsed
from scoring.values import is_empty, text_of
from scoring.words import standard_spelling

FEWEST_ROWS = 10
FEWEST_FOR_A_LABEL = 5
# A field with too many values to be labels is still tagged, if this share of them is in the texts.
MOSTLY_COPIED_SHARE = 0.75
_SEPARATOR = regex.compile(r"\s*[;；，、|\n,]\s*")

Path = tuple[str, ...]


@dataclass(frozen=True)
class Targets:
    """The different rows, in the order of their texts' hashes, and what each should give."""

    cases: list[Case]
    row_of_case: list[int | None]  # For each case that was given. None if it has no answer.
    outputs: list[Output]
    # By output and row: the indexes of its labels, or the `Places` of its value for the tagger.
    targets: list[list[Any]]
    values: list[list[Any]]  # By output and row: the value as it was written.
    untaught_fields: tuple[str, ...] = ()

    @property
    def has_copied_fields(self) -> bool:
        return any(output.kind == "copied" for output in self.outputs)

    def rare_labels(self) -> Iterator[tuple[str, str, int]]:
        """Yields the field, the label and the number of rows, where those are too few."""
        for output, targets in zip(self.outputs, self.targets, strict=True):
            if output.kind != "copied":
                uses = Counter(index for indexes in targets for index in indexes)
                for index, label in enumerate(output.labels):
                    if uses[index] < FEWEST_FOR_A_LABEL and label != "null":
                        shown = text_of(json.loads(label)) if output.path else label
                        yield output.name, shown, uses[index]


def targets_of(cases: Sequence[Case]) -> Targets:
    """Decides how each thing is learned, and raises with the reason if nothing can be."""
    rows, row_of_case = _different_rows(cases)
    objects = sum(fields.is_object(case.expected or "") for case in rows)
    if 2 * objects > len(rows):
        rows, row_of_case = _different_rows(cases, only_objects=True)
    count = len({text_key(case.prompt) for case in rows})
    if count < FEWEST_ROWS:
        raise UserError(
            "Teaching needs at least {least} different rows with their answers, and there are "
            "{count}. Label {more} more.",
            least=FEWEST_ROWS,
            count=count,
            more=FEWEST_ROWS - count,
        )
    for case in rows:
        require_readable(case.prompt)
    return _fields(rows, row_of_case) if 2 * objects > len(rows) else _labels(rows, row_of_case)


def _different_rows(
    cases: Sequence[Case], only_objects: bool = False
) -> tuple[list[Case], list[int | None]]:
    """Returns each text once for each answer that it has, so that duplicates add no weight."""
    keys = [(text_key(case.prompt), (case.expected or "").strip()) for case in cases]
    by_key: dict[tuple[str, str], Case] = {}
    for key, case in zip(keys, cases, strict=True):
        usable = fields.fields_of(case) if only_objects else key[1]
        if usable and case.prompt.strip():
            by_key.setdefault(key, case)
    row_by_key = {key: row for row, key in enumerate(sorted(by_key))}
    return [by_key[key] for key in row_by_key], [row_by_key.get(key) for key in keys]


def _labels(rows: list[Case], row_of_case: list[int | None]) -> Targets:
    answers = [(case.expected or "").strip() for case in rows]
    are_called_labels = all(case.check == "label" for case in rows)
    if not (are_called_labels or labels.are_labels(answers) or len(set(answers)) == 1):
        raise UserError(
            "Only labels and fields can be taught, and these answers are neither. Labels are up "
            "to {most} short answers that come again and again.",
            most=labels.MAX_LABELS,
        )
    # The set's own labels decide whether "a, b" is one label or two, as they do for its score.
    known = labels.LabelSet([*rows[0].labels, *answers])
    listed = list(map(lru_cache(None)(known.expected_in), answers))
    names = _in_order_of(known.labels, listed)
    if not 2 <= len(names) <= labels.MAX_LABELS:
        raise UserError(
            "Teaching needs from 2 to {most} different labels, and these rows have {count}.",
            most=labels.MAX_LABELS,
            count=len(names),
        )
    separator = _separator(answers, listed)
    output = Output((), "labels" if separator else "label", names, separator)
    return Targets(rows, row_of_case, [output], [_indexes(listed, names)], [answers])


def _in_order_of(known: Sequence[str], listed: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Returns the labels that the rows list, with the known ones first and in their order."""
    used = dict.fromkeys(label for of_row in listed for label in of_row)
    return tuple(dict.fromkeys([*(label for label in known if label in used), *used]))


def _indexes(listed: Sequence[Sequence[str]], names: Sequence[str]) -> list[list[int]]:
    index_of = {name: index for index, name in enumerate(names)}
    return [sorted({index_of[name] for name in of_row}) for of_row in listed]


def _separator(answers: Sequence[str], listed: Sequence[Sequence[str]]) -> str | None:
    """Returns what the user puts between several labels, or None if no answer has several."""
    several = [answer for answer, found in zip(answers, listed, strict=True) if len(found) > 1]
    used = Counter(found for answer in several for found in _SEPARATOR.findall(answer))
    return used.most_common(1)[0][0] if used else "; " if several else None


def _fields(rows: list[Case], row_of_case: list[int | None]) -> Targets:
    objects = [dict(_leaves(parsed((case.expected or "").strip()), ())) for case in rows]
    paths = dict.fromkeys(path for found in objects for path in found)
    # One row's `"address": null` stands for all that other rows have inside it.
    outer = {path[:depth] for path in paths for depth in range(1, len(path))}
    words = [plain_words(case.prompt) for case in rows]
    outputs: list[Output] = []
    targets, values, untaught = [], [], []
    for path in (path for path in paths if path not in outer):
        # Past the limit no column is made, as every row may have a field of its own.
        column = [found.get(path) for found in objects] if len(outputs) < fields.MAX_FIELDS else []
        if column and (taught := _field(path, column, words)):
            outputs.append(taught[0])
            targets.append(taught[1])
            values.append(column)
        else:
            untaught.append(".".join(path))
    if not any(output.kind == "copied" or len(output.labels) > 1 for output in outputs):
        raise UserError(
            "None of these fields can be taught. A field must be copied from the text, or have a "
            "few values that come again and again."
        )
    return Targets(rows, row_of_case, outputs, targets, values, tuple(untaught))


def _leaves(nested: dict[Any, Any], path: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in nested.items():
        if isinstance(value, dict) and value and len(path) < fields.MAX_DEPTH:
            yield from _leaves(value, (*path, str(name)))
        else:
            yield (*path, str(name)), value


def _field(
    path: Path, column: list[Any], words: list[list[str]]
) -> tuple[Output, list[Any]] | None:
    """Returns how a field is learned with each row's target, or None if it cannot be."""
    given = [value for value in column if not _is_blank(value)]
    if any(isinstance(value, list | dict) for value in given):
        return _list_field(path, column)
    places = [_places(value, of_row) for value, of_row in zip(column, words, strict=True)]
    copied = sum(map(bool, places))
    filled = copied + places.count(None)
    as_labels = _label_field(path, column)
    least = COPIED_SHARE if as_labels else MOSTLY_COPIED_SHARE
    if not copied or copied < least * filled or (as_labels and _texts_list_all(given, words)):
        return as_labels
    has_numbers = all(isinstance(value, WrittenNumber | int | float) for value in given)
    return Output(path, "copied", has_numbers=has_numbers), places


def _is_blank(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def _places(value: Any, words: list[str]) -> list[Span] | None:
    """Returns the first and last word of each run that spells a value, or None if none does."""
    wanted = plain_words(text_of(value))
    starts = (start for start, word in enumerate(words) if wanted and word == wanted[0])
    runs = [(i, i + len(wanted) - 1) for i in starts if words[i : i + len(wanted)] == wanted]
    return [] if is_empty(value) else runs or None


def _texts_list_all(values: list[Any], words: list[list[str]]) -> bool:
    """Returns whether the texts name every value, as in "Is this good or bad?"."""
    different = set(map(text_of, values))
    listing = sum(all(_places(value, of_row) for value in different) for of_row in words)
    return len(different) > 1 and 2 * listing > len(words)


def _label_field(path: Path, column: list[Any]) -> tuple[Output, list[Any]] | None:
    """Returns a field with a few values as labels, of which "no value" may be one."""
    texts = [text_of(value).strip() for value in column]
    given = [text for text in texts if text]
    if len(set(given)) > 1 and not labels.are_labels(given):
        return None
    known = labels.LabelSet(given)
    find = lru_cache(None)(known.expected_in)
    listed = [find(text) if text else () for text in texts]
    names = _in_order_of(known.labels, listed)
    if separator := _separator(texts, listed):
        quoted = tuple(json.dumps(name, ensure_ascii=False) for name in names)
        return Output(path, "labels", quoted, separator, "" in texts), _indexes(listed, names)
    by_text = dict(zip(texts, column, strict=True))
    written = [_in_json(by_text.get(name, name)) for name in names]
    output = Output(path, "label", (*written, "null") if "" in texts else tuple(written))
    return output, [indexes or [len(names)] for indexes in _indexes(listed, names)]


def _list_field(path: Path, column: list[Any]) -> tuple[Output, list[Any]] | None:
    """Returns a field whose values are lists as labels, if their items are a few plain values."""
    lists = [[] if _is_blank(v) else v if isinstance(v, list) else [v] for v in column]
    items = [item for of_row in lists for item in of_row]
    if any(isinstance(item, list | dict) for item in items):
        return None
    by_spelling = {standard_spelling(text_of(item)): item for item in reversed(items)}
    if len(by_spelling) > min(labels.MAX_LABELS, len(items) / FEWEST_FOR_A_LABEL):
        return None
    names = sorted(by_spelling)
    listed = [[standard_spelling(text_of(item)) for item in of_row] for of_row in lists]
    written = tuple(_in_json(by_spelling[name]) for name in names)
    return Output(path, "labels", written, may_be_empty=not all(lists)), _indexes(listed, names)


def _in_json(value: Any) -> str:
    return str(value) if isinstance(value, WrittenNumber) else json.dumps(value, ensure_ascii=False)
