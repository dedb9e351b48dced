"""The questions that the draft has picked, and storing them."""

from contextlib import suppress
from dataclasses import replace

from common.errors import UserError
from common.i18n import language, tr
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet, QuestionSets
from history.question_sets import SetVersion
from ui import session
from ui.choose.draft import ChooseDraft, set_key
from ui.sign_in.identity import user


def stored_sets() -> QuestionSets:
    return session.workspace().question_sets


def chosen_questions(draft: ChooseDraft) -> QuestionDraft | None:
    """Returns the questions of the source that is open, or None while it has none."""
    if draft.source != "sets":
        return draft.intake.questions
    name, number = draft.chosen_set.name or starters.NAMES[language.get()], draft.chosen_set.version
    lacks_id = number and not draft.chosen_set.id
    if lacks_id and (numbered := stored_sets().numbered(name, number)):
        choose_version(draft, numbered[0])
    key = set_key(name, number, draft.chosen_set.id)
    if key not in draft.sets:
        if name in starters.names():  # Once edited, it is no longer a model's work.
            draft.sets[key] = QuestionDraft(starters.named(name), tr("My questions"))
        elif set_key(name, number) in draft.sets:  # Edits that a release stored, without an id.
            draft.sets[key] = draft.sets.pop(set_key(name, number))
        elif stored := stored_sets().read(draft.chosen_set.id):
            draft.sets[key] = QuestionDraft(stored)
    return draft.sets.get(key)


def choose_version(draft: ChooseDraft, version: SetVersion) -> None:
    draft.choose_set(version.name, version.version, version.id)


def is_unsaved(questions: QuestionSet) -> bool:
    """Returns whether it is neither stored nor a starter, which needs no storing."""
    return not questions.version and questions.name not in starters.names()


def note_if_deleted(questions: QuestionDraft) -> None:
    """Makes questions unsaved again if their stored version is gone."""
    with suppress(UserError):  # An unusable history is said elsewhere.
        if questions.original.version and not stored_sets().version_with(questions.original.id):
            questions.mark_unsaved()


def save_set(draft: ChooseDraft, questions: QuestionSet) -> QuestionSet:
    """Stores the chosen questions as a new version, and picks that. A file stays in view."""
    if " ".join(questions.name.split()) in starters.names():
        raise UserError("That name belongs to a starter set. Choose another.")
    saved = stored_sets().save(replace(questions, version=0), user().id)
    edited = chosen_questions(draft)
    if edited and draft.source == "sets":
        edited.reset()  # The edits now live in the new version.
    is_from_file = draft.source == "file"
    draft.choose_saved(saved)
    if is_from_file:
        draft.source, draft.file.questions = "file", QuestionDraft(saved)
    return saved
