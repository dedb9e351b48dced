"""GuideLLM against `abreast serve`, in turns with `abreast bench`, on SmolLM2-135M.

Install GuideLLM 0.8 anywhere, then: python -m benchmarks.against_guidellm PATH/TO/guidellm
"""

import argparse
import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.peers.race import entry_for
from tests.browser import ABREAST, free_port
from tests.checkpoints import write_catalog

WORDS_IN, TOKENS_OUT, REQUESTS = 128, 128, 8


def guidellm(program: str, port: int, tokenizer: str, scratch: Path) -> tuple[int, float, float]:
    """The prompt's length as the server counted it, the median first token, and the throughput."""
    options = {
        "backend": f"kind=openai_http,target=http://127.0.0.1:{port},model=m",
        "profile": "kind=synchronous",
        "constraint": f"kind=max_requests,count={REQUESTS}",
        "tokenizer": f"kind=huggingface_auto,model={tokenizer}",
        "data": f"kind=synthetic_text,prompt_tokens={WORDS_IN},output_tokens={TOKENS_OUT}",
        "output": f"kind=json,path={scratch / 'guidellm.json'}",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([program, "run", *flags, "--disable-console"], check=True, cwd=scratch)
    found = json.loads((scratch / "guidellm.json").read_bytes())["benchmarks"][0]["metrics"]
    return (
        round(found["prompt_token_count"]["successful"]["median"]),
        found["time_to_first_token_ms"]["successful"]["median"] / 1000,
        found["output_tokens_per_second"]["successful"]["mean"],
    )


def bench(tokens_in: int) -> tuple[float, float]:
    grid = {"input-tokens": tokens_in, "output-tokens": TOKENS_OUT, "users": 1, "rounds": REQUESTS}
    command = [ABREAST, "bench", "-m", "m", "--json", *(f"--{k}={v}" for k, v in grid.items())]
    (row,) = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["rows"]
    return row["ttft_p50_s"], row["output_tokens_per_s"]


def compare(program: str, port: int, tokenizer: str, scratch: Path, rounds: int) -> None:
    pairs = defaultdict(list)
    guidellm(program, port, tokenizer, scratch)  # Its first request waits for the load.
    for _ in range(rounds):
        tokens_in, *theirs = guidellm(program, port, tokenizer, scratch)
        for figure, *pair in zip(
            ("first token, s", "tokens/s"), theirs, bench(tokens_in), strict=True
        ):
            pairs[figure].append(pair)
            print(
                f"{tokens_in} in, {figure}: GuideLLM {pair[0]:.3f}, Abreast {pair[1]:.3f}",
                flush=True,
            )
    for figure, both in pairs.items():
        print(f"{figure}: GuideLLM's is {median(a / b for a, b in both):.3f}x Abreast's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--rounds", type=int, default=5)
    arguments, entry, port = parser.parse_args(), entry_for("135m", context_length=512), free_port()
    with TemporaryDirectory() as home:
        catalog = write_catalog(Path(home), {"m": entry.given()})
        os.environ |= {"ABREAST_HOME": home, "ABREAST_CATALOG": str(catalog)}
        with subprocess.Popen([ABREAST, "serve", f"--port={port}"]) as server:
            try:
                compare(arguments.program, port, entry.source["path"], Path(home), arguments.rounds)
            finally:
                server.terminate()
