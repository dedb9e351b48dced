"""The llama.cpp backend: convert and check a checkpoint, or take a GGUF file, and serve it."""

import shutil
from pathlib import Path
from typing import Any

from backends.contract import Diagnosis, Footprint, Room, Unavailable, require_room
from backends.gguf import conversion, recipe, selfcheck
from backends.host import machine
from backends.llamacpp import memory
from backends.llamacpp.support import machine_obstacle
from backends.local import merging
from backends.local.backend import COMMON_SETTINGS, LocalBackend
from backends.local.process import Died
from catalog.answer_forms import FORMS
from catalog.precisions import precision_name
from catalog.schema import Entry
from catalog.settings import EngineSettings
from common.errors import UserError
from common.i18n import Message, joined, msg
from common.jobs import Job
from weights.checkpoint import Shape
from weights.gguf.ready_made import ReadyMade
from weights.hubs.sources import WeightsInfo
from weights.stored import Agreement, Stored

ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
FORCING_VERSION = 1  # Raise this when a change alters forced answers, so that none is reused.


class LlamaCppBackend(LocalBackend):
    name = "llamacpp"
    # Its frequency penalty would count the prompt's words too.
    honours = COMMON_SETTINGS - {"frequency_penalty", "device"} | {"gguf", "speculation", *FORMS}
    reuses_prompts = True
    checks_itself = True
    fallback = "transformers"
    precisions = tuple(recipe.MAIN_TYPES)
    offered = ("float16", "q8_0", "q4_k_m", "q4_0")
    libraries = ("tokenizers", "xllamacpp")

    @classmethod
    def diagnose(cls) -> list[Diagnosis]:
        if obstacle := machine_obstacle():
            return [Diagnosis("llama.cpp", msg("Cannot run here."), obstacle)]
        return [Diagnosis("llama.cpp", msg("{text}", text=cls.versions()["xllamacpp"]))]

    def precision(self, engine: EngineSettings) -> str:
        if isinstance(self.weights, ReadyMade):  # A load puts in what the file itself says.
            return self.weights.named_precision or "auto"
        if engine.precision != "auto":
            return engine.precision
        # A model that was handed on to this backend is never quantised unasked.
        return "q8_0" if self.entry.backend == self.name else "float16"

    def decided(self) -> dict[str, Any]:
        """One that it hands on shares no key with one that it runs."""
        return super().decided() | ({"device": "cuda"} if self._is_for_a_card() else {})

    def answers_depend_on(self) -> list[object]:
        forcing = [FORCING_VERSION] if self.entry.generation.form else []
        return [*super().answers_depend_on(), *forcing]

    def _is_for_a_card(self) -> bool:
        handed_here = self.entry.backend != self.name and not self.entry.ready_made
        return handed_here and self.entry.engine.device == "cuda"

    def caveats(self, entry: Entry) -> dict[str, Message]:
        fixed = {"precision": msg("A ready-made file keeps the precision that it was made in.")}
        return super().caveats(entry) | (fixed if entry.ready_made else {})

    def _supported_model(self, job: Job) -> WeightsInfo:
        if obstacle := machine_obstacle():
            raise Unavailable(obstacle)
        model = self.inspect(job)
        if self.entry.ready_made:
            return model
        if self._is_for_a_card():
            raise Unavailable(msg("Abreast's llama.cpp cannot use a graphics card."))
        if obstacle := recipe.obstacle(model.config, self.precision(self.entry.engine)):
            raise Unavailable(obstacle)
        self.require_a_plain_checkpoint(model, "llama.cpp")
        return model

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        assert self.inspected
        config, precision = self.inspected.config, self.precision(engine)
        file = sum(self.inspected.sizes.values())
        if not self.entry.ready_made:
            file = recipe.converted_size(config, precision)
        context = Shape.of(config).context(engine)
        pool = memory.first_pool(config, precision, context, engine.max_batch)
        peak = memory.peak_memory(config, precision, file, max(requests * context, pool))
        return peak + memory.recurrent_states(config, engine)

    def footprint(self, job: Job) -> Footprint:
        model, precision = self._supported_model(job), self.precision(self.entry.engine)
        _require_no_failure(self._checked())
        size = 0 if self.entry.ready_made else recipe.converted_size(model.config, precision)
        return self.footprint_of(model, size, 0 if self._copies(precision) else size)

    def _digest(self) -> str | None:
        checkpoint = None if self.entry.ready_made else self.weights.ready()
        return checkpoint.known_digest() if checkpoint else None

    def _copies(self, precision: str) -> list[Path]:
        return conversion.copies(digest, precision) if (digest := self._digest()) else []

    def _checked(self) -> selfcheck.ConversionCheck | None:
        precision = self.precision(self.entry.engine)
        return selfcheck.remembered(digest, precision) if (digest := self._digest()) else None

    def stored(self) -> list[Stored]:
        if not (digest := self._digest()):
            return super().stored()
        found = []
        for precision in self.precisions:
            what = msg("The {precision} copy for llama.cpp", precision=precision_name(precision))
            for folder in conversion.copies(digest, precision):
                same = (
                    result.agreement
                    if (result := selfcheck.remembered(digest, precision))
                    else None
                )
                found.append(Stored(what, folder, tuple(folder.iterdir()), precision, same))
        return found + super().stored()

    def self_check(self) -> bool | None:
        return result.passed if (result := self._checked()) else None

    def agreement(self) -> Agreement | None:
        return result.agreement if (result := self._checked()) and result.passed else None

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        self._supported_model(job)  # A GGUF file tells its shape only once it is here.
        copy = None if self.entry.ready_made else self._checked_copy(job, room)
        require_room(self.memory_with(self.entry.engine, 1), room, job)
        spec = {"file": str(copy.file if copy else self.checkpoint.weight_files[0].absolute())}
        try:
            self.start_worker("backends.llamacpp.worker.engine", spec, ENVIRONMENT, job)
        except Exception:
            if copy:
                copy.doubt()
            raise
        if not copy:
            self.built_with["precision"] = self.checkpoint.config["precision"] or "auto"

    def _checked_copy(self, job: Job, room: Room) -> conversion.GgufCopy:
        precision, place = self.precision(self.entry.engine), machine.placement(self.entry.engine)
        copy = conversion.GgufCopy(self.checkpoint, precision, job)

        def convert() -> None:
            require_room(conversion.peak_memory(place.threads), room, job)
            copy.convert(place, job)

        with copy.held_for(self.entry, job):
            _require_no_failure(self._checked())
            copy.make_whole(convert, job)
            if not self._checked():
                self._check(copy, precision, job, room)
        return copy

    def _check(self, copy: conversion.GgufCopy, precision: str, job: Job, room: Room) -> None:
        reference = selfcheck.peak_memory(Shape.of(self.checkpoint.config))
        if not room.make_room(max(reference, self.memory_with(self.entry.engine, 1)), job):
            self.tell(
                msg(
                    "This model is unchecked: there was too little memory to compare its "
                    "converted copy with the original."
                )
            )
            return
        try:
            place = machine.placement(self.entry.engine)
            result = selfcheck.measure(self.checkpoint, copy.file, precision, place, job)
        except UserError as error:  # Not remembered: it may have been a passing lack of memory.
            cause = error.cause if isinstance(error, Died) else error.message
            crashed = msg("The check of the copy for llama.cpp did not finish.")
            raise Unavailable(joined(crashed, cause), self._checked) from None
        selfcheck.remember(self.checkpoint.digest(job), result)
        if not result.passed:
            shutil.rmtree(copy.folder)
        _require_no_failure(result)

    def reserve(self, tokens: int) -> None:
        assert self._worker
        self._worker.reserve(tokens)


def _require_no_failure(result: selfcheck.ConversionCheck | None) -> None:
    if result and not result.passed:
        raise Unavailable(result.failure())
