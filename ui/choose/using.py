"""Use this: saving any scored candidate as an assistant, or giving it a sheet."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import streamlit as st

from access.passwords import has_sign_in
from assistants.saved import MAX_NAME, SavedAssistant
from common.i18n import tr
from compare.evaluation.assistant_sheets import spec_for_assistant
from compare.evaluation.saving import assistant_of, save_scored
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.reports.overview import right_text
from compare.reports.plain_figures import in_100
from compare.verdict.advice import candidates
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from files.sheets import Sheet
from history.records import LOCAL_OWNER
from ui import session
from ui.assistants.address import open_assistant
from ui.assistants.sheet_form import draw_sheet_form
from ui.choose.draft import ChooseDraft, SavedCard
from ui.choose.shown import shown_card
from ui.sign_in.identity import admins_only, user
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.state.tab import held
from ui.text import plain
from ui.widgets import one_line_form, side_by_side


@dataclass
class _Saving:
    """What came of the last click on Save."""

    card: tuple[str, str] = ("", "")  # The key of its evaluation's spec, and its id.
    name: str = ""
    outcome: Literal["name is taken", "saved", "nothing new"] = "saved"


def draw_using(verdict: Verdict) -> None:
    cards, evaluation = candidates(verdict), verdict.evidence.evaluation
    if not cards:
        return
    label = tr("Use this") if verdict.winner else tr("Use this anyway")
    with st.container(key="use-this"):
        st.markdown(f"**{label}**")
        saving, filling = st.columns(2, gap="large")
        with saving:
            card = _picked(cards, evaluation)
            _draw_saving(card, evaluation)
        with filling:
            ids = evaluation.spec, card.id
            draw_sheet_form(partial(_spec_for_sheet, *ids), (ids, draft_of(ChooseDraft).last_saved))


def _picked(cards: list[Scorecard], evaluation: Evaluation) -> Scorecard:
    """Shows the candidate with its score, in a list if there are several, and returns it."""
    names = {card.id: f"{card.label}: {right_text(card)}" for card in cards}
    if len(cards) == 1:
        st.markdown(plain(names[cards[0].id]))
        return cards[0]
    picked = inputs.entry(draft_of(ChooseDraft).cards_to_use, evaluation.spec, cards[0].id)
    card_id = inputs.select(tr("The model to use, and its score"), picked, names)
    return next(card for card in cards if card.id == card_id)


def _saved_from(spec_key: str, card_id: str) -> SavedAssistant | None:
    """Returns the assistant that the scorecard was saved as, unless that has changed since."""
    last = draft_of(ChooseDraft).last_saved
    if not (last and last.card == (spec_key, card_id)):
        return None
    saved = session.workspace().assistants.get(last.name)
    return saved if saved and saved.version == last.version else None


def _spec_for_sheet(spec_key: str, card_id: str, sheet: Sheet) -> EvaluationSpec:
    """Once the scorecard is saved, the sheet is the assistant's, so that it can be corrected."""
    card, evaluation = shown_card(spec_key, card_id)
    if saved := _saved_from(spec_key, card_id):
        return session.workspace().sheets.spec_for(saved, sheet)
    assistant = assistant_of(card, evaluation, session.catalog_with_assistants())
    return spec_for_assistant(sheet, assistant, evaluation.all_cases)


def _usual_name(evaluation: Evaluation) -> str:
    """Returns the file's name without its ending, as an assistant may be called."""
    name = re.sub(r"\.[a-z]{3,5}$", "", evaluation.name).replace("#", "")
    return name[:MAX_NAME].strip()


def _draw_saving(card: Scorecard, evaluation: Evaluation) -> None:
    locked = admins_only()
    with one_line_form("use"):
        inputs.text(
            tr("Save it as an assistant, under this name"),
            inputs.entry(draft_of(ChooseDraft).names_to_save, evaluation.name, ""),
            placeholder=_usual_name(evaluation),
            help=tr(
                "An assistant is this model with this job, exactly as it was scored. Once it is "
                "saved, you can give it a sheet every week, correct its answers, and chat with it."
            ),
            disabled=locked,
        )
        ids = evaluation.spec, card.id
        inputs.button(
            tr("Save"), _ask_to_save, *ids, type="primary", disabled=locked, key="use-save"
        )
    saving = held(_Saving)
    outcome = saving.outcome if saving.card == ids else "saved"
    if outcome == "name is taken" and (taken := session.workspace().assistants.get(saving.name)):
        _draw_question(taken, *ids)
    elif saved := _saved_from(*ids):
        _draw_saved(saved, is_new=outcome == "saved")


def _draw_saved(saved: SavedAssistant, is_new: bool) -> None:
    with side_by_side():
        values = {"name": saved.name, "version": saved.version}
        said = (
            tr("Saved as {name}, version {version}.", **values)
            if is_new
            else tr("This is saved already, as {name}, version {version}.", **values)
        )
        st.markdown(f":green[:material/check_circle:] {plain(said)}", width="content")
        inputs.button(
            tr("Open the assistant"), open_assistant, saved.name, icon=":material/arrow_forward:"
        )


def _draw_question(saved: SavedAssistant, spec_key: str, card_id: str) -> None:
    """Says what a new version would replace, as those who call the name get it at once."""
    rate = saved.score.rate
    said = [
        tr(
            "{name} exists. Its version {version} scored {score}. Whoever uses that name will get "
            "the new version, and you can put this one back.",
            name=saved.name,
            version=saved.version,
            score=f"{in_100(rate.share)}%" if rate else "–",
        )
    ]
    if has_sign_in() and (saved.shared or saved.owner == LOCAL_OWNER):
        said.append(
            tr("Others use it, so they will see the new instructions, examples and document.")
        )
    st.info(plain(" ".join(said)))
    label = tr("Save as version {version}", version=saved.version + 1)
    inputs.button(label, _save, spec_key, card_id, saved.name, type="primary", key="use-replace")


def _ask_to_save(spec_key: str, card_id: str) -> None:
    """Saves under a new name at once. For a name that exists, the page asks first."""
    assistants, saving = session.workspace().assistants, held(_Saving)
    _, evaluation = shown_card(spec_key, card_id)
    typed = draft_of(ChooseDraft).names_to_save.get(evaluation.name, "")
    name = assistants.usable_name(typed.strip() or _usual_name(evaluation))
    if assistants.get(name) is None:
        _save(spec_key, card_id, name)
    elif (saving.card, saving.name) != ((spec_key, card_id), name):  # Or it is a second click.
        saving.card, saving.name, saving.outcome = (spec_key, card_id), name, "name is taken"


def _save(spec_key: str, card_id: str, name: str) -> None:
    workspace, saving = session.workspace(), held(_Saving)
    card, evaluation = shown_card(spec_key, card_id)
    stored = workspace.evaluations.stored_run_of(evaluation, user().id)
    if stored:
        evaluation = replace(evaluation, id=stored.id, shared=stored.shared)
    before = workspace.assistants.get(name)
    saved = save_scored(
        workspace.assistants, name, card, evaluation, session.catalog_with_assistants(), user()
    )
    saving.card, saving.name = (spec_key, card_id), name
    saving.outcome = "nothing new" if saved == before else "saved"
    draft_of(ChooseDraft).last_saved = SavedCard(card=saving.card, name=name, version=saved.version)
