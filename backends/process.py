"""A child process that speaks JSON lines and ends with this one. `worker/channel.py` is its end."""

import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from common.errors import UserError
from common.folders import APP_FOLDER
from common.i18n import Message, msg
from common.jobs import Job, Progress

log = logging.getLogger(__name__)

# Linux signals a child when the *thread* that started it ends, so a lasting one starts them all.
_starter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="starter")

# For a child that imports transformers.
QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TOKENIZERS_PARALLELISM": "false"}


class Died(UserError):
    pass


class Child:
    def __init__(self, module: str, spec: Mapping[str, Any], env: Mapping[str, str]) -> None:
        module = module if "." in module else f"backends.worker.{module}"
        environment = {**os.environ, **env, "PYTHONIOENCODING": "utf-8"}
        paths = [env.get("PYTHONPATH"), str(APP_FOLDER), os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the child)
        self._sending = threading.Lock()
        self._process = _starter.submit(
            subprocess.Popen,
            [sys.executable, "-P", "-m", module, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the parent, which then stops things in order.
        ).result()
        self.pid = self._process.pid
        self.send(spec)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Mapping[str, Any]) -> None:
        assert self._process.stdin
        with self._sending, suppress(OSError, ValueError):  # The reader reports a death.
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def messages(self) -> Iterator[dict[str, Any]]:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.endswith(b"\n"):
                yield json.loads(line)

    def result(self, job: Job, progress: Progress) -> Any:
        """Wait for the child's first result, passing on its progress."""
        job.progress = progress
        with job.on_cancel(self.kill):
            for message in self.messages():
                if "result" in message:
                    return message["result"]
                if "error" in message:
                    log.error("Worker failed:\n%s", "\n".join(self._last_lines()))
                    raise UserError(Message.from_json(message["error"]))
                job.progress = replace(progress, done=message["done"], total=message["total"])
        job.check()
        raise self.death()

    def death(self) -> Died:
        status, lines = self._process.wait(), self._last_lines()
        log.error("Worker ended with status %s:\n%s", status, "\n".join(lines))
        if status == -getattr(signal, "SIGKILL", 9):
            return Died(
                msg(
                    "The model's process was killed, which often means too little memory. "
                    "Try again, and it restarts."
                )
            )
        return Died(
            msg(
                "The model's process stopped (status {status}). Try again, and it restarts. "
                "Its last output: {output}",
                status=status,
                output=" | ".join(lines[-3:])[-400:] or "-",
            )
        )

    def _last_lines(self) -> list[str]:
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - 8000))
        return self._output.read().decode(errors="replace").strip().splitlines()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """For the thread that reads messages, once it is done."""
        self.kill()
        for stream in (self._process.stdin, self._process.stdout, self._output):
            assert stream
            with suppress(OSError):
                stream.close()


def run_task(
    module: str, spec: Mapping[str, Any], env: Mapping[str, str], job: Job, progress: Progress
) -> Any:
    """Run one module of `backends.worker` to its result."""
    child = Child(module, spec, env)
    try:
        return child.result(job, progress)
    finally:
        child.close()
