"""A task in one sentence, and what it still lacks."""

from collections.abc import Sequence

from assistants.kinds import SHEET_KINDS
from assistants.proposal.outline import Outline
from assistants.proposal.proposed_task import has_own_prompt
from catalog.schema import Entry
from common.i18n import Message, msg, tr
from scoring.case import Case
from scoring.words import shortened
from ui.choose.task.draft import TaskDraft

MOST_NAMED, LONGEST_LIST = 12, 160  # Labels or fields, and their characters.


def sentence_for(outline: Outline) -> str:
    read = tr("“{name}”", name=outline.read) if outline.read else tr("row")
    if outline.kind == "document":
        return tr("Answer each question from a document.")
    if outline.kind == "questions":
        return tr("Answer each question.")
    names = outline.labels or outline.field_names
    if not names:
        if outline.kind == "labels":
            return tr("Sort each {read}.", read=read)
        return tr("Pull out fields from each {read}.", read=read)
    parts = {"read": read, "count": len(names), "names": _first_of(names)}
    if outline.kind == "fields":
        if len(names) == 1:
            return tr("Pull out this field from each {read}: {names}", read=read, names=names[0])
        return tr("Pull out these {count} fields from each {read}: {names}", **parts)
    produced = tr("“{name}”", name=outline.produced) if outline.produced else tr("label")
    if outline.takes_several:
        return tr(
            "Sort each {read} by {produced}, into one or more of these {count}: {names}",
            produced=produced,
            **parts,
        )
    return tr(
        "Sort each {read} by {produced}, into one of these {count}: {names}",
        produced=produced,
        **parts,
    )


def _first_of(names: Sequence[str]) -> str:
    shown = [shortened(name) for name in names[:MOST_NAMED]]
    while len(shown) > 1 and sum(map(len, shown)) > LONGEST_LIST:
        shown.pop()
    return ", ".join([*shown, "…"] if len(shown) < len(names) else shown)


def still_lacking(
    task: TaskDraft, cases: Sequence[Case], prompted: Sequence[Entry]
) -> Message | None:
    """Returns what to do before the task can be measured, if anything."""
    kind, used = task.outline.kind, task.in_use()
    if kind == "document" and not used.documents:
        return msg("Add the document first")
    if kind not in SHEET_KINDS or used.wordings:
        return None
    if all(case.system_prompt for case in cases) or all(map(has_own_prompt, prompted)):
        return None
    if task.outline.instructions:
        return msg("Give all the models instructions first")
    if kind == "labels":
        return msg("List the labels under “Change the job” first")
    return msg("List the fields under “Change the job” first")
