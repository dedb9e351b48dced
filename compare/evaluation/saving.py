"""From a scorecard to the assistant that it scored, and saving that under a name."""

from dataclasses import replace

from access.roles import User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.named import saved_in
from assistants.saved import Assistants, SavedAssistant, Score
from catalog.schema import Catalog
from catalog.settings import Generation
from compare.evaluation.sheet_speed import rows_a_minute
from compare.evaluation.store import Evaluation
from compare.verdict.advice import variant_of
from compare.verdict.scorecards import Scorecard


def assistant_of(card: Scorecard, evaluation: Evaluation, catalog: Catalog) -> Assistant:
    """Returns the assistant, as yet with no name, that gave the scorecard's answers."""
    wordings = (card.wording,) if evaluation.task.wordings else ()
    task = replace(evaluation.task, wordings=wordings, repeats=1)
    columns = Columns.of(task, evaluation.cases)
    if not columns.system_prompt_for_each_row:
        task = replace(task, system_prompt=evaluation.cases[0].system_prompt or task.system_prompt)
    entry = variant_of(card.variant, catalog).entry
    unseeded = {key: value for key, value in entry.generation.given().items() if key != "seed"}
    entry = entry.model_copy(update={"generation": Generation.model_validate(unseeded)})
    return Assistant(entry, task, evaluation.seed, columns)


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
    scored_again = saved_in(catalog, card.variant.model)
    if scored_again:  # It ran under its own name, which says nothing of its model.
        earlier = scored_again.score
        score = replace(score, model=earlier.model, model_label=earlier.model_label)
    return assistants.save(
        name, assistant, score, evaluation.cases, user, evaluation.id, evaluation.shared
    )
