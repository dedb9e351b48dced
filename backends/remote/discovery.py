"""What kind of server is at an address, and which models it has."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from backends.remote import key_test
from backends.remote.backend import RemoteBackend
from backends.remote.connection import Connection
from backends.remote.dialects import own_route
from backends.remote.failures import ModelRefused, NoSuchRoute
from backends.remote.generate import LightLlmBackend, TgiBackend
from backends.remote.openai import OpenAIBackend, listed_models
from catalog.fields import checked, label_of
from common.i18n import Message, msg
from common.jobs import Job

ROUTE = r"/(chat/completions|completions|models|generate|generate_stream|info|health)/?$"


@dataclass(frozen=True)
class Server:
    values: dict[str, Any]  # For an entry: backend, url and any api_key_env.
    models: list[str]
    remark: Message | None = None


def discover(address: str, key_variable: str, job: Job) -> Server:
    address = address.strip()
    typed = re.sub(ROUTE, "", address if "://" in address else f"http://{address}")
    url = _checked("url", typed)
    key = {"api_key_env": _checked("api_key_env", key_variable)} if key_variable.strip() else {}
    with closing(Connection(url, key.get("api_key_env"))) as connection:
        backend, found_at, models = _identify(connection, job)
    with closing(Connection(found_at, key.get("api_key_env"))) as connection:
        key_test.forget(connection)
        # With several models and no key, asking one might only make the server load it.
        whole = backend.shortest_request(models[0]) if models and (key or not models[1:]) else None
        with suppress(*[ModelRefused] if models[1:] else []):
            key_test.run(connection, backend.route, whole, job)
    added = msg("The address lacked /v1, so that was added.") if found_at == f"{url}/v1" else None
    return Server({"backend": backend.name, "url": found_at, **key}, models, added)


def _checked(key: str, typed: str) -> str:
    return str(checked(key, typed, called=label_of(key)))


def _identify(connection: Connection, job: Job) -> tuple[type[RemoteBackend], str, list[str]]:
    url = connection.url
    # TGI has OpenAI's routes too, but they take fewer of its settings.
    if model := own_route(connection, TgiBackend.info_route, job).get("model_id"):
        return TgiBackend, url.removesuffix("/v1"), [str(model)]
    # With /v1 first, as some servers list their models without it, and do no more.
    for prefix in ("",) if url.endswith("/v1") else ("/v1", ""):
        with suppress(NoSuchRoute):
            return OpenAIBackend, url + prefix, list(listed_models(connection, job, prefix))
    if model := own_route(connection, LightLlmBackend.info_route, job).get("model_name"):
        return LightLlmBackend, url.removesuffix("/v1"), [str(model)]
    raise connection.explain.stranger()
