"""How a verdict opens, which is the same on the page, in the files and in the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from common.i18n import Message, msg
from compare.reports import sentences
from compare.reports.cautions import main_cautions
from compare.reports.gains import gain_sentences
from compare.reports.overview import notes_on_overview, overview
from compare.reports.plain_figures import Costs, in_100
from compare.verdict.assessment import Assessment
from compare.verdict.verdict import Verdict


@dataclass(frozen=True)
class Opening:
    """The parts, in the order in which they are shown."""

    headline: Message  # What to run.
    explanation: list[Message]  # How good that is, and why that may not be sure.
    table: list[dict[str, str]]
    notes: list[Message]  # On how to read the table.
    gains: list[Message]
    cautions: list[Message]

    @classmethod
    def of(cls, verdict: Verdict) -> "Opening":
        explanation = list(filter(None, [doubt(verdict)]))
        if named := verdict.named:
            reservations = sentences.reservations(named, verdict)
            explanation = [*how_good(named, verdict), *explanation, *reservations]
        return cls(
            headline=sentences.recommendation(verdict),
            explanation=explanation,
            table=overview(verdict),
            notes=list(notes_on_overview(verdict)),
            gains=gain_sentences(verdict),
            cautions=main_cautions(verdict),
        )


def how_good(assessment: Assessment, verdict: Verdict) -> Iterator[Message]:
    """Yields how much it gets right, and how much it gets done."""
    card, costs = assessment.card, Costs.of(assessment)
    if verdict.has_fields:
        yield from _about_fields(assessment)
    clauses = []
    if card.rate:
        count = in_100(card.rate.share)
        if verdict.has_fields:
            right = msg("gets {count} whole rows right in 100", count=count)
        else:
            right = msg("gets {count} right in 100", count=count)
        if card.sample is not None:
            right = msg("{right} on a sample of {count}", right=right, count=card.rate.scored)
        clauses.append(right)
    if costs.rows_an_hour and verdict.is_sheet_work:
        clauses.append(msg("does about {count} rows an hour", count=costs.speed_text))
    elif costs.rows_an_hour:
        clauses.append(msg("gives about {count} answers an hour", count=costs.speed_text))
    if len(clauses) == 2:
        yield msg("It {right}, and {speed}.", right=clauses[0], speed=clauses[1])
    elif clauses:
        yield msg("It {does}.", does=clauses[0])


def _about_fields(assessment: Assessment) -> Iterator[Message]:
    scores = sorted(
        (in_100(rate.share), name) for name, rate in assessment.card.field_scores.items()
    )
    if scores and scores[0][0] < scores[-1][0]:
        (least, worst), (most, best) = scores[0], scores[-1]
        yield msg(
            "Field by field, it gets from {least} (“{worst}”) to {most} (“{best}”) right in 100.",
            least=least,
            worst=worst,
            most=most,
            best=best,
        )


def doubt(verdict: Verdict) -> Message | None:
    """Says in one sentence why the verdict is provisional. `sentences.doubts` has the figures."""
    if not verdict.provisional:
        return None
    unfinished, near_pass_rate, near_other_limit = [], [], []
    for assessment in verdict.in_doubt:
        if verdict.needs_more_measuring(assessment):
            unfinished.append(assessment)
            continue
        checks = assessment.missed or assessment.checks.values()
        unsure = {check.need for check in checks if not check.sure}
        if "pass_rate" in unsure:
            near_pass_rate.append(assessment)
        if unsure - {"pass_rate"}:
            near_other_limit.append(assessment)
    reasons = []
    if not verdict.scored:
        reasons.append(msg("no question has an expected answer, so quality played no part"))
    if near_pass_rate:
        reasons.append(
            msg(
                "there are too few answers to be sure whether {models} can reach your {limit}",
                models=_either(near_pass_rate, verdict),
                limit=sentences.amount("pass_rate", verdict.needs.pass_rate),
            )
        )
    if near_other_limit:
        models = _either(near_other_limit, verdict)
        reasons.append(msg("another timing of {models} may come out otherwise", models=models))
    if unfinished:
        models = _either(unfinished, verdict)
        reasons.append(msg("{models} might do, once it is fully measured", models=models))
    if not reasons:
        return None
    return msg(
        "This could change, as {reasons}.", reasons=reduce(sentences.with_semicolon, reasons)
    )


def _either(assessments: Sequence[Assessment], verdict: Verdict) -> Message | str:
    """Names the candidates with "or" between them. The one that the verdict names is "it"."""
    first, *others = assessments
    name = msg("it") if first is verdict.named else first.label
    if not others:
        return name
    return msg("{first} or {second}", first=name, second=_either(others, verdict))
