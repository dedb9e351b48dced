"""An entry as a `di_config.json`. An imported one goes back with only its edited keys changed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from catalog.di_config.file import DiConfig, read_di_config
from catalog.di_config.keys import KEY_FOR, KEYS
from catalog.di_config.meaning import AS_THEY_ARE, PROMPT_ALLOWANCE, Host, meaning_of, typed
from catalog.fields import FIELDS, label_of
from common.i18n import Message, msg

UNSAYABLE = ["system_prompt", "frequency_penalty", "stop", "thinking"]
UNSAYABLE += ["device", "adapter", "chat_format", "speculation", "draft_model"]
UNSAYABLE += ["choices", "json_schema", "examples", "question_format"]


@dataclass(frozen=True)
class Export:
    content: bytes
    notes: list[Message]


def new_file(name: str, model_type: str, end_tokens: list[int]) -> DiConfig:
    """DashInfer's defaults, for a model that was not imported."""
    config = DiConfig({})
    for key, known in KEYS.items():
        if known.default is not None:
            config.set(key, known.default)
    config.set("model_name", name)
    config.set("model_type", model_type)
    config.set("generation_config.eos_token_id", end_tokens[0] if end_tokens else -1)  # -1 asks it.
    config.set("generation_config.stop_words_ids", [[token] for token in end_tokens])
    return config


def export(settings: Mapping[str, Any], start: DiConfig | None, host: Host) -> Export:
    """`settings` are the values in force, by bare name. `start` is for an entry not imported."""
    config = start or read_di_config(settings["di_config"].encode())
    before = {"cpus": (), "seed": None} | meaning_of(config, host).settings
    edited = {key: settings[key] for key in before if settings[key] != before[key]}
    notes = [
        msg("“{setting}” has no key in di_config.json, so it is left out.", setting=label_of(key))
        for key in UNSAYABLE
        if settings[key] != FIELDS[key].default
    ]
    for key in edited.keys() & {*AS_THEY_ARE}:
        config.set(KEY_FOR[key], edited[key])
    _sampling(config, settings, edited, notes)
    _engine(config, edited, host, notes)
    _length(config, settings, edited, before, notes, imported=start is None)
    text = json.dumps(config.data, indent=4)  # ASCII, as the helper reads in the locale's encoding.
    return Export(f"{text}\n".encode(), notes)


def _sampling(
    config: DiConfig, settings: Mapping[str, Any], edited: dict[str, Any], notes: list[Message]
) -> None:
    if "top_p" in edited:
        config.set(KEY_FOR["top_p"], 0.0 if edited["top_p"] == 1 else edited["top_p"])
        if edited["top_p"] == 1:
            notes.append(msg("Top-p 1 is written as top_p 0, which is how DashInfer turns it off."))
    if settings["temperature"] == 0 and edited.keys() & {"temperature", "top_k"}:
        config.set(KEY_FOR["temperature"], 1.0)
        config.set(KEY_FOR["top_k"], 1)
        notes.append(
            msg(
                "DashInfer cannot take temperature 0. So the file says temperature 1 and top_k 1, "
                "which also picks the likeliest word each time."
            )
        )
    if "seed" in edited:
        config.set("generation_config.seed", edited["seed"])
    if "ignore_eos" in edited:
        config.set(KEY_FOR["ignore_eos"], not edited["ignore_eos"])
        if edited["ignore_eos"]:
            config.set("generation_config.stop_words_ids", [])
            notes.append(msg("stop_words_ids is emptied, or it would still end each answer."))


def _engine(config: DiConfig, edited: dict[str, Any], host: Host, notes: list[Message]) -> None:
    if "threads" in edited:
        config.set(KEY_FOR["threads"], 0 if edited["threads"] == "auto" else edited["threads"])
    if precision := edited.get("precision"):
        halved = precision == "bfloat16" or (precision != "float32" and host.has_bfloat16)
        config.set(KEY_FOR["precision"], "medium" if halved else "highest")
        if precision == "auto":
            notes.append(
                msg(
                    "The file has no automatic precision, so matmul_precision is {value}, which "
                    "suits this machine's CPU.",
                    value=config[KEY_FOR["precision"]],
                )
            )
        elif precision not in ("float32", "bfloat16"):
            notes.append(
                msg("DashInfer has no {precision}, so it keeps all bits.", precision=precision)
            )
    if "cpus" in edited:
        cpus = set(edited["cpus"])
        node = next((number for number, held in host.nodes.items() if cpus & held), 0)
        config.set("device_ids", [node])
        if cpus and cpus != host.nodes.get(node):
            notes.append(msg("device_ids can name only whole NUMA nodes, not single CPUs."))


def _length(
    config: DiConfig,
    settings: Mapping[str, Any],
    edited: dict[str, Any],
    before: dict[str, Any],
    notes: list[Message],
    imported: bool,
) -> None:
    name = KEY_FOR["max_new_tokens"]
    context = settings["context_length"]
    answer = settings["max_new_tokens"]
    if not imported:  # A prompt longer than max_length crashes DashInfer, so it gets all the room.
        config.set(name, context)
        if answer < context:
            notes.append(
                msg("max_length counts the prompt too, so it is set to the whole context.")
            )
    elif edited.keys() & {"max_new_tokens", "context_length"}:
        old, grown = typed(config, name), context - before["context_length"]
        # A larger context is for longer prompts, and they have to fit into it too.
        total = min(context, answer + min(PROMPT_ALLOWANCE, answer) + max(0, grown))
        is_shortened = grown < 0 or answer < before["max_new_tokens"]
        config.set(name, total if is_shortened else max(total, old))
        notes.append(
            msg(
                "max_length counts the prompt too, so it is {total}. Keep prompts shorter than "
                "that, or DashInfer crashes.",
                total=config[name],
            )
        )
