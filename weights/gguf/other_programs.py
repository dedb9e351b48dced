"""The GGUF files that Ollama and LM Studio keep on this machine. They are only read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from weights.gguf.names import PART, GgufFile, models_among

OLLAMA_SERVICE = Path("/usr/share/ollama/.ollama/models")  # Where its Linux installer keeps them.
OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
# Another program's files may be anything.
UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)


def kept_by_other_programs() -> list[GgufFile]:
    found = {file.name: file for file in (*_ollama(), *_lm_studio())}
    return sorted(found.values(), key=lambda file: (file.program, file.label))


def _ollama() -> Iterator[GgufFile]:
    named = [Path(folder)] if (folder := os.environ.get("OLLAMA_MODELS")) else []
    for root in (*named, Path.home() / ".ollama/models", OLLAMA_SERVICE):
        with suppress(OSError):
            for (_, model, tag), manifest in _ollama_manifests(root).items():
                with suppress(*UNREADABLE):
                    blob = _ollama_weights(root, json.loads(manifest.read_bytes()))
                    yield GgufFile(str(blob), blob.stat().st_size, "Ollama", f"{model}:{tag}")


def _ollama_manifests(root: Path) -> dict[tuple[str, ...], Path]:
    """Returns each model's manifest, by its owner, name and tag. The current layout's wins."""
    return {
        manifest.parts[-3:]: manifest
        for layout in ("manifests", "manifests-v2")
        for manifest in sorted(root.glob(f"{layout}/*/*/*/*"))  # Host, owner, model and tag.
    }


def _ollama_weights(root: Path, manifest: dict[str, Any]) -> Path:
    """Returns a manifest's GGUF file, and raises one of `UNREADABLE` where it has none.

    A manifest may list one for each of Ollama's runners, of which only some were downloaded.
    """

    def blob(described: dict[str, Any]) -> Path:
        return root / "blobs" / str(described["digest"]).replace(":", "-")

    listed = manifest.get("manifests") or [manifest]
    for child in sorted(listed, key=lambda child: child.get("runner") != "llamacpp"):
        with suppress(*UNREADABLE):
            layers = child.get("layers") or json.loads(blob(child).read_bytes())["layers"]
            [weights] = [blob(layer) for layer in layers if layer["mediaType"] == OLLAMA_WEIGHTS]
            if weights.is_file():
                return weights
    raise LookupError(OLLAMA_WEIGHTS)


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
