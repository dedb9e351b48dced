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


def templates() -> list[ast.expr]:
    """The first argument of every call of `tr`, of `msg` and of a plain kind of `UserError`."""
    places = [APP_FOLDER / name for name in SOURCE]
    files = [file for place in places for file in sorted(place.rglob("*.py")) or [place]]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    classes = {
        node.name: set(map(ast.unparse, node.bases))
        for node in nodes
        if isinstance(node, ast.ClassDef)
        and not any(getattr(part, "name", "") == "__init__" for part in node.body)
    }
    names = {"tr", "msg", "UserError"}
    while more := {name for name, bases in classes.items() if bases & names} - names:
        names |= more
    calls = (n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", None) in names)
    return [call.args[0] for call in calls if call.args]


def texts() -> list[str]:
    """Every literal among them, and the words of the settings."""
    literals = (first.value for first in templates() if isinstance(first, ast.Constant))
    found = [literal for literal in literals if isinstance(literal, str)]
    for field in FIELDS.values():
        found += [field.title or "", field.description or ""]
        found += [effect.template for effect in effects(field).values()]
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    needed = texts()
    for code in LANGUAGES.keys() - {"en"}:
        known = translations(code)
        missing = [t for t in needed if t not in known]
        unused = [t for t in known if t not in needed]
        print(
            json.dumps({code: {"missing": missing, "unused": unused}}, indent=2, ensure_ascii=False)
        )
