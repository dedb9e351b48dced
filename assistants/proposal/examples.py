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
ROWS_OF_FIELDS_READ = 200
# A small model sorts better with several examples of each label. A long sheet can spare them.
ROWS_FOR_EACH_FURTHER_EXAMPLE = 20
MOST_WITH_FURTHER_EXAMPLES = 30
MOST_FOR_A_LABEL = 4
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
        groups = _rows_for_each_label(outline, rows)
        can_spare = min(MOST_WITH_FURTHER_EXAMPLES, len(learned) // ROWS_FOR_EACH_FURTHER_EXAMPLE)
        for_each = max(1, min(MOST_FOR_A_LABEL, can_spare // max(1, len(groups))))
        return _in_turn([group[:for_each] for group in groups])[:most]
    if outline.kind == "fields":
        return _in_turn(_rows_by_filled_fields(outline, rows))[: min(most, EXAMPLES_OF_FIELDS)]
    return []


def _in_turn(groups: Sequence[Sequence[Example]]) -> list[Example]:
    """Returns the first of each group, then the second of each, and so on."""
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))


def _rows_for_each_label(outline: Outline, rows: Sequence[Case]) -> list[list[Example]]:
    """Groups the rows by answer, the commonest first. Each group shows a label that is new.

    A row whose label is not listed is in no group.
    """
    known, texts_by_labels = LabelSet(outline.labels), defaultdict(list)
    labels_by_answer = {
        text: known.expected_in(text) for text in {row.expected or "" for row in rows}
    }
    for row in rows:
        texts_by_labels[labels_by_answer[row.expected or ""]].append(row.prompt)
    groups = []
    to_show = set(known.labels)
    for labels, texts in sorted(texts_by_labels.items(), key=lambda item: -len(item[1])):
        if to_show.intersection(labels):
            shortest = min(texts[:ROWS_COMPARED], key=len)
            others = [text for text in texts if text != shortest]
            groups.append([(text, ", ".join(labels)) for text in (shortest, *others)])
            to_show -= set(labels)
    return groups


def _rows_by_filled_fields(outline: Outline, rows: Sequence[Case]) -> list[list[Example]]:
    """Groups the rows by the fields that they fill, the commonest first, to show empty ones too."""
    by_filled_fields = defaultdict(list)
    for row in islice(filter(fields_of, rows), ROWS_OF_FIELDS_READ):
        values = parsed(row.expected or "")
        if outline.schema:
            values = {name: values.get(name) for name in outline.field_names}
        if values := _as_the_fields_take(outline, values):
            filled = tuple(not is_empty(value) for value in values.values())
            by_filled_fields[filled].append((row.prompt, as_json(values)))
    return sorted(by_filled_fields.values(), key=len, reverse=True)


def _as_the_fields_take(outline: Outline, values: dict[str, object]) -> dict[str, object]:
    """Gives each value its field's kind. A row with a value that is not allowed gives nothing."""
    for field in (outline.fields or ()) if outline.schema else ():
        cell = text_of(values[field.name])
        if cell and field.allowed and field.kind != "list" and cell not in field.allowed:
            return {}
        values[field.name] = field.value_from(cell)
    return values
