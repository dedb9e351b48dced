"""Which rows of a sheet make good examples."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from assistants.held_out import Split, in_sample_order
from assistants.proposal.outline import Outline
from scoring.case import Case
from scoring.fields import fields_of
from scoring.labels import LabelSet
from scoring.structures import parsed
from scoring.values import as_json, is_empty, text_of

Example = tuple[str, str]

FEWEST_ROWS = 12  # A smaller sheet needs every row for its score.
ROWS_FOR_EACH_EXAMPLE = 4  # So that three quarters of the rows are left to be scored.
EXAMPLES_OF_FIELDS = 8
ROWS_COMPARED = 3  # The shortest of a label's first few is taken, so that more labels fit.
LONGEST_EXAMPLE = 2000  # Characters.


def examples_for(outline: Outline, cases: Sequence[Case]) -> list[Example]:
    """Returns the rows to show if there is room, the most useful first. None is held out."""
    learned = Split.of(cases).to_learn
    if len(learned) < FEWEST_ROWS:
        return []
    rows = [
        row
        for row in (learned[index] for index in in_sample_order(learned))
        if row.expected and not row.earlier_turns and len(row.prompt) <= LONGEST_EXAMPLE
    ]
    most = len(learned) // ROWS_FOR_EACH_EXAMPLE
    if outline.kind == "labels":
        return _one_for_each_label(outline, rows)[:most]
    if outline.kind == "fields":
        return _with_different_fields(outline, rows)[:most]
    return []


def _one_for_each_label(outline: Outline, rows: Sequence[Case]) -> list[Example]:
    """The commonest labels come first. A row whose label is not listed is no example."""
    known, rows_by_answer = LabelSet(outline.labels), defaultdict(list)
    listed_by_answer = {
        text: known.expected_in(text) for text in {row.expected or "" for row in rows}
    }
    for row in rows:
        rows_by_answer[listed_by_answer[row.expected or ""]].append(row.prompt)
    examples: list[Example] = []
    to_show = set(known.labels)
    for listed, texts in sorted(rows_by_answer.items(), key=lambda item: -len(item[1])):
        if to_show.intersection(listed):
            examples.append((min(texts[:ROWS_COMPARED], key=len), ", ".join(listed)))
            to_show -= set(listed)
    return examples


def _with_different_fields(outline: Outline, rows: Sequence[Case]) -> list[Example]:
    """Takes turns among the rows that fill different fields, so that empty ones are shown too."""
    by_filled_fields = defaultdict(list)
    for row in islice(filter(fields_of, rows), 200):
        values = parsed(row.expected or "")
        if outline.schema:
            values = {name: values.get(name) for name in outline.field_names}
        if values := _as_the_fields_take(outline, values):
            filled = tuple(not is_empty(value) for value in values.values())
            by_filled_fields[filled].append((row.prompt, as_json(values)))
    commonest_first = sorted(by_filled_fields.values(), key=len, reverse=True)
    in_turn = filter(None, chain.from_iterable(zip_longest(*commonest_first)))
    return list(islice(in_turn, EXAMPLES_OF_FIELDS))


def _as_the_fields_take(outline: Outline, values: dict[str, object]) -> dict[str, object]:
    """Gives each value its field's kind. A row with a value that is not allowed gives nothing."""
    for field in (outline.fields or ()) if outline.schema else ():
        cell = text_of(values[field.name])
        if cell and field.allowed and field.kind != "list" and cell not in field.allowed:
            return {}
        values[field.name] = field.value_from(cell)
    return values
