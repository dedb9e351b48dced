"""An engine's pinned packages, in a folder of their own that only its workers import from."""

import hashlib
import platform
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from backends.contract import Unavailable
from backends.local.process import run_task
from common.folders import building, cache_folder
from common.i18n import msg
from common.jobs import Job, Progress


@dataclass(frozen=True)
class PrivateInstall:
    engine: str  # Its name, for users.
    package: str
    requirements: Path  # Nothing is installed but what this names.
    disk: int

    def pins(self) -> list[str]:
        lines = self.requirements.read_text(encoding="utf-8").splitlines()
        return [line for line in lines if line and not line.startswith("#")]

    def versions(self) -> dict[str, str]:
        pins = (pin.partition(";")[0].partition("==") for pin in self.pins())
        return {name: number for name, _, number in pins}

    def folder(self) -> Path:
        key = hashlib.sha256(repr([self.pins(), platform.machine()]).encode()).hexdigest()[:12]
        return cache_folder("runtime") / key

    def packages(self) -> Path | None:
        """Returns the folder for `PYTHONPATH`, if there is one for this version of Python."""
        found = self.folder().glob(f"**/python{sysconfig.get_python_version()}/*-packages/*")
        return next((one.parent for one in found if one.name == self.package), None)

    def installed(self) -> bool:
        return self.packages() is not None

    def still_to_write(self) -> int:
        return 0 if self.installed() else self.disk

    def install(self, job: Job) -> None:
        step = msg("Installing {engine}, once", engine=self.engine)
        with job.locking(self.folder(), step):
            if self.installed():
                return
            with building(self.folder()) as draft:
                # --prefix, because --target would lose DashInfer's libiomp5.so.
                arguments = ["--prefix", str(draft), "--ignore-installed", "--no-deps"]
                arguments += ["--only-binary=:all:", "--no-input", "--disable-pip-version-check"]
                spec = {"arguments": [*arguments, "--retries=2", "-r", str(self.requirements)]}
                progress = Progress(step, in_bytes=True)
                if complaint := run_task(
                    "backends.worker.install", spec, {}, job, progress, may_idle=True
                ):
                    failure = msg(
                        "{engine} could not be installed ({detail}). "
                        "Check the network and the disk, then run `abreast setup`.",
                        engine=self.engine,
                        detail=complaint,
                    )
                    raise Unavailable(failure, mended=self.installed)
