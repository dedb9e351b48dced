"""What a model would get and need here, before its weights are fetched."""

import streamlit as st

from backends.preview import Preview
from catalog.schema import Entry
from common.i18n import Message, joined, msg, tr
from common.units import size_text
from compare.wording import engine_text
from ui import session
from ui.text import plain
from ui.widgets import show_warning


def parameters_text(count: int) -> Message:
    if count >= 995 * 10**6:
        return msg("{count:.1f}B parameters", count=count / 10**9)
    return msg("{count:.0f}M parameters", count=count / 10**6)


def draw_preview(entry: Entry) -> Preview | None:
    preview = session.workspace().previews.get(entry)
    if preview is None:
        st.caption(f":material/hourglass_top: {tr('Reading its description…')}")
        return None
    if preview.inspected:
        st.markdown(plain(_summary(preview)))
    if preview.problem:
        show_warning(preview.problem)
    return preview


def _summary(seen: Preview) -> Message:
    size = parameters_text(seen.footprint.parameters)
    engine = engine_text(seen.variant.backend, seen.precision)
    lines = [msg("It has {size}, and will run on {engine}.", size=size, engine=engine)]
    if seen.is_encoder:
        lines.append(msg("It is a sentence encoder: it writes no text, and can only be taught."))
    if seen.footprint.download:
        lines.append(msg("The download is {size}.", size=size_text(seen.footprint.download)))
    # An encoder is added on the backend that it gets, so it will not fall back.
    return joined(*lines, seen.summary(), *([] if seen.is_encoder else seen.notices))
