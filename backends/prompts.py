"""From chat messages to the token ids that fit a context."""

import json
import re
import uuid
from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from backends.chat_template import can_switch_thinking, template_of
from backends.checkpoint import Checkpoint, damaged, read_json
from backends.contract import ChatMessage
from common.errors import UserError
from common.i18n import msg

# No token is longer, so a longer text is refused without the cost of tokenising it.
MAX_CHARACTERS_PER_TOKEN = 256
# DashInfer writes at least two tokens. Both local backends keep the same limit.
MIN_ANSWER_ROOM = 2
_SEAM = f"\ue000{uuid.uuid4().hex}"


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    dropped_messages: int


def read_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    file = checkpoint.folder / "tokenizer.json"
    try:
        return Tokenizer.from_file(str(file))
    except Exception:  # The library raises nothing narrower.
        raise damaged(file) from None


class Prompter:
    """Does what transformers' `apply_chat_template` does, without the cost of importing it."""

    def __init__(self, checkpoint: Checkpoint, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        settings = read_json(checkpoint.folder / "special_tokens_map.json")
        settings |= read_json(checkpoint.folder / "tokenizer_config.json")
        self._named_tokens = {
            key: value["content"] if isinstance(value, dict) else value
            for key, value in settings.items()
            if key.endswith("_token") and isinstance(value, str | dict)
        }
        end = tokenizer.token_to_id(self._named_tokens.get("eos_token", ""))
        self.end_tokens = checkpoint.end_tokens() | ({end} if end is not None else set())
        added = tokenizer.get_added_tokens_decoder().values()
        special = "|".join(re.escape(token.content) for token in added if token.special)
        self._special = re.compile(special or "(?!)")
        source = template_of(checkpoint.folder)
        self.can_switch_thinking = can_switch_thinking(source)
        try:
            self._template = _environment().from_string(source)
        except TemplateError as error:
            raise _template_failed(error) from None

    def encode(self, messages: list[ChatMessage], thinking: bool | None = None) -> list[int]:
        return self._tokens(self._render(messages, thinking))

    def fit(
        self, messages: list[ChatMessage], context: int, answer: int, thinking: bool | None = None
    ) -> Prompt:
        """Drop the oldest turns until a fair answer has room. The system prompt stays."""
        first = 1 if messages[0]["role"] == "system" else 0
        later = range(first + 1, len(messages))
        starts = [first, *(index for index in later if messages[index]["role"] == "user")]
        wanted = context - max(min(answer, context // 4), MIN_ANSWER_ROOM)
        encoded: dict[int, list[int] | None] = {}

        def ids_from(start: int) -> list[int] | None:
            if start not in encoded:
                text = self._render(messages[:first] + messages[start:], thinking)
                hopeless = len(text) > context * MAX_CHARACTERS_PER_TOKEN
                encoded[start] = None if hopeless else self._tokens(text)
            return encoded[start]

        def fits(start: int) -> bool:
            ids = ids_from(start)
            return ids is not None and len(ids) <= wanted

        start = first if fits(first) else starts[bisect_left(starts[:-1], True, key=fits)]
        ids = ids_from(start)
        if ids is None or len(ids) > context - MIN_ANSWER_ROOM:
            raise _too_long(ids, context)
        return Prompt(ids, start - first)

    def _render(self, messages: list[ChatMessage], thinking: bool | None) -> str:
        # A seam inside a typed "<|im_end|>" keeps it text, where it would have ended the turn.
        def split(found: re.Match[str]) -> str:
            return found[0][0] + _SEAM + found[0][1:]

        plain = [{**m, "content": self._special.sub(split, m["content"])} for m in messages]
        switch = {} if thinking is None else {"enable_thinking": thinking}
        try:
            return self._template.render(
                messages=plain, add_generation_prompt=True, **switch, **self._named_tokens
            )
        except TemplateError as error:
            raise _template_failed(error) from None

    def _tokens(self, text: str) -> list[int]:
        pieces = (self.tokenizer.encode(p, add_special_tokens=False) for p in text.split(_SEAM))
        return [token for piece in pieces for token in piece.ids]


def _environment() -> ImmutableSandboxedEnvironment:
    def refuse(reason: str) -> NoReturn:
        raise TemplateError(reason)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(
        value, **{"ensure_ascii": False, **options}
    )
    environment.globals["raise_exception"] = refuse
    environment.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)
    return environment


def _template_failed(error: TemplateError) -> UserError:
    return UserError(
        msg(
            "The model's chat template refused this conversation ({detail}). "
            "Some models take no system prompt: try an empty one.",
            detail=error,
        )
    )


def _too_long(ids: list[int] | None, context: int) -> UserError:
    return UserError(
        msg(
            "The prompt has {count} tokens, and the limit is {limit} "
            "(engine.context_length is {context}). Shorten it, or raise context_length.",
            count=len(ids) if ids else f">{context}",
            limit=context - MIN_ANSWER_ROOM,
            context=context,
        )
    )
