"""The keys that history schema 5 gave to answers and speeds, so that those are still found.

They stand for an entry as it was written, and not for what ran. So whoever looks one up also
compares the backend and the precision that are stored with the figure.
"""

from collections.abc import Collection

from backends.host import environment
from backends.variant import NOT_IN_ANSWERS, SET_BY_A_SPEED_TEST, Variant
from common.digests import digest

SETTINGS = "system_prompt backend source revision trust_remote_code adapter chat_format url "
SETTINGS += "remote_model dialect context_length max_batch threads precision device cpus"
VERSIONS = "python abreast tokenizers torch transformers dashinfer protobuf intel-openmp"


def earlier_keys(variant: Variant) -> tuple[str, str]:
    """The answers' key, and the speed's."""
    entry, stamp = variant.entry, variant.kind(variant.entry).stamp()
    written = entry.model_dump(mode="json") | entry.engine.model_dump(mode="json")
    settings = {name: written[name] for name in SETTINGS.split()} | entry.generation.given()
    settings |= entry.model_dump(mode="json", include={"examples", "question_format"})  # If set.
    versions = {k: v for k, v in environment.versions().items() if k in VERSIONS.split()}

    def key(without: Collection[str], *more: object) -> str:
        kept = {name: value for name, value in settings.items() if name not in without}
        return digest(entry.id, kept, stamp, *more)

    return key(NOT_IN_ANSWERS), key(SET_BY_A_SPEED_TEST, environment.hardware(), versions)
