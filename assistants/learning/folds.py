"""Dividing rows by their texts, so that duplicates stay together and added rows move no others."""

import unicodedata
from collections.abc import Sequence

import regex

from common.digests import digest

FOLDS = 5
_BETWEEN_WORDS = regex.compile(r"[\p{P}\s]+")


def text_key(text: str) -> str:
    """Returns a hash that is equal for texts that differ only in case, spaces or punctuation."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return digest(_BETWEEN_WORDS.sub("", plain) or plain.strip())


def folds_of(keys: Sequence[str]) -> list[int]:
    """Returns the fold for each text's key. Two different texts or more get two folds or more."""
    # Hashed again, as the held-out rows were chosen by the same keys.
    folds = [int(digest("fold", key), 16) % FOLDS for key in keys]
    if len(set(folds)) > 1:
        return folds
    return [int(key == keys[0]) for key in keys]
