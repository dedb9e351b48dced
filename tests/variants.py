"""A scripted backend with precisions, whose variants have known speeds, memory and answers."""

import random
from contextlib import closing, contextmanager
from unittest.mock import patch

from backends.contract import Footprint, Memory
from backends.events import Chunk, Done, Started
from backends.kinds import BACKENDS
from common import clock
from common.units import MB
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from tests.scripted import ScriptedBackend
from weights.stored import Agreement

SIZES = {"small": 1, "medium": 3, "large": 9}


class Varied(ScriptedBackend):
    """It sleeps for nothing: its tokens only bear the times at which they would have come."""

    honours = ScriptedBackend.honours | {"speculation"}
    precisions = offered = ("float16", "q8_0", "q4_0")
    noise, chance = 0, random.Random(0)

    def pace(self):
        return {"float16": 30, "q8_0": 60, "q4_0": 90}[self.precision] / SIZES[self.source]

    def knows(self):
        """Returns the numbers of the questions that it gets right."""
        return range(1000)

    @property
    def precision(self):
        return self.entry.engine.precision.replace("auto", "float16")

    @property
    def source(self):
        return self.entry.source["path"].rpartition("/")[2]

    def decided(self):
        threads = self.entry.engine.threads
        return super().decided() | {
            "precision": self.precision,
            "threads": 4 if threads == "auto" else threads,
        }

    def footprint(self, job):
        return Footprint(peak_memory=self.memory().peak, parameters=SIZES[self.source] * 10**8)

    def memory(self):
        size = {"float16": 20, "q8_0": 10, "q4_0": 6}[self.precision] * SIZES[self.source] * MB
        return Memory(size, size)

    def agreement(self):
        shares = {"float16": (1, 1), "q8_0": (0.99, 0.98), "q4_0": (0.8, 0.7)}
        return Agreement(*shares[self.precision])

    def script(self, request, job):
        now, prompt = clock.now(), request.messages[-1]["content"]
        tokens = request.generation.max_new_tokens if request.generation.ignore_eos else 11
        yield Started(now, 5, tokens)
        yield Chunk(now + 0.1, 1, "")
        said = "right" if prompt[1:].isdigit() and int(prompt[1:]) in self.knows() else "wrong"
        slowed = self.chance.lognormvariate(0, self.noise)
        yield Chunk(now + 0.1 + slowed * (tokens - 1) / self.pace(), tokens - 1, said)
        yield Done("length" if request.generation.ignore_eos else "stop")


@contextmanager
def varied_workspace(folder):
    """Yields a workspace whose `backend` is the only one that has precisions."""
    backend = Varied.fresh()
    kinds = {"scripted": backend, "openai": BACKENDS["openai"]}
    entries = {name: {"backend": "scripted", "source": {"path": name}} for name in SIZES}
    catalog = write_catalog(folder, entries)
    with patch.dict(BACKENDS, kinds, clear=True), closing(Workspace(catalog)) as workspace:
        workspace.backend = backend
        yield workspace
