"""Writes docs/settings.md and the JSON Schema: python -m scripts.settings_reference"""

import json
from collections.abc import Iterator

from pydantic.fields import FieldInfo

from backends.kinds import BACKENDS, backend_rules
from catalog.mistakes import SECTIONS
from catalog.schema import Entry, precisions_in
from catalog.settings import Section, effects, limits
from common.folders import APP_FOLDER
from scripts import json_schema

FILE = APP_FOLDER / "docs" / "settings.md"
OPENING = """# Settings

<!-- Generated. Edit catalog/settings.py, then run: python -m scripts.settings_reference -->

These are the keys of a model in [the catalogue](catalogue.md). `defaults` takes `system_prompt`,
`generation` and `engine` too.
"""


def _row(key: str, field: FieldInfo) -> str:
    default = "required" if field.is_required() else ""
    if not default and field.default not in (None, "", (), {}):
        default = f"`{json.dumps(field.default).strip(chr(34))}`"
    least, most = limits(field)
    span = "" if least is None else f"{least} or more" if most is None else f"{least} to {most}"
    span = ", ".join(precisions_in(backend_rules())) if key == "precision" else span
    heeding = [name for name, kind in BACKENDS.items() if key in kind.honours]
    note = f" Backends: {', '.join(heeding)}." if 0 < len(heeding) < len(BACKENDS) else ""
    note = "".join(f" *{way.title()}:* {text}" for way, text in effects(field).items()) + note
    return f"| `{key}` | {default} | {span} | **{field.title}.** {field.description}{note} |"


def _table(heading: str, section: type[Section]) -> Iterator[str]:
    yield f"## {heading}\n"
    if section is not Entry:
        yield f"{section.__doc__}\n"
    yield "| Key | Default | Range | Meaning |\n|---|---|---|---|"
    fields = section.model_fields.items()
    yield from (_row(key, field) for key, field in fields if field.title)
    yield ""


def reference() -> str:
    sections = {"A model": Entry} | {f"`{name}`": section for name, section in SECTIONS.items()}
    return "\n".join([OPENING, *(line for pair in sections.items() for line in _table(*pair))])


if __name__ == "__main__":
    FILE.write_text(reference(), encoding="utf-8")
    json_schema.FILE.write_text(json_schema.schema(), encoding="utf-8")
