"""A verdict's figures as rows of text, and where they came from."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from access.roles import name_of
from assistants.task import Task, Wording
from backends.local.backend import LOWERED_TO_FIT
from common.digests import digest
from common.i18n import Message, msg, tr
from common.wording import moment_text
from compare.reports.answers import answer_text, expected_text
from compare.reports.sentences import NAMES, amount, number
from compare.reports.teaching import how_rows_are_used
from compare.speed.differences import flat
from compare.speed.wording import workload_text
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark
from compare.verdict.needs import Need
from compare.verdict.scorecards import Scorecard
from compare.verdict.taught import marks_of_unmarked, unmarked_rows
from compare.verdict.verdict import Verdict
from compare.votes.rated import system_prompt_of
from history.evaluations import EvaluatedVariant, EvaluationHeader
from scoring.case import Case
from scoring.checks import describe
from scoring.statistics import Rate

ABSENT = "–"
MAX_CATEGORIES = 50
MAX_RATE_ROWS = 100  # Of categories and fields together.
BRACKETS = msg(
    "In brackets: questions passed, and the range that holds the true pass rate 19 times in 20."
)


def title(evaluation: EvaluationHeader) -> str:
    """Returns the name of its question set, with the version if that is stored."""
    if not evaluation.version:
        return evaluation.name
    return tr("{name}, version {version}", name=evaluation.name, version=evaluation.version)


def _parameters_text(variant: EvaluatedVariant) -> str:
    if not variant.parameters:
        return tr("unknown")
    unit, letter = (1e9, "B") if variant.parameters >= 1e9 else (1e6, "M")
    return f"{number(variant.parameters / unit)}{letter}"


def rate_text(rate: Rate | None) -> str:
    """Writes a pass rate with its count and its interval, as in "80% (16/20; 58–92%)"."""
    if rate is None:
        return ABSENT
    low, high = rate.interval
    share = amount("pass_rate", rate.share)
    return f"{share} ({rate.fraction}; {low * 100:.0f}–{high:.0%})"


def score_text(card: Scorecard) -> str:
    """Writes a scorecard's pass rate, and says so if it has none or is not complete."""
    if card.rate is None:
        return tr("not scored")
    if card.is_complete:
        return rate_text(card.rate)
    return tr("{rate}, on only a part of the rows", rate=rate_text(card.rate))


def figure_text(assessment: Assessment, need: Need) -> str:
    """Writes one figure, after a tick or a cross if there is a need for it."""
    if need == "memory_gb" and not assessment.variant.local:
        return tr("unknown")
    if need not in assessment.figures:
        return ABSENT
    # With no answers yet this is only a lower bound, which is shown where it rules the model out.
    if need == "answer_s" and not (assessment.card.answered or assessment.missed_in_speed_test):
        return ABSENT
    if need == "pass_rate":
        text = rate_text(assessment.card.rate)
    else:
        text = str(amount(need, assessment.figures[need].value))
    if need not in assessment.checks:
        return text
    return f"✓ {text}" if assessment.checks[need].met else f"✗ {text}"


def figures(verdict: Verdict) -> list[dict[str, str]]:
    """Returns a row for each assessment, with the figures that are needed or were measured."""
    has_speed = verdict.needs.timed or any(assessment.speed for assessment in verdict.assessments)
    shown = [
        need
        for need in NAMES
        if need in verdict.needs.limits or (has_speed and need not in ("answer_s", "rows_an_hour"))
    ]
    has_taught = any(assessment.variant.is_taught for assessment in verdict.assessments)
    return [
        {
            tr("Model"): assessment.label,
            tr("Parameters"): _parameters_text(assessment.variant),
            **{str(NAMES[need]): figure_text(assessment, need) for need in shown},
            **(
                {tr("Unmarked rows"): _unmarked_text(assessment.card, verdict)}
                if has_taught
                else {}
            ),
        }
        for assessment in verdict.assessments
    ]


