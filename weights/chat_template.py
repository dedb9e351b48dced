"""Which prompt format a model gets, and whether it is made for chat. Its small files tell."""

import re
from pathlib import Path

from catalog.chat_formats import CHAT_FORMATS, FAMILIES, ChatFormat
from common.errors import UserError
from common.i18n import Message, msg
from weights.checkpoint import Checkpoint, read_json

# The names that transformers gives to models that score, embed or transcribe.
NOT_WRITERS = r"For(MaskedLM|\w+Classification|QuestionAnswering|CTC|PreTraining)$|RewardModel$"
CHATML_END = "<|im_end|>"


def own_template(folder: Path) -> str | None:
    if (file := folder / "chat_template.jinja").is_file():
        return file.read_text(encoding="utf-8")
    template = read_json(folder / "tokenizer_config.json").get("chat_template")
    if isinstance(template, list):
        template = {item["name"]: item["template"] for item in template}.get("default")
    return template if isinstance(template, str) and template else None


def family_format(folder: Path) -> str | None:
    described = read_json(folder / "configuration.json").get("model")
    named = described.get("type") if isinstance(described, dict) else None
    for family in (named, Checkpoint(folder).config.get("model_type")):
        if found := FAMILIES.get(str(family).lower().split("-")[0]):
            return found
    return None


def format_for(chosen: str | None, folder: Path | None) -> ChatFormat:
    """The entry's `chat_format`, else the checkpoint's template, else its family's format."""
    if chosen:
        return CHAT_FORMATS.get(chosen) or ChatFormat(chosen)
    if folder and (template := own_template(folder)):
        return ChatFormat(template)
    if folder and (name := family_format(folder)):
        return CHAT_FORMATS[name]
    raise UserError(
        "This model has no chat template, so it may not be made for chat. Use its Instruct or "
        "Chat version, or set chat_format to one of: {known}.",
        known=", ".join(CHAT_FORMATS),
    )


def can_switch_thinking(chat_format: ChatFormat) -> bool:
    return "enable_thinking" in chat_format.template


def require_a_writer(folder: Path) -> None:
    for name in Checkpoint(folder).config.get("architectures") or []:
        if re.search(NOT_WRITERS, str(name)):
            raise UserError(
                "This model ({kind}) does not write text, so it cannot chat. "
                "Pick one with Instruct or Chat in its name.",
                kind=name,
            )


def doubts(chosen: str | None, folder: Path) -> list[Message]:
    """Why its answers may be poor, where the user has not chosen a format."""
    if chosen:
        return []
    if (template := own_template(folder)) is None:
        guessed = msg(
            "This model has no chat template, so its family's format ({name}) is used. "
            "If it is a base model, use its Instruct or Chat version.",
            name=family_format(folder),
        )
        return [guessed]
    if CHATML_END in template and not _ends_at(CHATML_END, folder):  # As Qwen's base models are.
        base = msg(
            "This looks like a base model, which continues text and does not answer questions. "
            "Use its Instruct or Chat version."
        )
        return [base]
    return []


def _ends_at(token: str, folder: Path) -> bool:
    settings = read_json(folder / "tokenizer_config.json")
    added = settings.get("added_tokens_decoder") or {}
    ends = [added.get(str(end), {}).get("content") for end in Checkpoint(folder).end_tokens()]
    return token in repr([settings.get("eos_token"), *ends])
