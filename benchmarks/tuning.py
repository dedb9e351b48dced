"""The tuned engine against itself with other environment variables, in one interleaved run.

python -m benchmarks.tuning 135m KMP_BLOCKTIME=200 "LD_PRELOAD= threads=1"
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace

from backends.dashinfer import runtime
from benchmarks.models import MODELS
from benchmarks.peers.race import abreast, child, entry_for, race

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument(
        "variants", nargs="*", help="NAME=VALUE pairs. Engine settings such as threads work too."
    )
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--many", action="store_true", help="Also measure eight users.")
    arguments = parser.parse_intermixed_args()
    with ExitStack() as stack:
        ours, spec = abreast(entry_for(arguments.model), stack)
        peers = []
        for variant in ["", *arguments.variants]:
            changes = dict(pair.split("=", 1) for pair in variant.split())
            engine = spec | {k: type(spec[k])(v) for k, v in changes.items() if k in spec}
            env = runtime.serving_environment() | changes
            name = variant or "bare tuned engine"
            peers.append(child(name, "bare", engine, env, stack, arguments.many))
        race([*peers, ours if arguments.many else replace(ours, users=(1,))], arguments.rounds)
