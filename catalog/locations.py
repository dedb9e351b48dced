"""Checks of the values that say where something is: sources, adapters, servers and their keys."""

import re
from typing import Literal
from urllib.parse import urlsplit

from catalog.invalid import BROKEN_CHARACTER, Invalid
from common.secret_names import SECRET_VARIABLES

Place = Literal["modelscope", "huggingface", "path"]
HUB_ID = r"\w[\w.-]*/\w[\w.-]*"
# A mistake in these is never quoted, as it may be a key.
SECRET_PRONE = ("url", "api_key_env")


def usable_source(source: dict[Place, str]) -> dict[Place, str]:
    if "path" in source and len(source) > 1:
        raise Invalid("Give either a path or hub ids, not both.")
    for place, name in source.items():
        if "\0" in name:
            raise Invalid(BROKEN_CHARACTER)
        if place != "path" and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
            raise Invalid("“{name}” is not a hub id. Write it as owner/name.", name=name)
    return source


def gguf_name(name: str) -> str:
    parts = (name := name.strip().replace("\\", "/")).split("/")
    if not name.lower().endswith(".gguf") or not name.isprintable() or {"", ".."} & set(parts):
        raise Invalid("Write the name of a .gguf file in the source, such as model-q8_0.gguf.")
    return name


def as_source(value: object) -> object:
    """A bare hub id is on either hub. Any other text is a folder."""
    if not isinstance(value, str):
        return value
    on_hubs = re.fullmatch(HUB_ID, value)
    return dict.fromkeys(("modelscope", "huggingface") if on_hubs else ("path",), value)


def usable_url(url: str) -> str:
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or not url.isprintable() or " " in url:
        raise Invalid("Write the server's address, such as http://127.0.0.1:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Invalid(
            "Leave out any password and anything after “?”. A key goes in an environment variable."
        )
    return url


def variable_name(name: str) -> str:
    name = name.strip().removeprefix("$")
    looks_random = any(len(word) >= 20 for word in name.split("_"))
    if looks_random or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise Invalid(
            "Write the name of an environment variable, such as CLUSTER_API_KEY, and not the "
            "key itself. Set that variable before you start Abreast."
        )
    if name.upper() in SECRET_VARIABLES:
        raise Invalid(
            "{name} guards this Abreast, and is never sent to a server. "
            "Put the server's key in another variable.",
            name=name,
        )
    return name
