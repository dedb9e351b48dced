"""A `di_config.json` explained key by key, and the catalogue entry that it becomes."""

import json
from dataclasses import dataclass
from typing import Any

from catalog.di_config.faults import faults
from catalog.di_config.file import DiConfig, read_di_config
from catalog.di_config.keys import KEYS
from catalog.di_config.meaning import Host, Meaning, meaning_of
from catalog.di_config.suggestion import Suggestion, real_name, suggest_source
from catalog.fields import cpu_ranges, label_of, nested, value_text
from common.i18n import Message, joined, msg


@dataclass(frozen=True)
class ExplainedKey:
    key: str
    value: Message
    meaning: Message
    outcome: Message
    used: bool


@dataclass(frozen=True)
class Import:
    name: str  # Empty for a placeholder.
    suggestion: Suggestion
    rows: list[ExplainedKey]
    warnings: list[Message]
    values: dict[str, Any]  # The entry, but for its label, backend and source.


def read_import(content: bytes, host: Host) -> Import:
    config = read_di_config(content)
    meaning, suggestion = meaning_of(config, host), suggest_source(config)
    written = config.written()
    defaulted = [name for name, key in KEYS.items() if key.setting in meaning.settings]
    rows = [
        _row(name, config, meaning, suggestion) for name in dict.fromkeys([*written, *defaulted])
    ]
    settings = {k: cpu_ranges(v) if k == "cpus" else v for k, v in meaning.settings.items()}
    original = json.dumps(config.data, ensure_ascii=False, separators=(",", ":"))
    values = {**nested(settings), "di_config": original}
    return Import(real_name(config), suggestion, rows, faults(config, meaning, host), values)


def _row(name: str, config: DiConfig, meaning: Meaning, suggestion: Suggestion) -> ExplainedKey:
    key = KEYS.get(name)
    if key is None or ("." in name and name in config.data):
        return ExplainedKey(
            name,
            _shown(config.written()[name]),
            msg("Not a key of DashInfer's usual file."),
            msg("No effect here. It is kept for the export."),
            used=False,
        )
    value = _shown(config[name])
    if config.given(name) is None:
        value = msg("not given, so DashInfer's default: {value}", value=value)
    if key.instead:
        return ExplainedKey(
            name, value, key.meaning, joined(msg("No effect here."), key.instead), False
        )
    if key.setting in ("label", "source"):
        return ExplainedKey(
            name, value, key.meaning, suggestion.remark, used=bool(suggestion.source)
        )
    setting = key.setting or ""
    sentences = [meaning.remarks[setting]] if setting in meaning.remarks else []
    if used := setting in meaning.settings:
        new = value_text(setting, meaning.settings[setting])
        sentences.insert(0, msg("“{setting}” becomes {new}.", setting=label_of(setting), new=new))
    return ExplainedKey(name, value, key.meaning, joined(*sentences), used)


def _shown(value: Any) -> Message:
    return msg("{text}", text=json.dumps(value, ensure_ascii=False)[:200])
