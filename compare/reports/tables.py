"""A verdict's figures as rows of text, and where they came from."""

from collections.abc import Iterator, Sequence
from typing import Any

from access.roles import name_of
from assistants.task import Task, Wording
from backends.local.backend import LOWERED_TO_FIT
from common.digests import digest
from common.i18n import Message, msg, tr
from compare.reports.sentences import NAMES, amount, number
from compare.speed.differences import flat
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence
from compare.verdict.marks import Mark
from compare.verdict.needs import Need
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from compare.votes.rated import system_prompt_of
from compare.wording import moment_text, workload_text
from history.evaluations import EvaluatedVariant, Evaluation
from scoring.case import Case
from scoring.checks import describe
from scoring.statistics import Rate

ABSENT = "–"
MAX_CATEGORIES = 50
BRACKETS = msg(
    "In brackets: questions passed, and the range that holds the true pass rate 19 times in 20."
)


def title(evaluation: Evaluation) -> str:
    if not evaluation.version:
        return evaluation.name
    return tr("{name}, version {version}", name=evaluation.name, version=evaluation.version)


def _parameters(model: EvaluatedVariant) -> str:
    if not model.parameters:
        return tr("unknown")
    unit, letter = (1e9, "B") if model.parameters >= 1e9 else (1e6, "M")
    return f"{number(model.parameters / unit)}{letter}"


def rate_text(rate: Rate | None) -> str:
    if rate is None:
        return ABSENT
    low, high = rate.interval
    share = amount("pass_rate", rate.share)
    return f"{share} ({rate.fraction}; {low * 100:.0f}–{high:.0%})"


def figure_text(one: Assessment, need: Need) -> str:
    if need == "memory_gb" and not one.variant.local:
        return tr("unknown")
    if need not in one.figures or (need == "answer_s" and not (one.card.answered or one.too_slow)):
        return ABSENT
    check = one.checks.get(need)
    sign = "" if check is None else "✓ " if check.met else "✗ "
    if need == "pass_rate":
        return sign + rate_text(one.card.rate)
    return f"{sign}{amount(need, one.figures[need].value)}"


def figures(verdict: Verdict) -> list[dict[str, str]]:
    timed = verdict.needs.timed or any(one.speed for one in verdict.assessments)
    needs = [n for n in NAMES if n in verdict.needs.limits or (timed and n != "answer_s")]
    return [
        {
            tr("Model"): one.label,
            tr("Parameters"): _parameters(one.variant),
            **{str(NAMES[n]): figure_text(one, n) for n in needs},
        }
        for one in verdict.assessments
    ]


def by_category(evidence: Evidence) -> list[dict[str, str]]:
    """The largest categories, in the order of the questions."""
    cards = evidence.cards
    sizes = {name: rate.scored for card in cards for name, rate in card.by_category.items()}
    largest = set(sorted(sizes, key=lambda name: -sizes[name])[:MAX_CATEGORIES])
    names = [name for name in sizes if name in largest] if any(sizes) else []
    rows = [(tr("All questions"), [card.rate for card in cards])]
    rows += [(n or tr("No category"), [card.by_category.get(n) for card in cards]) for n in names]
    for name in dict.fromkeys(name for card in cards for name in card.by_field):
        rows += [(tr("Field: {name}", name=name), [card.by_field.get(name) for card in cards])]
    return [
        {" ": name} | {c.label: rate_text(r) for c, r in zip(cards, rates, strict=True)}
        for name, rates in rows[: 2 * MAX_CATEGORIES]
    ]


def baseline_text(evidence: Evidence) -> Message | None:
    if not (baseline := evidence.baseline):
        return None
    share = amount("pass_rate", baseline.share)
    return msg(
        "With no model at all, {method} scores {share}.", method=baseline.method, share=share
    )


def expectation(case: Case) -> str:
    how = describe(case)
    return (
        tr("{check}: {expected}", check=how, expected=case.expected) if case.expected else str(how)
    )


