"""From DashInfer's values to Abreast's settings. The meaning carries over, not only the numbers."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from catalog.di_config.file import DiConfig
from catalog.di_config.keys import KEY_FOR, KEYS
from catalog.fields import FIELDS
from catalog.settings import limits
from common.errors import UserError
from common.i18n import Message, joined, msg

PRECISIONS = {"medium": "bfloat16", "high": "float32", "highest": "float32"}
PROMPT_ALLOWANCE = 128  # DashInfer's `max_length` counts the prompt. This much is set aside for it.
SAMPLING = ("temperature", "top_k", "repetition_penalty", "presence_penalty")
AS_THEY_ARE = ("context_length", "max_batch", *SAMPLING)


@dataclass(frozen=True)
class Host:
    """What decides whether a file's settings would work on this machine."""

    has_bfloat16: bool
    is_arm: bool
    cpus: int
    nodes: dict[int, set[int]]  # Each NUMA node's CPUs.


@dataclass
class Meaning:
    settings: dict[str, Any] = field(default_factory=dict)  # By bare name.
    remarks: dict[str, Message] = field(default_factory=dict)  # By setting.
    warnings: list[Message] = field(default_factory=list)


def typed(config: DiConfig, name: str) -> Any:
    """Of the same type as its default."""
    default, value = KEYS[name].default, config[name]
    kind = list[int] if isinstance(default, list) else type(default)
    try:
        if isinstance(value, bool) and kind is not bool:
            raise TypeError
        return TypeAdapter(kind, config={"allow_inf_nan": False}).validate_python(value)
    except (ValidationError, TypeError):
        raise _unusable(name, value, json.dumps(default)) from None


def _unusable(name: str, value: Any, example: str) -> UserError:
    shown = json.dumps(value, ensure_ascii=False)[:60]
    wrong = msg("{key} cannot be “{value}”.", key=name, value=shown)
    return UserError(joined(wrong, msg("Write a value like {example}.", example=example)))


def meaning_of(config: DiConfig, host: Host) -> Meaning:
    meaning = Meaning()
    for setting in AS_THEY_ARE:
        _keep_in_range(meaning, setting, typed(config, KEY_FOR[setting]))
    top_p = typed(config, KEY_FOR["top_p"])
    _keep_in_range(meaning, "top_p", top_p or 1.0)
    for setting, value in (("top_p", top_p), ("top_k", meaning.settings["top_k"])):
        if value == 0:
            meaning.remarks[setting] = msg("That turns it off.")
    threads = typed(config, KEY_FOR["threads"])
    meaning.settings["threads"] = min(threads, 1024) if threads > 0 else "auto"
    precision = typed(config, KEY_FOR["precision"])
    if precision.lower() not in PRECISIONS:
        raise _unusable(KEY_FOR["precision"], precision, ", ".join(PRECISIONS))
    meaning.settings["precision"] = PRECISIONS[precision.lower()]
    _answer_length(meaning, typed(config, KEY_FOR["max_new_tokens"]))
    _ending(meaning, config)
    _placement(meaning, typed(config, "device_ids"), host)
    return meaning


def _keep_in_range(meaning: Meaning, setting: str, value: float) -> None:
    least, most = limits(FIELDS[setting])
    meaning.settings[setting] = kept = max(least, value if most is None else min(value, most))
    if kept != value:
        values = {"key": KEY_FOR[setting], "value": value, "kept": kept}
        moved = msg(
            "{key} is {value}, which is out of range. The nearest, {kept}, is used.", **values
        )
        meaning.warnings.append(moved)


def _answer_length(meaning: Meaning, total: int) -> None:
    context = meaning.settings["context_length"]
    if total >= context:
        meaning.settings["max_new_tokens"] = context
        meaning.remarks["max_new_tokens"] = msg("That means: until the context is full.")
        return
    allowance = min(PROMPT_ALLOWANCE, max(total, 0) // 2)
    _keep_in_range(meaning, "max_new_tokens", total - allowance)
    meaning.remarks["max_new_tokens"] = msg(
        "Abreast counts the answer alone, so {count} tokens are set aside for the prompt.",
        count=allowance,
    )


def _ending(meaning: Meaning, config: DiConfig) -> None:
    runs_on = not typed(config, KEY_FOR["ignore_eos"])
    stopped_anyway = bool(config["generation_config.stop_words_ids"])
    meaning.settings["ignore_eos"] = runs_on and not stopped_anyway
    if runs_on and stopped_anyway:
        ends = msg(
            "early_stopping is off, but stop_words_ids still ends each answer. So it does here."
        )
        meaning.warnings.append(ends)


def _placement(meaning: Meaning, nodes: list[int], host: Host) -> None:
    if missing := [node for node in nodes if node not in host.nodes]:
        meaning.warnings.append(
            msg(
                "device_ids names NUMA node {node}, which this machine does not have. "
                "These are not core numbers: num_threads sets how many cores are used.",
                node=missing[0],
            )
        )
    if len(nodes) == 1 and nodes != [0] and not missing:
        meaning.settings["cpus"] = tuple(sorted(host.nodes[nodes[0]]))
    else:
        meaning.remarks["cpus"] = msg("Abreast picks one node by itself.")
