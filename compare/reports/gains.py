"""One sentence for each step up in size, and one for teaching."""

import re
from dataclasses import replace
from typing import Any

from common.i18n import Message, msg
from compare.reports.plain_figures import Costs, in_100, ratio_text
from compare.variants import name_and_method
from compare.verdict.assessment import Assessment
from compare.verdict.needs import Need
from compare.verdict.scorecards import scorecard_label
from compare.verdict.size_steps import Gain, Step, size_steps, teaching_step
from compare.verdict.verdict import Verdict

_FAMILY_AND_SIZE = re.compile(r"(.+) (\d[\d.]*[BM])")  # As in "Qwen2.5 1.5B".


def gain_sentences(verdict: Verdict) -> list[Message]:
    steps = filter(None, [*size_steps(verdict), teaching_step(verdict)])
    return [step_sentence(step, verdict) for step in steps]


def step_sentence(step: Step, verdict: Verdict) -> Message:
    """Says what the step gains in right answers, and what it costs."""
    after, before = _names(step, verdict)
    costs, count = costs_text(Costs.of(step.before), Costs.of(step.after)), len(step.rows)
    if not step.telling:
        claim = msg(
            "{model} is too close to {other} to tell from {rows} which is better",
            model=after,
            other=before,
            rows=_rows_text(count, verdict),
        )
        with_costs = msg("{claim}; it runs at {costs}.", claim=claim, costs=costs)
    else:
        claim = _claim(step, after, before)
        if step.leaves_rows_out:  # Then the table's scores may differ by another number.
            claim = msg("{claim} (on the {count} that both answered)", claim=claim, count=count)
        with_costs = msg("{claim}, at {costs}.", claim=claim, costs=costs)
    return with_costs if costs else msg("{claim}.", claim=claim)


def _rows_text(count: int, verdict: Verdict) -> Message:
    if verdict.is_sheet_work:
        return msg("1 row") if count == 1 else msg("{count:,} rows", count=count)
    return msg("1 question") if count == 1 else msg("{count:,} questions", count=count)


def _claim(step: Step, after: Message | str, before: Message | str) -> Message:
    """Words the telling gains of a step that has any."""
    first, *opposite = step.telling
    claim = msg(
        "{model} gets {gain} than {other}", model=after, gain=_gain_text(first, step), other=before
    )
    claim = _in_field(claim, first)
    for gain in opposite:
        claim = msg(
            "{claim}, but {gain}", claim=claim, gain=_in_field(_gain_text(gain, step), gain)
        )
    return claim


def _in_field(claim: Message, gain: Gain) -> Message:
    return msg("{claim} in “{field}”", claim=claim, field=gain.field) if gain.field else claim


def _gain_text(gain: Gain, step: Step) -> Message:
    count = abs(in_100(gain.after.share) - in_100(gain.before.share)) or msg("less than 1")
    is_of_whole_rows = step.has_fields and gain.field is None
    if is_of_whole_rows and gain.share > 0:
        return msg("{count} more whole rows right in 100", count=count)
    if is_of_whole_rows:
        return msg("{count} fewer whole rows right in 100", count=count)
    if gain.share > 0:
        return msg("{count} more right in 100", count=count)
    return msg("{count} fewer right in 100", count=count)


def costs_text(before: Costs, after: Costs) -> Message | None:
    """Compares speed and memory, as far as they are known for both."""
    parts = [
        ratio_text(new / old, what)
        for old, new, what in zip(before, after, (msg("speed"), msg("memory")), strict=True)
        if old and new
    ]
    if len(parts) == 2:
        return msg("{speed} and {memory}", speed=parts[0], memory=parts[1])
    return parts[0] if parts else None


def _names(step: Step, verdict: Verdict) -> tuple[Message | str, Message | str]:
    """Names `after` and then `before`, which needs only its size if they are of one family."""
    after, before = _name(step.after), _name(step.before)
    if step.after.variant.method != step.before.variant.method:
        prompted = msg("{model} with instructions alone", model=before)
        return msg("When taught, {model}", model=after), prompted
    sized_after, sized_before = map(_FAMILY_AND_SIZE.fullmatch, (after, before))
    if sized_after and sized_before and sized_after[1] == sized_before[1]:
        before = sized_before[2]
    if step.after.variant.is_taught:
        return msg("When taught, {model}", model=after), before
    if any(assessment.variant.is_taught for assessment in verdict.assessments):
        return msg("With instructions alone, {model}", model=after), before
    return after, before


def _name(assessment: Assessment) -> str:
    """Returns its label without the method, which the sentence words itself."""
    name, _ = name_and_method(assessment.variant.label)
    return scorecard_label(replace(assessment.variant, label=name), assessment.card.wording_name)


def step_as_json(step: Step, verdict: Verdict) -> dict[str, Any]:
    """Returns the step as `abreast eval --json` has it, with figures that are not rounded."""

    def candidate(assessment: Assessment) -> dict[str, Any]:
        return {"variant": assessment.variant.id, "wording": assessment.card.wording.name or None}

    def gain(found: Gain) -> dict[str, Any]:
        p_value = found.test.p_value
        return {"gain": found.share, "p_value": p_value, "too_close_to_call": not found.is_clear}

    def ratio(figure: Need) -> float | None:
        before, after = step.before.figures.get(figure), step.after.figures.get(figure)
        return after.value / before.value if before and after and before.value else None

    return {
        "from": candidate(step.before),
        "to": candidate(step.after),
        "rows": len(step.rows),
        **gain(step.whole),
        "fields": {found.field: gain(found) for found in step.by_field},
        "speed_ratio": ratio("rows_an_hour"),
        "memory_ratio": ratio("memory_gb"),
        "sentence": str(step_sentence(step, verdict)),
    }
