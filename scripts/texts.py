"""Prints the texts that each language lacks, or no longer needs: python -m scripts.texts"""

import ast
import json
import tomllib

from catalog.fields import FIELDS
from catalog.settings import effects
from common.folders import APP_FOLDER
from common.i18n import LANGUAGES, translations

_SETTINGS = tomllib.loads((APP_FOLDER / "pyproject.toml").read_text("utf-8"))
SOURCE: list[str] = _SETTINGS["tool"]["mypy"]["files"]


def texts() -> list[str]:
    """Every literal given to `tr` or `msg`, and the words of the settings."""
    found = []
    for place in (APP_FOLDER / name for name in SOURCE):
        for file in sorted(place.rglob("*.py")) or [place]:
            calls = (n for n in ast.walk(ast.parse(file.read_bytes())) if isinstance(n, ast.Call))
            firsts = (c.args[0] for c in calls if getattr(c.func, "id", None) in ("tr", "msg"))
            found += [str(first.value) for first in firsts if isinstance(first, ast.Constant)]
    for field in FIELDS.values():
        found += [field.title or "", field.description or ""]
        found += [effect.template for effect in effects(field).values()]
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    needed = texts()
    for code in LANGUAGES.keys() - {"en"}:
        known = translations(code)
        missing, unused = (
            [t for t in needed if t not in known],
            [t for t in known if t not in needed],
        )
        print(
            json.dumps({code: {"missing": missing, "unused": unused}}, indent=2, ensure_ascii=False)
        )
