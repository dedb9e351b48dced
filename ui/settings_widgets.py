"""A widget for a setting, from its one definition."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from catalog.settings import Generation, limits
from common.i18n import tr


def number_setting(name: str, value: Any, key: str, on_change: Callable[[Any], None]) -> None:
    field = Generation.model_fields[name]
    least, most = limits(field)
    shared: dict[str, Any] = {
        "label": tr(field.title or name),
        "help": tr(field.description or ""),
        "key": key,
        "on_change": lambda: on_change(st.session_state[key]),
    }
    st.session_state[key] = value
    if field.annotation is float:
        st.slider(min_value=float(least), max_value=float(most), step=0.01, **shared)
    else:
        blank = tr("New for each reply") if name == "seed" else None
        st.number_input(
            min_value=least, max_value=most, value=None, step=1, placeholder=blank, **shared
        )
