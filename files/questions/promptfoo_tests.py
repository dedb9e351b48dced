"""The `tests` of a promptfoo configuration as cases, and its `prompts` as templates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from common.errors import UserError
from common.i18n import Message, msg
from files.questions import promptfoo
from files.questions.cases import faults_in, other_cells
from files.questions.headers import field_of
from files.questions.templates import MAX_TEMPLATES, PLACEHOLDER, names_in
from files.tables.yaml_files import YamlMapping
from scoring.structures import texts
from scoring.values import text_of

FILE_PREFIX = "file://"


def has_promptfoo_tests(root: Any) -> bool:
    """Returns whether parsed YAML is promptfoo's configuration, or a list of its tests."""
    if isinstance(root, dict) and "tests" in root and root.keys() & {"prompts", "providers"}:
        return True
    tests = _as_list(root.get("tests") if isinstance(root, dict) else root)
    return any(isinstance(test, dict) and test.keys() & {"vars", "assert"} for test in tests)


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _as_mapping(value: Any) -> dict[str, Any]:
    """Returns a value that must be a mapping, and refuses any other as naming another file."""
    if value and not isinstance(value, dict):
        raise _points_elsewhere(value)
    return value or {}


def _points_elsewhere(value: object) -> UserError:
    return UserError(
        "It points to {place}, and Abreast reads only the file that you give it. "
        "Bring that file, or write its contents in.",
        place=text_of(value)[:80],
    )


class PromptfooTests:
    """Iterating gives each test's line number, and its fields as `cases_from` takes them."""

    def __init__(self, root: Any) -> None:
        configuration = root if isinstance(root, dict) else {"tests": root}
        self._tests = _as_list(configuration["tests"])
        self._default_test = _as_mapping(configuration.get("defaultTest"))
        self._checks_left_out = Counter[str]()
        prompts = [
            prompt.get("raw") if isinstance(prompt, dict) else prompt
            for prompt in _as_list(configuration.get("prompts"))
        ]
        usable = [str(prompt).strip() for prompt in prompts if _is_plain_template(prompt)]
        self.templates = tuple(usable[:MAX_TEMPLATES])
        self._prompts_left_out = len(prompts) - len(self.templates)

    @property
    def notes(self) -> list[Message]:
        """What was left out. It is complete only once the tests have been read."""
        notes = []
        if self._checks_left_out:
            counts = (f"{kind} ({count})" for kind, count in self._checks_left_out.items())
            notes.append(
                msg(
                    "These checks of promptfoo's are left out, as Abreast lacks them or takes one "
                    "for each question: {checks}.",
                    checks=", ".join(counts)[:500],
                )
            )
        if self._prompts_left_out:
            notes.append(
                msg(
                    "Prompts that are left out, as they are files, chats or programs, or too many: "
                    "{count}. Type them in as instructions.",
                    count=self._prompts_left_out,
                )
            )
        return notes

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, item in enumerate(self._tests, 1):
            line = item.line if isinstance(item, YamlMapping) else number
            with faults_in(line):
                test = _as_mapping(item)
                defaults = _as_mapping(self._default_test.get("vars"))
                given = defaults | _as_mapping(test.get("vars"))
                # promptfoo makes a test of each combination of the lists' texts.
                options = [texts(value) or [text_of(value)] for value in given.values()]
                for combination in product(*options):
                    yield line, self._fields(test, dict(zip(given, combination, strict=True)))

    def _fields(self, test: dict[str, Any], variables: dict[str, str]) -> dict[str, str]:
        for text in variables.values():
            if text.startswith(FILE_PREFIX):
                raise _points_elsewhere(text)
        assertions = [*_as_list(test.get("assert")), *_as_list(self._default_test.get("assert"))]
        expected, check = self._expectation(list(map(_as_mapping, assertions)), variables)
        question_name = _variable_with_question(variables, self.templates)
        if question_name:
            prompt = variables[question_name]
        else:
            prompt = "\n".join(f"{name}: {text}" for name, text in variables.items())
        cells = [
            (name, None if name == question_name else text) for name, text in variables.items()
        ]
        return {
            "prompt": prompt,
            "expected": expected,
            "check": check,
            "category": text_of(_as_mapping(test.get("metadata")).get("category")),
            "cells": other_cells(cells),
        }

    def _expectation(self, assertions: list[Any], variables: dict[str, str]) -> tuple[str, str]:
        """Returns the expected answer and the check, and counts the assertions left out."""
        kept: list[tuple[str, str]] = []
        for assertion in assertions:
            kind, value = text_of(assertion.get("type") or "?"), assertion.get("value")
            text = assertion.as_json("value") if isinstance(value, dict) else text_of(value)
            text = PLACEHOLDER.sub(lambda match: variables.get(match[1].strip(), match[0]), text)
            expectation = promptfoo.as_check(kind, text, texts(value) or ())
            if kind == "equals" and isinstance(value, dict | list):
                expectation = text, "json"
            is_unfilled = text.startswith(FILE_PREFIX) or PLACEHOLDER.search(text)
            # A case has one check, though several of the kind `contains` can be made into one.
            is_extra = expectation and kept and {expectation[1], kept[0][1]} != {"contains"}
            if not expectation or is_unfilled or is_extra or assertion.get("transform"):
                self._checks_left_out[kind[:40]] += 1
            else:
                kept.append(expectation)
        return promptfoo.all_of(kept)


def _is_plain_template(prompt: object) -> bool:
    """Returns whether it is a text with simple placeholders, and no file, chat or program."""
    if not isinstance(prompt, str):
        return False
    if prompt.lstrip().startswith((FILE_PREFIX, "[", "exec:")) or "{%" in prompt:
        return False
    names = names_in(prompt)
    return bool(names) and all(name.isidentifier() for name in names)


def _variable_with_question(variables: dict[str, str], templates: Sequence[str]) -> str | None:
    """Returns the name of the variable that is the question, or None if that takes all of them."""
    if not templates:
        return next(iter(variables)) if len(variables) == 1 else None
    in_every_template = [
        name
        for name, text in variables.items()
        if text and all(name in names_in(template) for template in templates)
    ]
    for name in in_every_template:
        if field_of(name) == "prompt":
            return name
    return max(in_every_template, key=lambda name: len(variables[name]), default=None)
