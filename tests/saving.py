"""Scoring a task on scripted models, and saving the result as an assistant."""

from dataclasses import replace

from access.roles import AT_THE_MACHINE
from assistants.task import Task
from compare.evaluation.saving import save_scored
from files.questions.reading import read_cases
from tests.evaluating import begin, spec_for, verdict_on

TICKETS = """Message,Plan,Team
I was charged twice,gold,billing
The app crashes,free,technical
Refund me please,free,billing
It will not start,gold,technical
My invoice is wrong,gold,billing
The screen is blank,free,technical
"""
SORTING = Task.worded_as(["Sort the message.\n\nPlan: {{Plan}}\nMessage: {{Message}}"])


def tickets(text=TICKETS):
    flags = {"prompt": "Message", "expected": "Team"}
    return tuple(read_cases("tickets.csv", text.encode(), flags))


def scored(workspace, task=SORTING, cases=None, models="a", user=AT_THE_MACHINE, seed=7):
    """Runs an evaluation to its end, and returns its evidence."""
    spec = replace(spec_for(workspace, cases or tickets(), models, seed=seed), task=task)
    running = begin(workspace, spec, owner=user.id)
    assert running.job.wait(60) and running.result.problem is None
    stored = workspace.evaluations.store.evaluations.get(running.result.id)
    return verdict_on(workspace, stored, spec.needs).evidence


def save(workspace, name="sorter", task=SORTING, cases=None, user=AT_THE_MACHINE, **more):
    """Scores the task, and saves its first scorecard under the name."""
    evidence = scored(workspace, task, cases, user=user, **more)
    card, catalog = evidence.cards[0], workspace.catalog()
    return save_scored(workspace.assistants, name, card, evidence.evaluation, catalog, user)
