"""What kind of server is at an address, and which models it has."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from backends.remote.backend import RemoteBackend
from backends.remote.connection import Connection
from backends.remote.failures import KeyRefused, NoSuchRoute
from backends.remote.generate import LightLlmBackend, TgiBackend
from backends.remote.openai import OpenAIBackend, listed_models
from catalog.fields import checked
from common.errors import UserError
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
    url = checked("url", re.sub(ROUTE, "", address if "://" in address else f"http://{address}"))
    key = {"api_key_env": checked("api_key_env", key_variable)} if key_variable.strip() else {}
    with closing(Connection(url, key.get("api_key_env"))) as connection:
        backend, prefix, models = _identify(connection, job)
        try:  # Many list their models to anyone, so an empty request tests the key.
            list(connection.events(prefix + backend.route, {}, job, retry=False))
        except KeyRefused:
            raise
        except UserError:
            pass
    added = msg("The address lacked /v1, so that was added.") if prefix else None
    return Server({"backend": backend.name, "url": url + prefix, **key}, models, added)


def _identify(connection: Connection, job: Job) -> tuple[type[RemoteBackend], str, list[str]]:
    # With /v1 first, as some servers list their models without it, and do no more.
    for prefix in ("",) if connection.url.endswith("/v1") else ("/v1", ""):
        with suppress(NoSuchRoute):
            return OpenAIBackend, prefix, list(listed_models(connection, job, prefix))
    for backend, field in ((TgiBackend, "model_id"), (LightLlmBackend, "model_name")):
        with suppress(NoSuchRoute):
            info = connection.describe(backend.info_route, job)
            if isinstance(info, dict) and field in info:
                return backend, "", [str(info[field])]
    raise connection.explain.stranger()
