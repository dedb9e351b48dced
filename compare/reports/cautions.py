"""What a reader must know before trusting an evaluation's figures."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from assistants.passages.blame import have_the_answer
from assistants.prompts import applied
from assistants.temperature import at_usual_temperature
from backends.host import environment
from backends.remote import ollama
from backends.variant import Variant
from catalog.schema import Catalog
from common.i18n import Message, joined, msg
from compare.alternatives import changed
from compare.evaluation.spec import as_evaluated
from compare.evaluation.store import Evaluation
from compare.picking.options import leaves_the_engine_open
from compare.reports.sentences import amount, numbers_text
from compare.reports.teaching import PLAIN_INSTRUCTIONS, about_method, about_sample
from compare.verdict.assessment import Assessment
from compare.verdict.evidence import Evidence
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant, EvaluationHeader
from history.records import Record
from runs.forcing import cannot_force
from runs.passages import passages_in
from runs.recording import OUTGROWN

FEW = 0.05  # A caution about a smaller share of the answers is a detail.
UNFINISHED = {  # By the evaluation's status.
    "running": msg("Still running."),
    "cancelled": msg("Stopped early. The finished answers are kept."),
    "interrupted": msg("Abreast was closed during this run. The finished answers are kept."),
    "failed": msg("Not everything could be measured. The finished answers are kept."),
}


def unfinished(evidence: Evidence) -> Iterator[Message]:
    """Yields a warning if answers are missing. It is for files, which lack the page's status."""
    evaluation = evidence.evaluation
    if evaluation.searches and evaluation.status == "finished":  # It says what it skipped.
        return
    cards = [card for card in evidence.cards if not card.variant.is_put_off]
    answers = [answer for card in cards for answer in card.answers_asked_for]
    if not all(answers):
        yield msg(
            "This run is unfinished: {count} of {total} answers are missing.",
            count=sum(answer is None for answer in answers),
            total=len(answers),
        )


class _Caution(NamedTuple):
    text: Message
    is_minor: bool = False  # It would hardly change the decision, or the verdict's table shows it.


def cautions(verdict: Verdict) -> Iterator[Message]:
    """Yields any caution about the document, and then all those about each model."""
    yield from _about_documents(verdict.evidence.evaluation)
    for assessment in verdict.assessments:
        for caution in _about_model(assessment, verdict):
            yield msg("{model}: {remark}", model=assessment.label, remark=caution.text)


def main_cautions(verdict: Verdict) -> list[Message]:
    """Returns the failures, and the cautions that may change the decision. Each is said once."""
    models_by_text: dict[str, list[str]] = {}
    for assessment in verdict.assessments:
        texts = [one.text for one in _about_model(assessment, verdict) if not one.is_minor]
        for text in filter(None, [assessment.problem, *texts]):
            models_by_text.setdefault(str(text), []).append(assessment.label)
    return [
        *_about_documents(verdict.evidence.evaluation),
        *(
            msg("{model}: {remark}", model=" · ".join(models), remark=text)
            for text, models in models_by_text.items()
        ),
    ]


def _about_documents(evaluation: Evaluation) -> Iterator[Message]:
    document = evaluation.task.document
    if document and (about_document := document.left_out()):
        yield about_document
    if evaluation.task.passage_tokens:
        yield msg(
            "The documents were not sent whole. Each question got the passages that match it."
        )


def _about_model(assessment: Assessment, verdict: Verdict) -> Iterator[_Caution]:
    for text in about_sample(assessment.card):
        yield _Caution(text, is_minor=True)
    for text in about_method(assessment.card, verdict.evidence.evaluation):
        yield _Caution(text, is_minor=text is PLAIN_INSTRUCTIONS)
    yield from _about_answers(assessment)
    yield from map(_Caution, _about_passages(assessment))
    yield from map(_Caution, _about_speed(assessment))


def _about_passages(assessment: Assessment) -> Iterator[Message]:
    """Says how many of the failures the search may be to blame for."""
    card = assessment.card
    if not card.prompts.task.passage_tokens:
        return
    found = [
        have_the_answer(passages_in(mark.record.messages), case)
        for case, mark in zip(card.cases, card.marks, strict=True)
        if mark and mark.passed is False
    ]
    if True in found or False in found:
        yield msg(
            "Wrong answers where the passages had the expected one: {had}. Where they did not: "
            "{lacked}.",
            had=found.count(True),
            lacked=found.count(False),
        )


