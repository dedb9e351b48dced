"""The settings of one model or the defaults: first what most people want, then the rest."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from catalog.fields import label_of, names_in, technical_name, value_text
from catalog.schema import SOURCES, Catalog
from common.errors import UserError
from common.i18n import Message, msg, tr
from manage.settings.unsaved import STYLES, UnsavedChanges
from manage.settings.values import Values
from ui.notices import dismiss_all
from ui.settings.precisions import draw_precisions
from ui.settings_widgets import (
    CHECKED_TEXTS,
    description_of,
    effects_of,
    explanation,
    setting_widget,
)
from ui.state import inputs
from ui.state.inputs import Binding
from ui.text import plain
from ui.widgets import fold, grid, show_error, side_by_side

EVERYDAY = {
    "max_new_tokens": msg("Answer length"),
    "context_length": msg("How much of the conversation is remembered"),
    "max_batch": msg("How many answers are written at a time"),
    "system_prompt": msg("Instructions"),
}
STYLE_NAMES = {"precise": msg("Precise"), "balanced": msg("Balanced"), "creative": msg("Creative")}
ORIGINS = {
    "model": msg("Set for this model"),
    "defaults": msg("From the defaults"),
    "checkpoint": msg("From the model's own files"),
    "built-in": msg("Abreast's built-in value"),
}
NOT_TYPED_IN = ("di_config",)


class Form:
    def __init__(self, unsaved: UnsavedChanges, saved: Catalog, values: Values) -> None:
        """Takes the changes, the saved catalogue, and the values as a save would leave them."""
        self.unsaved, self.saved, self.values = unsaved, saved, values
        self.caveats = values.caveats()

    def draw(self) -> None:
        for name in grid(["style", *filter(self.values.applies, EVERYDAY)], columns=2, gap="large"):
            if name == "style":
                self._style()
            else:
                self._setting(name)
        if advanced := fold(tr("Advanced"), "advanced"):
            apart = (*EVERYDAY, *NOT_TYPED_IN, "precision")
            names = [name for name in names_in(self.unsaved.scope) if name not in apart]
            with advanced:
                if self.values.applies("precision"):
                    self._precision()
                for name in grid(list(filter(self.values.applies, names)), columns=2, gap="large"):
                    self._setting(name)

    def _precision(self) -> None:
        entry = self.saved.models.get(self.unsaved.scope or "")
        self._setting("precision")
        if not (entry and entry.ready_made):
            draw_precisions(entry)

    def _key(self, name: str) -> str:
        return f"value-{self.unsaved.scope or ''}/{name}"

    def _change(self, name: str, typed: Any) -> None:
        dismiss_all()  # "Saved." would seem to be about this change.
        with suppress(UserError):  # The changes keep it as their refusal, which is shown below.
            self.unsaved.change(name, typed, self.saved)

    def _style(self) -> None:
        temperature = self.values["temperature"]
        style = next((style for style in STYLES if STYLES[style] == temperature), None)

        def change(picked: str) -> None:
            self._change("temperature", STYLES[picked])

        with st.container(key="setting-style"):
            names = {style: str(name) for style, name in STYLE_NAMES.items()}
            exactly = tr(
                "This sets {name}, which is now {value}.",
                name=technical_name("temperature"),
                value=value_text("temperature", temperature),
            )
            label, key = f"**{tr('Style')}**", self._key("style")
            inputs.segments(label, Binding(key, style, change), names, help=plain(exactly))
            st.caption(
                tr(
                    "Precise suits facts and code. Creative suits ideas and stories, and makes "
                    "more mistakes."
                )
            )
            self._footer("temperature", "style")

    def _setting(self, name: str) -> None:
        value = self.values[name]
        setting = Binding(self._key(name), value, partial(self._change, name))
        with st.container(key=f"setting-{name}"):
            shown = f"**{EVERYDAY.get(name) or label_of(name)}**"
            locked = not self.unsaved.user.may_change(name)
            options: dict[str, Any] = {"label": shown, "disabled": locked}
            said = explanation(name)
            if name in EVERYDAY:  # Their exact meanings speak of tokens and requests.
                options["help"] = plain(f"{technical_name(name)}\n{description_of(name)}")
                said = effects_of(name) or description_of(name)
            setting_widget(name, setting, self.values.choices(name), **options)
            st.caption(plain("\n".join([*_in_other_words(name, value), said])))
            self._footer(name, name)

    def _footer(self, name: str, key: str) -> None:
        refusal = self.unsaved.refusal
        if refusal and refusal.setting == name and name not in CHECKED_TEXTS:  # They tell it too.
            show_error(refusal.reason)
        notes = [self.caveats[name]] if name in self.caveats else []
        if others := self.values.overriding(name):
            notes.append(
                msg("These have a value of their own: {models}.", models=", ".join(others))
            )
        for note in notes:
            st.markdown(f":orange[:small[:material/info: {plain(note)}]]")
        locked = not self.unsaved.user.may_change(name)
        if locked:
            reason = tr("Only an admin can change this, as it affects the whole server.")
            st.markdown(f":gray[:small[:material/lock: {reason}]]")
        with side_by_side(gap="xsmall"):
            colour = "blue" if self.values.is_own(name) else "gray"
            origin = f":{colour}-badge[{plain(self._origin(name))}]"
            if name in self.unsaved.edits:
                origin += f" :orange-badge[{tr('Not saved')}]"
            if key not in ("style", *EVERYDAY):
                origin = f":gray[:small[{plain(technical_name(name))}]] {origin}"
            st.markdown(origin, width="content")
            if self.values.can_reset(name):
                inputs.button(
                    tr("Reset"),
                    self._change,
                    name,
                    None,
                    icon=":material/restart_alt:",
                    type="tertiary",
                    key=f"reset-{key}",
                    disabled=locked,
                )

    def _origin(self, name: str) -> Message:
        if self.values.may_come_from_checkpoint(name):
            return msg("Built in, unless the model's files say otherwise")
        return ORIGINS[self.values.lookup(name)[1]]


def _in_other_words(name: str, value: Any) -> list[str]:
    if name in SOURCES:
        return [f"{place}: {where}" for place, where in value.items()]
    if name not in ("max_new_tokens", "context_length"):
        return []
    words = max(1, round(value * 0.75))
    said = tr(
        "About {words:,} English words, or {count:,} Chinese characters.", words=words, count=value
    )
    return [said]