def _unmarked_text(card: Scorecard, verdict: Verdict) -> str:
    """Writes the share of a taught model's rows that need no look, and how right those are."""
    if not (card.variant.is_taught and card.rate):
        return ABSENT
    marks = marks_of_unmarked(card)
    share = amount("pass_rate", len(marks) / card.rate.scored)
    if not marks:
        return str(share)
    share_right, found = sum(marks) / len(marks), unmarked_rows(card, verdict.evidence.evaluation)
    # Cross-validated rows chose the threshold too, so their own figure would flatter it.
    if found and found.is_cross_validated and found.is_promised and share_right >= found.sure:
        sure = amount("pass_rate", found.sure)
        return tr("{share}, of which at least {sure} right", share=share, sure=sure)
    right = amount("pass_rate", share_right)
    return tr("{share}, of which {right} right", share=share, right=right)


def by_category(evidence: Evidence) -> list[dict[str, str]]:
    """Returns rows of each card's pass rate: in all, in the largest categories, and by field."""
    cards = evidence.cards
    rates_by_row = [(tr("All questions"), [card.rate for card in cards])]
    for category in _largest_categories(cards):
        rates = [card.by_category.get(category) for card in cards]
        rates_by_row.append((category or tr("No category"), rates))
    by_field = [card.field_scores for card in cards]
    for field in dict.fromkeys(field for found in by_field for field in found):
        rates = [found.get(field) for found in by_field]
        rates_by_row.append((tr("Field: {name}", name=field), rates))
    return [
        {" ": name} | {card.label: rate_text(rate) for card, rate in zip(cards, rates, strict=True)}
        for name, rates in rates_by_row[:MAX_RATE_ROWS]
    ]


def _largest_categories(cards: Sequence[Scorecard]) -> list[str | None]:
    """Returns them in the order of the questions, or nothing if no question has a category."""
    sizes = {category: rate.scored for card in cards for category, rate in card.by_category.items()}
    if not any(sizes):
        return []
    largest = set(sorted(sizes, key=lambda category: -sizes[category])[:MAX_CATEGORIES])
    return [category for category in sizes if category in largest]


def baseline_text(evidence: Evidence) -> Message | None:
    baseline = evidence.baseline
    if baseline is None:
        return None
    share = amount("pass_rate", baseline.share)
    return msg(
        "With no model at all, {method} scores {share}.", method=baseline.method, share=share
    )


def expectation(case: Case) -> str:
    """Says how the question is checked, and against what."""
    check = describe(case)
    if not case.expected:
        return str(check)
    return tr("{check}: {expected}", check=check, expected=expected_text(case))


def mark_text(mark: Mark | None) -> str:
    """Says whether the question passed, and then anything about it that is worth knowing."""
    if mark is None:
        return tr("Not answered")
    marks = mark.each_answer
    if mark.repeats and mark.score:
        passed = sum(bool(single.passed) for single in marks)
        result = tr("Passed {passed} of {count}", passed=passed, count=len(marks))
    else:
        result = {True: tr("Pass"), False: tr("Fail"), None: tr("Open question")}[mark.passed]
    flags = (
        (tr("unsteady"), mark.unsteady),
        (tr("marked by a person"), any(single.overruled is not None for single in marks)),
        (tr("worth a look"), any(single.flagged for single in marks)),
        (tr("cut off"), any(single.cut_off for single in marks)),
        (tr("error"), any(single.problem for single in marks)),
    )
    return " · ".join([result, *(flag for flag, applies in flags if applies)])


def marked_by(mark: Mark) -> str:
    """Says who marked the answer and when. It is empty where nobody has."""
    if not mark.overrule or mark.overruled is None:
        return ""
    who, when = name_of(mark.overrule.owner), moment_text(mark.overrule.created_at)
    return tr("Marked by {who} on {moment}.", who=who, moment=when)


def reason_text(mark: Mark | None) -> str:
    """Gives the check's reason, and then who overruled it if anyone did."""
    if mark is None:
        return ""
    return " ".join(text for text in (mark.reason, marked_by(mark)) if text)