def _about_answers(assessment: Assessment) -> Iterator[_Caution]:
    card = assessment.card
    counts, few = card.counts, FEW * len(card.answered)
    if counts["cut_off"]:
        text = msg(
            "Answers cut off by the length limit: {count}. "
            "Those that had not yet given an answer fail.",
            count=counts["cut_off"],
        )
        yield _Caution(text, is_minor=counts["cut_off"] < few)
    if counts["errors"] and not assessment.problem:
        text = msg("Questions that ended in an error, and fail: {count}.", count=counts["errors"])
        yield _Caution(joined(text, next(mark.problem for mark in card.answered if mark.problem)))
    if counts["flagged"]:
        text = msg(
            "Answers that failed but may be right, and are worth a look: {count}.",
            count=counts["flagged"],
        )
        yield _Caution(text, is_minor=counts["flagged"] < few)
    if counts["overruled"]:
        text = msg("Answers that a person marked: {count}.", count=counts["overruled"])
        yield _Caution(text, is_minor=counts["overruled"] < few)
    if card.unsteady:
        numbers = numbers_text(card.unsteady)
        yield _Caution(msg("Questions with unsteady answers: {numbers}.", numbers=numbers))
    if shortened := sum(_lost_its_first_turns(mark.record) for mark in card.answered):
        text = msg(
            "Answers given without the first examples or turns, which did not fit the context: "
            "{count}. Raise the context length.",
            count=shortened,
        )
        yield _Caution(text)
    if any("system_prompt" in mark.record.ignored for mark in card.answered):
        text = msg("Its prompt format has no place for instructions or a document, so it saw none.")
        yield _Caution(text)
    if card.answered and card.backend != card.variant.backend:
        text = msg("It ran on {ran}, not {named}.", ran=card.backend, named=card.variant.backend)
        yield _Caution(text, is_minor=True)


def _about_speed(assessment: Assessment) -> Iterator[Message]:
    rows = assessment.figures.get("rows_an_hour")
    if rows and rows.slowed:
        yield msg("Other programs were busy while it answered, so it may be faster than shown.")
    if assessment.speed is None:
        return
    cell, pace = assessment.speed.cell, assessment.figures.get("tokens_per_s")
    if pace is None and cell.good:
        yield from cell.good[0].notices  # They say why it has no writing speed.
    if cell.contended:
        yield msg("Other programs were busy during its speed test, so it may be faster than shown.")
    records = (mark.record for mark in assessment.card.answered)
    reasoning_lengths = [record.reasoning_tokens or 0 for record in records if record.reasoning]
    if pace and any(reasoning_lengths):
        wait = amount("wait_s", median(reasoning_lengths) / pace.value)
        yield msg("It reasons first, which adds about {time} before the answer itself.", time=wait)


def _lost_its_first_turns(record: Record) -> bool:
    return any(
        notice.template == OUTGROWN.template or ollama.REMEDY in notice.values.values()
        for notice in record.notices
    )


def changes_since(evaluation: Evaluation, catalog: Catalog) -> Iterator[Message]:
    """Yields the ways in which a stored evaluation may no longer hold here."""
    here = environment.hardware(), environment.versions()
    if (evaluation.machine, evaluation.versions) != here:
        yield msg("This was measured on another machine, or with other versions of the software.")
        return
    if evaluation.has_old_keys:
        yield msg(
            "An older Abreast measured this, so its settings and weights cannot be compared with "
            "the catalogue's. Measure again if they may have changed."
        )
        return
    for measured in evaluation.variants:
        if not measured.is_taught and not _is_as_in_catalog(measured, evaluation, catalog):
            yield msg(
                "{model} was measured with other settings or weights than the catalogue has now.",
                model=measured.label,
            )


def _is_as_in_catalog(measured: EvaluatedVariant, evaluation: Evaluation, catalog: Catalog) -> bool:
    entry = catalog.models.get(measured.model)
    if entry is None:
        return False
    entry = applied(evaluation.task, entry)
    if "temperature" in measured.settings["generation"]:  # An earlier release set no usual one.
        entry = at_usual_temperature(entry, evaluation.task, evaluation.cases)
    if measured.local and (leaves_the_engine_open(entry) or cannot_force(Variant.of(entry))):
        precision = measured.settings["engine"]["precision"]
        entry = changed(entry, {"backend": measured.backend, "precision": precision}).entry
    if entry.backend != measured.backend:
        return False
    variant = Variant(entry, measured.runs_on)
    current = as_evaluated(variant, measured.id, measured.label, evaluation.shared_tokens)
    return current.has_same_keys(measured)


def left_out(earlier: EvaluationHeader, present: EvaluationHeader) -> Message | None:
    """Explains why figures that the user saw before are gone, if some variant has other keys."""
    before = {variant.id: variant for variant in earlier.variants}
    outdated = [
        variant.label
        for variant in present.variants
        if variant.id in before and not variant.has_same_keys(before[variant.id])
    ]
    if not outdated:
        return None
    if earlier.has_old_keys:
        return msg(
            "An older Abreast measured {models}. Those figures are left out, and stay under "
            "History.",
            models=", ".join(outdated),
        )
    return msg(
        "The settings, weights or machine of {models} have changed. "
        "Earlier figures that depend on them are left out, and stay under History.",
        models=", ".join(outdated),
    )
