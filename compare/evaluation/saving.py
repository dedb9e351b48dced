"""From a scorecard to the assistant that it scored, and saving that under a name."""

from dataclasses import replace

from access.roles import User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.named import saved_in
from assistants.saved import Assistants, SavedAssistant, Score
from assistants.task import Task
from catalog.schema import Catalog
from catalog.settings import Generation
from common.errors import UserError
from compare.evaluation.store import Evaluation
from compare.variants import name_and_method
from compare.verdict.advice import variant_of
from compare.verdict.answering import answering_of
from compare.verdict.scorecards import Scorecard
from compare.verdict.taught import timing_of, unmarked_rows


def assistant_of(card: Scorecard, evaluation: Evaluation, catalog: Catalog) -> Assistant:
    """Returns the assistant, as yet with no name, that gave the scorecard's answers."""
    if card.variant.is_taught:
        entry, columns = variant_of(card.variant, catalog).entry, Columns.of(Task(), card.cases)
        return Assistant(entry, Task(), evaluation.seed, columns)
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
    records, variant = [mark.record for mark in card.answered], card.variant
    timing, answering = timing_of(variant), answering_of(card)
    prompted_rate = answering.rows_an_hour / 60 if answering else None
    return Score(
        rate=card.rate,
        measured_at=max((record.created_at for record in records), default=evaluation.created_at),
        rows_a_minute=timing.rows_a_minute if timing else prompted_rate,
        model=variant.model,
        model_label=variant.label,
        set_name=evaluation.name,
        # A taught model checks its weights itself, and refuses others.
        answer_key="" if variant.is_taught else variant.answer_key,
        unmarked=unmarked_rows(card, evaluation),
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
    if card.variant.is_taught and not card.variant.learns:
        raise UserError(
            "{model} was taught before, perhaps from these rows, so this score cannot be saved as "
            "its own. To make a new version, teach it again.",
            model=card.label,
        )
    assistant, score = assistant_of(card, evaluation, catalog), score_of(card, evaluation)
    scored_again = saved_in(catalog, card.variant.model)
    if scored_again:  # It ran under its own name, which says nothing of its model.
        earlier = scored_again.score
        score = replace(score, model=earlier.model, model_label=earlier.model_label)
    elif listed := catalog.models.get(card.variant.model):
        # A variant's label has its method and precision in the language of whoever saves it.
        score = replace(score, model_label=listed.name)
    else:  # Such as an encoder that was proposed from the shipped catalogue.
        name_alone, _ = name_and_method(card.variant.label)
        score = replace(score, model_label=name_alone)
    return assistants.save(
        name, assistant, score, evaluation.all_cases, user, evaluation.id, evaluation.shared
    )
