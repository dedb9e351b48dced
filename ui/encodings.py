"""Showing which encoding a user's file was read in, and letting them pick another."""

import streamlit as st

from common.errors import UserError
from common.i18n import tr
from files.user_files import ZIP, text_in
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain


def ask_encoding(content: bytes, encoding: Binding[str | None]) -> None:
    """Draws nothing for a workbook, or for a file whose bytes show its encoding."""
    guess = None if content.startswith(ZIP) else text_in(content)
    if guess is None or not guess.is_in_doubt:
        return
    names = {
        "gb18030": tr("Simplified Chinese (GBK)"),
        "cp950": tr("Traditional Chinese (Big5)"),
        "cp1252": tr("Western European (Windows-1252)"),
        "cp1250": tr("Central European (Windows-1250)"),
        "cp1251": tr("Cyrillic (Windows-1251)"),
        "cp932": tr("Japanese (Shift JIS)"),
        "cp949": tr("Korean (EUC-KR)"),
        "mac_roman": tr("Western European (Mac)"),
    }
    names.setdefault(guess.encoding, guess.encoding)
    picked = inputs.select(
        tr("The file's encoding"),
        Binding(encoding.name, encoding.value or guess.encoding, encoding.change),
        names,
        width=380,
    )
    try:
        found = text_in(content, picked)
    except UserError:
        return  # Reading the file raises the same, and that is shown.
    if found:
        said = tr("It reads “{words}”. If that looks wrong, pick another.", words=found.sample)
        st.caption(plain(said))
