"""Assistants in `abreast eval`: scoring a saved one again, and `--save`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from access.roles import AT_THE_MACHINE
from assistants.assistant import Assistant
from assistants.named import saved_in
from assistants.task import Task
from cli import tasks, terminal
from common.errors import UserError
from common.i18n import Message, joined, msg
from compare.evaluation.saving import save_scored
from compare.reports.tables import score_text
from compare.verdict.advice import candidates
from compare.verdict.verdict import Verdict
from files.questions.layout import WhichColumns
from files.questions.reading import Reading
from manage.workspace import Workspace

SaveOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Save the winner, or else the nearest, as this assistant's next version.",
    ),
]


def assistant_among(
    models: Sequence[str], overrides: Mapping[str, Any], catalog: Path | None
) -> Assistant | None:
    """Returns any named assistant whose task and seed the evaluation is to have."""
    if not models:
        return None
    with terminal.workspace_for(catalog) as workspace:
        known = workspace.catalog_with_assistants()
    named = [saved for model in models if (saved := saved_in(known, model))]
    prompted = [saved for saved in named if saved.assistant.method == "prompted"]
    for other in prompted[1:]:
        first = prompted[0]
        if (other.assistant.task, other.assistant.seed) != (
            first.assistant.task,
            first.assistant.seed,
        ):
            raise UserError(
                "{first} and {other} have different tasks, and an evaluation has one. Score them "
                "one at a time, and compare the two runs under History.",
                first=first.name,
                other=other.name,
            )
    return (prompted or named)[0].assistant.with_settings(overrides) if named else None


def over_own_task(given: Task, assistant: Assistant | None) -> Task:
    """Returns the assistant's task, with each part that the options give in place of its own."""
    if assistant is None:
        return given
    own = assistant.task
    with_examples = given if given.examples else own
    return replace(
        own,
        wordings=given.wordings or own.wordings,
        examples=with_examples.examples,
        example_cells=with_examples.example_cells,
        documents=given.documents or own.documents,
        passage_tokens=None if given.documents else own.passage_tokens,
    )


def read_as_scored(
    file: Path, options: Mapping[str, str | None], task: Task, assistant: Assistant | None
) -> Reading:
    """Reads the questions. Columns that no option names are those of the assistant, if there."""
    if assistant:
        columns = assistant.columns
        own = {
            "prompt": columns.question,
            "expected": columns.answer or ",".join(columns.fields),
            "passage": columns.passage,
        }
        flags = {field: header for field, header in own.items() if header} | tasks.given(options)
        with suppress(WhichColumns):
            return tasks.read_questions(file, flags, task)
    return tasks.read_questions(file, options, task)


class Saving(NamedTuple):
    was_saved: bool
    sentence: Message


def save_best(workspace: Workspace, name: str, verdict: Verdict) -> Saving:
    """Saves the winner or the nearest. A refusal is returned, so the verdict is still shown."""
    evaluation = verdict.evidence.evaluation
    card = next(iter(candidates(verdict)), None)
    if card is None or evaluation.status == "cancelled":
        return Saving(False, msg("Nothing was saved as {name}, as no model was scored.", name=name))
    try:
        catalog = workspace.catalog_with_assistants()
        saved = save_scored(workspace.assistants, name, card, evaluation, catalog, AT_THE_MACHINE)
    except UserError as error:
        return Saving(False, joined(msg("Nothing was saved as {name}.", name=name), error.message))
    sentence = msg(
        "Saved {model} as {name}, version {version}. Its score: {score}.",
        model=card.label,
        name=saved.name,
        version=saved.version,
        score=score_text(card),
    )
    return Saving(True, sentence)
