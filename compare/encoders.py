"""The sentence encoder to propose for a user's rows, which depends on their language."""

from collections.abc import Sequence
from functools import cache

import regex

from assistants.languages import chinese_share, share_with
from backends.kinds import backend_rules
from catalog.reading import SHIPPED, read_catalog
from catalog.schema import Catalog, Entry
from compare.previews import Previews, Readiness
from weights.encoders import CHINESE, ENGLISH, MULTILINGUAL

_OTHER_SCRIPT = regex.compile(r"(?!\p{Latin})\p{Letter}")
# The words in this list are frequent in English, and rare in other languages with its letters.
_ENGLISH_WORD = regex.compile(
    r"(?i)\b(the|and|my|you|it|this|that|with|for|from|not|have|what|how|why|can|out|please)\b"
)
# An encoder for one language is proposed where these shares of the texts show that language.
_LEAST_CHINESE = 0.9
_LEAST_ENGLISH = 0.25  # Many short texts have none of the listed words.
_MOST_IN_OTHER_SCRIPTS = 0.02


def encoders_for(texts: Sequence[str]) -> tuple[str, ...]:
    """Returns the hub ids of the encoders that read these texts' language, the best first."""
    if chinese_share(texts) >= _LEAST_CHINESE:
        return CHINESE, MULTILINGUAL
    is_in_latin_script = share_with(_OTHER_SCRIPT, texts) <= _MOST_IN_OTHER_SCRIPTS
    if is_in_latin_script and share_with(_ENGLISH_WORD, texts) >= _LEAST_ENGLISH:
        return ENGLISH, MULTILINGUAL
    return (MULTILINGUAL,)


def proposed_encoder(texts: Sequence[str], catalog: Catalog, previews: Previews) -> Entry:
    """Returns the best encoder for these texts, among those not known to be out of reach.

    If the user's catalogue lacks that encoder, the entry is that of the shipped catalogue.
    """
    entries = [*catalog.models.values(), *_shipped_entries()]
    suitable = [
        next(entry for entry in entries if hub_id in entry.source.values())
        for hub_id in encoders_for(texts)
    ]
    usable = (entry for entry in suitable if previews.readiness(entry) <= Readiness.UNKNOWN)
    return next(usable, suitable[0])


@cache
def _shipped_entries() -> tuple[Entry, ...]:
    return tuple(read_catalog(SHIPPED, backend_rules()).models.values())
