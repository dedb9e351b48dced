"""Hugging Face's cache, where a model's file is a link to one of its repository's blobs.

A blob may itself link to a store that all repositories share, under a name that is no SHA-256.
Only huggingface_hub deletes there, as it knows who else uses a file.
"""

import os
from collections.abc import Collection
from pathlib import Path


def blob_of(file: Path) -> Path | None:
    """The first link's target. None for a plain file, and for a link that somebody else made."""
    if not file.is_symlink():
        return None
    blob = Path(os.path.normpath(file.parent / file.readlink()))
    return (
        blob
        if blob.parent.name == "blobs" and blob.parents[1] / "snapshots" in file.parents
        else None
    )


def delete(files: Collection[Path], damaged: bool = False) -> None:
    """With their blobs, unless those are sound and another revision links to them."""
    blobs = {blob for file in files if (blob := blob_of(file))}
    for file in files:
        file.unlink(missing_ok=True)
    for repository in {blob.parents[1] for blob in blobs}:
        from huggingface_hub import DeleteCacheStrategy  # Late, as it is slow to import.

        in_use = () if damaged else set(map(blob_of, (repository / "snapshots").rglob("*")))
        going = frozenset(b for b in blobs if b.parents[1] == repository and b not in in_use)
        none: frozenset[Path] = frozenset()
        DeleteCacheStrategy(0, going, none, none, none, cache_dir=repository.parent).execute()
