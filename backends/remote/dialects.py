"""Where OpenAI-compatible servers differ, and how to tell which one is at an address."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from backends.remote.connection import Connection
from backends.remote.forms import ANY_OBJECT, Takes
from common.errors import UserError
from common.jobs import Job

Parameter = tuple[str, Any]


def _in_the_template(on: bool) -> Parameter:
    return "chat_template_kwargs", {"enable_thinking": on}


def _as_a_schema(schema: dict[str, Any]) -> dict[str, Any]:
    described = {"name": "answer", "schema": schema, "strict": True}
    return {"type": "json_schema", "json_schema": described}


def _as_openai_has_it(schema: dict[str, Any]) -> dict[str, Any]:
    """It forces a schema only if that lists every field."""
    return {"type": "json_object"} if schema == ANY_OBJECT else _as_a_schema(schema)


@dataclass(frozen=True)
class Dialect:
    lacks: tuple[str, ...] = ()  # The settings that it has no parameter for.
    length: str = "max_tokens"
    top_k_off: int = -1
    most_top_k: float = float("inf")
    repetition: str = "repetition_penalty"
    most_repetition: float = 5
    thinking: Callable[[bool], Parameter] = _in_the_template
    response_format: Callable[[dict[str, Any]], dict[str, Any]] = _as_openai_has_it
    takes: Takes = "any schema"
    # The kinds of `response_format` that it refuses unless a message has the word JSON.
    wants_json_named: tuple[str, ...] = ()
    reasons_when_forced: bool = True
    most_stops: int = 16
    always: Mapping[str, Any] = field(default_factory=dict)  # Against defaults of its own.
    no_prefix_cache: str | None = None  # The parameter that a benchmark sets to false.
    cautious: bool = False  # It may refuse what it does not know, so send only what was changed.
    top_p_samples: bool = False  # It refuses 1, and samples whenever it sees another value.


NOT_STANDARD = ("top_k", "repetition_penalty", "ignore_eos")
UNKNOWN = Dialect(wants_json_named=("json_object",), most_stops=4, cautious=True)
DIALECTS = {
    "vllm": Dialect(),
    "ray": Dialect(),
    "sglang": Dialect(most_repetition=2),
    "llama.cpp": Dialect(
        top_k_off=0,
        repetition="repeat_penalty",
        # It would add min-p, penalise only the last 64 tokens, and take top-p before temperature.
        always={
            "samplers": ["penalties", "top_k", "temperature", "top_p"],
            "min_p": 0,
            "repeat_last_n": 2**18,  # Newer versions refuse -1 for the whole context.
        },
        no_prefix_cache="cache_prompt",
        response_format=_as_a_schema,  # Its json_object may force nothing.
    ),
    "ollama": Dialect(
        NOT_STANDARD, thinking=lambda on: ("reasoning_effort", "medium" if on else "none")
    ),
    "openai": Dialect(
        (*NOT_STANDARD, "thinking"),
        "max_completion_tokens",
        takes="strict schemas",
        wants_json_named=("json_object",),
        most_stops=4,
    ),
    "abreast": Dialect(top_k_off=0),
    "dashscope": Dialect(
        ("frequency_penalty", "ignore_eos"),
        top_k_off=101,
        most_top_k=100,
        thinking=lambda on: ("enable_thinking", on),
        wants_json_named=("json_object", "json_schema"),  # Only some of its models take schemas.
        reasons_when_forced=False,
        most_stops=4,
    ),
    # It would make a repetition penalty out of the presence penalty.
    "tgi": Dialect(
        (*NOT_STANDARD, "thinking", "presence_penalty"),
        response_format=lambda schema: {"type": "json", "value": schema},
        takes="listed fields",
        most_stops=4,
        top_p_samples=True,
    ),
}
# By `owned_by` in the server's list of models.
OWNERS = {"vllm": "vllm", "sglang": "sglang", "llamacpp": "llama.cpp", "abreast": "abreast"}
LIKELY_OWNERS = {"openai": "openai", "library": "ollama"}  # Ollama gives the model's namespace.


def detect(connection: Connection, model: str, owner: str, job: Job) -> str | None:
    if owner in OWNERS:
        return OWNERS[owner]
    if "/compatible-mode/" in connection.url:
        return "dashscope"
    if owner == model and "model_id" in own_route(connection, "/info", job):
        return "tgi"
    if "version" in own_route(connection, "/api/version", job):
        return "ollama"
    return "openai" if connection.url == "https://api.openai.com/v1" else LIKELY_OWNERS.get(owner)


def sglang_takes_a_seed(connection: Connection, job: Job) -> bool:
    routes = (own_route(connection, path, job) for path in ("/server_info", "/get_server_info"))
    return bool(next(filter(None, routes), {}).get("enable_deterministic_inference"))


def own_route(connection: Connection, path: str, job: Job) -> dict[str, Any]:
    """Empty where it is another kind of server, or a proxy does not pass that route."""
    with suppress(UserError):
        if isinstance(found := connection.describe(path, job, at_root=True), dict):
            return found
    return {}
