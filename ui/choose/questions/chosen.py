"""The questions that the draft has picked, and storing them."""

from dataclasses import replace

from common.errors import UserError
from common.i18n import language, tr
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet, QuestionSets
from ui import session
from ui.choose.draft import ChooseDraft, Intake, set_key
from ui.sign_in.identity import user


def stored_sets() -> QuestionSets:
    return QuestionSets(session.workspace().database)


def chosen_questions(draft: ChooseDraft) -> QuestionDraft | None:
    """Returns the questions of the source that is open, or None while it has none."""
    if draft.source != "sets":
        intake: Intake = getattr(draft, draft.source)
        return intake.questions
    name = draft.chosen_set.name or starters.NAMES[language.get()]
    key = set_key(name, draft.chosen_set.version)
    if key not in draft.sets:
        if name in starters.names():  # Once edited, it is no longer a model's work.
            draft.sets[key] = QuestionDraft(starters.named(name), tr("My questions"))
        elif stored := stored_sets().get(name, draft.chosen_set.version):
            draft.sets[key] = QuestionDraft(stored)
    return draft.sets.get(key)


def is_unsaved(questions: QuestionSet) -> bool:
    """Returns whether it is neither stored nor a starter, which needs no storing."""
    return not questions.version and questions.name not in starters.names()


def save_set(draft: ChooseDraft, questions: QuestionSet) -> QuestionSet:
    """Stores the chosen questions as a new version, and picks that."""
    if " ".join(questions.name.split()) in starters.names():
        raise UserError("That name belongs to a starter set. Choose another.")
    saved = stored_sets().save(replace(questions, version=0), user().id)
    edited = chosen_questions(draft)
    if edited and draft.source == "sets":
        edited.reset()  # The edits now live in the new version.
    draft.choose_saved(saved)
    return saved
