"""Warnings where what the user has edited does not suit the rows."""

from collections.abc import Iterator, Sequence

from assistants import forms
from assistants.proposal.outline import Outline
from common.i18n import Message, msg
from scoring import words
from scoring.case import Case
from scoring.labels import LabelSet
from scoring.structures import parsed
from ui.choose.task.draft import TaskDraft


def mismatches(task: TaskDraft, cases: Sequence[Case]) -> Iterator[Message]:
    edited = task.outline
    if lacking := _labels_lacking(task, cases):
        yield msg("These expected answers are not in the list: {labels}.", labels=lacking)
    if edited.field_names and task.json_schema:
        yield from _about_fields(edited.field_names, Outline.of(cases, "fields").field_names)
    if not _suit(edited, [answer for _, answer in task.examples or () if answer]):
        yield msg(
            "Some of your examples have other labels or fields than this job. Correct them under "
            "“Change the job”, or go back to the proposal there."
        )


def _labels_lacking(task: TaskDraft, cases: Sequence[Case]) -> str:
    if not task.choices.strip():
        return ""
    if task.outline.kind == "labels":
        return _lacking(Outline.of(cases, "labels").labels, task.outline.labels)
    forced = task.in_use().choices
    return _lacking(forms.choices_for(cases), forced) if forced else ""


def _about_fields(asked: Sequence[str], scored: Sequence[str]) -> Iterator[Message]:
    if lacking := _lacking(scored, asked):
        yield msg(
            "These columns are scored, but no field asks for them: {names}. Add the fields, or "
            "untick the columns.",
            names=lacking,
        )
    if scored and (added := _lacking(asked, scored)):
        yield msg(
            "Your sheet has no answers for these fields, so they are not scored: {names}. Fill "
            "them in under Examples.",
            names=added,
        )


def _suit(outline: Outline, answers: Sequence[str]) -> bool:
    """Returns whether each example's answer names one of the labels, or has only the fields."""
    if outline.labels and answers:
        return all(map(LabelSet(outline.labels).named_in, answers))
    if outline.field_names:
        names = set(outline.field_names)
        return all(isinstance(one, dict) and one.keys() <= names for one in map(parsed, answers))
    return True


def _lacking(wanted: Sequence[str], present: Sequence[str]) -> str:
    known = set(map(words.standard_spelling, present))
    lacking = ", ".join(name for name in wanted if words.standard_spelling(name) not in known)
    return words.shortened(lacking, 300)
