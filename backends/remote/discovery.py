"""What kind of server is at an address, and which models it has."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from backends.remote.connection import Connection
from backends.remote.failures import NoSuchRoute
from backends.remote.generate import LightLlmBackend, TgiBackend
from backends.remote.openai import OpenAIBackend, listed_models
from catalog.fields import checked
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
        if not url.endswith("/v1"):  # First, as some servers list models without it, but no more.
            with suppress(NoSuchRoute):
                models = list(listed_models(connection, job, "/v1"))
                added = msg("The address lacked /v1, so that was added.")
                return Server(
                    {"backend": OpenAIBackend.name, "url": f"{url}/v1", **key}, models, added
                )
        with suppress(NoSuchRoute):
            models = list(listed_models(connection, job))
            return Server({"backend": OpenAIBackend.name, "url": url, **key}, models)
        for backend, field in ((TgiBackend, "model_id"), (LightLlmBackend, "model_name")):
            with suppress(NoSuchRoute):
                info = connection.describe(backend.info_route, job)
                if isinstance(info, dict) and field in info:
                    return Server({"backend": backend.name, "url": url, **key}, [str(info[field])])
        raise connection.explain.stranger()
