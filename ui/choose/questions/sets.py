"""Picking a starter or a stored set, and deleting versions."""

from functools import partial

import streamlit as st

from common.errors import UserError
from common.i18n import msg, tr
from common.wording import moment_text
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from history.question_sets import SetVersion
from ui.choose.draft import ChooseDraft, ChosenSet, set_key
from ui.choose.questions.chosen import chosen_questions, stored_sets
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import delete_button, side_by_side


def draw_sets(draft: ChooseDraft) -> None:
    try:
        stored = stored_sets().versions()
    except UserError as error:  # The starters need no history.
        st.warning(plain(error.message))
        stored = []
    name = _questions_to_show(draft, stored).original.name
    newest_versions = {version.name: version.version for version in reversed(stored)}
    names = [*starters.names(), *(version.name for version in stored), name]
    versions = {version.version: version for version in stored if version.name == name}

    def choose(picked: str) -> None:
        draft.choose_set(picked, newest_versions.get(picked, 0))

    with side_by_side():
        inputs.select(
            tr("Set of questions"),
            Binding("set", name, choose),
            {listed: listed for listed in names},
            label_visibility="collapsed",
            width=380,
        )
        if draft.chosen_set.version in versions:
            inputs.select(
                tr("Version"),
                Binding("set-version", draft.chosen_set.version, partial(draft.choose_set, name)),
                {number: _version_text(version) for number, version in versions.items()},
                label_visibility="collapsed",
                width=280,
            )
            _draw_delete(versions[draft.chosen_set.version])


def _questions_to_show(draft: ChooseDraft, stored: list[SetVersion]) -> QuestionDraft:
    """Returns the chosen set. If that has been deleted and is not open, the starter is chosen."""
    try:
        questions = chosen_questions(draft)
    except UserError:  # The history is unusable, which has just been said.
        questions = None
    if questions is None:
        st.warning(tr("That set of questions is no longer stored. Pick another."))
        draft.choose_set(None)
        return _questions_to_show(draft, stored)
    original = questions.original
    still_stored = {(version.name, version.version) for version in stored}
    if original.version and (original.name, original.version) not in still_stored:
        questions.mark_unsaved()
    if questions.edited:  # By name, so that it stays when the language changes.
        draft.chosen_set = ChosenSet(name=original.name, version=draft.chosen_set.version)
    return questions


def _version_text(version: SetVersion) -> str:
    moment = moment_text(version.created_at)
    return tr("Version {number}, {moment}", number=version.version, moment=moment)


def _draw_delete(version: SetVersion) -> None:
    question = tr("Delete version {number} of this set, for everyone?", number=version.version)
    theirs = msg("Only whoever saved this version, or an admin, can delete it.")
    refusal = None if user().controls(version.owner) else theirs
    key = f"questions-{version.created_at}"
    delete_button(key, question, _delete, version.name, version.version, refusal=refusal)


def _delete(name: str, number: int) -> None:
    """Deletes a version, and picks the newest one that is left, else the starter."""
    draft = draft_of(ChooseDraft)
    stored_sets().delete(name, number, user())
    draft.sets.pop(set_key(name, number), None)
    left = [version.version for version in stored_sets().versions() if version.name == name]
    if left:
        draft.choose_set(name, max(left))
    else:
        draft.choose_set(None)