def mark_text(mark: Mark | None) -> str:
    if mark is None:
        return tr("Not answered")
    words = {True: tr("Pass"), False: tr("Fail"), None: tr("Open question")}[mark.passed]
    every = mark.every
    if mark.repeats and mark.score:
        passed = sum(bool(one.passed) for one in every)
        words = tr("Passed {passed} of {count}", passed=passed, count=len(every))
    flags = (
        (tr("unsteady"), mark.unsteady),
        (tr("marked by a person"), any(one.overruled is not None for one in every)),
        (tr("worth a look"), any(one.flagged for one in every)),
        (tr("cut off"), any(one.cut_off for one in every)),
        (tr("error"), any(one.problem for one in every)),
    )
    return " · ".join([words, *(flag for flag, applies in flags if applies)])


def marked_by(mark: Mark) -> str:
    """Empty where no person has marked it."""
    if not mark.overrule or mark.overruled is None:
        return ""
    who, when = name_of(mark.overrule.owner), moment_text(mark.overrule.created_at)
    return tr("Marked by {who} on {moment}.", who=who, moment=when)


def reason_text(mark: Mark | None) -> str:
    return " ".join(filter(None, (mark.reason, marked_by(mark)))) if mark else ""


def settings_in_force(card: Scorecard) -> dict[str, Any]:
    """As the engine got them, where it has answered. The catalogue's may say less, or otherwise."""
    settings = dict(flat(card.variant.settings))
    if not (records := [mark.record for mark in card.answered if not mark.record.error]):
        return settings
    record, prompts = records[0], set(map(system_prompt_of, records))
    settings |= dict(flat(record.settings | {"max_new_tokens": record.asked_tokens}))
    settings["system_prompt"] = prompts.pop() if len(prompts) == 1 else tr("each question's own")
    for key in settings.keys() & set(record.ignored) - set(LOWERED_TO_FIT):
        settings[key] = tr("{value} (not applied)", value=settings[key])
    return settings


def task_facts(task: Task, wordings: Sequence[Wording]) -> dict[str, str]:
    """What came with the questions, by name."""
    names = [tr("Wording {name}", name=one.name) for one in wordings]
    names = names if names[1:] else [tr("Instructions")] * len(names)
    facts = {name: one.instructions for name, one in zip(names, wordings, strict=True)}
    facts[tr("Examples")] = "\n".join(map(" → ".join, task.examples))
    if document := task.document:
        size = tr("{count:,} characters", count=len(document.text))
        facts[tr("Document")] = f"{document.name} ({size}, {digest(document.text)[:6]})"
    facts[tr("Times that each question is asked")] = str(task.repeats) * (task.repeats > 1)
    return {name: fact for name, fact in facts.items() if fact}


def _period(times: list[float]) -> str:
    return " – ".join(dict.fromkeys(map(moment_text, (min(times), max(times)))))


def sources(verdict: Verdict) -> Iterator[Message]:
    evaluation = verdict.evidence.evaluation
    yield msg(
        "Questions: {title} ({count}). Seed: {seed}. Machine: {cpu}, {cpus} CPUs.",
        title=title(evaluation),
        count=len(evaluation.cases),
        seed=evaluation.seed,
        cpu=evaluation.machine["cpu"],
        cpus=evaluation.machine["usable_cpus"],
    )
    yield BRACKETS
    if evaluation.task.repeats > 1:
        yield msg(
            "Each question was asked {count} times, and counts once, by the share that passed.",
            count=evaluation.task.repeats,
        )
    if speed := next((one.speed for one in verdict.assessments if one.speed), None):
        yield msg(
            "Speed test: {workload}. The wait is what 19 requests in 20 stay under, the speed is "
            "each person's median, and the memory is the peak.",
            workload=workload_text(speed.cell.workload),
        )
        if evaluation.shared_tokens:
            yield msg(
                "The first {count} tokens were the same in every prompt, as in the task. "
                "An engine that can reuse them read them only once, before the timing.",
                count=evaluation.shared_tokens,
            )
    for one in verdict.assessments:
        if one.card.answered:
            yield msg(
                "{model} on {backend}, at temperature {temperature}. Answers: {answered}. "
                "Speed test: {timed}.",
                temperature=settings_in_force(one.card).get("temperature", ABSENT),
                model=one.label,
                backend=one.card.backend,
                answered=_period([mark.record.created_at for mark in one.card.answered]),
                timed=moment_text(one.speed.run.created_at) if one.speed else ABSENT,
            )
    if not all(model.local for model in evaluation.variants):
        yield msg("A server's weights cannot be seen from here. If they changed, ask again.")
