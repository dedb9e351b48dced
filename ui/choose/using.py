"""Use this: saving the winner under a name, and how to reach it from then on."""

from urllib.parse import urlencode, urljoin

import streamlit as st

from access.passwords import has_sign_in, secret_in
from backends.variant import Variant
from catalog.schema import Catalog, Entry
from common.errors import UserError
from common.i18n import msg, tr
from common.secret_names import API_KEY
from compare.evaluation.store import Evaluation
from compare.verdict.advice import prompting_of, values_to_save, variant_of
from compare.verdict.scorecards import Scorecard
from manage.models.entries import adding
from ui import session
from ui.assistants import snippets
from ui.assistants.sheet_form import draw_sheet_form
from ui.choose.draft import ChooseDraft
from ui.choose.shown import shown_card
from ui.saving import announce_saved, catalog_editor
from ui.sign_in.identity import admins_only
from ui.state import inputs
from ui.state.drafts import draft_of
from ui.text import plain
from ui.widgets import fold, one_line_form, show_warning


def draw_using(winner: Scorecard, evaluation: Evaluation, catalog: Catalog) -> None:
    if winner.variant.model not in catalog.models:
        return
    if opened := fold(f"**{tr('Use this')}**", "use-this"):
        with opened:
            _draw_saving(winner, evaluation, catalog)
            draw_sheet_form(winner, evaluation, catalog)


def _usual_name(winner: Scorecard, evaluation: Evaluation) -> str:
    has_task = prompting_of(winner, evaluation.task)
    return f"{winner.variant.label} · {evaluation.name}" if has_task else winner.variant.label


def _draw_saving(winner: Scorecard, evaluation: Evaluation, catalog: Catalog) -> None:
    prompting = prompting_of(winner, evaluation.task)
    wanted = variant_of(winner.variant, catalog, prompting).settings()
    same = [entry for entry in catalog.models.values() if Variant.of(entry).settings() == wanted]
    if same:
        _draw_ways_to_use(same[-1])
    st.caption(
        tr("Save the model with this task in the catalogue, under a name of your own.")
        if prompting
        else tr("Save the model and these settings in the catalogue, under a name of your own.")
    )
    if prompting.get("question_format", "") is None:
        show_warning(
            tr(
                "The instructions take other columns than the question. Only the paragraphs "
                "before the first of them can be saved, so a program must send the rest itself."
            )
        )
    shares_the_task = bool(prompting) and has_sign_in()
    if shares_the_task:
        st.caption(
            tr(
                "Everyone who signs in can read the catalogue, so this shares the instructions, "
                "the examples and the document."
            )
        )
    locked = admins_only()
    with one_line_form("use"):
        inputs.text(
            tr("Name"),
            inputs.field(draft_of(ChooseDraft), "name_to_save"),
            placeholder=_usual_name(winner, evaluation),
            width=360,
            disabled=locked,
        )
        ids = evaluation.spec, winner.id
        label = tr("Save and share") if shares_the_task else tr("Save")
        inputs.button(label, _save, *ids, type="primary", disabled=locked, key="use-save")


def _save(spec_key: str, card_id: str) -> None:
    draft, catalog = draft_of(ChooseDraft), session.workspace().catalog()
    winner, evaluation = shown_card(spec_key, card_id)
    name = draft.name_to_save.strip() or _usual_name(winner, evaluation)
    if name in (entry.name for entry in catalog.models.values()):
        raise UserError(
            "The catalogue has a model called {name} already. Pick another name.", name=name
        )
    values = values_to_save(winner.variant, catalog, name, prompting_of(winner, evaluation.task))
    announce_saved(catalog_editor().edit([adding(catalog, values)]), msg("Saved."))


def _draw_ways_to_use(entry: Entry) -> None:
    page = st.context.url or ""
    chat = urljoin(page, f"./?{urlencode({'model': entry.id})}")
    st.markdown(plain(tr("It is in the catalogue as {model}.", model=entry.name)))
    st.link_button(tr("Chat with it"), chat, icon=":material/forum:")
    url, with_key = urljoin(page, "/v1"), bool(secret_in(API_KEY))
    if has_sign_in() and not with_key:
        st.info(tr("A shared dashboard's API is off until {name} is set.", name=plain(API_KEY)))
        return
    st.caption(plain(tr("Any program that speaks OpenAI's API can use it at {url}", url=url)))
    st.code(snippets.curl(url, entry.id, with_key), language="bash", wrap_lines=True)
    st.code(snippets.python(url, entry.id, with_key), language="python")
