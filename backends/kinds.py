"""The backends that a catalogue may name. A new one is a class, and a line here."""

from backends.contract import Backend
from backends.dashinfer.backend import DashInferBackend
from backends.transformers import TransformersBackend

BACKENDS: dict[str, type[Backend]] = {
    DashInferBackend.name: DashInferBackend,
    TransformersBackend.name: TransformersBackend,
}


def required_keys() -> dict[str, str]:
    return {name: backend.required_key for name, backend in BACKENDS.items()}
