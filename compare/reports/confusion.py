"""Which label a model took for which: in whole answers, and in a field that holds labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from common.i18n import tr
from compare.verdict.scorecards import Scorecard
from scoring import fields, labels
from scoring.structures import parsed
from scoring.words import spelt

NO_LABEL, SEVERAL = "", None


@dataclass(frozen=True)
class Confusion:
    card: Scorecard
    field: str | None  # None for the whole answer.
    labels: tuple[str, ...]
    taken: Counter[tuple[str, str | None]]  # Answers, by the expected label and the one named.

    @property
    def heading(self) -> str:
        said = tr("Which label {model} took for which", model=self.card.label)
        return f"{said} ({self.field})" if self.field else said

    def rows(self) -> list[dict[str, str]]:
        """One for each expected label."""
        named = {label for _, label in self.taken}
        others = {NO_LABEL: tr("(no label)"), SEVERAL: tr("(several)")}
        columns: dict[str | None, str] = {label: label for label in self.labels}
        columns |= {key: name for key, name in others.items() if key in named}
        return [
            {tr("Expected ↓ Named →"): label}
            | {name: str(self.taken[label, key] or "·") for key, name in columns.items()}
            for label in self.labels
        ]


def confusions_in(cards: Sequence[Scorecard]) -> list[Confusion]:
    return [table for card in cards for table in _of(card)]


def _of(card: Scorecard) -> Iterator[Confusion]:
    answered = [
        (c, m) for c, mark in zip(card.cases, card.marks, strict=True) if mark for m in mark.every
    ]
    if sorted_ := [(case, mark) for case, mark in answered if case.check == "label"]:
        named = (
            (case.expected or "", mark.score.named if mark.score else ()) for case, mark in sorted_
        )
        yield _counted(card, None, sorted_[0][0].labels, list(named))
    for name, known in fields.with_labels(card.cases).items() if answered else ():
        pairs = [
            (wanted, tuple(labels.named(fields.value_in(mark.record.text, name), known)))
            for case, mark in answered
            if name in fields.fields_of(case)
            if (wanted := fields.flat(parsed(case.expected or ""))[name])
        ]
        yield _counted(card, name, known, pairs)


def _counted(
    card: Scorecard,
    field: str | None,
    known: tuple[str, ...],
    pairs: list[tuple[str, tuple[str, ...]]],
) -> Confusion:
    spellings = {spelt(label): label for label in known}
    taken = (
        (spellings[spelt(wanted)], SEVERAL if named[1:] else "".join(named))
        for wanted, named in pairs
    )
    return Confusion(card, field, known, Counter(taken))
