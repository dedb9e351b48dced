"""The `tests` of a promptfoo configuration as cases, and its `prompts` as wordings."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

from assistants.instructions import MAX_WORDINGS, PLACEHOLDER, names_in
from assistants.task import Wording
from common.errors import UserError
from common.i18n import Message, msg
from files.questions import promptfoo
from files.questions.cases import faults_in, other_cells
from files.questions.headers import meaning_of
from files.tables.yaml_files import Item
from scoring.fields import text_of
from scoring.structures import texts

FILE = "file://"


def is_such(root: Any) -> bool:
    if isinstance(root, dict) and "tests" in root and root.keys() & {"prompts", "providers"}:
        return True
    tests = root.get("tests") if isinstance(root, dict) else root
    return any(isinstance(t, dict) and t.keys() & {"vars", "assert"} for t in _listed(tests))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _mapping(value: Any) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise _elsewhere(value)
    return value or {}


def _elsewhere(value: object) -> UserError:
    return UserError(
        "It points to {place}, and Abreast reads only the file that you give it. "
        "Bring that file, or write its contents in.",
        place=text_of(value)[:80],
    )


class Tests:
    def __init__(self, root: Any) -> None:
        top = root if isinstance(root, dict) else {"tests": root}
        self._tests, self._usual = _listed(top["tests"]), _mapping(top.get("defaultTest"))
        self._lacking = Counter[str]()
        prompts = [p.get("raw") if isinstance(p, dict) else p for p in _listed(top.get("prompts"))]
        usable = [str(text).strip() for text in prompts if _is_plain_prompt(text)][:MAX_WORDINGS]
        self._prompts_left_out = len(prompts) - len(usable)
        self.wordings = tuple(Wording(str(n), text) for n, text in enumerate(usable, 1))

    @property
    def notes(self) -> list[Message]:
        notes = []
        if self._lacking:
            counts = ", ".join(f"{kind} ({count})" for kind, count in self._lacking.items())
            notes += [
                msg(
                    "These checks of promptfoo's are left out, as Abreast lacks them or takes one "
                    "for each question: {checks}.",
                    checks=counts[:500],
                )
            ]
        if self._prompts_left_out:
            notes += [
                msg(
                    "Prompts that are left out, as they are files, chats or programs, or too many: "
                    "{count}. Type them in as instructions.",
                    count=self._prompts_left_out,
                )
            ]
        return notes

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, test in enumerate(self._tests, 1):
            with faults_in(line := test.line if isinstance(test, Item) else number):
                test = _mapping(test)
                given = _mapping(self._usual.get("vars")) | _mapping(test.get("vars"))
                # promptfoo makes a test of each combination of a list's texts.
                for values in product(*(texts(v) or [text_of(v)] for v in given.values())):
                    yield line, self._fields(test, dict(zip(given, values, strict=True)))

    def _fields(self, test: dict[str, Any], values: dict[str, str]) -> dict[str, str]:
        if pointer := next((text for text in values.values() if text.startswith(FILE)), None):
            raise _elsewhere(pointer)
        assertions = [*_listed(test.get("assert")), *_listed(self._usual.get("assert"))]
        expected, check = self._expectation(list(map(_mapping, assertions)), values)
        shown = _question_among(values, [w.instructions for w in self.wordings])
        lines = "\n".join(f"{name}: {text}" for name, text in values.items())
        return {
            "prompt": values[shown] if shown else lines,
            "expected": expected,
            "check": check,
            "category": text_of(_mapping(test.get("metadata")).get("category")),
            "cells": other_cells((n, None if n == shown else text) for n, text in values.items()),
        }

    def _expectation(self, assertions: list[Any], values: dict[str, str]) -> tuple[str, str]:
        found: list[tuple[str, str]] = []
        for one in assertions:
            kind, value = text_of(one.get("type") or "?"), one.get("value")
            text = one.as_json("value") if isinstance(value, dict) else text_of(value)
            text = PLACEHOLDER.sub(lambda name: values.get(name[1].strip(), name[0]), text)
            check = promptfoo.as_check(kind, text, texts(value) or ())
            if kind == "equals" and isinstance(value, dict | list):
                check = text, "json"
            is_unfilled = text.startswith(FILE) or PLACEHOLDER.search(text)
            is_second = check and found and {check[1], found[0][1]} != {"contains"}
            if not check or is_unfilled or is_second or one.get("transform"):
                self._lacking[kind[:40]] += 1
            else:
                found.append(check)
        return promptfoo.all_of(found)


def _is_plain_prompt(text: object) -> bool:
    if not isinstance(text, str) or text.lstrip().startswith((FILE, "[", "exec:")) or "{%" in text:
        return False
    return bool(names := names_in(text)) and all(name.isidentifier() for name in names)


def _question_among(values: dict[str, str], prompts: list[str]) -> str | None:
    """None where it takes all of them to make a question."""
    if not prompts:
        return next(iter(values)) if len(values) == 1 else None
    used = [name for name in values if values[name] and all(name in names_in(p) for p in prompts)]
    telling = (name for name in used if (meaning_of(name) or ("",))[0] == "prompt")
    return next(telling, max(used, key=lambda name: len(values[name]), default=None))
