"""The GGUF files that Ollama and LM Studio keep on this machine. They are only read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from weights.gguf.names import PART, GgufFile, models_among

OLLAMA_SERVICE = Path("/usr/share/ollama/.ollama/models")  # Where its Linux installer keeps them.
OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
UNREADABLE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
)  # Another program's files may be anything.


def kept_by_other_programs() -> list[GgufFile]:
    found = {file.name: file for file in (*_ollama(), *_lm_studio())}
    return sorted(found.values(), key=lambda file: (file.program, file.label))


def _ollama() -> Iterator[GgufFile]:
    named = [Path(folder)] if (folder := os.environ.get("OLLAMA_MODELS")) else []
    for root in (*named, Path.home() / ".ollama/models", OLLAMA_SERVICE):
        with suppress(OSError):
            for manifest in sorted(root.glob("manifests/*/*/*/*")):  # Host, owner, model and tag.
                with suppress(*UNREADABLE):
                    layers = json.loads(manifest.read_bytes())["layers"]
                    [digest] = [n["digest"] for n in layers if n["mediaType"] == OLLAMA_WEIGHTS]
                    blob = root / "blobs" / digest.replace(":", "-")
                    label = f"{manifest.parent.name}:{manifest.name}"
                    yield GgufFile(str(blob), blob.stat().st_size, "Ollama", label)


def _lm_studio() -> Iterator[GgufFile]:
    homes = [Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"]
    with suppress(*UNREADABLE):
        homes.append(Path((Path.home() / ".lmstudio-home-pointer").read_text("utf-8").strip()))
    roots = [home / "models" for home in homes]
    for home in homes:
        with suppress(*UNREADABLE):
            roots.append(Path(json.loads((home / "settings.json").read_bytes())["downloadsFolder"]))
    for root in roots:
        with suppress(OSError):
            files = filter(Path.is_file, root.glob("*/*/*.gguf"))  # Owner, model and file.
            for file in models_among({str(file): file.stat().st_size for file in files}):
                label = Path(PART.sub("", file.name)).stem
                yield replace(file, program="LM Studio", label=label)
