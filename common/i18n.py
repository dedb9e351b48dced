"""Translatable text. The English wording is the key, and `locales/LANGUAGE.json` maps it."""

import json
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

LOCALES = Path(__file__).with_name("locales")
LANGUAGES = {"en": "English", "zh-CN": "中文"}

language: ContextVar[str] = ContextVar("language", default="en")


def language_for(locale: str | None) -> str:
    """The nearest that there is to a browser's `zh-TW` or a terminal's `zh_CN.UTF-8`."""
    return next((code for code in LANGUAGES if code[:2] == (locale or "")[:2].lower()), "en")


@cache
def translations(code: str) -> dict[str, str]:
    file = LOCALES / f"{code}.json"
    return json.loads(file.read_bytes()) if file.is_file() else {}


def tr(template: str, /, **values: object) -> str:
    """The text in the current language."""
    return translations(language.get()).get(template, template).format(**values)


@dataclass(frozen=True)
class Message:
    """Text that is translated when shown, so it can cross threads, processes and the database."""

    template: str
    values: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return tr(self.template, **self.values)

    def to_json(self) -> dict[str, Any]:
        values = {k: v.to_json() if isinstance(v, Message) else v for k, v in self.values.items()}
        return {"template": self.template, "values": values}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Message":
        values = data["values"].items()
        return cls(
            data["template"], {k: cls.from_json(v) if isinstance(v, dict) else v for k, v in values}
        )


def msg(template: str, /, **values: object) -> Message:
    kept = (int, float, Message)
    return Message(template, {k: v if isinstance(v, kept) else str(v) for k, v in values.items()})


def joined(first: Message, *rest: Message) -> Message:
    """Several sentences as one message. It is split in halves, so that many do not nest deeply."""
    if not rest:
        return first
    half = len(rest) // 2
    return msg("{first} {second}", first=joined(first, *rest[:half]), second=joined(*rest[half:]))
