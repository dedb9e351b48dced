"""The engine's half of the self-check."""

from typing import Any

from backends.dashinfer.worker.engine import DashInferEngine
from backends.worker import channel


def probe(spec: dict[str, Any], parent: channel.Channel) -> list[list[tuple[int, float]]]:
    engine = DashInferEngine(spec)
    return [engine.top_log_probabilities(prompt) for prompt in spec["prompts"]]


if __name__ == "__main__":
    channel.run(probe)
