"""What lasts between runs of the tests. Each part goes once the code that made it has changed."""

import hashlib
import shutil

from tests.browser import ROOT

FOLDER = ROOT / ".test_cache"
ABREAST, CHECKPOINTS, REFERENCES = FOLDER / "缓存 cache", FOLDER / "模型 folder", FOLDER / "answers"
NOTES = FOLDER / "made by"  # For each part, a hash of the code that made it.
CONVERSION = (
    "backends/dashinfer/conversion.py",
    "backends/dashinfer/support.py",
    "backends/dashinfer/worker/convert.py",
    "backends/gguf/conversion.py",
    "backends/gguf/recipe.py",
    "backends/gguf/worker/convert.py",
    "backends/gguf/worker/plan.py",
    "backends/gguf/worker/tensors.py",
    "backends/gguf/worker/vocabulary.py",
    "weights/architecture.py",
    "weights/checkpoint.py",
    "weights/converted.py",
)
SELF_CHECK = (
    "backends/dashinfer/runtime.py",
    "backends/dashinfer/selfcheck.py",
    "backends/dashinfer/worker/engine.py",
    "backends/dashinfer/worker/probe.py",
    "backends/llamacpp/memory.py",
    "backends/gguf/selfcheck.py",
    "backends/llamacpp/worker/probe.py",
    "backends/gguf/worker/reference.py",
    "backends/local/predictions.py",
    "backends/openvino/memory.py",
    "backends/openvino/worker/constants.py",
    "backends/openvino/worker/graph.py",
    "backends/openvino/worker/network.py",
    "backends/openvino/worker/probe.py",
    "backends/transformers/worker/reference.py",
)
MADE_BY = {
    CHECKPOINTS: ("tests/checkpoints.py",),
    REFERENCES: ("tests/checkpoints.py", "tests/reference.py"),
    ABREAST / "converted": CONVERSION,
    ABREAST / "self-checks": (*CONVERSION, *SELF_CHECK),
    ABREAST / "digests": ("weights/fingerprints.py",),
    ABREAST / "runtime": (),
}


def discard_outdated():
    ABREAST.mkdir(parents=True, exist_ok=True)
    NOTES.mkdir(exist_ok=True)
    for folder in set(ABREAST.iterdir()) - MADE_BY.keys():
        shutil.rmtree(folder)
    for folder, code in MADE_BY.items():
        files = (ROOT / name for name in (*code, "requirements.txt", "requirements-dashinfer.txt"))
        now = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        note = NOTES / folder.name
        if not note.exists() or note.read_text() != now:
            shutil.rmtree(folder, ignore_errors=True)
            note.write_text(now)
