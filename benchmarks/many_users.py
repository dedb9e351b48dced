"""Whether the client keeps up with a server of known pace: python -m benchmarks.many_users"""

import multiprocessing
import os
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from compare.speed.cells import Limits, cells_of
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from tests.servers import OpenAi, delta, usage

STEP_S, TOKENS = 0.02, 128


class Steady(OpenAi):
    """One token every step, for any number of users."""

    def answer(self, body):
        count = body["max_tokens"]
        return [*[delta(content=" a")] * count, delta("length"), usage(128, count), "[DONE]"]


def serve(urls: "multiprocessing.Queue[str]") -> None:
    server = Steady()
    server.step_s = STEP_S
    urls.put(server.url)
    time.sleep(3600)


if __name__ == "__main__":
    urls: "multiprocessing.Queue[str]" = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[urls], daemon=True).start()
    with TemporaryDirectory() as home:
        os.environ["ABREAST_HOME"] = home
        catalog = write_catalog(Path(home), {"m": {"backend": "openai", "url": urls.get()}})
        with closing(Workspace(catalog)) as workspace:
            plan = Plan(("m",), Grid((128,), (TOKENS,), (1, 64), rounds=5))
            test = workspace.runner.start(workspace.speed_tests.prepare(plan, workspace.catalog()))
            test.job.wait()
    for row in (cell.row(Limits()) for cell in cells_of(test.result)):
        print(
            f"users: {row['users']}, errors: {row['errors']}, "
            f"first token {row['ttft_p50_s']:.3f} s (p95 {row['ttft_p95_s']:.3f}; true {STEP_S}), "
            f"each {row['decode_tokens_per_s']:.1f} tokens/s (true {1 / STEP_S:.0f}), "
            f"in all {row['output_tokens_per_s']:.0f} (true {row['users'] / STEP_S:.0f})"
        )
