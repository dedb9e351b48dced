"""The verdict's one table: right answers, speed and memory for every candidate, in plain words."""

from collections.abc import Iterator, Mapping, Sequence

from common.i18n import Message, msg, tr
from compare.reports.plain_figures import Costs, in_100
from compare.reports.sentences import NAMES, amount
from compare.reports.tables import ABSENT
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Need
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from scoring.statistics import Rate

MOST_FIELDS_SHOWN = 8


def overview(verdict: Verdict) -> list[dict[str, str]]:
    """Returns a row for each candidate. Its fields, if it has any, come before its whole rows."""
    assessments = verdict.assessments
    rates = [one.card.field_scores if verdict.has_fields else {} for one in assessments]
    fields, needs = _fields_to_show(rates), _figures_to_show(verdict)
    remarks = [_remark(assessment) for assessment in assessments]
    rows = []
    for assessment, by_field, remark in zip(assessments, rates, remarks, strict=True):
        row = {tr("Model"): assessment.label}
        row |= {f"“{name}”": _percent(by_field.get(name)) for name in fields}
        row |= {heading(need, verdict): _cell(assessment, need) for need in needs}
        if any(remarks):
            row[tr("Remark")] = str(remark or "")
        rows.append(row)
    return rows


def notes_on_overview(verdict: Verdict) -> Iterator[Message]:
    """Yields what a newcomer needs in order to read the table."""
    cards = [assessment.card for assessment in verdict.assessments]
    if {card.variant.method for card in cards} == {"prompted", "taught"}:
        yield msg("A taught model learned from your rows. A prompted one only read instructions.")
    if not verdict.has_fields:
        return
    yield msg("A field's score leaves out the cells that were rightly left empty.")
    if len({name for card in cards for name in card.field_scores}) > MOST_FIELDS_SHOWN:
        yield msg("These are the {count} hardest fields.", count=MOST_FIELDS_SHOWN)


def heading(need: Need, verdict: Verdict) -> str:
    if need == "pass_rate":
        return tr("Whole rows right") if verdict.has_fields else tr("Right answers")
    if need == "rows_an_hour" and not verdict.is_sheet_work:
        return tr("Answers an hour")
    return str(NAMES[need])


def right_text(card: Scorecard) -> str:
    """Writes a score, and says so if it rests on only some of the rows."""
    if card.rate is None:
        return tr("not scored")
    percent, count = _percent(card.rate), card.rate.scored
    if not card.is_complete:
        return tr("{percent} (only {count} answered)", percent=percent, count=count)
    if card.sample is not None:
        return tr("{percent} (sample of {count})", percent=percent, count=count)
    return percent


def _percent(rate: Rate | None) -> str:
    return f"{in_100(rate.share)}%" if rate else ABSENT


def _fields_to_show(rates: Sequence[Mapping[str, Rate]]) -> list[str]:
    """Returns the fields in the sheet's order. Of too many, it keeps the hardest."""
    best: dict[str, float] = {}
    for by_field in rates:
        for name, rate in by_field.items():
            best[name] = max(best.get(name, 0), rate.share)
    hardest = sorted(best, key=lambda name: best[name])[:MOST_FIELDS_SHOWN]
    return [name for name in best if name in hardest]


def _figures_to_show(verdict: Verdict) -> list[Need]:
    shown: list[Need] = ["pass_rate", "rows_an_hour", "memory_gb"]
    has_wait = any(assessment.speed for assessment in verdict.assessments)
    if has_wait and not verdict.is_sheet_work:
        shown.insert(2, "wait_s")
    return list(dict.fromkeys([*shown, *verdict.needs.limits]))


def _cell(assessment: Assessment, need: Need) -> str:
    """Writes one figure, after a tick or a cross if there is a need for it."""
    figure, costs = assessment.figures.get(need), Costs.of(assessment)
    if need == "memory_gb" and not assessment.variant.local:
        return tr("on a server")
    if not (assessment.card.answered or need in _settled_by_speed_test(assessment)):
        return ABSENT
    if need == "pass_rate":
        text = right_text(assessment.card)
    elif figure is None:
        return tr("not measured")
    elif need == "rows_an_hour":
        text = costs.speed_text
    elif need == "memory_gb":
        text = tr("{number} GB", number=f"{costs.memory_gb:g}")
    else:
        text = str(amount(need, figure.value))
    if need not in assessment.checks:
        return text
    return f"✓ {text}" if assessment.checks[need].met else f"✗ {text}"


def _settled_by_speed_test(assessment: Assessment) -> set[Need]:
    """Returns the figures that can be shown before any question is answered.

    The time for a whole answer is then only a lower bound, so it is shown only if it is too long.
    """
    missed = {miss.need for miss in assessment.missed}
    return {need for need in assessment.figures if need != "answer_s" or need in missed}


def _remark(assessment: Assessment) -> Message | None:
    """Says why a candidate lacks figures, where its cells do not."""
    if assessment.problem:
        return msg("It could not be measured.")
    if assessment.card.is_complete:
        return None
    return assessment.skipped or (None if assessment.card.answered else msg("Not measured yet."))
