"""Choose: from the user's own questions to the model to run."""

import streamlit as st

from common.i18n import tr


def show() -> None:
    st.subheader(tr("Which model should I run?"), anchor=False)
