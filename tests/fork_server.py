"""Imports torch and transformers once, and forks a worker for each request. See `forking.py`."""

import ctypes
import gc
import json
import os
import runpy
import signal
import socket
import sys
import traceback

from backends.worker.channel import PR_SET_PDEATHSIG

LONGEST_REQUEST = 2**17


def import_libraries():
    """Only other people's code, so that each worker still imports and runs all of Abreast's."""
    import peft  # noqa: F401
    import sklearn.linear_model  # noqa: F401
    from transformers import AutoModelForCausalLM, LlamaForCausalLM, Qwen2ForCausalLM  # noqa: F401


def end_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def run_worker(request, streams):
    """Does what `python -m MODULE PARENT` would, with the request's environment and streams."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.path[:0] = request["env"]["PYTHONPATH"].split(os.pathsep)
    sys.argv = [request["module"], str(os.getppid())]
    try:
        runpy.run_module(request["module"], run_name="__main__", alter_sys=True)
    except BaseException:
        traceback.print_exc()
    os._exit(1)  # A worker that works ends itself.


def supervise(request, streams, reports):
    """Forks the worker, and reports its id and then its exit status, which only a parent learns."""
    end_with_parent()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    pid = os.fork()
    if pid == 0:
        os.close(reports)
        run_worker(request, streams)
    for stream in streams:
        os.close(stream)
    os.write(reports, b"%d\n" % pid)
    os.write(reports, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def reap_supervisors(*_):
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:  # None is left.
        pass


def serve(requests):
    """Serves until the tests' end of the socket closes."""
    gc.disable()  # It would search a million new objects for nothing.
    import_libraries()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, reap_supervisors)
    while True:
        request, descriptors, *_ = socket.recv_fds(requests, LONGEST_REQUEST, 4)
        if not request:
            os._exit(0)
        if os.fork() == 0:
            try:
                requests.close()
                supervise(json.loads(request), descriptors[:3], descriptors[3])
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
