"""One colour per model, on every page."""

import zlib
from collections.abc import Iterable

# Okabe and Ito's palette, then one of Paul Tol's: told apart with any colour vision, on a light
# or a dark page.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#999999", "#56B4E9", "#D55E00", "#999933")


def colour_of(model: str, catalogue: Iterable[str]) -> str:
    ids = list(catalogue)
    place = ids.index(model) if model in ids else zlib.crc32(model.encode())
    return PALETTE[place % len(PALETTE)]
