"""Servers with OpenAI's chat API: vLLM, SGLang, llama.cpp, Ollama, Ray Serve and hosted ones."""

import json
from contextlib import suppress
from typing import Any

from backends.contract import Request
from backends.events import Usage
from backends.remote.backend import REMOTE_SETTINGS, Call, Piece, RemoteBackend, count_in, text_in
from backends.remote.connection import Connection
from backends.remote.dialects import DIALECTS, OWNERS, UNKNOWN, Dialect
from backends.remote.failures import Busy, NoSuchRoute
from catalog.settings import Generation
from common.errors import UserError
from common.jobs import Job


def listed_models(connection: Connection, job: Job, prefix: str = "") -> dict[str, str]:
    """Each model's owner, by its name."""
    listing = connection.describe(f"{prefix}/models", job)
    try:
        return {text_in(model, "id"): str(model.get("owned_by")) for model in listing["data"]}
    except (AttributeError, KeyError, TypeError):
        raise connection.explain.stranger() from None


class OpenAIBackend(RemoteBackend):
    name = "openai"
    route = "/chat/completions"
    honours = REMOTE_SETTINGS | {"remote_model", "dialect"}
    dialects = tuple(DIALECTS)

    @property
    def _dialect(self) -> Dialect:
        return DIALECTS.get(self.entry.dialect or self.built_with.get("dialect") or "", UNKNOWN)

    def introduce(self, job: Job) -> None:
        model, listed = self.entry.remote_model, {}
        with suppress(*(NoSuchRoute, Busy) if model else ()):  # Not every server has the list.
            listed = listed_models(self.connection, job)
        model = model or (next(iter(listed)) if len(listed) == 1 else None)
        if not model and self.entry.id not in listed:
            raise UserError(
                "Say which of the server's models to use, in remote_model: {known}.",
                known=", ".join(list(listed)[:20]) or "-",
            )
        model = model or self.entry.id
        owner = listed.get(model) or next(iter(listed.values()), "")
        dialect = self.entry.dialect or OWNERS.get(owner)
        self.built_with |= {"remote_model": model, "dialect": dialect}

    def dropped(self, generation: Generation) -> set[str]:
        dialect, neutral = self._dialect, Generation()
        lacking = {
            "top_k": dialect.top_k_off is None
            or (dialect.cautious and generation.top_k == neutral.top_k),
            "repetition_penalty": not dialect.repetition
            or generation.repetition_penalty > dialect.most_repetition,
            "ignore_eos": not dialect.ignore_eos,
            "thinking": not dialect.thinking,
        }
        return {key for key, lacks in lacking.items() if lacks}

    def call_for(self, request: Request) -> Call:
        settings, dialect = request.generation, self._dialect
        stops = settings.stop[: dialect.most_stops]
        body = {
            "model": self.built_with["remote_model"],
            "messages": request.messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            dialect.length: settings.max_new_tokens,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "presence_penalty": settings.presence_penalty or None,
            "frequency_penalty": settings.frequency_penalty or None,
            "seed": settings.seed,
            "stop": list(stops) or None,
            **self._extensions(settings),
        }
        if request.measuring and dialect.no_prefix_cache:
            body[dialect.no_prefix_cache] = False
        body = {key: value for key, value in body.items() if value is not None}
        shown = json.dumps(body, ensure_ascii=False, indent=2)  # The server applies the template.
        return Call(body, shown, settings.stop, stops)

    def _extensions(self, settings: Generation) -> dict[str, Any]:
        dialect, dropped = self._dialect, self.dropped(settings)
        plain_penalty = dialect.cautious and settings.repetition_penalty == 1
        penalty = None if plain_penalty else settings.repetition_penalty
        thinking = None if settings.thinking is None else {"enable_thinking": settings.thinking}
        by_setting = {
            "top_k": ("top_k", settings.top_k or dialect.top_k_off),
            "repetition_penalty": (dialect.repetition, penalty),
            "ignore_eos": ("ignore_eos", settings.ignore_eos or None),
            "thinking": ("chat_template_kwargs", thinking),
        }
        return {
            name: value for key, (name, value) in by_setting.items() if name and key not in dropped
        }

    def read(self, event: dict[str, Any]) -> Piece:
        choice, usage = (event.get("choices") or [{}])[0], None
        delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
        if counts := event.get("usage"):
            details = counts.get("completion_tokens_details") or counts
            sent, out = count_in(counts, "prompt_tokens"), count_in(counts, "completion_tokens")
            reused = count_in(counts.get("prompt_tokens_details") or {}, "cached_tokens")
            usage = Usage(sent, out, count_in(details, "reasoning_tokens") or None, reused)
        reasoning = text_in(delta, "reasoning_content", "reasoning")
        return Piece(text_in(delta, "content"), reasoning, usage, self.ending(reason))
