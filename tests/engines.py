"""Scripted stand-ins for the three engines, on a machine whose figures are known."""

from contextlib import closing, contextmanager
from typing import ClassVar
from unittest.mock import patch

from backends.contract import Footprint, Unavailable, require_room
from backends.events import Chunk, Done, Started
from backends.host import machine
from backends.kinds import BACKENDS
from common import clock
from common.errors import UserError
from common.folders import cache_folder
from common.i18n import msg
from common.units import MB
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from tests.scripted import ScriptedBackend

SIZES = {"tiny": 7 * 10**6, "small": 5 * 10**8, "large": 7 * 10**9}
# What each engine can do is taken from the real one.
COPIED = ("name", "honours", "precisions", "offered", "fallback", "checks_itself")
COPIED += ("reuses_prompts", "shares_prompts")
MEMORY = {"dashinfer": 30 * MB, "llamacpp": 10 * MB, "openvino": 20 * MB}


class StandIn(ScriptedBackend):
    """It sleeps for nothing: its tokens only bear the times at which they would have come."""

    ready: ClassVar[set]  # The engines and models that are converted and checked.
    faults: ClassVar[dict]  # By engine: "install", "check" or "crash".
    reading_s: ClassVar[dict]  # By engine, for a token.

    @property
    def model(self):
        return self.entry.source["path"].rpartition("/")[2]

    def decided(self):
        usual = "bfloat16" if self.name == "dashinfer" else "q8_0"
        precision = self.entry.engine.precision.replace("auto", usual)
        return super().decided() | {"precision": precision, "threads": 2}

    def self_check(self):
        if (self.name, self.model) in self.ready:
            return self.faults.get(self.name) != "check"
        return None

    def footprint(self, job):
        if self.self_check() is False:
            raise Unavailable(msg("{text}", text=f"{self.name} failed its check."))
        disk = {} if self.self_check() else {cache_folder(): MB}
        return Footprint(disk=disk, peak_memory=MEMORY[self.name], parameters=SIZES[self.model])

    def load(self, job, room):
        fault = self.faults.get(self.name)
        if fault == "install":
            raise Unavailable(msg("{text}", text="No network."), lambda: not self.faults)
        self.ready.add((self.name, self.model))
        self.footprint(job)
        if fault == "crash":
            raise UserError(msg("{text}", text=f"{self.name} crashed."))
        require_room(self.size, room, job)
        self.built_with = self.decided()
        self.log.append((self.name, self.model))

    def script(self, request, job):
        now, settings = clock.now(), request.generation
        tokens = settings.max_new_tokens if settings.ignore_eos else 2
        first = now + 1000 * self.reading_s[self.name]
        yield Started(now, 1000, tokens)
        yield Chunk(first, 1, "")
        yield Chunk(first + (tokens - 1) / 40, tokens - 1, "right")
        yield Done("length" if settings.ignore_eos else "stop")


@contextmanager
def three_engines(folder, **more_entries):
    """Yields a workspace on two threads of a CPU with bfloat16. `engines` holds their state."""
    state = {"ready": set(), "faults": {}}
    state["reading_s"] = {"dashinfer": 0.002, "llamacpp": 0.009, "openvino": 0.002}
    shared = type("Engines", (StandIn.fresh(),), state)
    kinds = {
        name: type(name, (shared,), {key: getattr(BACKENDS[name], key) for key in COPIED})
        for name in MEMORY
    }
    kinds["llamacpp"].fallback = None
    entries = {name: {"backend": "dashinfer", "source": {"path": name}} for name in SIZES}
    with (
        patch.dict(BACKENDS, kinds | {"openai": BACKENDS["openai"]}, clear=True),
        patch.object(machine, "has_bfloat16", lambda: True),
        patch.object(machine, "placement", lambda _: machine.Placement(cpus=[], threads=2)),
        patch("compare.picking.timing.wait_for_quiet"),
        closing(Workspace(write_catalog(folder, entries | more_entries))) as workspace,
    ):
        workspace.engines = shared
        yield workspace
