"""Whether a checkpoint is made for chat. Its small files tell, before any weights are fetched."""

import re
from pathlib import Path

from backends.checkpoint import Checkpoint, read_json
from common.errors import UserError
from common.i18n import msg

# The names that transformers gives to models that score, embed or transcribe.
NOT_WRITERS = r"For(MaskedLM|\w+Classification|QuestionAnswering|CTC|PreTraining)$|RewardModel$"
CHATML_END = "<|im_end|>"


def template_of(folder: Path) -> str:
    if (file := folder / "chat_template.jinja").is_file():
        return file.read_text(encoding="utf-8")
    template = read_json(folder / "tokenizer_config.json").get("chat_template")
    if isinstance(template, list):
        template = {item["name"]: item["template"] for item in template}.get("default")
    if not isinstance(template, str) or not template:
        raise UserError(
            msg(
                "This model has no chat template, so it is not made for chat. "
                "Use its Instruct or Chat version, if it has one."
            )
        )
    return template


def can_switch_thinking(template: str) -> bool:
    return "enable_thinking" in template


def require_chat_model(folder: Path) -> None:
    for name in Checkpoint(folder).config.get("architectures") or []:
        if re.search(NOT_WRITERS, str(name)):
            raise UserError(
                msg(
                    "This model ({kind}) does not write text, so it cannot chat. "
                    "Pick one with Instruct or Chat in its name.",
                    kind=name,
                )
            )
    template_of(folder)


def never_ends_its_turn(folder: Path) -> bool:
    """Qwen's base models come with a chat template, though they were not taught to chat."""
    settings = read_json(folder / "tokenizer_config.json")
    added = settings.get("added_tokens_decoder") or {}
    ends = [added.get(str(token), {}).get("content") for token in Checkpoint(folder).end_tokens()]
    return CHATML_END in template_of(folder) and CHATML_END not in repr(
        [settings.get("eos_token"), *ends]
    )