def settings_in_force(card: Scorecard) -> dict[str, Any]:
    """Returns the settings as the engine got them or, until it has answered, as the entry has them.

    The two differ where the checkpoint supplies a value, or the engine ignores one.
    """
    if card.variant.is_taught:
        source = {"source": card.variant.settings.get("source"), "learned": card.variant.learned}
        return dict(flat(source | card.variant.engine))
    settings = dict(flat(card.variant.settings))
    records = [mark.record for mark in card.answered if not mark.record.error]
    if not records:
        return settings
    first = records[0]
    settings |= dict(flat(first.settings | {"max_new_tokens": first.asked_tokens}))
    system_prompt = system_prompt_of(first)
    is_shared = all(system_prompt_of(record) == system_prompt for record in records)
    settings["system_prompt"] = system_prompt if is_shared else tr("each question's own")
    for key in set(first.ignored):
        if key in settings and key not in LOWERED_TO_FIT:
            settings[key] = tr("{value} (not applied)", value=settings[key])
    return settings


def task_facts(task: Task, wordings: Sequence[Wording]) -> dict[str, str]:
    """Returns the parts of the task that are set, by the name that a user reads."""
    facts = {}
    for wording in wordings:
        name = tr("Wording {name}", name=wording.name) if len(wordings) > 1 else tr("Instructions")
        facts[name] = wording.instructions
    facts[tr("Examples")] = "\n".join(
        f"{question} → {answer_text(answer)}" for question, answer in task.examples
    )
    if task.passage_tokens:
        facts[tr("Passages")] = tr("About {count:,} tokens a question", count=task.passage_tokens)
    if task.document:
        name, text = task.document.name, task.document.text
        size = tr("{count:,} characters", count=len(text))
        facts[tr("Document")] = f"{name} ({size}, {_digest_of(text)[:6]})"
    if task.repeats > 1:
        facts[tr("Times that each question is asked")] = str(task.repeats)
    return {name: fact for name, fact in facts.items() if fact}


@lru_cache(maxsize=4)  # A document may have millions of characters.
def _digest_of(text: str) -> str:
    return digest(text)


def _period_text(times: list[float]) -> str:
    first, last = moment_text(min(times)), moment_text(max(times))
    return first if first == last else f"{first} – {last}"


def sources(verdict: Verdict) -> Iterator[Message]:
    """Yields sentences on what was measured, how and when."""
    evaluation = verdict.evidence.evaluation
    yield msg(
        "Questions: {title} ({count}). Seed: {seed}. Machine: {cpu}, {cpus} CPUs.",
        title=title(evaluation),
        count=len(evaluation.cases),
        seed=evaluation.seed,
        cpu=evaluation.machine["cpu"],
        cpus=evaluation.machine["usable_cpus"],
    )
    if evaluation.split:
        yield how_rows_are_used(evaluation.split)
    yield BRACKETS
    if evaluation.task.repeats > 1:
        yield msg(
            "Each question was asked {count} times, and counts once, by the share that passed.",
            count=evaluation.task.repeats,
        )
    speeds = [assessment.speed for assessment in verdict.assessments if assessment.speed]
    if speeds:
        yield msg(
            "Speed test: {workload}. The wait is what 19 requests in 20 stay under, the speed is "
            "each person's median, and the memory is the peak.",
            workload=workload_text(speeds[0].cell.workload),
        )
    if speeds and evaluation.shared_tokens:
        yield msg(
            "The first {count} tokens were the same in every prompt, as in the task. "
            "An engine that can reuse them read them only once, before the timing.",
            count=evaluation.shared_tokens,
        )
    for assessment in verdict.assessments:
        card, speed = assessment.card, assessment.speed
        if card.answered and card.variant.is_taught:
            yield msg(
                "{model} on {backend}. Answers: {answered}. It has no speed test, and is timed on "
                "some of the rows.",
                model=card.label,
                backend=card.backend,
                answered=_period_text([mark.record.created_at for mark in card.answered]),
            )
        elif card.answered:
            yield msg(
                "{model} on {backend}, at temperature {temperature}. Answers: {answered}. "
                "Speed test: {timed}.",
                temperature=settings_in_force(card).get("temperature", ABSENT),
                model=card.label,
                backend=card.backend,
                answered=_period_text([mark.record.created_at for mark in card.answered]),
                timed=moment_text(speed.run.created_at) if speed else ABSENT,
            )
    if not all(variant.local for variant in evaluation.variants):
        yield msg("A server's weights cannot be seen from here. If they changed, ask again.")
