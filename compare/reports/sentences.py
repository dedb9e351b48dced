"""A verdict and its evidence in plain words, for the page, the report and the terminal."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce

from assistants.held_out import HELD_OUT_EVERY
from common.i18n import Message, joined, msg
from compare.alternatives import settings_text
from compare.speed.wording import users_text
from compare.verdict.assessment import Assessment, NeedCheck
from compare.verdict.needs import AT_LEAST, Need, Needs
from compare.verdict.search import NOT_NEEDED
from compare.verdict.taught import findings_of, unmarked_rows
from compare.verdict.verdict import Verdict

NAMES: dict[Need, Message] = {
    "pass_rate": msg("Pass rate"),
    "wait_s": msg("Wait for the first word"),
    "tokens_per_s": msg("Writing speed"),
    "memory_gb": msg("Memory"),
    "answer_s": msg("Whole answer"),
    "rows_an_hour": msg("Rows an hour"),
}
MOST_NUMBERS_LISTED = 20


def number(value: float, digits: int = 3) -> str:
    """Writes the value with enough decimals for that many significant digits, and no exponent."""
    decimals = max(0, digits - 1 - math.floor(math.log10(value))) if value else 0
    text = f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def two_digits(value: float) -> float:
    """Rounds the value to two significant digits, so that 1,234 becomes 1,200."""
    return float(f"{value:.2g}")


def rough_number(value: float) -> str:
    return number(two_digits(value))


def amount(need: Need, value: float) -> Message:
    """Writes a figure or a limit with the unit of that need."""
    if need == "pass_rate":
        return msg("{number}%", number=number(value * 100))
    if need in ("wait_s", "answer_s"):
        return msg("{number} s", number=number(value))
    if need == "memory_gb":
        return msg("{number} GB", number=number(value))
    if need == "rows_an_hour":
        return msg("{count:,.0f} rows an hour", count=value)
    return msg("{number} tokens/s", number=number(value))


def numbers_text(numbers: Sequence[int]) -> str:
    """Lists the numbers, or the first few of them."""
    text = ", ".join(map(str, numbers[:MOST_NUMBERS_LISTED]))
    return f"{text}…" if len(numbers) > MOST_NUMBERS_LISTED else text


def _with_and(first: Message, second: Message) -> Message:
    return msg("{first}, and {second}", first=first, second=second)


def with_semicolon(first: Message, second: Message) -> Message:
    return msg("{first}; {second}", first=first, second=second)


def needs_text(needs: Needs) -> Message:
    parts = [_need_text(need, amount(need, limit)) for need, limit in needs.limits.items()]
    if needs.timed:
        parts.append(msg("with {users} at once", users=users_text(needs.users)))
    return msg("Needed: {needs}.", needs=reduce(with_semicolon, parts))


def _need_text(need: Need, limit: Message) -> Message:
    return {
        "pass_rate": msg("at least {limit} of the questions right", limit=limit),
        "wait_s": msg("the first word within {limit}", limit=limit),
        "tokens_per_s": msg("at least {limit}", limit=limit),
        "rows_an_hour": msg("at least {limit}", limit=limit),
        "memory_gb": msg("at most {limit} of memory", limit=limit),
        "answer_s": msg("a whole answer within {limit}", limit=limit),
    }[need]


def headline(verdict: Verdict) -> Message:
    """Gives the recommendation together with what must be said beside it."""
    named = verdict.named
    return joined(recommendation(verdict), *(reservations(named, verdict) if named else ()))


def recommendation(verdict: Verdict) -> Message:
    """Names the winner, or else the nearest, or says why there is neither."""
    named = verdict.named
    if named is None:
        return _why_no_verdict(verdict)
    if any(miss.figure.value < 0.01 for miss in named.missed if miss.need == "pass_rate"):
        sentence = msg("No model meets every need; {model} is the nearest.", model=named.label)
    elif named is not verdict.winner:
        sentence = msg(
            "No model meets every need; {model} is the nearest, and would if you {relax}.",
            model=named.label,
            relax=reduce(_with_and, map(_how_to_relax, named.missed)),
        )
    elif named.variant.local:
        sentence = msg("Run {model}, the smallest model that meets every need.", model=named.label)
    else:
        sentence = msg(
            "Use {model}, which meets every need on a server of unknown size.", model=named.label
        )
    return msg("Provisional: {verdict}", verdict=sentence) if verdict.provisional else sentence


def reservations(assessment: Assessment, verdict: Verdict) -> list[Message]:
    """Says if it may be no better than no model, and which rows a person must still check."""
    remarks = against_the_baseline(assessment, verdict), promise(assessment, verdict)
    return list(filter(None, remarks))


def promise(assessment: Assessment, verdict: Verdict) -> Message | None:
    """Says what a model that was just taught does by itself, or why it cannot promise anything."""
    unmarked = unmarked_rows(assessment.card, verdict.evidence.evaluation)
    findings = findings_of(assessment.variant)
    if not (unmarked and findings):
        return None
    if unmarked.is_promised:
        return unmarked.sentence()
    refuted = msg("The scored rows do not bear it out.")
    return findings.no_promise or joined(unmarked.sentence(), refuted)


def _why_no_verdict(verdict: Verdict) -> Message:
    baseline, assessments = verdict.evidence.baseline, verdict.assessments
    no_better = list(filter(verdict.is_no_better_than_baseline, assessments))
    if baseline and any(assessment.variant.learns for assessment in no_better):
        return msg(
            "No model that was measured does better than {method}, which scores {share}. "
            "Check that each row has its own answer, and that its text shows that answer.",
            method=baseline.method,
            share=amount("pass_rate", baseline.share),
        )
    if baseline and no_better:
        return msg(
            "No model that was measured does better than {method}, which scores {share}. "
            "Try instructions, examples or forced answers, or a larger model.",
            method=baseline.method,
            share=amount("pass_rate", baseline.share),
        )
    if not assessments[0].limits:
        return msg("There is no verdict, as no question has an expected answer.")
    if all(map(_speed_test_gave_no_figure, assessments)):
        return msg("There is no verdict, as no speed could be measured. Leave that need empty.")
    return msg("There is no verdict yet, as no model is fully measured.")


def _speed_test_gave_no_figure(assessment: Assessment) -> bool:
    unknown = assessment.unknown
    return bool(assessment.speed and unknown) and "pass_rate" not in unknown


def against_the_baseline(assessment: Assessment, verdict: Verdict) -> Message | None:
    """Returns a warning, unless its pass rate is clearly above that of using no model."""
    baseline, card = verdict.evidence.baseline, assessment.card
    if not (baseline and card.is_complete and baseline.may_not_be_beaten_by(card.rate)):
        return None
    values = {"method": baseline.method, "share": amount("pass_rate", baseline.share)}
    if baseline.is_not_beaten_by(card.rate):
        return msg("It does no better than {method}, which scores {share}.", **values)
    return msg("It may do no better than {method}, which scores {share}.", **values)


def _how_to_relax(miss: NeedCheck) -> Message:
    """Names a limit that the figure meets: two digits of it, rounded towards the safe side."""
    value = miss.figure.value
    second_digit = 10.0 ** (math.floor(math.log10(value)) - 1) if value else 1
    rounded = math.floor if miss.need in AT_LEAST else math.ceil
    if miss.need == "pass_rate":
        second_digit = 0.01  # As the verdict's table has whole percentages.
    limit = amount(miss.need, second_digit * rounded(round(value / second_digit, 6)))
    return {
        "pass_rate": msg("accept {limit} right answers", limit=limit),
        "wait_s": msg("accept a wait of {limit}", limit=limit),
        "tokens_per_s": msg("accept a speed of {limit}", limit=limit),
        "rows_an_hour": msg("accept a speed of {limit}", limit=limit),
        "answer_s": msg("accept {limit} for a whole answer", limit=limit),
        "memory_gb": msg("spare {limit} of memory", limit=limit),
    }[miss.need]


def miss_text(miss: NeedCheck) -> Message:
    """Says by how much a need is missed."""
    has, limit = amount(miss.need, miss.figure.value), amount(miss.need, miss.limit)
    values = {"has": has, "limit": limit, "gap": amount(miss.need, miss.gap)}
    in_points = values | {"gap": number(miss.gap * 100)}
    return {
        "pass_rate": msg("Passes {has}, which is {gap} points short of {limit}.", **in_points),
        "wait_s": msg("Begins after {has}, which is {gap} later than {limit}.", **values),
        "tokens_per_s": msg("Writes {has}, which is {gap} short of {limit}.", **values),
        "rows_an_hour": msg("Does {has}, which is {gap} short of {limit}.", **values),
        "answer_s": msg("A whole answer takes {has}, which is {gap} over {limit}.", **values),
        "memory_gb": msg("Takes {has} of memory, which is {gap} over {limit}.", **values),
    }[miss.need]


def outcome(assessment: Assessment, verdict: Verdict) -> Message:
    """Says why this one is, or is not, the winner."""
    if assessment.problem:
        return joined(msg("It could not be measured."), assessment.problem)
    if not assessment.card.answered and not assessment.is_timed:
        return assessment.skipped or msg("Not measured yet.")
    reasons = [miss_text(miss) for miss in assessment.missed]
    if assessment.skipped and assessment.skipped is not NOT_NEEDED:
        return joined(*reasons, assessment.skipped)
    warning = against_the_baseline(assessment, verdict)
    if reasons and warning:
        reasons.append(warning)
    reasons += _what_is_unmeasured(assessment)
    if reasons:
        return joined(*reasons)
    if verdict.winner is None:
        return msg("No need could be checked.")
    return _beside_the_winner(assessment, verdict.winner)


def _what_is_unmeasured(assessment: Assessment) -> Iterator[Message]:
    done, total = assessment.card.counts["answered"], len(assessment.card.asked)
    if done < total:
        yield msg("Only {done} of {total} questions are answered.", done=done, total=total)
    unknown = [need for need in assessment.unknown if need != "pass_rate"]
    if unknown and assessment.speed:
        yield msg("{figure}: the server gives no way to tell.", figure=NAMES[unknown[0]])
    elif unknown:
        yield msg("Its speed is not measured yet for these needs.")


def _beside_the_winner(assessment: Assessment, winner: Assessment) -> Message:
    """Says of one that meets every need that it does, and why it did not win if it did not."""
    variant = assessment.variant
    if assessment is winner:
        return msg("Meets every need.")
    if variant.id == winner.variant.id:  # It is another wording.
        return msg("Meets every need too, but passes no more.")
    if not variant.local:
        return msg("Meets every need too, on a server of unknown size.")
    if variant.is_alternative and variant.model == winner.variant.model:
        return msg("Meets every need too, but is no more faithful.")
    return msg("Meets every need too, but is no smaller.")


def outcomes(verdict: Verdict) -> Iterator[Message]:
    for assessment in verdict.assessments:
        remark = outcome(assessment, verdict)
        is_in_headline = assessment is verdict.named
        if not is_in_headline and (promised := promise(assessment, verdict)):
            remark = joined(remark, promised)
        yield msg("{model}: {remark}", model=assessment.label, remark=remark)


def about_the_winner(verdict: Verdict) -> Iterator[Message]:
    """Yields the winner's settings and, for an alternative, what they did to its answers."""
    if verdict.winner is None:
        return
    variant = verdict.winner.variant
    if variant.local and variant.engine and not variant.is_taught:
        settings = settings_text(variant.runs_on, variant.engine)
        yield msg("Its settings: {settings}.", settings=settings)
    changed = verdict.changed_answers()
    if changed:
        fixed, broken = changed
        yield msg(
            "Questions that these settings fixed: {fixed}. Those that they broke: {broken}.",
            fixed=numbers_text(fixed) or msg("none"),
            broken=numbers_text(broken) or msg("none"),
        )


