"""A widget for a setting, from its one definition."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args, get_origin

from catalog.answer_forms import FORMS
from catalog.fields import FIELDS, checked, cpu_ranges, label_of
from catalog.schema import SOURCES
from catalog.settings import MAX_SEED, effects, limits
from common.errors import UserError
from common.i18n import Message, msg, tr
from ui.examples import examples_editor
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held
from ui.widgets import show_error

STEPS = {"max_new_tokens": 128, "context_length": 1024}
BLANKS = {
    "seed": msg("New for each reply"),
    **dict.fromkeys(("stop", "choices"), msg("One on each line")),
    **dict.fromkeys(SOURCES, msg("A hub id, a model's address or a folder")),
}
CHECKED_TEXTS = ("question_format", *FORMS)  # Too long to type again if they are refused.
THREE_WAYS = {"unset": None, "on": True, "off": False}


def explanation(name: str) -> str:
    return f"{description_of(name)}\n{effects_of(name)}".rstrip()


def description_of(name: str) -> str:
    return tr(FIELDS[name].description or "")


def effects_of(name: str) -> str:
    """Says what raising and lowering the setting does. It is empty for one that is no amount."""
    said = effects(FIELDS[name])
    return tr("Higher: {higher}\nLower: {lower}", **said) if said else ""


@dataclass(frozen=True)
class _Refusal:
    """A text that was refused. It stays in its box, above the reason, so that it can be mended."""

    in_place_of: str
    text: str
    reason: Message


@dataclass
class _Refusals:
    by_input: dict[str, _Refusal] = field(default_factory=dict)


def setting_widget(
    name: str, setting: Binding[Any], choices: list[str] | None = None, **options: Any
) -> None:
    """Draws the input that suits a setting. The binding gets None for a blank, and checks it."""
    if name == "examples":
        examples = Binding(setting.name, setting.value, lambda new: setting.change(new or None))
        examples_editor(examples, **options)
        return

    def binding(convert: Callable[[Any], Any] = lambda typed: typed) -> Binding[Any]:
        shown = _shown(name, setting.value)
        return Binding(setting.name, shown, lambda typed: setting.change(convert(typed)))

    kind = FIELDS[name].annotation
    label = options.pop("label", str(label_of(name)))
    blank = str(BLANKS[name]) if name in BLANKS else None
    if name in CHECKED_TEXTS:
        _checked_text_area(name, label, binding(_unless_blank), placeholder=blank, **options)
    elif kind is float:
        least, most = map(float, limits(FIELDS[name]))
        inputs.slider(label, binding(), min_value=least, max_value=most, step=0.01, **options)
    elif kind in (int, int | None):
        step = STEPS.get(name, 1)
        inputs.optional_number(label, binding(), step=step, placeholder=blank, **options)
    elif kind == float | None:
        inputs.optional_number(label, binding(), step=10.0, format="%g", **options)
    elif kind is bool:
        inputs.toggle(label, binding(), **options)
    elif kind == bool | None:
        words = {"unset": tr("The model decides"), "on": tr("on"), "off": tr("off")}
        inputs.segments(label, binding(THREE_WAYS.get), words, **options)
    elif choices or get_origin(kind) is Literal:
        names = {choice: str(choice) for choice in choices or get_args(kind)}
        picked = replace(setting, value=setting.value if setting.value in names else None)
        inputs.segments(label, picked, names, required=name != "dialect", **options)
    elif name == "stop":
        inputs.text_area(label, binding(_stop_texts), placeholder=blank, **options)
    elif name == "system_prompt":
        inputs.text_area(label, binding(), **options)
    elif name == "chat_format":
        inputs.text_area(label, binding(_unless_blank), **options)
    else:
        stripped = binding(lambda typed: typed.strip() or None)
        inputs.text(label, stripped, placeholder=blank, **options)


def _checked_text_area(name: str, label: str, setting: Binding[str], **options: Any) -> None:
    refusals = held(_Refusals).by_input

    def change(text: str) -> None:
        try:
            checked(name, text, called=label_of(name))
        except UserError as error:
            refusals[setting.name] = _Refusal(setting.value, text, error.message)
        else:
            refusals.pop(setting.name, None)
        setting.change(text)

    refusal = refusals.get(setting.name)
    if refusal and refusal.in_place_of != setting.value:
        refusal = None
    shown = refusal.text if refusal else setting.value
    inputs.text_area(label, Binding(setting.name, shown, change), **options)
    if refusal:
        show_error(refusal.reason)


def _unless_blank(typed: str) -> str | None:
    return typed if typed.strip() else None


def _shown(name: str, value: Any) -> Any:
    kind = FIELDS[name].annotation
    if kind == bool | None:
        return next(word for word, meant in THREE_WAYS.items() if meant is value)
    if kind in (int, int | None):
        return None if value is None else min(value, MAX_SEED)
    if kind == float | None:
        return value
    if kind in (float, bool):
        return kind(value)
    if name == "stop":
        return "\n".join(text.replace("\n", "\\n") for text in value)
    if name == "choices":
        return "\n".join(value)
    if name in SOURCES:
        return next(iter(value.values()), "")
    return cpu_ranges(value) if name == "cpus" else str(value or "")


def _stop_texts(typed: str) -> list[str]:
    return [line.replace("\\n", "\n") for line in typed.split("\n") if line]
