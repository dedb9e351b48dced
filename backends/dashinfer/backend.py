"""The DashInfer backend: install, convert, self-check, serve."""

import shutil
from pathlib import Path

from backends.contract import Footprint, Room, Unavailable, require_room
from backends.dashinfer import conversion, runtime, selfcheck
from backends.dashinfer.support import machine_obstacle, model_obstacle
from backends.host import machine
from backends.local import merging
from backends.local.backend import COMMON_SETTINGS, LocalBackend
from backends.local.process import Died
from backends.transformers import backend as transformers
from catalog.schema import Entry
from catalog.settings import EngineSettings
from common.i18n import Message, joined, msg
from common.jobs import Job
from common.units import MB
from weights.checkpoint import Shape
from weights.hubs.sources import WeightsInfo
from weights.stored import Agreement, Stored

LIBRARIES = 130 * MB
# Fitted to measured peaks. The float32 file is loaded whole, and partly freed as it is packed.
HELD_WHILE_PACKING = 0.75
PACKING = 170 * MB


def peak_memory(shape: Shape, precision: str, context: int, requests: int = 1) -> int:
    scores = 4 * (shape.heads + 1) * context * context  # Each head's, and the mask.
    activations = 4 * context * shape.intermediate
    working = 4 * (requests * shape.kv_values(context) + activations)
    file = conversion.converted_size(shape)
    if precision == "float32":  # The flash kernel leaves the scores' workspace untouched.
        return LIBRARIES + file + working + (0 if "avx512f" in machine.cpu_flags() else scores)
    return LIBRARIES + max(file, int(HELD_WHILE_PACKING * file) + PACKING + working + scores)


class DashInferBackend(LocalBackend):
    name = "dashinfer"
    honours = COMMON_SETTINGS - {"frequency_penalty", "device"}
    checks_itself = True
    fallback = "llamacpp"
    precisions = ("float32", "bfloat16")
    libraries = ("tokenizers",)

    @classmethod
    def versions(cls) -> dict[str, str]:
        return super().versions() | runtime.PACKAGES.versions()

    @classmethod
    def install(cls, job: Job) -> Message:
        if obstacle := machine_obstacle():
            return msg("{model}: {note}", model="DashInfer", note=obstacle)
        runtime.PACKAGES.install(job)
        return msg("{engine} is installed.", engine="DashInfer")

    diagnose = staticmethod(runtime.diagnose)

    def caveats(self, entry: Entry) -> dict[str, Message]:
        found = super().caveats(entry)
        if entry.engine.precision == "bfloat16" != self.precision(entry.engine):
            found["precision"] = msg("This CPU has no bfloat16, so float32 is used.")
        return found

    def precision(self, engine: EngineSettings) -> str:
        if engine.precision not in ("auto", *self.precisions):
            return engine.precision  # It hands the model on, and shares no key with one it runs.
        wanted = engine.precision != "float32"
        return "bfloat16" if wanted and machine.has_bfloat16() else "float32"

    def _supported_model(self, job: Job) -> WeightsInfo:
        return self.convertible_model(job, "DashInfer", machine_obstacle, model_obstacle)

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        assert self.inspected
        shape = Shape.of(self.inspected.config)
        return peak_memory(shape, self.precision(engine), shape.context(engine), requests)

    def footprint(self, job: Job) -> Footprint:
        model = self._supported_model(job)
        size = to_write = conversion.converted_size(Shape.of(model.config))
        if converted := self._converted():
            self._require_no_failure(selfcheck.remembered(converted))
            to_write = 0 if converted.is_dir() else to_write
        to_write += runtime.PACKAGES.still_to_write()
        return self.footprint_of(model, size, to_write)

    def _converted(self) -> Path | None:
        digest = checkpoint.known_digest() if (checkpoint := self.weights.ready()) else None
        return conversion.DashInferCopy(digest).folder if digest else None

    def stored(self) -> list[Stored]:
        if not ((folder := self._converted()) and folder.is_dir()):
            return super().stored()
        converted = Stored(msg("The copy converted for DashInfer"), folder, tuple(folder.iterdir()))
        return [converted, *super().stored()]

    def self_check(self) -> bool | None:
        result = self._checked()
        return result.passed_in(self.precision(self.entry.engine)) if result else None

    def agreement(self) -> Agreement | None:
        result = self._checked()
        return result.agreement(self.precision(self.entry.engine)) if result else None

    def _checked(self) -> selfcheck.CheckResult | None:
        folder = self._converted()
        return selfcheck.remembered(folder) if folder else None

    def fetch(self, job: Job, detail: Message) -> None:
        super().fetch(job, detail)
        runtime.PACKAGES.install(job)

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        copy = conversion.DashInferCopy(self.checkpoint.digest(job))
        converted = copy.folder

        def convert() -> None:
            require_room(conversion.peak_memory(Shape.of(self.checkpoint.config)), room, job)
            conversion.convert(self.checkpoint, converted, job)

        with copy.held_for(self.entry, job):
            self._require_no_failure(selfcheck.remembered(converted))
            copy.make_whole(convert, job)
            result = selfcheck.remembered(converted)
            if result is None or result.passed_in(self.precision(self.entry.engine)) is None:
                self._check(converted, job, room)
        require_room(self.memory_with(self.entry.engine, 1), room, job)
        spec, env = {"converted": str(converted)}, runtime.serving_environment()
        try:
            self.start_worker("backends.dashinfer.worker.engine", spec, env, job)
        except Died:
            copy.doubt()  # The engine aborts on a damaged file.
            raise

    def _check(self, converted: Path, job: Job, room: Room) -> None:
        model = self.inspect(job)
        shape, runs_in = Shape.of(model.config), self.precision(self.entry.engine)
        # The reference holds a text's logits and their log-probabilities, at 4 bytes each.
        logits = 2 * 4 * selfcheck.WRITTEN * shape.vocabulary
        peaks = [transformers.peak_memory(model, "float32", selfcheck.CONTEXT) + logits]
        for precision in ("float32", runs_in):
            peaks.append(peak_memory(shape, precision, selfcheck.CONTEXT, selfcheck.BATCH))
        if not room.make_room(max(peaks), job):
            unchecked = msg(
                "This model is unchecked: there was too little memory to compare DashInfer's "
                "answers with a reference."
            )
            self.notices.append(unchecked)
            return
        try:
            place = machine.placement(self.entry.engine)
            result = selfcheck.run(self.checkpoint, converted, place, job, runs_in)
        except Died as death:  # Not remembered: it may have been a passing lack of memory.
            crashed = msg("DashInfer's self-check did not finish.")
            raise Unavailable(joined(crashed, death.cause), self.self_check) from None
        if not result.passed:
            shutil.rmtree(converted)  # Gigabytes that this machine cannot use.
        self._require_no_failure(result)

    def _require_no_failure(self, result: selfcheck.CheckResult | None) -> None:
        if result and result.passed_in(self.precision(self.entry.engine)) is False:
            raise Unavailable(result.failure())
