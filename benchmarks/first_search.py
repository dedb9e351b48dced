"""From an empty cache to a verdict on three SmolLM2 sizes: python -m benchmarks.first_search

The speed need lies between 360M's on DashInfer and at 8 bits. Downloads are not timed.
"""

import argparse
import json
import math
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.models import smollm
from benchmarks.targets import Target, conclude
from common.folders import APP_FOLDER, cache_folder
from tests.asking import abreast
from tests.checkpoints import write_catalog

SIZES = ("135M", "360M", "1.7B")
QUESTIONS = APP_FOLDER / "compare" / "questions" / "starters" / "en.csv"


def speed_between(folder: Path, model: dict[str, object]) -> float:
    """Times the model as it is and at 8 bits, and returns a speed between the two."""
    eight_bit = model | {"backend": "llamacpp", "engine": {"precision": "q8_0"}}
    catalog = write_catalog(folder, {"original": model, "faster": eight_bit})
    grid = ("--input-tokens", 96, "--output-tokens", 64, "--users", 1, "--rounds", 3)
    done = abreast("bench", "-m", "original", "-m", "faster", *grid, "--json", "--catalog", catalog)
    paces = [row["decode_tokens_per_s"] for row in json.loads(done.stdout)["rows"]]
    print(f"360M writes {paces[0]:.1f} tokens/s on DashInfer, and {paces[1]:.1f} at 8 bits.")
    return math.sqrt(math.prod(paces))


def main(folder: Path, pass_rate: str) -> None:
    os.environ["ABREAST_HOME"] = str(folder)
    entries = {
        size: {"backend": "dashinfer", "source": {"path": str(smollm(size))}} for size in SIZES
    }
    speed = speed_between(folder, entries["360M"])
    cache = folder / "cache"
    cache.mkdir()
    (cache / "runtime").symlink_to(cache_folder("runtime"))  # That is a download too.
    os.environ["ABREAST_CACHE"] = str(cache)
    defaults = {"generation": {"temperature": 0, "max_new_tokens": 128}}
    catalog = write_catalog(folder, entries, defaults=defaults)
    started = perf_counter()
    flags = ("--search", "--min-speed", speed, "--min-pass-rate", pass_rate, "--json")
    models = (part for size in SIZES for part in ("-m", size))
    done = abreast("eval", QUESTIONS, *models, *flags, "--catalog", catalog)
    minutes = (perf_counter() - started) / 60
    printed = json.loads(done.stdout)
    for row in printed["summary"]:
        pace = f"{row['tokens_per_s'] or 0:.1f} tokens/s"
        print(f"{row['label']}: {row['passed']} of {row['scored']}, {pace}. {row['outcome']}")
    verdict = printed["verdict"]
    print(verdict["sentence"])
    is_an_alternative = verdict["model"] == "360M" and verdict["variant"] != "360M"
    conclude(
        [Target("Minutes", minutes, most=15), Target("A faster 360M wins", is_an_alternative, 1)]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pass-rate", default="45%", help="one that 135M misses")
    with TemporaryDirectory() as home:
        main(Path(home), parser.parse_args().pass_rate)
