"""Abreast's tuned DashInfer, with no registry, pipe or text."""

from typing import Any

from backends.dashinfer.worker.engine import DashInferEngine
from backends.worker.memory import return_freed_memory
from benchmarks.peers.serving import SAMPLING, Answer, one_thread_each, serve
from catalog.settings import Generation
from common.jobs import Job


def load(spec: dict[str, Any]) -> Answer:
    engine, settings = DashInferEngine(spec), Generation(**SAMPLING, ignore_eos=True, seed=0)
    return_freed_memory()
    return one_thread_each(
        lambda ids, limit: map(len, engine.generate(ids, limit, settings, Job()))
    )


if __name__ == "__main__":
    serve(load)
