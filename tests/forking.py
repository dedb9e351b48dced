"""Starts the workers that need torch as forks of one process, which has imported it already.

The imports take many times longer than all that such a worker does with a tiny checkpoint.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import pytest

from backends.local import process
from common.folders import APP_FOLDER

NEED_TORCH = {
    "backends.dashinfer.worker.convert",
    "backends.gguf.worker.reference",
    "backends.taught.worker.engine",
    "backends.taught.worker.learning",  # It needs only scikit-learn, which is slow to import too.
    "backends.transformers.worker.engine",
    "backends.transformers.worker.reference",
    "backends.worker.merge",
}


class ForkedWorker:
    """As much of `Popen` as `Child` uses."""

    def __init__(self, stdin, stdout, stderr, reports):
        self.stdin, self.stdout, self.stderr = stdin, stdout, stderr
        self.pid, self.returncode = int(reports.readline()), None
        self._waiter = threading.Thread(target=self._read_status, args=(reports,), daemon=True)
        self._waiter.start()

    def _read_status(self, reports):
        with reports:
            self.returncode = int(reports.readline() or -signal.SIGKILL)

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._waiter.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("a forked worker", timeout)
        return self.returncode

    def kill(self):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


class ForkServer:
    """The tests' end of `fork_server.py`, which starts when the first worker needs it."""

    def __init__(self):
        self._requests, self._their_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._env = os.environ | process.QUIET  # The session's, and not that of a passing test.
        self._server = None

    def popen(self, command, **options):
        module = command[command.index("-m") + 1]
        if module not in NEED_TORCH:
            return subprocess.Popen(command, **options)
        if self._server is None:
            self._start()
        return self._fork({"module": module, "env": options["env"], "folder": os.getcwd()})

    def _start(self):
        with self._their_end:
            descriptor = self._their_end.fileno()
            self._server = subprocess.Popen(
                [sys.executable, "-m", "tests.fork_server", str(descriptor)],
                cwd=APP_FOLDER,
                env=self._env,
                pass_fds=[descriptor],
                start_new_session=True,
            )

    def _fork(self, request):
        their_stdin, stdin = os.pipe()
        readers, writers = zip(*(os.pipe() for _ in ("stdout", "stderr", "reports")), strict=True)
        theirs = [their_stdin, *writers]
        socket.send_fds(self._requests, [json.dumps(request).encode()], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        return ForkedWorker(os.fdopen(stdin, "wb"), *(os.fdopen(end, "rb") for end in readers))

    def close(self):
        self._requests.close()
        self._their_end.close()
        if self._server:
            self._server.wait()


@contextmanager
def forked_workers():
    if sys.platform != "linux":  # Elsewhere it is not safe to fork a process that holds torch.
        yield
        return
    with closing(ForkServer()) as server, pytest.MonkeyPatch.context() as patch:
        stand_in = SimpleNamespace(**vars(subprocess) | {"Popen": server.popen})
        patch.setattr(process, "subprocess", stand_in)
        yield
