"""A verdict and its evidence in plain words, for the page, the report and the terminal."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce

from common.i18n import Message, joined, msg
from compare.alternatives import settings_text
from compare.variants import model_of
from compare.verdict.assessment import Assessment, NeedCheck
from compare.verdict.needs import AT_LEAST, Need, Needs
from compare.verdict.search import NOT_NEEDED
from compare.verdict.verdict import Verdict
from compare.wording import users_text

NAMES: dict[Need, Message] = {
    "pass_rate": msg("Pass rate"),
    "wait_s": msg("Wait for the first word"),
    "tokens_per_s": msg("Writing speed"),
    "memory_gb": msg("Memory"),
    "answer_s": msg("Whole answer"),
}


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, and never with an exponent."""
    places = max(0, digits - 1 - math.floor(math.log10(value))) if value else 0
    text = f"{value:.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def amount(need: Need, value: float) -> Message:
    if need == "pass_rate":
        return msg("{number}%", number=number(value * 100))
    if need in ("wait_s", "answer_s"):
        return msg("{number} s", number=number(value))
    if need == "memory_gb":
        return msg("{number} GB", number=number(value))
    return msg("{number} tokens/s", number=number(value))


def numbers_text(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers[:20])) + "…" * bool(numbers[20:])


def _listed(*parts: Message) -> Message:
    return reduce(lambda a, b: msg("{first}, and {second}", first=a, second=b), parts)


def needs_text(needs: Needs) -> Message:
    def wanted(need: Need, limit: Message) -> Message:
        return {
            "pass_rate": msg("at least {limit} of the questions right", limit=limit),
            "wait_s": msg("the first word within {limit}", limit=limit),
            "tokens_per_s": msg("at least {limit}", limit=limit),
            "memory_gb": msg("at most {limit} of memory", limit=limit),
            "answer_s": msg("a whole answer within {limit}", limit=limit),
        }[need]

    parts = [wanted(need, amount(need, limit)) for need, limit in needs.limits.items()]
    if needs.timed:
        parts.append(msg("with {users} at once", users=users_text(needs.users)))
    text = reduce(lambda a, b: msg("{first}; {second}", first=a, second=b), parts)
    return msg("Needed: {needs}.", needs=text)


def headline(verdict: Verdict) -> Message:
    if winner := verdict.winner:
        name = winner.label
        if winner.variant.local:
            said = msg("Run {model}, the smallest model that meets every need.", model=name)
        else:
            said = msg(
                "Use {model}, which meets every need on a server of unknown size.", model=name
            )
    elif nearest := verdict.nearest:
        said = msg(
            "No model meets every need; {model} is the nearest, and would if you {relax}.",
            model=nearest.label,
            relax=_listed(*map(_relaxed, nearest.missed)),
        )
    elif (baseline := verdict.evidence.baseline) and any(
        map(verdict.is_no_better, verdict.assessments)
    ):
        return msg(
            "No model that was measured does better than {method}, which scores {share}. "
            "Try instructions, examples or forced answers, or a larger model.",
            method=baseline.method,
            share=amount("pass_rate", baseline.share),
        )
    elif not verdict.assessments[0].limits:
        return msg("There is no verdict, as no question has an expected answer.")
    elif all(
        one.speed and one.unknown and "pass_rate" not in one.unknown for one in verdict.assessments
    ):
        return msg("There is no verdict, as no speed could be measured. Leave that need empty.")
    else:
        return msg("There is no verdict yet, as no model is fully measured.")
    if (one := verdict.winner or verdict.nearest) and (weak := against_the_baseline(one, verdict)):
        said = joined(said, weak)
    return msg("Provisional: {verdict}", verdict=said) if verdict.provisional else said


def against_the_baseline(one: Assessment, verdict: Verdict) -> Message | None:
    """Nothing where it is clearly better."""
    baseline = verdict.evidence.baseline
    if not (baseline and None not in one.card.marks and baseline.may_be_level_with(one.card.rate)):
        return None
    values = {"method": baseline.method, "share": amount("pass_rate", baseline.share)}
    if baseline.is_level_with(one.card.rate):
        return msg("It does no better than {method}, which scores {share}.", **values)
    return msg("It may do no better than {method}, which scores {share}.", **values)


def _relaxed(miss: NeedCheck) -> Message:
    """Rounded the safe way, so that typing this limit does let the model through."""
    value = miss.figure.value
    step = 10.0 ** (math.floor(math.log10(value)) - 1) if value else 1
    steps = round(value / step, 6)
    limit = amount(miss.need, step * (math.floor if miss.need in AT_LEAST else math.ceil)(steps))
    return {
        "pass_rate": msg("accept a pass rate of {limit}", limit=limit),
        "wait_s": msg("accept a wait of {limit}", limit=limit),
        "tokens_per_s": msg("accept a speed of {limit}", limit=limit),
        "answer_s": msg("accept {limit} for a whole answer", limit=limit),
        "memory_gb": msg("spare {limit} of memory", limit=limit),
    }[miss.need]


