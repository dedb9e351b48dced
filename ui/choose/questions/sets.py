"""Picking a starter or a stored set, and saving and deleting versions."""

from dataclasses import replace
from functools import partial

import streamlit as st

from common.errors import UserError
from common.i18n import language, msg, tr
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.starters import NAMES
from compare.wording import moment_text
from history.question_sets import QuestionSet, SetVersion
from ui.choose.questions.state import Picked, choosing, store
from ui.sign_in.identity import user
from ui.text import plain
from ui.widgets import delete_button, side_by_side


def draw_sets(state: Picked) -> QuestionDraft:
    try:
        stored = store().versions()
    except UserError as error:  # The starters need no history.
        st.warning(plain(error.message))
        stored = []
    newest = dict.fromkeys(starters.names(), 0) | {
        one.name: one.version for one in reversed(stored)
    }
    draft = _draft(state, stored)
    name = draft.original.name
    names = dict.fromkeys([*starters.names(), *(one.name for one in stored), name])
    versions = {one.version: one for one in stored if one.name == name}
    with side_by_side():
        st.selectbox(
            tr("Set of questions"),
            label_visibility="collapsed",
            width=380,
            **choosing("set", names, name, lambda new: state.select(new, newest.get(new, 0))),
        )
        if state.version in versions:
            st.selectbox(
                tr("Version"),
                format_func=lambda number: _version_text(versions[number]),
                label_visibility="collapsed",
                width=280,
                **choosing("version", versions, state.version, partial(state.select, name)),
            )
            _draw_delete(state, versions)
    return draft


def save(state: Picked, draft: QuestionDraft | None, questions: QuestionSet) -> QuestionSet:
    """The edits now live in the new version, so the one they were made on is as it was."""
    if " ".join(questions.name.split()) in starters.names():
        raise UserError("That name belongs to a starter set. Choose another.")
    saved = store().save(replace(questions, version=0), user().id)
    if draft and state.source == "sets":
        draft.reset()
    state.select_saved(saved)
    return saved


def _draft(state: Picked, stored: list[SetVersion]) -> QuestionDraft:
    name = state.name or NAMES[language.get()]
    key = (name, state.version)
    if key not in state.drafts:
        if name in starters.names():  # Once edited, it is no longer a model's work.
            state.drafts[key] = QuestionDraft(starters.named(name), tr("My questions"))
        elif stored and (found := store().get(*key)):
            state.drafts[key] = QuestionDraft(found)
        else:
            st.warning(tr("That set of questions is no longer stored. Pick another."))
            state.name, state.version = None, 0
            return _draft(state, stored)
    draft = state.drafts[key]
    if draft.original.version and key not in ((one.name, one.version) for one in stored):
        draft.orphan()
    if draft.edited:
        state.name = name  # So that it stays when the language changes.
    return draft


def _version_text(one: SetVersion) -> str:
    return tr("Version {number}, {moment}", number=one.version, moment=moment_text(one.created_at))


def _draw_delete(state: Picked, versions: dict[int, SetVersion]) -> None:
    one = versions[state.version]
    question = tr("Delete version {number} of this set, for everyone?", number=one.version)
    theirs = msg("Only whoever saved this version, or an admin, can delete it.")
    refusal = None if user().controls(one.owner) else theirs
    if delete_button(f"questions-{one.created_at}", question, refusal):
        store().delete(one.name, one.version, user())
        del state.drafts[one.name, one.version]
        left = versions.keys() - {one.version}
        state.name, state.version = (one.name, max(left)) if left else (None, 0)
        st.rerun()
