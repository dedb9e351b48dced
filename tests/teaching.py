"""Labelled rows that a tiny encoder can learn, and a catalogue with it and scripted models."""

import random

from backends.contract import Footprint
from tests.checkpoints import write_catalog
from tests.tiny_encoders import write_encoder

TEAMS = {
    "billing": ["invoice", "refund", "charge", "price"],
    "delivery": ["parcel", "courier", "late", "address"],
    "account": ["password", "login", "email", "locked"],
}
FILLERS = ["my", "the", "please", "help", "with", "about", "again", "today", "is", "why"]


def tickets(count, seed=0):
    """Gives different messages, each with its team."""
    draw, rows = random.Random(seed), {}
    while len(rows) < count:
        team = draw.choice(list(TEAMS))
        words = draw.sample(TEAMS[team], 3) + draw.sample(FILLERS, 3)
        rows[" ".join(draw.sample(words, 6))] = team
    return list(rows.items())


def team_of(message):
    return next((team for team, words in TEAMS.items() if set(words) & set(message.split())), "")


def as_csv(rows, header=("Message", "Team")):
    return "".join(",".join(row) + "\n" for row in (header, *rows))


def catalog_with_encoder(folder, scripted):
    """Writes one with `encoder`, and the larger scripted `a`, which cannot be taught."""
    scripted.footprint = lambda self, job: Footprint(peak_memory=self.size, parameters=10**9)
    words = [*FILLERS, *(word for words in TEAMS.values() for word in words)]
    encoder = write_encoder(folder / "encoder", words)
    entries = {
        "a": {"backend": "scripted", "source": {"path": "a.gguf"}},
        "encoder": {
            "backend": "transformers",
            "source": {"path": str(encoder)},
            "engine": {"threads": 1},
        },
    }
    return write_catalog(folder, entries)
