"""What the backends that run a checkpoint's GGUF copy have in common. They share the copies."""

import shutil
from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from backends.contract import Room, Unavailable, require_room
from backends.gguf import conversion, selfcheck
from backends.host import machine
from backends.local.backend import LocalBackend
from backends.local.process import Died
from catalog.precisions import precision_name
from common.errors import UserError
from common.i18n import joined, msg
from common.jobs import Job
from weights.checkpoint import Shape
from weights.stored import Agreement, Stored

FORCING_VERSION = 1  # Raise this when a change alters forced answers, so that none is reused.


class GgufBackend(LocalBackend):
    title: ClassVar[str]  # The engine's name, for users.
    checks_itself = True
    # Whether a copy that fails this engine's check is still of use, to the engine after it.
    fallback_reads_the_copy: ClassVar[bool] = False

    @abstractmethod
    def probe(self) -> selfcheck.Probe:
        """Returns this engine's half of the self-check. Each engine has results of its own."""

    def answers_depend_on(self) -> list[object]:
        forcing = [FORCING_VERSION] if self.entry.generation.form else []
        return [*super().answers_depend_on(), *forcing]

    def _digest(self) -> str | None:
        checkpoint = None if self.entry.ready_made else self.weights.ready()
        return checkpoint.known_digest() if checkpoint else None

    def copies(self, precision: str) -> list[Path]:
        return conversion.copies(digest, precision) if (digest := self._digest()) else []

    def _checked(self, precision: str | None = None) -> selfcheck.ConversionCheck | None:
        precision, digest = precision or self.precision(self.entry.engine), self._digest()
        return selfcheck.remembered(self.probe(), digest, precision) if digest else None

    def stored(self) -> list[Stored]:
        found = []
        for precision in self.precisions:
            what = msg("The {precision} converted copy", precision=precision_name(precision))
            for folder in self.copies(precision):
                result = self._checked(precision)
                same = result.agreement if result and result.passed else None
                found.append(Stored(what, folder, tuple(folder.iterdir()), precision, same))
        return found + super().stored()

    def self_check(self) -> bool | None:
        return result.passed if (result := self._checked()) else None

    def agreement(self) -> Agreement | None:
        return result.agreement if (result := self._checked()) and result.passed else None

    def require_no_failed_check(self) -> None:
        if (result := self._checked()) and not result.passed:
            raise Unavailable(result.failure(self.title))

    def checked_copy(self, job: Job, room: Room) -> conversion.GgufCopy:
        """Converts and checks the checkpoint, as far as that has not been done."""
        precision, place = self.precision(self.entry.engine), machine.placement(self.entry.engine)
        copy = conversion.GgufCopy(self.checkpoint, precision, job)

        def convert() -> None:
            require_room(conversion.peak_memory(place.threads), room, job)
            copy.convert(place, job)

        with copy.held_for(self.entry, job):
            self.require_no_failed_check()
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
            probe, place = self.probe(), machine.placement(self.entry.engine)
            result = selfcheck.measure(probe, self.checkpoint, copy.file, precision, place, job)
        except UserError as error:  # Not remembered: it may have been a passing lack of memory.
            cause = error.cause if isinstance(error, Died) else error.message
            crashed = msg("The check of the copy for {engine} did not finish.", engine=self.title)
            raise Unavailable(joined(crashed, cause), self._checked) from None
        selfcheck.remember(probe, self.checkpoint.digest(job), result)
        if not result.passed:
            if not self.fallback_reads_the_copy:
                shutil.rmtree(copy.folder)
            raise Unavailable(result.failure(self.title))
