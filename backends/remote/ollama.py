"""Ollama drops the oldest turns of a long conversation, and its reply does not say so."""

from collections.abc import Iterator

from backends.contract import ChatMessage
from backends.remote.connection import Connection
from backends.remote.dialects import own_route
from backends.remote.pieces import count_in, least_tokens, most_tokens
from common.i18n import Message, joined, msg
from common.jobs import Job

TEMPLATE_TOKENS = 8  # For each message.
REMEDY = msg("Start a new conversation, or start Ollama with a larger OLLAMA_CONTEXT_LENGTH.")


def dropped_turns(
    connection: Connection, model: str, messages: list[ChatMessage], read: int, job: Job
) -> Iterator[Message]:
    """`read` is the number of the prompt's tokens that it reported."""
    texts = [message["content"] for message in messages]
    if read < sum(map(least_tokens, texts)):
        said = msg(
            "Ollama read only {count} tokens of the conversation, and dropped the start.",
            count=read,
        )
        yield joined(said, REMEDY)
    elif any(message["role"] == "assistant" for message in messages):
        sizes = [most_tokens(text) + TEMPLATE_TOKENS for text in texts]
        context = _context(connection, model, job)
        if context and min(sum(sizes), read + max(sizes)) > context:
            said = msg(
                "The conversation is near Ollama's context of {count} tokens, or past it. "
                "Ollama may have dropped the oldest turns.",
                count=context,
            )
            yield joined(said, REMEDY)


def _context(connection: Connection, model: str, job: Job) -> int | None:
    loaded = own_route(connection, "/api/ps", job).get("models")
    for one in loaded if isinstance(loaded, list) else ():
        if isinstance(one, dict) and one.get("name") in (model, f"{model}:latest"):
            return count_in(one, "context_length")
    return None
