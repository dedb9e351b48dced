"""Bringing a draft that an earlier release stored up to today's version.

Each step takes plain values and gives plain values, so that it holds however the drafts' classes
change. Version 0 has one value for each input, under the key that its widget had.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any

Values = dict[str, Any]


def upgraded(page: str, values: Values, version: int, wanted_version: int) -> Values:
    if version > wanted_version:
        raise ValueError("A later release stored this draft.")
    for step in range(version, wanted_version):
        values = _STEPS[page, step](values)
    return values


def _renamed(old: Values, names: Mapping[str, str]) -> Values:
    """Returns the values that `names` lists, under their new names. None stood for no value."""
    return {new: old[name] for name, new in names.items() if old.get(name) is not None}


def _after(prefix: str, old: Values) -> Values:
    """Returns the values whose names begin so, under the rest of their names."""
    return {name.removeprefix(prefix): old[name] for name in old if name.startswith(prefix)}


def _chat_from_0(old: Values) -> Values:
    new = _renamed(old, {"order": "order"})
    if start := old.get("kept-chat"):
        documents = [start["document"]] if start.get("document") else []
        new["new_conversation"] = start | {"documents": documents}
    return new


def _speed_from_0(old: Values) -> Values:
    names = {
        "speed-models": "models",
        "speed-precisions": "precisions",
        "speed-preset": "preset",
        "custom-rounds": "custom_rounds",
        "limit-wait": "longest_wait_s",
        "limit-pace": "least_tokens_per_s",
        "limit-answer": "whole_answer_s",
    }
    axes = {axis: text for axis, text in _after("custom-", old).items() if axis != "rounds"}
    return _renamed(old, names) | {"custom_axes": axes}


def _tune_from_0(old: Values) -> Values:
    names = {f"tune-{name}": name for name in ("goal", "workload", "bits", "minutes")}
    return _renamed(old, names) | {"users_by_goal": _after("tune-users-", old)}


def _models_from_0(old: Values) -> Values:
    names = {"adding-kind": "kind", "new-address": "address", "new-name": "name"}
    return _renamed(old, names | {"server-address": "server_address"})


def _history_from_0(old: Values) -> Values:
    names = {
        "open-tab-history-tab": "tab",
        "search": "search",
        "ticked_runs": "ticked_speed_tests",
        "ticked_evaluations": "ticked_evaluations",
        "timings-period": "period_days",
    }
    return _renamed(old, names)


def _settings_from_0(old: Values) -> Values:
    pasted = f"pasted-{old.get('imports', 0)}"
    new = _renamed(
        old, {"open-tab-settings-tab": "tab", "settings-scope": "scope", pasted: "pasted_config"}
    )
    new["unsaved"] = {
        scope or "*": {
            "checked_at": time.time(),
            "edits": {
                name: {"path": path, "value": value, "seen": seen}
                for name, path, value, seen in edits
            },
        }
        for scope, edits in old.get("kept-drafts") or ()
    }
    if texts := old.get("kept-yaml"):
        new["yaml"] = {"original": texts[0], "text": texts[1]}
    return new


def _choose_from_0(old: Values) -> Values:
    names = {
        "choose-models": "models",
        "choose-judge": "judge",
        "choose-search": "search",
        "grid-filter": "answers_filter",
        "every-minutes": "minutes_between_questions",
        "kept-answers-seen": "answers_seen",
        "open-tab-choose-tab": "results_tab",
        "open-tab-task-tab": "task_tab",
    }
    new = _renamed(old, names) | {"notes": _after("note-", old), "needs": {}}
    for name, value in _after("need-", old).items():
        run_id, _, need = name.rpartition("-")
        new["needs"].setdefault(run_id, {})[need] = value
    # The page hid a task whose switch was off, so that is what its user took to be in force.
    is_on = old.get("kept-task-open") is not False
    new["tasks"] = {
        name: _task_from_0(task, is_on) for name, task in (old.get("kept-tasks") or {}).items()
    }
    if questions := old.get("kept-questions"):
        new |= _questions_from_0(questions)
    return new


def _task_from_0(task: Values, is_on: bool) -> Values:
    form = "json_schema" if task["json_schema"] else "choices" if task["choices"] else "free"
    kept = ("examples", "document", "temperature", "context_length", "repeats")
    new = {name: task[name] for name in kept}
    if task["wordings"]:
        new["wordings"] = [{"name": name, "instructions": text} for name, text in task["wordings"]]
    return new | {
        "is_on": is_on,
        "form": form,
        "choices": "\n".join(task["choices"]),
        "json_schema": task["json_schema"] or "",
    }


def _questions_from_0(old: Values) -> Values:
    source, name, version, _ = old["shown"]
    new = {
        "source": source,
        "chosen_set": {"name": name, "version": version},
        "sets": {
            f"{version} {name}": _question_draft_from_0(draft)
            for name, version, draft in old["drafts"]
        },
    }
    for source in ("typed", "file", "chat"):
        name, text, draft = old[source]
        questions = _question_draft_from_0(draft) if draft else None
        new[source] = {"name": name, "text": text, "questions": questions}
    return new


def _question_draft_from_0(old: Values) -> Values:
    name, cases, version = old["original"]
    return {
        "original": {"name": name, "cases": cases, "version": version},
        "copy_name": old["name"] if old["fixed"] else None,
        "edited_rows": old["rows"],
    }


def _choose_from_1(old: Values) -> Values:
    return {"source": "sets"} | old  # The page opened on the sets, so that was not stored.


_STEPS: dict[tuple[str, int], Callable[[Values], Values]] = {
    ("chat", 0): _chat_from_0,
    ("speed", 0): _speed_from_0,
    ("tune", 0): _tune_from_0,
    ("models", 0): _models_from_0,
    ("history", 0): _history_from_0,
    ("settings", 0): _settings_from_0,
    ("choose", 0): _choose_from_0,
    ("choose", 1): _choose_from_1,
}
