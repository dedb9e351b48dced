"""Models: what each needs and holds on this machine, and adding or removing one."""

import streamlit as st

from backends.host import machine
from common.i18n import tr
from common.units import size_text
from ui.catalogue import current_catalog
from ui.live import kept_current
from ui.models.adding import draw_adding
from ui.models.card import draw_card
from ui.widgets import grid


def show() -> None:
    catalog, memory = current_catalog(), machine.memory()
    sizes = {"total": size_text(memory.total), "free": size_text(memory.free)}
    with kept_current() as live:
        draw_adding(catalog)
        st.caption(tr("This machine has {total} of memory, of which {free} is free.", **sizes))
        for entry in grid(list(catalog.models.values()), columns=3):
            live += draw_card(entry, catalog)
