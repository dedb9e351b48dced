"""Making room for a task's documents, by what is known of the chosen models."""

from collections.abc import Sequence

from assistants.room import fitted
from assistants.task import Task
from backends.preview import Preview
from catalog.schema import Entry
from common.jobs import Job
from compare.evaluation.candidates import PreviewOf
from scoring.case import Case
from ui import session


def with_room(
    task: Task, cases: Sequence[Case], entries: Sequence[Entry], may_wait: bool = False
) -> Task:
    """Returns the task as it is run. Unless it may wait, it goes by the models already seen."""
    return fitted(task, cases, entries, previews(may_wait))


def previews(may_wait: bool) -> PreviewOf:
    workspace = session.workspace()

    def preview_of(entry: Entry) -> Preview | None:
        known = workspace.previews.get(entry)
        return known or (workspace.registry.preview(entry, Job()) if may_wait else None)

    return preview_of
