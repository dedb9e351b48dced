"""The JSON Schema of `models.yaml` for editors, from the settings' definitions."""

import json
from typing import Any

from backends.kinds import BACKENDS, backend_rules
from catalog.answer_forms import MAX_CHOICES
from catalog.schema import MAX_EXAMPLES, NOT_IN_FILES, VERSION, Defaults, Entry, precisions_in
from catalog.settings import EngineSettings, Generation, Section, effects
from common.folders import APP_FOLDER

FILE = APP_FOLDER / "docs" / "models.schema.json"
_TEXT = {"type": "string"}
_SOURCE = {
    "type": "object",
    "properties": dict.fromkeys(("modelscope", "huggingface", "path"), _TEXT),
    "additionalProperties": False,
}
# What the validators take, where that is more than the type that they give.
AS_WRITTEN: dict[str, dict[str, Any]] = {
    "backend": {"enum": list(BACKENDS)},
    "engine": {"$ref": "#/definitions/EngineSettings"},
    "generation": {"$ref": "#/definitions/Generation"},
    "source": _SOURCE,
    "adapter": {"anyOf": [_TEXT, _SOURCE]},
    "draft_model": {"anyOf": [_TEXT, _SOURCE]},
    "dialect": {"enum": [name for kind in BACKENDS.values() for name in kind.dialects]},
    "precision": {"enum": precisions_in(backend_rules()), "default": "auto", "type": "string"},
    "stop": {"anyOf": [_TEXT, {"type": "array", "items": _TEXT, "maxItems": 16}]},
    "choices": {"anyOf": [_TEXT, {"type": "array", "maxItems": MAX_CHOICES}]},
    "json_schema": {"type": ["object", "string"]},
    "examples": {
        "type": "array",
        "items": {"type": "object", "required": ["question", "answer"]},
        "maxItems": MAX_EXAMPLES,
    },
    "cpus": {"type": ["string", "integer", "array"]},
    "threads": {"anyOf": [{"const": "auto"}, {"type": "integer", "minimum": 1, "maximum": 1024}]},
}


def _section(section: type[Section]) -> dict[str, Any]:
    generated, properties = section.model_json_schema()["properties"], {}
    for key, field in section.model_fields.items():
        if key in NOT_IN_FILES:
            continue
        rules = {k: v for k, v in generated[key].items() if k not in ("higher", "lower")}
        properties[key] = dict(AS_WRITTEN.get(key, rules))
        if field.title:
            said = (f"{way.title()}: {text}" for way, text in effects(field).items())
            properties[key] |= {"title": field.title}
            properties[key] |= {"description": " ".join([field.description or "", *said])}
    required = {"required": ["backend"]} if section is Entry else {}
    return {"type": "object", "properties": properties, "additionalProperties": False, **required}


def schema() -> str:
    models = {"type": "object", "minProperties": 1, "propertyNames": {"maxLength": 100}}
    whole = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Abreast's models.yaml",
        "type": "object",
        "properties": {
            "version": {"const": VERSION},
            "defaults": {"$ref": "#/definitions/Defaults"},
            "models": {**models, "additionalProperties": {"$ref": "#/definitions/Entry"}},
        },
        "required": ["models"],
        "additionalProperties": False,
        "definitions": {
            s.__name__: _section(s) for s in (Defaults, Entry, Generation, EngineSettings)
        },
    }
    return json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
