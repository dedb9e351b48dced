"""The backends that a catalogue may name. A new one is a class, and a line here."""

from backends.contract import Backend
from backends.dashinfer.backend import DashInferBackend
from backends.llamacpp.backend import LlamaCppBackend
from backends.openvino.backend import OpenVinoBackend
from backends.remote.generate import LightLlmBackend, TgiBackend
from backends.remote.openai import OpenAIBackend
from backends.transformers.backend import TransformersBackend
from catalog.schema import Rules

BACKENDS: dict[str, type[Backend]] = {
    DashInferBackend.name: DashInferBackend,
    LlamaCppBackend.name: LlamaCppBackend,
    OpenVinoBackend.name: OpenVinoBackend,
    TransformersBackend.name: TransformersBackend,
    OpenAIBackend.name: OpenAIBackend,
    TgiBackend.name: TgiBackend,
    LightLlmBackend.name: LightLlmBackend,
}
FIRST_CHOICE = DashInferBackend.name  # For a new model. It falls back where it cannot run.
FOR_GGUF = LlamaCppBackend.name


def backend_rules() -> dict[str, Rules]:
    return {
        name: Rules(
            tuple(filter(None, (kind.needs_one_of, kind.also_one_of))),
            kind.dialects,
            kind.precisions,
        )
        for name, kind in BACKENDS.items()
    }
