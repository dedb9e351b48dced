"""Which hubs answer. A silent one is remembered, so that it costs its seconds once."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

import httpx2
from huggingface_hub import get_session

from backends.hubs.repo import ANSWER_WITHIN_S, Repo
from common.folders import cache_folder
from common.jobs import Job

REMEMBER_SILENCE_S = 3600


def _note(repo: Repo) -> Path:
    return cache_folder("silent-hubs") / hashlib.sha256(repo.endpoint().encode()).hexdigest()[:16]


def was_silent(repo: Repo) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - _note(repo).stat().st_mtime < REMEMBER_SILENCE_S
    return False


def require_answer(repo: Repo) -> None:
    """The hubs' own clients wait a minute or more before they give up."""
    url = repo.probe_url()

    def ask(_: Job) -> None:
        session: httpx2.Client = get_session()  # It knows the user's proxy and certificates.
        session.head(url, timeout=ANSWER_WITHIN_S, follow_redirects=False)

    probe = Job().start(ask)  # In a thread, as no timeout covers a slow name lookup.
    if not probe.wait(ANSWER_WITHIN_S) or probe.error:
        _note(repo).touch()
        raise repo.silent()
    _note(repo).unlink(missing_ok=True)
