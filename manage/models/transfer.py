"""`di_config.json` in and out, for this machine."""

import platform
import re
from typing import Any

from backends.host import machine
from backends.kinds import BACKENDS
from backends.preview import Preview
from catalog.addresses import name_in
from catalog.di_config import exporting, importing
from catalog.di_config.file import DiConfig
from catalog.di_config.meaning import Host
from catalog.fields import FIELDS, value_in
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import Message, msg
from manage.models.entries import new_values
from weights.checkpoint import CHECKPOINT_KEYS, Checkpoint

GRAPHS = {"qwen2": "Qwen_v20", "llama": "LLaMA_v2", "mistral": "LLaMA_v2"}


def host() -> Host:
    is_arm = platform.machine() in ("aarch64", "arm64")
    return Host(machine.has_bfloat16(), is_arm, len(machine.allowed_cpus()), machine.numa_nodes())


def read_import(content: bytes) -> importing.Import:
    return importing.read_import(content, host())


def imported_values(read: importing.Import, located: dict[str, Any]) -> dict[str, Any]:
    return new_values(located, read.name) | read.values


def needs_preview(entry: Entry) -> bool:
    """An imported entry says all that an export needs, unless a value was reset."""
    given = entry.given()
    return not entry.di_config or any(value_in(given, key) is None for key in CHECKPOINT_KEYS)


def export(entry: Entry, preview: Preview | None) -> exporting.Export:
    if not BACKENDS[entry.backend].local:
        raise UserError("This model runs on a server, so it has no di_config.json.")
    if entry.ready_made:
        raise UserError("DashInfer cannot run a GGUF file, so this model has no di_config.json.")
    given, notes = entry.given(), []
    if not (preview and preview.inspected) and needs_preview(entry):
        notes.append(
            msg(
                "The model's own files could not be read, so check model_type, the end tokens "
                "and the sampling values."
            )
        )
    model = Checkpoint(preview.footprint.folder) if preview and preview.footprint.folder else None
    inherited = {key: field.default for key, field in FIELDS.items()}
    inherited |= preview.unloaded.checkpoint_defaults if preview else {}
    own = {key: value for key in FIELDS if (value := value_in(given, key)) is not None}
    start = None if entry.di_config else _new_file(entry, model, notes)
    made = exporting.export(inherited | own, start, host())
    return exporting.Export(made.content, notes + made.notes)


def _new_file(entry: Entry, model: Checkpoint | None, notes: list[Message]) -> DiConfig:
    kind = model.config.get("model_type") if model else "qwen2"
    if kind not in GRAPHS:
        raise UserError(
            "DashInfer does not support the {kind} architecture, so no di_config.json "
            "can describe this model.",
            kind=kind,
        )
    if model:
        notes.append(
            msg(
                "DashInfer's own converter can lose this model's RoPE base, and then answers "
                "wrongly. Compare its answers with Abreast's."
            )
        )
    ends = sorted(model.end_tokens(), reverse=True) if model else []
    name = re.sub(
        r"[^\w.-]+", "-", name_in(entry.adapter or entry.source)
    )  # The helper names its files after it.
    return exporting.new_file(name, GRAPHS[kind], ends)
