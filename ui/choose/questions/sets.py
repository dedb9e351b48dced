"""Picking a starter or a stored set, and sharing or deleting its versions."""

from collections import Counter
from functools import partial

import streamlit as st

from access.passwords import has_sign_in
from access.roles import name_of
from common.errors import UserError
from common.i18n import msg, tr
from common.wording import moment_text
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from history.question_sets import SetVersion
from ui.choose.draft import ChooseDraft
from ui.choose.questions.chosen import choose_version, chosen_questions, stored_sets
from ui.sharing import draw_set_sharing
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
    names = [*starters.names(), *(version.name for version in stored), name]
    versions = {version.id: version for version in stored if version.name == name}
    with side_by_side():
        inputs.select(
            tr("Set of questions"),
            Binding("set", name, partial(_choose_name, draft)),
            {listed: listed for listed in names},
            label_visibility="collapsed",
            width=380,
        )
        if shown := versions.get(draft.chosen_set.id):
            inputs.select(
                tr("Version"),
                Binding(
                    "set-version", shown.id, lambda picked: choose_version(draft, versions[picked])
                ),
                _version_names(list(versions.values())),
                label_visibility="collapsed",
                width=280,
            )
            draw_set_sharing(shown)
            _draw_delete(shown)


def _choose_name(draft: ChooseDraft, name: str) -> None:
    """Picks the newest stored version with that name, or else the starter that has it."""
    newest = _newest_version(name)
    if newest:
        choose_version(draft, newest)
    else:
        draft.choose_set(name)


def _newest_version(name: str) -> SetVersion | None:
    if name in starters.names():  # Which needs no history.
        return None
    return next((version for version in stored_sets().versions() if version.name == name), None)


def _questions_to_show(draft: ChooseDraft, stored: list[SetVersion]) -> QuestionDraft:
    """Returns the chosen set. If that has been deleted and is not open, the starter is chosen."""
    try:
        questions = chosen_questions(draft)
    except UserError:  # The history is unusable, which has just been said.
        questions = None
    if questions is None:
        st.warning(
            tr("That set of questions was deleted, or belongs to another browser. Pick another.")
        )
        draft.choose_set(None)
        return _questions_to_show(draft, stored)
    original = questions.original
    if original.version and draft.chosen_set.id not in (version.id for version in stored):
        questions.mark_unsaved()
    if questions.edited:  # By name, so that it stays when the language changes.
        draft.chosen_set = draft.chosen_set.model_copy(update={"name": original.name})
    return questions


def _version_names(versions: list[SetVersion]) -> dict[str, str]:
    """Names a set's versions by their ids. Those that have the same number name their owners."""
    uses = Counter(version.version for version in versions)
    names = {}
    for version in versions:
        moment = moment_text(version.created_at)
        name = tr("Version {number}, {moment}", number=version.version, moment=moment)
        is_ambiguous = uses[version.version] > 1
        names[version.id] = f"{name_of(version.owner)} · {name}" if is_ambiguous else name
    return names


def _draw_delete(version: SetVersion) -> None:
    if version.shared and has_sign_in():
        question = tr("Delete version {number} of this set, for everyone?", number=version.version)
    else:
        question = tr("Delete version {number} of this set?", number=version.version)
    theirs = msg("Only whoever saved this version, or an admin, can delete it.")
    refusal = None if user().controls(version.owner) else theirs
    key = f"questions-{version.id}"
    delete_button(key, question, _delete, version.name, version.id, refusal=refusal)


def _delete(name: str, version_id: str) -> None:
    """Deletes a version, and picks the newest one that is left, else the starter."""
    draft = draft_of(ChooseDraft)
    stored_sets().delete(version_id, user())
    draft.sets.pop(version_id, None)
    newest = _newest_version(name)
    if newest:
        choose_version(draft, newest)
    else:
        draft.choose_set(None)
