"""Sentence encoders: small models that turn a text into numbers. They can only be taught."""

from pathlib import Path

from catalog.schema import Entry
from weights.checkpoint import Checkpoint

# Those of the shipped catalogue, by their id on either hub.
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CHINESE = "BAAI/bge-small-zh-v1.5"

# As `model_type` in config.json.
_FAMILIES = ("bert", "distilbert", "modernbert", "mpnet", "roberta", "xlm-roberta")


def holds_an_encoder(folder: Path | None) -> bool:
    """Returns whether the config.json in this folder is that of a sentence encoder."""
    return folder is not None and Checkpoint(folder).config.get("model_type") in _FAMILIES


def names_a_shipped_encoder(entry: Entry) -> bool:
    """Returns whether its source is one of the encoders above. That needs no file to be read."""
    return not {ENGLISH, MULTILINGUAL, CHINESE}.isdisjoint(entry.source.values())
