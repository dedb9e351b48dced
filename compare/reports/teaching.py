"""What teaching showed about the rows, for the page, the report, the terminal and the exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from assistants.held_out import Split
from assistants.learning.lesson import Findings
from assistants.learning.review import SUSPECT_CONFIDENCE
from assistants.learning.targets import FEWEST_FOR_A_LABEL
from assistants.proposal.outline import has_proposed_instructions
from assistants.proposal.proposed_task import GENERAL_SYSTEM_PROMPT
from assistants.unmarked_rows import passes_as_taught, percent
from common.i18n import Message, joined, msg, tr
from compare.evaluation.store import Evaluation
from compare.reports.answers import expected_text, in_one_line, reply_text
from compare.verdict.scorecards import Scorecard
from compare.verdict.taught import findings_of
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant
from scoring.case import Case
from scoring.labels import label_set
from scoring.words import shortened

MOST_LABELS_NAMED = 12
MOST_SUSPECTS_SHOWN = 50
LEAST_GAIN = 0.01  # From twice the rows. With less, labelling more would hardly pay.
PLAIN_INSTRUCTIONS = msg(
    "Its instructions were plain ones, made from your rows. Your own may do better."
)
SUSPECTS = msg("Rows whose answer looks wrong")


def how_rows_are_used(split: Split) -> Message:
    """Says which rows are learned from and scored, and which are left out."""
    if split.is_cross_validated:
        used = msg(
            "A taught model learns from all {count:,} rows, as they are too few to hold some out. "
            "Each row is scored by a copy that learned without it.",
            count=len(split.learned),
        )
    else:
        used = msg(
            "A taught model learns from {learned:,} rows. "
            "All models are scored on the other {scored:,}.",
            learned=len(split.learned),
            scored=len(split.scored),
        )
    left_out = (
        (split.repeated, msg("Rows left out as repeats: {count:,}.", count=split.repeated)),
        (split.unlabelled, msg("Rows with no answer: {count:,}.", count=split.unlabelled)),
    )
    return joined(used, *(sentence for count, sentence in left_out if count))


def about_sample(card: Scorecard) -> Iterator[Message]:
    if card.sample is not None and card.is_complete:
        yield msg(
            "To save time, it got a sample of {count} of the {total} rows. "
            "Models are compared on the rows that both have.",
            count=len(card.sample),
            total=len(card.cases),
        )


def about_method(card: Scorecard, evaluation: Evaluation) -> Iterator[Message]:
    """Yields what a reader must know to compare a taught model's score with a prompted one's."""
    variant, findings = card.variant, findings_of(card.variant)
    if evaluation.teaches and card.answered and not variant.is_taught:
        yield from _about_instructions(card)
    if variant.is_taught and not variant.learns:
        yield msg("It was taught before. If it learned from these rows, its score is too high.")
    if findings and findings.untaught_fields:
        yield _about_untaught_fields(variant, findings.untaught_fields)


def _about_instructions(card: Scorecard) -> Iterator[Message]:
    """Yields a remark if a prompted model may not have been told the job as well as it could be."""
    task, settings = card.prompts.task, card.variant.settings
    if has_proposed_instructions(task):
        yield PLAIN_INSTRUCTIONS
    has_own_prompt = settings.get("examples") or settings.get("question_format")
    if task.wordings or task.system_prompt or card.cases[0].system_prompt or has_own_prompt:
        return
    if settings.get("system_prompt", "") in ("", GENERAL_SYSTEM_PROMPT):
        yield msg("It was prompted with no instructions. Add some, to give it a fair chance.")
    else:
        yield msg("It got only its own system prompt. Check that this describes the job.")


def _about_untaught_fields(variant: EvaluatedVariant, names: Sequence[str]) -> Message:
    cause = msg(
        "These fields cannot be taught, as they are neither copied from the text nor one of a few "
        "values: {fields}.",
        fields=", ".join(names),
    )
    if other := variant.settings.get("for_other_fields"):
        return joined(cause, msg("{model} is prompted for them.", model=other["label"]))
    return joined(cause, msg("They stay empty. Add a chat model, which is then prompted for them."))


class SuspectRow(NamedTuple):
    number: int  # Among all the set's rows, from 1.
    case: Case
    suggested: str


@dataclass(frozen=True)
class TaughtReport:
    """One taught model's findings."""

    card: Scorecard
    findings: Findings
    split: Split

    @classmethod
    def of(cls, card: Scorecard, split: Split | None) -> "TaughtReport | None":
        findings = findings_of(card.variant)
        return cls(card, findings, split) if findings and split else None

    @classmethod
    def all_in(cls, verdict: Verdict) -> list["TaughtReport"]:
        """Returns one for each model that was taught, with the highest pass rate first."""
        evidence = verdict.evidence
        cards = sorted(evidence.cards, key=lambda card: -card.rate.share if card.rate else 0)
        return list(filter(None, (cls.of(card, evidence.evaluation.split) for card in cards)))

    def curve_rows(self) -> list[dict[str, str]]:
        return [
            {tr("Rows learned from"): f"{rows:,}", tr("Right"): str(percent(round(share, 3)))}
            for rows, share in self.findings.curve
        ]

    def about_more_rows(self) -> Message:
        """Says what the last doubling of the rows gained, and so whether more would pay."""
        if len(self.findings.curve) < 2:
            return msg("There are too few rows to tell what more would gain. Label more.")
        (fewer, before), (more, after) = self.findings.curve[-2:]
        change = msg(
            "From {fewer:,} rows it gets {before} right, and from {more:,} rows {after}.",
            fewer=fewer,
            before=percent(round(before, 3)),
            more=more,
            after=percent(round(after, 3)),
        )
        if after - before >= LEAST_GAIN:
            return joined(change, msg("Labelling more rows would probably pay."))
        return joined(change, msg("More rows like these would gain little."))

    def about_rare_labels(self) -> Message | None:
        rare = self.rare_labels()
        if not rare:
            return None
        names = [
            f"{f'{field}: ' if field else ''}{shortened(label)} ({rows})"
            for field, label, rows in rare[:MOST_LABELS_NAMED]
        ]
        return msg(
            "Labels with fewer than {least} rows to learn from: {labels}. Add rows for them.",
            least=FEWEST_FOR_A_LABEL,
            labels=", ".join(names) + ("…" if len(rare) > len(names) else ""),
        )

    def rare_labels(self) -> list[tuple[str, str, int]]:
        """Returns each one's field, name and rows, the rarest first. Some are only held out."""
        rare = list(self.findings.rare_labels)
        answers = {case.expected or "" for case in self.split.to_learn}
        if known := self.split.to_score[0].labels:
            found = label_set(known)
            learned = {label for answer in answers for label in found.expected_in(answer)}
            rare += [("", label, 0) for label in known if label not in learned]
        return sorted(rare, key=lambda label: label[2])

    def suspects(self) -> list[SuspectRow]:
        """Returns the rows for which it was sure of another answer, without having seen them."""
        split = self.split
        found = [(split.learned[index], text) for index, text in self.findings.suspect_rows]
        if not split.is_cross_validated:
            untaught = self.findings.untaught_fields
            found += [
                (index, mark.record.text)
                for index, mark in zip(split.scored, self.card.marks, strict=True)
                if mark and not (mark.passed or passes_as_taught(mark.score, untaught))
                if not mark.record.check_this
                if (mark.record.confidence or 0) >= SUSPECT_CONFIDENCE
            ]
        return [SuspectRow(index + 1, split.rows[index], text) for index, text in found]

    def suspect_rows(self, most: int | None = MOST_SUSPECTS_SHOWN) -> list[dict[str, str]]:
        return [
            {
                tr("Row"): str(suspect.number),
                tr("Question"): suspect.case.prompt,
                tr("Your answer"): in_one_line(suspect.case, expected_text(suspect.case)),
                tr("Model's answer"): in_one_line(
                    suspect.case, reply_text(suspect.case, suspect.suggested)
                ),
            }
            for suspect in self.suspects()[:most]
        ]

    def about_suspects(self) -> Message | None:
        count = len(self.suspects())
        if not count:
            return None
        return msg(
            "Rows for which it is sure of another answer than yours: {count}. "
            "Correct those in which it is right.",
            count=count,
        )

    def sentences(self) -> Iterator[Message]:
        yield self.about_more_rows()
        yield from filter(None, (self.about_rare_labels(), self.about_suspects()))

    def as_json(self) -> dict[str, Any]:
        findings = self.findings
        return {
            "learned_from": len(self.split.learned),
            "cross_validated": self.split.is_cross_validated,
            "curve": [{"rows": rows, "pass_rate": share} for rows, share in findings.curve],
            "rare_labels": [
                {"field": field or None, "label": label, "rows": rows}
                for field, label, rows in self.rare_labels()
            ],
            "suspect_rows": [
                {"case": number, "prompt": case.prompt, "expected": case.expected, "text": text}
                for number, case, text in self.suspects()
            ],
            "untaught_fields": list(findings.untaught_fields),
        }


def best_findings(verdict: Verdict) -> list[Message]:
    """Returns the best taught model's sentences on the rows, each with its name."""
    return [
        msg("{model}: {remark}", model=report.card.label, remark=sentence)
        for report in TaughtReport.all_in(verdict)[:1]
        for sentence in report.sentences()
    ]