def doubts(verdict: Verdict) -> Iterator[Message]:
    """Yields the reasons why the verdict is provisional, and what would settle it."""
    if not verdict.provisional:
        return
    if not verdict.scored:
        yield msg("No question has an expected answer, so quality played no part. Add some.")
    doubted_checks = []
    for assessment in verdict.in_doubt:
        if verdict.needs_more_measuring(assessment):
            yield msg("{model} is not fully measured, and might do.", model=assessment.label)
            continue
        for check in assessment.missed or assessment.checks.values():
            if not check.sure:
                doubted_checks.append(check)
                yield _doubt(assessment, check)
        if errors := len(assessment.card.still_to_ask):
            yield msg(
                "Answers of {model} that ended in an error, and are worth asking for again: "
                "{count}.",
                model=assessment.label,
                count=errors,
            )
    if any(map(_is_right_at_pass_rate, doubted_checks)):  # No number of questions would settle it.
        return
    split = verdict.evidence.evaluation.split
    more = verdict.more_questions or 0
    if split and not split.is_cross_validated:  # Most new rows would be learned from.
        more *= HELD_OUT_EVERY
    if more == 1:
        yield msg("One more question may settle the pass rates.")
    elif more:
        count = rough_number(more)
        yield msg("If the pass rates hold, about {count} more questions settle it.", count=count)


def _is_right_at_pass_rate(check: NeedCheck) -> bool:
    return check.need == "pass_rate" and math.isclose(check.figure.value, check.limit)


def _doubt(assessment: Assessment, check: NeedCheck) -> Message:
    """Says why it is not sure whether this need is met."""
    values = {
        "model": assessment.label,
        "limit": amount(check.need, check.limit),
        "low": amount(check.need, check.figure.low),
        "high": amount(check.need, check.figure.high),
    }
    if check.need != "pass_rate":
        if check.spans_limit:
            cause = msg(
                "{model} measured from {low} to {high}, on both sides of {limit}.", **values
            )
        else:
            cause = msg("{model} missed {limit} while other programs were busy.", **values)
        return joined(cause, msg("Measure the speed again on a quiet machine, or leave more room."))
    doubt = msg("The true pass rate of {model} may be from {low} to {high}.", **values)
    if check.met and assessment.cards_scored > 2:
        count = assessment.cards_scored
        doubt = joined(doubt, msg("That allows for its being picked among {count}.", count=count))
    if _is_right_at_pass_rate(check):
        level = msg("It stands right at {limit}, so more questions may not settle it.", **values)
        doubt = joined(doubt, level)
    return doubt
