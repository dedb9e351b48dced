"""Which hubs answer. A silent one is remembered, so that it costs its seconds once."""

import time
from contextlib import suppress
from pathlib import Path

from common.folders import cache_folder
from common.jobs import Job
from weights.fingerprints import name_for
from weights.hubs.repo import ANSWER_WITHIN_S, HubFailure, Repo

REMEMBER_SILENCE_S = 3600


def _note(repo: Repo) -> Path:
    return cache_folder("silent-hubs") / name_for(repo.endpoint())


def was_silent(repo: Repo) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - _note(repo).stat().st_mtime < REMEMBER_SILENCE_S
    return False


def require_answer(repo: Repo) -> None:
    """The hubs' own clients wait a minute or more before they give up."""
    probe = Job().start(lambda _: repo.probe())  # In a thread: no timeout covers a name lookup.
    probe.wait(ANSWER_WITHIN_S)
    if isinstance(probe.error, HubFailure):
        raise probe.error
    if not probe.finished or probe.error:
        _note(repo).touch()
        raise repo.silent()
    _note(repo).unlink(missing_ok=True)
