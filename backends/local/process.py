"""A child process that speaks JSON lines and ends with this one. `worker/channel.py` is its end."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from backends.local import watchdog
from backends.worker.channel import OUT_OF_MEMORY
from common.errors import UserError, explain
from common.folders import APP_FOLDER
from common.i18n import Message, joined, msg
from common.jobs import Job, Progress
from common.logs import SECRET_NAME, redacted

log = logging.getLogger(__name__)

# Linux signals a child when the *thread* that started it ends, so a lasting one starts them all.
_starter = ThreadPoolExecutor(max_workers=1, thread_name_prefix="starter")

# For a child that imports transformers.
QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TOKENIZERS_PARALLELISM": "false"}
LINES_KEPT, LONGEST_LINE, LINES_SHOWN = 60, 1000, 3


class Died(UserError):
    """A child crashed, was killed or hung."""

    def __init__(self, cause: Message) -> None:
        super().__init__(joined(cause, msg("Try again, and it restarts.")))
        self.cause = cause


def _environment(added: Mapping[str, str]) -> dict[str, str]:
    """Without secrets, as a child may run a model's own code."""
    inherited = {name: value for name, value in os.environ.items() if not SECRET_NAME.search(name)}
    paths = [added.get("PYTHONPATH"), str(APP_FOLDER), os.environ.get("PYTHONPATH")]
    ours = {"PYTHONIOENCODING": "utf-8", "PYTHONPATH": os.pathsep.join(filter(None, paths))}
    return {**inherited, **added, **ours}


class Child:
    def __init__(self, module: str, spec: Mapping[str, Any], env: Mapping[str, str]) -> None:
        self._sending = threading.Lock()
        self._process = _starter.submit(
            subprocess.Popen,
            [sys.executable, "-P", "-m", module, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_environment(env),
            start_new_session=True,  # Ctrl-C is for the parent, which then stops things in order.
        ).result()
        self.pid = self._process.pid
        self.watchdog = watchdog.Watchdog(self.pid, self.kill)
        self._output: deque[str] = deque(maxlen=LINES_KEPT)  # All that is kept of what it prints.
        self._listener = threading.Thread(target=self._keep_output, daemon=True)
        self._listener.start()
        self.send(spec)

    def _keep_output(self) -> None:
        assert self._process.stderr
        with self._process.stderr as output:
            for line in iter(partial(output.readline, LONGEST_LINE), b""):
                if line.strip():
                    self._output.append(line.decode(errors="replace").rstrip())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Mapping[str, Any]) -> None:
        assert self._process.stdin
        with (
            self.watchdog.awaiting(watchdog.STEP_S),  # A long message waits until it is read.
            self._sending,
            suppress(OSError, ValueError),  # The reader reports a death.
        ):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def messages(self) -> Iterator[dict[str, Any]]:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.endswith(b"\n"):
                self.watchdog.heard()
                yield json.loads(line)

    def result(self, job: Job, progress: Progress, may_idle: bool = False) -> Any:
        """Wait for the child's next result, passing on its progress."""
        job.progress = progress
        with job.on_cancel(self.kill), self.watchdog.awaiting(watchdog.LONG_WORK_S, may_idle):
            for message in self.messages():
                if "result" in message:
                    return message["result"]
                if "error" in message:
                    self._end_and_log()
                    kind = Died if message["crash"] else UserError
                    raise kind(Message.from_json(message["error"]))
                job.progress = replace(progress, done=message["done"], total=message["total"])
        job.check()
        raise self.death()

    def death(self) -> Died:
        """For when its messages have ended."""
        with suppress(subprocess.TimeoutExpired):  # Its pipe closes just before it ends.
            self._process.wait(timeout=5)
        lines, status = self._end_and_log(), self._process.returncode
        if silent_s := self.watchdog.gave_up_after_s:
            cause = msg(
                "The model's process gave no answer for {seconds} s, so it was ended.",
                seconds=round(silent_s),
            )
        elif status == -getattr(signal, "SIGKILL", 9):
            cause = msg("The model's process was killed, which often means too little memory.")
        elif any(map(OUT_OF_MEMORY.search, lines[-LINES_SHOWN:])):
            cause = explain(MemoryError())
        else:
            cause = msg(
                "The model's process stopped (status {status}). Its last output: “{output}”.",
                status=status,
                output=redacted(" | ".join(map(str.strip, lines[-LINES_SHOWN:])))[-400:],
            )
        return Died(cause)

    def _end_and_log(self) -> list[str]:
        self.kill()
        self._listener.join(timeout=1)  # A process that it started may hold the pipe open.
        lines = list(self._output)
        log.error("Worker ended with status %s:\n%s", self._process.returncode, "\n".join(lines))
        return lines

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """For the thread that reads messages, once it is done."""
        self.kill()
        self.watchdog.stop()
        for stream in (self._process.stdin, self._process.stdout):
            assert stream
            with suppress(OSError):
                stream.close()


def run_task(
    module: str,
    spec: Mapping[str, Any],
    env: Mapping[str, str],
    job: Job,
    progress: Progress,
    may_idle: bool = False,
) -> Any:
    """Run a worker module to its result. One that waits on a network may idle."""
    with closing(Child(module, spec, env)) as child:
        return child.result(job, progress, may_idle)
