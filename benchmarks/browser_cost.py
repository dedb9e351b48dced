"""Chat replies drawn by a Chromium on the same cores, against the bare tuned engine.

python -m benchmarks.browser_cost 135m --tokens-out 48
"""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from access.roles import User
from backends.dashinfer import runtime
from backends.prompts.exact_prompts import ExactPrompts
from backends.prompts.prompter import Prompter, read_tokenizer
from benchmarks.models import MODELS
from benchmarks.peers.race import (
    TOKENS_IN,
    TOKENS_OUT,
    Peer,
    abreast,
    child,
    entry_for,
    race,
    timed,
)
from benchmarks.peers.serving import Timed
from history.conversations import Conversations
from history.database import Database
from history.records import Record
from tests.browser import button, chromium, clear_chat, dashboard, open_page, send, settle, turn
from tests.checkpoints import write_catalog
from weights.checkpoint import Checkpoint


def in_a_browser(model: str, tokens_out: int, stack: ExitStack) -> Peer:
    home = Path(stack.enter_context(TemporaryDirectory()))
    forced = {"max_new_tokens": tokens_out, "ignore_eos": True}
    entry = entry_for(model).with_values({"generation": forced})
    catalog = write_catalog(home, {model: entry.given()})
    server = stack.enter_context(dashboard(catalog, ABREAST_HOME=str(home)))
    page = open_page(stack.enter_context(chromium()), server.url)
    checkpoint = Checkpoint(Path(entry.source["path"]))
    (prompt,) = ExactPrompts(Prompter(checkpoint, read_tokenizer(checkpoint)), 0).make(TOKENS_IN, 0)
    store = Conversations(Database(home / "history.sqlite3"))

    def finished() -> list[Record]:
        chats = store.latest(User(), 1)
        return [r for chat in chats for r in store.records(chat.id, User()) if r.finish_reason]

    def answer(_: int) -> list[Timed]:
        before = finished()
        send(page, prompt["content"])
        while (records := finished()) in (before, []):
            time.sleep(0.5)  # Playwright's own waiting would take CPU from the model.
        button(turn(page, 0), "Retry").wait_for()
        clear_chat(page)
        settle(page)
        time.sleep(1)
        return list(map(timed, records))

    return Peer("Abreast in a browser", answer, lambda: 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--tokens-out", type=int, default=TOKENS_OUT)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        spec = abreast(entry_for(arguments.model), stack)[1] | {"tokens_out": arguments.tokens_out}
        bare = child("bare tuned engine", "bare", spec, runtime.serving_environment(), stack, False)
        race([in_a_browser(arguments.model, arguments.tokens_out, stack), bare], arguments.rounds)
