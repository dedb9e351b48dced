"""Looking up passages: python -m benchmarks.passages DOCUMENT QUESTIONS [--model ID]

QUESTIONS is a CSV file with the columns question, answer and paragraph. The last is the number of
the document's paragraph that has the answer, from 1, where blank lines part the paragraphs.
It fails if a goal is missed. With --model, it also scores that model of the catalogue on a sample,
with the passages and with the right paragraph.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

from assistants.passages.blame import have_the_answer
from assistants.passages.index import Index
from assistants.room import MOST_FOR_PASSAGES
from assistants.tokens import text_tokens
from files.documents import Attachment, read_document_file
from runs.passages import Passage, ahead_of
from scoring.case import Case

CONTEXT = 2048  # It leaves passages all the room that they may take.
ABREAST = Path(sys.executable).with_name("abreast")
COPIES = 16
LEAST_FOUND, MOST_INDEXING_S, MOST_SEARCH_MS = 0.95, 30, 50
INSTRUCTIONS = "Answer in a few words."

Row = dict[str, str]


def finds_enough(document: Attachment, rows: list[Row]) -> bool:
    index = Index([document])
    found = [index.search([row["question"]], MOST_FOR_PASSAGES) for row in rows]
    share = fmean(
        bool(have_the_answer(passages, Case(row["question"], row["answer"], "contains")))
        for row, passages in zip(rows, found, strict=True)
    )
    tokens = fmean(sum(text_tokens(passage.text) for passage in passages) for passages in found)
    print(f"The answer is in the passages for {share:.1%} of {len(rows)} questions.")
    print(f"They have about {tokens:.0f} tokens a question.")
    return share >= LEAST_FOUND


def is_quick_enough(document: Attachment, rows: list[Row]) -> bool:
    long = document._replace(text="\n\n".join([document.text] * COPIES), page_starts=())
    started = time.perf_counter()
    index = Index([long])
    indexing_s = time.perf_counter() - started
    times_ms = []
    for row in rows:
        started = time.perf_counter()
        index.search([row["question"]], MOST_FOR_PASSAGES)
        times_ms.append(1000 * (time.perf_counter() - started))
    slow_ms = quantiles(times_ms, n=20)[-1]
    print(f"{len(long.text):,} characters are indexed in {indexing_s:.1f} s.")
    print(f"A search takes {fmean(times_ms):.1f} ms, and 19 in 20 take under {slow_ms:.1f} ms.")
    return indexing_s < MOST_INDEXING_S and slow_ms < MOST_SEARCH_MS


def evaluated(asked: list[tuple[str, str]], options: list[str]) -> dict[str, Any]:
    """Runs `abreast eval` on these questions and answers, and returns its summary."""
    with tempfile.TemporaryDirectory() as name:
        questions, instructions = Path(name, "questions.jsonl"), Path(name, "instructions.txt")
        rows = ({"prompt": text, "expected": answer, "check": "contains"} for text, answer in asked)
        questions.write_text("\n".join(map(json.dumps, rows)))
        instructions.write_text(INSTRUCTIONS)
        command = [str(ABREAST), "eval", str(questions), "--json", "--fresh"]
        command += ["--instructions", str(instructions), *options]
        for setting in (f"context_length={CONTEXT}", "temperature=0", "max_new_tokens=32"):
            command += ["--set", setting]
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    summary: dict[str, Any] = json.loads(printed)["summary"][0]
    return summary


def score(path: Path, rows: list[Row], options: list[str]) -> None:
    paragraphs = read_document_file(path).text.split("\n\n")
    looked_up = [(row["question"], row["answer"]) for row in rows]
    handed = []
    for row in rows:
        right = Passage(path.name, None, paragraphs[int(row["paragraph"]) - 1])
        handed.append((ahead_of(row["question"], [right]), row["answer"]))
    for name, summary in (
        ("With passages", evaluated(looked_up, [*options, "--document", str(path)])),
        ("With the right paragraph", evaluated(handed, options)),
    ):
        print(f"{name}: {summary['passed']} of {summary['scored']} right.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--catalog")
    parser.add_argument("--sample", type=int, default=40, help="Questions for the model.")
    given = parser.parse_args()
    document = read_document_file(given.document)
    with given.questions.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    reached = [finds_enough(document, rows), is_quick_enough(document, rows)]
    if given.model:
        options = ["-m", given.model, *(["--catalog", given.catalog] if given.catalog else [])]
        score(given.document, rows[: given.sample], options)
    sys.exit(0 if all(reached) else "A goal was missed.")


if __name__ == "__main__":
    main()
