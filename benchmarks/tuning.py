"""The tuned engine against itself with other environment variables, in one interleaved run.

python -m benchmarks.tuning 135m KMP_BLOCKTIME=200 "LD_PRELOAD= threads=1"
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace

from backends.dashinfer import runtime
from benchmarks.models import MODELS
from benchmarks.peers.race import abreast, child, entry_for, race


def main(model: str, variants: list[str], rounds: int, many_users: bool) -> None:
    """Races Abreast, its bare engine, and that engine again with each variant's changes."""
    with ExitStack() as stack:
        through_abreast, spec = abreast(entry_for(model), stack)
        if not many_users:
            through_abreast = replace(through_abreast, users=(1,))
        peers = []
        for variant in ["", *variants]:
            changes = dict(pair.split("=", 1) for pair in variant.split())
            engine_changes = {
                name: type(spec[name])(text) for name, text in changes.items() if name in spec
            }
            environment = runtime.serving_environment() | changes
            name = variant or "bare tuned engine"
            peers.append(child(name, "bare", spec | engine_changes, environment, stack, many_users))
        race([*peers, through_abreast], rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument(
        "variants", nargs="*", help="NAME=VALUE pairs. Engine settings such as threads work too."
    )
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--many", action="store_true", help="Also measure eight users.")
    arguments = parser.parse_intermixed_args()
    main(arguments.model, arguments.variants, arguments.rounds, arguments.many)
