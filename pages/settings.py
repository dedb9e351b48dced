"""Settings: change a model or the defaults safely, and bring or take a di_config.json."""

import streamlit as st

from common.i18n import tr
from ui.catalogue import current_catalog
from ui.live import kept_current
from ui.notices import draw_notice
from ui.settings.di_config import TAB, draw_di_config
from ui.settings.editor import draw_editor
from ui.settings.versions import draw_versions
from ui.settings.yaml_view import draw_yaml


def show() -> None:
    catalog = current_catalog()
    draw_notice()
    labels = [tr("Settings"), "di_config.json", tr("Versions"), "YAML"]
    editor, transfer, versions, text = tabs = st.tabs(labels, key=TAB, on_change="rerun")
    with kept_current() as live, next(tab for tab in tabs if tab.open):
        if editor.open:
            live += draw_editor(catalog)
        elif transfer.open:
            draw_di_config(catalog)
        elif versions.open:
            draw_versions()
        elif text.open:
            draw_yaml()
