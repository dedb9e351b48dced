"""What a reader must know before trusting an evaluation's figures."""

from collections.abc import Iterator
from statistics import median

from assistants.prompts import applied
from assistants.room import pages_left_out
from backends.host import environment
from backends.remote import ollama
from backends.variant import Variant
from catalog.schema import Catalog
from common.i18n import Message, joined, msg
from compare.evaluation.spec import as_evaluated
from compare.reports.sentences import amount, numbers_text
from compare.variants import model_of
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence
from compare.verdict.verdict import Verdict
from history.evaluations import Evaluation
from history.records import Record
from runs.recording import OUTGROWN

UNFINISHED = {
    "running": msg("Still running."),
    "cancelled": msg("Stopped early. The finished answers are kept."),
    "interrupted": msg("Abreast was closed during this run. The finished answers are kept."),
    "failed": msg("Not everything could be measured. The finished answers are kept."),
}


def unfinished(evidence: Evidence) -> Iterator[Message]:
    """For a file, whose reader does not see the page around it."""
    is_search = evidence.evaluation.alternatives is not None  # Which says what it skipped.
    if is_search and evidence.evaluation.status == "finished":
        return
    if missing := sum(card.answers.count(None) for card in evidence.cards):
        total = sum(len(card.answers) for card in evidence.cards)
        yield msg(
            "This run is unfinished: {count} of {total} answers are missing.",
            count=missing,
            total=total,
        )


def cautions(verdict: Verdict) -> Iterator[Message]:
    if document := verdict.evidence.evaluation.task.document:
        yield from filter(None, [pages_left_out(document)])
    for one in verdict.assessments:
        for caution in _cautions(one):
            yield msg("{model}: {remark}", model=one.label, remark=caution)


def _cautions(one: Assessment) -> Iterator[Message]:
    card = one.card
    if count := card.counts["cut_off"]:
        yield msg(
            "Answers cut off by the length limit: {count}. They are scored as they stand.",
            count=count,
        )
    if (count := card.counts["errors"]) and not one.problem:
        first = next(mark.problem for mark in card.answered if mark.problem)
        failed = msg("Questions that ended in an error, and fail: {count}.", count=count)
        yield joined(failed, first)
    if count := card.counts["flagged"]:
        yield msg(
            "Answers that failed but may be right, and are worth a look: {count}.", count=count
        )
    if count := card.counts["overruled"]:
        yield msg("Answers that a person marked: {count}.", count=count)
    if card.unsteady:
        yield msg(
            "Questions with unsteady answers: {numbers}.", numbers=numbers_text(card.unsteady)
        )
    if count := sum(_lost_its_start(mark.record) for mark in card.answered):
        yield msg(
            "Answers given without the first examples or turns, which did not fit the context: "
            "{count}. Raise the context length.",
            count=count,
        )
    if any("system_prompt" in mark.record.ignored for mark in card.answered):
        yield msg("Its prompt format has no place for instructions or a document, so it saw none.")
    if card.answered and card.backend != one.variant.backend:
        yield msg("It ran on {ran}, not {named}.", ran=card.backend, named=one.variant.backend)
    if one.speed and "tokens_per_s" not in one.figures:  # The reason why it has no rate.
        yield from next((record.notices for record in one.speed.cell.good), [])
    if one.speed and one.speed.cell.contended:
        yield msg("Other programs were busy during its speed test, so it may be faster than shown.")
    reasoned = [m.record.reasoning_tokens or 0 for m in card.answered if m.record.reasoning]
    if any(reasoned) and (pace := one.figures.get("tokens_per_s")):
        wait = amount("wait_s", median(reasoned) / pace.value)
        yield msg("It reasons first, which adds about {time} before the answer itself.", time=wait)


def _lost_its_start(record: Record) -> bool:
    return any(
        notice.template == OUTGROWN.template or ollama.REMEDY in notice.values.values()
        for notice in record.notices
    )


def changes_since(evaluation: Evaluation, catalog: Catalog) -> Iterator[Message]:
    here = environment.hardware(), environment.versions()
    if (evaluation.machine, evaluation.versions) != here:
        yield msg("This was measured on another machine, or with other versions of the software.")
        return
    for model in evaluation.variants:
        entry = catalog.models.get(model_of(model.id))
        now = entry and Variant(applied(evaluation.task, entry), model.runs_on or entry.backend)
        same = now and now.entry.backend == model.backend
        again = now and same and as_evaluated(now, model.id, model.label, evaluation.shared_tokens)
        if not (again and again.unchanged_since(model)):
            yield msg(
                "{model} was measured with other settings or weights than the catalogue has now.",
                model=model.label,
            )


def left_out(earlier: Evaluation, present: Evaluation) -> Message | None:
    """Why figures that the user saw before are gone."""
    before = {one.id: one for one in earlier.variants}
    changed = [v.label for v in present.variants if not v.unchanged_since(before.get(v.id, v))]
    if not changed:
        return None
    return msg(
        "The settings, weights or machine of {models} have changed. "
        "Earlier figures that depend on them are left out, and stay under History.",
        models=", ".join(changed),
    )
