"""From what a user pastes (a hub id, a model's web address or a folder) to an entry's source."""

import os
import re
import unicodedata
from collections.abc import Container
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from catalog.locations import HUB_ID
from common.errors import UserError

HOSTS = {
    **dict.fromkeys(("huggingface.co", "hf.co", "hf-mirror.com"), "huggingface"),
    **dict.fromkeys(("modelscope.cn", "modelscope.ai"), "modelscope"),
}
NOT_MODELS = ("datasets", "spaces", "studios", "collections", "papers", "docs", "organization")
MAX_LENGTH = 1000
GGUF_FILE = r"\.gguf$|^sha256-[0-9a-f]{64}$"  # The second is how Ollama names them.


def locate(typed: str, folder: Path) -> dict[str, Any]:
    """The entry's `source`, with any `revision` and `gguf`. A relative path starts at `folder`."""
    text = typed.strip().strip("\"'“”‘’<>").strip()
    if not text or len(text) > MAX_LENGTH or not text.isprintable():
        raise _not_understood(text)
    place = Path(os.path.abspath(folder / os.path.expanduser(text)))
    if os.path.exists(place) or re.match(r"[/~]|\.\.?/|[A-Za-z]:\\", text):
        if not os.path.exists(place):
            raise UserError(
                "There is no folder or file {folder} on the machine that runs Abreast.",
                folder=place,
            )
        whole = place.is_dir() or re.search(GGUF_FILE, place.name, re.IGNORECASE)
        return {"source": {"path": str(place if whole else place.parent)}}
    return _on_a_hub(unicodedata.normalize("NFKC", text))


def _on_a_hub(text: str) -> dict[str, Any]:
    try:
        address = urlsplit(text if "://" in text else f"//{text}")
    except ValueError:
        raise _not_understood(text) from None
    if (hub := HOSTS.get((address.hostname or "").removeprefix("www."))) is None:
        if re.fullmatch(HUB_ID, name := text.rstrip("/")):
            return {"source": {"modelscope": name, "huggingface": name}}
        raise _not_understood(text)
    parts = [unquote(part) for part in address.path.removeprefix("/models/").split("/") if part]
    name = "/".join(parts[:2]).removesuffix(".git")
    if not re.fullmatch(HUB_ID, name) or parts[0] in NOT_MODELS:
        raise UserError("That is not a model's page. Open the model, and copy its address.")
    located: dict[str, Any] = {"source": {hub: name}}
    view, *place = parts[3:] if parts[2:4] == ["file", "view"] else parts[2:] or [""]
    if place and view in ("tree", "blob", "resolve", "view"):
        if place[0] not in ("main", "master"):
            located["revision"] = place[0]
        if (file := "/".join(place[1:])).lower().endswith(".gguf"):
            located["gguf"] = file
    return located


def _not_understood(text: str) -> UserError:
    return UserError(
        "“{text}” is not a model's id, address or folder. Write an id such as "
        "Qwen/Qwen2.5-0.5B-Instruct, or paste the address from ModelScope or Hugging Face.",
        text=text[:80],
    )


def name_in(source: dict[Any, str]) -> str:
    return Path(next(iter(source.values()))).name


def free_id(name: str, taken: Container[str]) -> str:
    stem = re.sub(r"[^\w.]+", "-", name.lower()).strip("-.")[:80] or "model"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in range(1, 2**31))
    return next(candidate for candidate in candidates if candidate not in taken)
