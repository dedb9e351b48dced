"""A `di_config.json` as DashInfer's helper reads it: missing and null values take its defaults."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from catalog.di_config.keys import KEYS, SECTIONS
from catalog.document import value_at
from common.errors import UserError
from common.i18n import msg

MAX_BYTES = 32 * 1024


@dataclass(frozen=True)
class DiConfig:
    data: dict[str, Any]
    repeated: list[str] = field(default_factory=list)  # Keys written twice. The last one counts.

    def given(self, name: str) -> Any:
        return value_at(self.data, tuple(name.split(".")))

    def __getitem__(self, name: str) -> Any:
        return KEYS[name].default if (value := self.given(name)) is None else value

    def set(self, name: str, value: Any) -> None:
        section, _, key = name.rpartition(".")
        if section:
            self.data[section] = self.data.get(section) or {}
        (self.data[section] if section else self.data)[key] = value

    def written(self) -> dict[str, Any]:
        """By dotted name, in the file's order."""
        found: dict[str, Any] = {}
        for name, value in self.data.items():
            inner = (value or {}).items() if name in SECTIONS else None
            found |= {name: value} if inner is None else {f"{name}.{k}": v for k, v in inner}
        return found


def read_di_config(content: bytes) -> DiConfig:
    if len(content) > MAX_BYTES:
        raise UserError(
            "This file is larger than {limit} KB, and a di_config.json has about 1. "
            "Check that it is the right file.",
            limit=MAX_BYTES // 1024,
        )
    repeated: list[str] = []

    def noting_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        repeated.extend(key for key, count in Counter(k for k, _ in pairs).items() if count > 1)
        return dict(pairs)

    try:
        data = json.loads(content, object_pairs_hook=noting_repeats)
        json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise UserError(
            "This is not valid JSON at line {line}, column {column} ({detail}). Check the "
            "commas, brackets and straight double quotes there. JSON takes no comments.",
            line=error.lineno,
            column=error.colno,
            detail=error.msg,
        ) from None
    except UnicodeError:
        not_text = msg("The file is not plain UTF-8 or UTF-16 text. Save it again as UTF-8.")
        raise UserError(not_text) from None
    except (RecursionError, ValueError):  # Endless brackets, or endless digits.
        data = None
    if not isinstance(data, dict) or not data.keys() & {"model_name", *SECTIONS}:
        raise UserError(
            "This is not DashInfer's di_config.json, which has model_name, engine_config and "
            "generation_config. To add a model by its own files, give its folder instead."
        )
    for section in SECTIONS:
        if not isinstance(data.get(section), dict | None):
            raise UserError("{key} must hold its settings in braces.", key=section)
    return DiConfig(data, repeated)
