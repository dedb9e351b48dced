"""Which label a model took for which: in whole answers, and in a field that holds labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from common.i18n import msg, tr
from compare.reports.tables import ABSENT
from compare.verdict.marks import Mark
from compare.verdict.scorecards import Scorecard
from scoring import fields, labels
from scoring.case import Case
from scoring.structures import parsed

Labels = tuple[str, ...]

# These stand in place of the label that an answer named.
NO_LABEL = ""
SEVERAL_LABELS = None

EXPLANATION = msg(
    "Found: of the questions that should get a label, the share that got it. "
    "Right when given: of the answers that gave a label, the share that should have."
)


class LabelledAnswer(NamedTuple):
    """The labels that one answer should have named, and those that it counts as naming."""

    expected: Labels
    named: Labels

    @classmethod
    def marked(cls, expected: Labels, named: Labels, is_right: bool) -> "LabelledAnswer":
        """Makes the labels agree with the answer's mark, which a person may have given."""
        if is_right:
            return cls(expected, expected)
        return cls(expected, () if named == expected else named)


class LabelScore(NamedTuple):
    """How many answers should have given one label, how many gave it, and how many did both."""

    label: str
    expected: int
    given: int
    right: int

    @property
    def precision(self) -> float | None:
        return self.right / self.given if self.given else None

    @property
    def recall(self) -> float | None:
        return self.right / self.expected if self.expected else None


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix, and each label's precision and recall."""

    card: Scorecard
    field: str | None  # None for the whole answer.
    labels: Labels
    answers: Sequence[LabelledAnswer]

    @property
    def heading(self) -> str:
        heading = tr("Which label {model} took for which", model=self.card.label)
        return f"{heading} ({self.field})" if self.field else heading

    @cached_property
    def counts(self) -> Counter[tuple[str, str | None]]:
        """How many answers there are, by what was expected and what was named."""
        return Counter((", ".join(answer.expected), _column_of(answer)) for answer in self.answers)

    @cached_property
    def scores(self) -> list[LabelScore]:
        """Each label's counts. Where one is to be picked, an answer with several gives none."""
        expected, given, right = Counter[str](), Counter[str](), Counter[str]()
        for answer in self.answers:
            expected.update(answer.expected)
            if self._may_have_several or len(answer.named) == 1:
                given.update(answer.named)
                right.update(label for label in answer.named if label in answer.expected)
        return [
            LabelScore(label, expected[label], given[label], right[label]) for label in self.labels
        ]

    def tables(self) -> list[list[dict[str, str]]]:
        """Returns the rows of the labels' scores, and of the matrix if that is small enough."""
        if len(self._row_names) <= labels.FEW_LABELS:
            return [list(map(_row_of, self.scores)), self.rows()]
        taken_for = self._commonest_mistakes()
        most_missed_first = sorted(self.scores, key=lambda score: score.right - score.expected)
        return [
            [
                _row_of(score) | {tr("Most often taken for"): taken_for.get(score.label, ABSENT)}
                for score in most_missed_first
            ]
        ]

    def rows(self) -> list[dict[str, str]]:
        """Returns a row for each expected label, with a column for each label that was named."""
        headings: dict[str | None, str] = {name: name for name in self._row_names}
        named = {label for _, label in self.counts}
        for column in (NO_LABEL, SEVERAL_LABELS):
            if column in named:
                headings[column] = _heading_of(column)
        rows = []
        for expected in self._row_names:
            row = {tr("Expected ↓ Named →"): expected}
            for label, heading in headings.items():
                row[heading] = str(self.counts[expected, label] or "·")
            rows.append(row)
        return rows

    @cached_property
    def _may_have_several(self) -> bool:
        return any(len(answer.expected) > 1 for answer in self.answers)

    @cached_property
    def _row_names(self) -> list[str]:
        """The labels, and then the lists of several that some questions expect."""
        return list(dict.fromkeys([*self.labels, *(expected for expected, _ in self.counts)]))

    def _commonest_mistakes(self) -> dict[str, str]:
        """Returns what was most often named in place of each label, and how often."""
        mistakes: dict[str, str] = {}
        for (expected, named), count in self.counts.most_common():
            if named != expected:
                mistakes.setdefault(expected, f"{_heading_of(named)} × {count}")
        return mistakes


def confusions_in(cards: Sequence[Scorecard]) -> list[Confusion]:
    return [confusion for card in cards for confusion in _confusions_of(card)]


def _row_of(score: LabelScore) -> dict[str, str]:
    return {
        tr("Label"): score.label,
        tr("Found (recall)"): _share_text(score.right, score.expected),
        tr("Right when given (precision)"): _share_text(score.right, score.given),
    }


def _column_of(answer: LabelledAnswer) -> str | None:
    if len(answer.named) > 1 and answer.named != answer.expected:
        return SEVERAL_LABELS
    return ", ".join(answer.named)


def _heading_of(column: str | None) -> str:
    if column is SEVERAL_LABELS:
        return tr("(several)")
    return column or tr("(no label)")


def _share_text(part: int, whole: int) -> str:
    return f"{part / whole:.0%} ({part}/{whole})" if whole else ABSENT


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
        known = labels.label_set(first_case.labels)
        answers = [
            LabelledAnswer.marked(
                known.expected_in(case.expected or ""),
                mark.score.named if mark.score else (),
                bool(mark.passed),
            )
            for case, mark in with_labels
        ]
        yield Confusion(card, None, known.labels, answers)
    for field, field_labels in fields.labels_by_field(card.cases).items():
        known = labels.label_set(field_labels)
        yield Confusion(card, field, known.labels, list(_answers_in(field, known, answered)))


def _answers_in(
    field: str, known: labels.LabelSet, answered: Sequence[tuple[Case, Mark]]
) -> Iterator[LabelledAnswer]:
    """Yields the labels in one field, for each answer that should have that field."""
    for case, mark in answered:
        if field in fields.fields_of(case):
            expected = fields.flat(parsed(case.expected or ""))[field]
            if expected:
                named = known.named_in(fields.value_in(mark.record.text, field))
                is_right = mark.is_right_in(field)
                yield LabelledAnswer.marked(known.expected_in(expected), named, is_right)
