"""With `fill`, stores votes, an overrule and question sets. With `show`, prints what is stored.

earlier_files.py runs it inside the commit whose files are being written, so it may use only what
that commit has.
"""

import io
import json
import sys
from contextlib import closing
from dataclasses import asdict
from typing import Any

from openpyxl import load_workbook

from access.roles import User
from assistants.task import Task
from backends.kinds import BACKENDS
from compare.chat.exports import conversation_json, conversation_text
from compare.evaluation import sheets
from compare.questions.sets import QuestionSet, QuestionSets
from compare.reports import exports as evaluation_exports
from compare.reports import spreadsheets
from compare.speed.cells import Limits
from compare.speed.exports import run_json
from compare.tuning.outcome import Outcome
from compare.tuning.summary import summary as tuning_summary
from compare.verdict.marks import criterion
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from compare.votes.casting import TIE, cast
from compare.votes.rated import names_of
from compare.votes.ratings import rating_groups
from manage.workspace import Workspace


def reopened(workspace: Workspace, evaluation_id: str) -> Verdict:
    store = workspace.evaluations.store
    evaluation = store.evaluations.get(evaluation_id)
    assert evaluation
    evidence = store.evidence(evaluation, linked_only=True)
    return Verdict.of(evidence, Needs(**evaluation.needs), store)


def fill(workspace: Workspace) -> None:
    first = workspace.evaluations.store.evaluations.latest(99)[-1]
    evidence = reopened(workspace, first.id).evidence
    cases, mark = evidence.evaluation.cases, evidence.cards[0].marks[0]
    assert mark
    answers = workspace.evaluations.store.answers
    answers.overrule(mark.record.id, criterion(cases[0]), not mark.passed, "a member")
    for number, marks in enumerate(zip(*(card.marks for card in evidence.cards), strict=True)):
        pair = [mark.record for mark in marks if mark]
        choice = TIE if number == 1 else pair[number % 4 == 0].id
        cast(workspace.votes, User("a member"), pair, choice, blind=True)
    for version in (cases[:2], cases):
        QuestionSets(workspace.database).save(QuestionSet("首都", version), User().id)


def _evaluation(verdict: Verdict) -> dict[str, Any]:
    book = load_workbook(io.BytesIO(spreadsheets.grid_xlsx(verdict)))
    return {
        "json": evaluation_exports.document(verdict),
        "csv": spreadsheets.grid_csv(verdict.evidence).decode(),
        "xlsx": {sheet.title: list(sheet.values) for sheet in book},
    }


def _filled_sheet(workspace: Workspace, evaluation_id: str) -> dict[str, Any]:
    store = workspace.evaluations.store
    evaluation, sheet = store.evaluations.get(evaluation_id), store.evaluations.sheet(evaluation_id)
    assert evaluation and sheet
    evidence = store.evidence(evaluation, linked_only=True)
    return {
        "name": sheet.name,
        "csv": sheets.filled(sheet, evidence).content.decode(),
        "summary": str(sheets.summary(evidence)),
    }


def _attachment(workspace: Workspace, conversation_id: str) -> dict[str, str] | None:
    conversation = workspace.conversation(conversation_id)
    assert conversation
    document = conversation.document
    return {"name": document.name, "text": document.text} if document else None


def shown(workspace: Workspace) -> dict[str, Any]:
    """Returns every verdict, tuning outcome, rating and export, as plain data."""
    tests, sets = workspace.speed_tests.store, QuestionSets(workspace.database)
    evaluations = workspace.evaluations.store.evaluations.latest(99)
    runs = filter(None, (tests.get(run.id) for run in tests.latest(99)))
    tunings = filter(None, (tests.get_tuning(run.id) for run in tests.tunings(99)))
    chats = [
        (stored, workspace.records_to_export(stored, User()))
        for stored in workspace.conversations.latest(User(), 99)
    ]
    found = {
        "evaluations": [
            _evaluation(reopened(workspace, run.id)) for run in evaluations if run.kind != "sheet"
        ],
        "sheets": [_filled_sheet(workspace, run.id) for run in evaluations if run.kind == "sheet"],
        "tunings": [tuning_summary(Outcome(run)).model_dump(mode="json") for run in tunings],
        "attachments": [_attachment(workspace, stored.id) for stored, _ in chats],
        "speed_tests": [json.loads(run_json(run, Limits())) for run in runs],
        "conversations": [json.loads(conversation_json(*chat)) for chat in chats],
        "transcripts": [conversation_text(*chat).decode() for chat in chats],
        "ratings": [
            [row.tally, row.rating and asdict(row.rating)]
            for group in rating_groups(workspace.votes.all())
            for row in group.rows
        ],
        "rated": names_of(workspace.votes.rated_variants(), workspace.catalog().models),
        "question_sets": [
            [
                *(version.name, version.version, version.owner, version.created_at, version.size),
                vars(sets.get(version.name, version.version)),
            ]
            for version in sets.versions()
        ],
    }
    return dict(json.loads(json.dumps(found, default=_fields_of)))


def _fields_of(value: object) -> dict[str, Any]:
    """Returns an object's fields, and for a task also the one document that a model gets."""
    return vars(value) | ({"document": value.document} if isinstance(value, Task) else {})


if __name__ == "__main__":
    with closing(Workspace()) as opened:
        if sys.argv[1] == "fill":
            fill(opened)
        else:
            small = opened.catalog().entry("small")
            stamp = BACKENDS[small.backend](small).stamp()
            print(json.dumps({"shown": shown(opened), "stamp": stamp}))
