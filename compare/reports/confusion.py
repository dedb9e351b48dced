"""Which label a model took for which: in whole answers, and in a field that holds labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from common.i18n import tr
from compare.verdict.marks import Mark
from compare.verdict.scorecards import Scorecard
from scoring import fields, labels
from scoring.case import Case
from scoring.structures import parsed
from scoring.words import standard_spelling

# These stand in place of the label that an answer named.
NO_LABEL = ""
SEVERAL_LABELS = None


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix."""

    card: Scorecard
    field: str | None  # None for the whole answer.
    labels: tuple[str, ...]
    counts: Counter[tuple[str, str | None]]  # Of answers, by the label expected and the one named.

    @classmethod
    def of(
        cls,
        card: Scorecard,
        field: str | None,
        known_labels: tuple[str, ...],
        answers: Sequence[tuple[str, Sequence[str]]],
    ) -> "Confusion":
        """Counts the answers, each of which is an expected label and the labels that it named."""
        by_spelling = {standard_spelling(label): label for label in known_labels}
        counts = Counter[tuple[str, str | None]]()
        for expected, named in answers:
            first = named[0] if named else NO_LABEL
            counts[
                by_spelling[standard_spelling(expected)],
                SEVERAL_LABELS if len(named) > 1 else first,
            ] += 1
        return cls(card, field, known_labels, counts)

    @property
    def heading(self) -> str:
        heading = tr("Which label {model} took for which", model=self.card.label)
        return f"{heading} ({self.field})" if self.field else heading

    def rows(self) -> list[dict[str, str]]:
        """Returns a row for each expected label, with a column for each label that was named."""
        headings: dict[str | None, str] = {label: label for label in self.labels}
        named = {label for _, label in self.counts}
        if NO_LABEL in named:
            headings[NO_LABEL] = tr("(no label)")
        if SEVERAL_LABELS in named:
            headings[SEVERAL_LABELS] = tr("(several)")
        rows = []
        for expected in self.labels:
            row = {tr("Expected ↓ Named →"): expected}
            for label, heading in headings.items():
                row[heading] = str(self.counts[expected, label] or "·")
            rows.append(row)
        return rows


def confusions_in(cards: Sequence[Scorecard]) -> list[Confusion]:
    return [confusion for card in cards for confusion in _confusions_of(card)]


def _confusions_of(card: Scorecard) -> Iterator[Confusion]:
    answered: list[tuple[Case, Mark]] = []
    for case, mark in zip(card.cases, card.marks, strict=True):
        if mark:
            answered += [(case, single) for single in mark.each_answer]
    if not answered:
        return
    with_labels = [(case, mark) for case, mark in answered if case.check == "label"]
    if with_labels:
        first_case, _ = with_labels[0]
        answers = [
            (case.expected or "", mark.score.named if mark.score else ())
            for case, mark in with_labels
        ]
        yield Confusion.of(card, None, first_case.labels, answers)
    for field, known_labels in fields.labels_by_field(card.cases).items():
        yield Confusion.of(card, field, known_labels, _labels_in(field, known_labels, answered))


def _labels_in(
    field: str, known_labels: Sequence[str], answered: Sequence[tuple[Case, Mark]]
) -> list[tuple[str, Sequence[str]]]:
    """Returns the expected label and those named, for each answer that should have the field."""
    answers: list[tuple[str, Sequence[str]]] = []
    for case, mark in answered:
        if field in fields.fields_of(case):
            expected = fields.flat(parsed(case.expected or ""))[field]
            if expected:
                given = fields.value_in(mark.record.text, field)
                answers.append((expected, labels.named(given, known_labels)))
    return answers
