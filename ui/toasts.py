"""Saying briefly that a click came to nothing."""

from collections.abc import Callable
from typing import ParamSpec

import streamlit as st

from common.errors import UserError
from ui.language import use_language
from ui.text import plain

P = ParamSpec("P")


def toasting(action: Callable[P, object]) -> Callable[P, None]:
    """For a callback. Its failure becomes a toast."""

    def call(*args: P.args, **kwargs: P.kwargs) -> None:
        use_language()
        try:
            action(*args, **kwargs)
        except UserError as error:
            st.toast(plain(error.message), icon=":material/error:", duration="long")

    return call
