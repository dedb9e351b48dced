"""The catalogue for a page, and the ways back when its file is broken."""

from contextlib import suppress
from functools import partial

import streamlit as st

from access.roles import ADMINS_ONLY
from catalog.reading import SHIPPED
from catalog.schema import Catalog
from common.errors import UserError, explain
from common.i18n import Message, tr
from common.wording import moment_text
from ui import session
from ui.saving import announce_saved, catalog_editor
from ui.settings.yaml_view import draw_yaml
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.drafts import store_drafts
from ui.widgets import show_error, show_warning, side_by_side


def current_catalog() -> Catalog:
    catalog_store = session.workspace().catalog_store
    try:
        return catalog_store.read_and_keep()
    except (UserError, OSError) as error:
        problem = explain(error)
    if catalog_store.last_good is None:
        _offer_a_way_in(problem)
        store_drafts()
        st.stop()
    meanwhile = tr("Until that is mended, the last good version is in use.")
    with side_by_side():
        show_warning(f"{problem}\n{meanwhile}")
        _put_back_button(tr("Put the last good version back"), catalog_store.last_good.content)
    return catalog_store.last_good


def _offer_a_way_in(problem: Message) -> None:
    catalog_store, good = session.workspace().catalog_store, None
    show_error(problem)
    with suppress(UserError):
        good = catalog_store.versions.last_good()
    with st.container(horizontal=True):
        if good:
            inputs.button(
                tr("Use the last good version ({time}) for now", time=moment_text(good.created_at)),
                partial(catalog_store.fall_back_on, good),
                type="primary",
                help=tr("The file stays as it is."),
            )
            _put_back_button(tr("Put the last good version back"), good.content)
        else:
            _put_back_button(tr("Start again from Abreast's own catalogue"), SHIPPED.read_bytes())
    draw_yaml()


def _put_back_button(label: str, content: bytes) -> None:
    catalog_store = session.workspace().catalog_store
    kept = tr("The broken file is kept under Settings, Versions.")
    with suppress(OSError):  # A file that cannot be read is not to be replaced.
        broken = catalog_store.content()
        inputs.button(
            label,
            lambda: announce_saved(catalog_editor().restore(broken, content)),
            help=kept if user().admin else str(ADMINS_ONLY),
            disabled=not user().admin,
        )
