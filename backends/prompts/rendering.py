"""Chat templates, run in a sandbox. They come from checkpoints and from users."""

import json
import re
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from common.errors import BadRequest

MAX_REPEAT = 10_000
MAX_ADDED_CHARACTERS = 1_000_000


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        sizes = [len(side) if hasattr(side, "__len__") else abs(side) for side in (left, right)]
        if operator == "**" or sizes[0] * sizes[1] > MAX_REPEAT:
            _refuse(f"{operator} makes too large a value")
        return left * right


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


def _failed(error: Exception) -> BadRequest:
    return BadRequest(
        "The chat template refused this conversation ({detail}). Check any chat_format of "
        "your own. Some models take no system prompt: try an empty one.",
        detail=str(error)[:200],
    )


def _without_training_marks(source: str) -> str:
    """transformers' `generation` block only marks the answers, for training."""
    opened = re.sub(r"(\{%[-+]?\s*)generation\b", r"\1with", source)
    return re.sub(r"(\{%[-+]?\s*)endgeneration\b", r"\1endwith", opened)


class Template:
    """With the helpers that transformers gives to chat templates."""

    def __init__(self, source: str) -> None:
        sandbox = _Sandbox(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        sandbox.filters["tojson"] = lambda value, **options: json.dumps(
            value, **{"ensure_ascii": False, **options}
        )
        sandbox.globals["raise_exception"] = _refuse
        sandbox.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)
        try:
            self._template = sandbox.from_string(_without_training_marks(source))
        except TemplateError as error:
            raise _failed(error) from None

    def render(self, messages: list[Any], **values: object) -> str:
        room = MAX_ADDED_CHARACTERS + sum(2 * len(m["content"]) + 1000 for m in messages)
        pieces = []
        try:
            for piece in self._template.generate(messages=messages, **values):
                pieces.append(piece)
                if (room := room - len(piece)) < 0:
                    _refuse("it writes without end")
        except Exception as error:  # A template is a program, and can fail as any does.
            raise _failed(error) from None
        return "".join(pieces)
