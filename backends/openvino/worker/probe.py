"""The engine's half of the self-check: what it expects after each token of the text."""

import math
from itertools import cycle
from typing import Any

import numpy as np

from backends.local.predictions import Likeliest
from backends.openvino.memory import BLOCK
from backends.openvino.worker.network import OpenVinoNetwork
from backends.openvino.worker.pieces import Logits, Piece
from backends.worker import channel

LISTED = 40
# A prompt and an answer go through different kernels, so the text is read in both ways by turns.
PIECE_LENGTHS = (40, 1, 1, 1, 1, 1, 1, 1, 1)


def _likeliest(logits: Logits) -> Likeliest:
    if not np.isfinite(logits).all():  # A broken file gives no numbers.
        return []
    shifted = logits - logits.max()
    logs = shifted - np.log(np.exp(shifted).sum())
    tokens = sorted(logs.argpartition(-LISTED)[-LISTED:], key=lambda token: -logs[token])
    return [(int(token), float(logs[token])) for token in tokens]


def probe(spec: dict[str, Any], parent: channel.Channel) -> list[Likeliest]:
    tokens = spec["tokens"]
    network = OpenVinoNetwork(spec, math.ceil(len(tokens) / BLOCK))
    found: list[Likeliest] = []
    lengths = cycle(PIECE_LENGTHS)
    while piece := tokens[len(found) : len(found) + next(lengths)]:
        blocks = list(range(math.ceil((len(found) + len(piece)) / BLOCK)))
        [rows] = network.read([Piece(piece, len(found), blocks, len(piece))])
        found += map(_likeliest, rows)
        parent.progress(len(found), len(tokens))
    return found[spec["skipped"] :]


if __name__ == "__main__":
    channel.run(probe)
