"""The entry under which a model is taught, and then answers."""

from backends.kinds import BACKENDS
from backends.taught.backend import TaughtBackend
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message, msg

_KEPT = {"label", "licence", "source", "revision", "adapter", "trust_remote_code"}


def cannot_be_taught(entry: Entry) -> Message | None:
    """Returns why a model cannot be taught, or None. It does not read the model's files."""
    if entry.learned is not None:
        return None
    if not BACKENDS[entry.backend].local:
        return msg("{model} runs on a server, so it cannot be taught.", model=entry.name)
    if entry.ready_made or not (entry.source or entry.adapter):
        return msg(
            "{model} cannot be taught, as that needs its weights in safetensors format.",
            model=entry.name,
        )
    return None


def taught_entry(entry: Entry, learned: str = "") -> Entry:
    """Returns the entry for the same weights with what was learned, given by its hash.

    A taught model writes no text and runs on the CPU, so most settings are left behind.
    """
    if obstacle := cannot_be_taught(entry):
        raise UserError(obstacle)
    values = entry.model_dump(include=_KEPT, exclude_defaults=True)
    engine = entry.engine.model_dump(include={"threads", "cpus"}, exclude_defaults=True)
    own = {"id": entry.id, "backend": TaughtBackend.name, "learned": learned}
    return Entry.model_validate({**values, **own, "engine": engine})
