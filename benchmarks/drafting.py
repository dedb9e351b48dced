"""SmolLM2-1.7B on OpenVINO, with and without 135M drafting for it: python -m benchmarks.drafting

The two take turns at each question, with the default sampling and the same seed.
"""

import argparse
from contextlib import closing
from statistics import median
from time import perf_counter

from backends.contract import ChatMessage
from backends.registry import Registry
from benchmarks.models import smollm
from benchmarks.targets import Target, conclude
from catalog.schema import Entry
from common.jobs import Job
from common.units import MB
from runs.replies import answer, new_record

QUESTIONS = {
    "An explanation": "Explain why the sky is blue.",
    "An email": "Write an email to my landlord asking for the heating to be repaired.",
    "Travel advice": "What should I see on a three-day trip to Rome?",
    "Customs, in Chinese": "请介绍一下春节的习俗。",
    "Advice, in Chinese": "怎样才能睡得更好？请给我一些建议。",
    "Python code": "Write a Python function that merges two sorted lists.",
}


def timed(
    registry: Registry, model: Entry, question: str, seed: int, options: argparse.Namespace
) -> tuple[float, str]:
    """Returns the reply's seconds for each token, with the reading of its prompt, and its text."""
    model = model.with_values({"generation": {"seed": seed, "max_new_tokens": options.tokens}})
    record = new_record(model, question)
    with registry.use(model, Job()) as loaded:
        clock = loaded.backend.cpu_seconds if options.cpu_time else perf_counter
        started = clock()
        answer(loaded, model, [ChatMessage(role="user", content=question)], record, Job())
        ended = clock()
    assert started is not None and ended is not None
    assert record.backend == "openvino" and record.output_tokens, record.error
    return (ended - started) / record.output_tokens, record.text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", default="auto")
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()
    engine = {"precision": "q8_0", "threads": options.threads}
    source = {"path": str(smollm("1.7B"))}
    plain = Entry.model_validate({"backend": "openvino", "source": source, "engine": engine})
    drafted = plain.with_values({"draft_model": {"path": str(smollm("135M"))}})
    gains = []
    with closing(Registry()) as registry:
        for seed, (name, question) in enumerate(QUESTIONS.items(), 1):
            slow, text = timed(registry, plain, question, seed, options)
            fast, drafted_text = timed(registry, drafted, question, seed, options)
            gains.append(slow / fast)
            same = "the same answer" if text == drafted_text else "another answer"
            print(f"{name}: {1 / slow:.1f} and {1 / fast:.1f} tokens/s, {gains[-1]:.2f}×, {same}")
        for name, model in (("Without", plain), ("With", drafted)):
            estimate = registry.preview(model, Job()).footprint
            with registry.use(model, Job()) as loaded:
                memory = loaded.backend.memory()
            assert estimate and memory
            print(f"{name}: {memory.peak // MB} MB, estimated at {estimate.peak_memory // MB} MB")
    conclude([Target("The median gain", median(gains), least=1.15)])


if __name__ == "__main__":
    main()