def miss_text(miss: NeedCheck) -> Message:
    has, limit = amount(miss.need, miss.figure.value), amount(miss.need, miss.limit)
    values = {"has": has, "limit": limit, "gap": amount(miss.need, miss.gap)}
    points = values | {"gap": number(miss.gap * 100)}
    return {
        "pass_rate": msg("Passes {has}, which is {gap} points short of {limit}.", **points),
        "wait_s": msg("Begins after {has}, which is {gap} later than {limit}.", **values),
        "tokens_per_s": msg("Writes {has}, which is {gap} short of {limit}.", **values),
        "answer_s": msg("A whole answer takes {has}, which is {gap} over {limit}.", **values),
        "memory_gb": msg("Takes {has} of memory, which is {gap} over {limit}.", **values),
    }[miss.need]


def outcome(one: Assessment, verdict: Verdict) -> Message:
    """Why this model is, or is not, the one."""
    card, total = one.card, len(one.card.marks)
    if one.problem:
        return joined(msg("It could not be measured."), one.problem)
    if not card.answered and not one.speed:
        return one.skipped or msg("Not measured yet.")
    said = [miss_text(miss) for miss in one.missed]
    if one.skipped and one.skipped is not NOT_NEEDED:
        return joined(*said, one.skipped)
    said += filter(None, [against_the_baseline(one, verdict)] if said else [])
    if (done := card.counts["answered"]) < total:
        said.append(msg("Only {done} of {total} questions are answered.", done=done, total=total))
    if unknown := [need for need in one.unknown if need != "pass_rate"]:
        if one.speed:
            said.append(msg("{figure}: the server gives no way to tell.", figure=NAMES[unknown[0]]))
        else:
            said.append(msg("Its speed is not measured yet for these needs."))
    if said or not verdict.winner:
        return joined(*said) if said else msg("No need could be checked.")
    if one is verdict.winner:
        return msg("Meets every need.")
    if one.variant is verdict.winner.variant:
        return msg("Meets every need too, but passes no more.")
    if not one.variant.local:
        return msg("Meets every need too, on a server of unknown size.")
    if model_of(one.variant.id) == model_of(verdict.winner.variant.id) and one.variant.changes:
        return msg("Meets every need too, but is no more faithful.")
    return msg("Meets every need too, but is no smaller.")


def about_the_winner(verdict: Verdict) -> Iterator[Message]:
    """Its settings, and what they did to its answers."""
    if not (winner := verdict.winner):
        return
    if (variant := winner.variant).local and variant.engine:
        settings = settings_text(variant.runs_on or variant.backend, variant.engine)
        yield msg("Its settings: {settings}.", settings=settings)
    if changed := verdict.changed_answers():
        fixed, broken = map(numbers_text, changed)
        yield msg(
            "Questions that these settings fixed: {fixed}. Those that they broke: {broken}.",
            fixed=fixed or msg("none"),
            broken=broken or msg("none"),
        )


def outcomes(verdict: Verdict) -> Iterator[Message]:
    for one in verdict.assessments:
        yield msg("{model}: {remark}", model=one.label, remark=outcome(one, verdict))


def doubts(verdict: Verdict) -> Iterator[Message]:
    """Why it is provisional, and what would settle it."""
    if not verdict.provisional:
        return
    if not verdict.scored:
        yield msg("No question has an expected answer, so quality played no part. Add some.")
    is_level = False
    for one in verdict.in_doubt:
        if not one.measured or one.card.unsettled:
            yield msg("{model} is not fully measured, and might do.", model=one.label)
            continue
        for check in one.missed or one.checks.values():
            if not check.sure:
                is_level |= _is_level(check)
                yield _doubt(one, check)
    if is_level:  # No number of questions would settle that one, and so the verdict.
        return
    if (more := verdict.more_questions) == 1:
        yield msg("One more question may settle the pass rates.")
    elif more:
        about = number(float(f"{more:.2g}"))
        yield msg("If the pass rates hold, about {count} more questions settle it.", count=about)


def _is_level(check: NeedCheck) -> bool:
    return check.need == "pass_rate" and math.isclose(check.figure.value, check.limit)


def _doubt(one: Assessment, check: NeedCheck) -> Message:
    need, figure = check.need, check.figure
    values = {"model": one.label, "limit": amount(need, check.limit)}
    values |= {"low": amount(need, figure.low), "high": amount(need, figure.high)}
    if need == "pass_rate":
        spans = msg("The true pass rate of {model} may be from {low} to {high}.", **values)
        level = msg("It stands right at {limit}, so more questions may not settle it.", **values)
        if check.met and one.among > 2:
            spans = joined(
                spans, msg("That allows for its being picked among {count}.", count=one.among)
            )
        return joined(spans, level) if _is_level(check) else spans
    cause = (
        msg("{model} measured from {low} to {high}, on both sides of {limit}.", **values)
        if check.spanned
        else msg("{model} missed {limit} while other programs were busy.", **values)
    )
    return joined(cause, msg("Measure the speed again on a quiet machine, or leave more room."))
