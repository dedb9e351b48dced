"""From a scorecard to the assistant that it scored, and saving that under a name."""

from dataclasses import replace

from access.roles import User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.saved import Assistants, SavedAssistant, Score
from backends.variant import ONLY_CONNECT
from catalog.schema import Catalog, Entry
from compare.evaluation.sheet_speed import rows_a_minute
from compare.evaluation.store import Evaluation
from compare.verdict.scorecards import Scorecard
from history.evaluations import EvaluatedVariant


def entry_of(measured: EvaluatedVariant, catalog: Catalog) -> Entry:
    """Returns the variant as it was measured, whatever has become of its entry since."""
    described = {"id": measured.model, "label": measured.label, "licence": measured.licence or ""}
    entry = Entry.model_validate(measured.settings | described)
    current = catalog.models.get(measured.model)
    if current and current.url == entry.url:  # An evaluation does not store how to connect.
        entry = entry.with_values(current.model_dump(include=ONLY_CONNECT))
    if measured.local:  # Neither a fallback nor `auto` is left to chance.
        entry = entry.with_values({"backend": measured.runs_on})
        if measured.precision and not entry.ready_made:
            entry = entry.with_values({"engine": {"precision": measured.precision}})
    return entry


def assistant_of(card: Scorecard, evaluation: Evaluation, catalog: Catalog) -> Assistant:
    """Returns the assistant, as yet with no name, that gave the scorecard's answers."""
    wordings = (card.wording,) if evaluation.task.wordings else ()
    task = replace(evaluation.task, wordings=wordings, repeats=1)
    columns = Columns.of(task, evaluation.cases)
    if not columns.system_prompt_for_each_row:
        task = replace(task, system_prompt=evaluation.cases[0].system_prompt or task.system_prompt)
    return Assistant(entry_of(card.variant, catalog), task, evaluation.seed, columns)


def score_of(card: Scorecard, evaluation: Evaluation) -> Score:
    records = [mark.record for mark in card.answered]
    return Score(
        rate=card.rate,
        measured_at=max((record.created_at for record in records), default=evaluation.created_at),
        rows_a_minute=rows_a_minute(records),
        model=card.variant.model,
        model_label=card.variant.label,
        set_name=evaluation.name,
        answer_key=card.variant.answer_key,
    )


def save_scored(
    assistants: Assistants,
    name: str,
    card: Scorecard,
    evaluation: Evaluation,
    catalog: Catalog,
    user: User,
) -> SavedAssistant:
    """Saves what the scorecard scored as the name's next version. Private work stays private."""
    assistant, score = assistant_of(card, evaluation, catalog), score_of(card, evaluation)
    return assistants.save(
        name, assistant, score, evaluation.cases, user, evaluation.id, evaluation.shared
    )
