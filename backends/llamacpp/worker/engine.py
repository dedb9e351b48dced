"""llama.cpp's answers, with each setting meaning what it means on the other engines."""

import math
import queue
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from backends.contract import GREEDY_BELOW, Request
from backends.events import Reused
from backends.llamacpp import memory
from backends.llamacpp.worker.grammar import grammar_for
from backends.llamacpp.worker.server import LlamaServer, private_folder, prompt_tail
from backends.llamacpp.worker.slots import Slots
from backends.llamacpp.worker.snapshots import Snapshots
from backends.llamacpp.worker.tokenizer import FileTokenizer
from backends.prompts.prompter import Prompter, read_tokenizer
from backends.worker import channel
from backends.worker.grammar import OPENING
from backends.worker.serving import RequestLoop
from backends.worker.steps import Engine, Step, Steps
from backends.worker.text import BROKEN
from catalog.settings import Generation
from common import clock
from common.errors import UserError
from common.jobs import Job
from weights.architecture import LinearAttention
from weights.checkpoint import Checkpoint, Shape

RANDOM_SEED = 2**32 - 1  # Its seeds have 32 bits, and the largest means a random one.
SPARE_TOKENS = 256  # A cancelled request holds its tokens for a batch longer, as a guess does.

Received = list[tuple[float, dict[str, Any]]]  # Chunks, each with the time that it came.


def sampling(settings: Generation, tokens: int) -> dict[str, Any]:
    """Its own defaults add min-p, forget all but 64 tokens, and take top-p before temperature."""
    greedy = settings.temperature < GREEDY_BELOW
    return {
        "samplers": ["penalties", "top_k", "temperature", "top_p"],
        "repeat_last_n": tokens,
        "repeat_penalty": settings.repetition_penalty,
        "presence_penalty": settings.presence_penalty,
        "frequency_penalty": 0,
        "top_k": 1 if greedy else min(settings.top_k, 2**30),
        "temperature": 1 if greedy else settings.temperature,
        "top_p": settings.top_p,
        "mirostat": 0,  # A file may ask for it.
        "seed": (settings.seed or 0) % RANDOM_SEED,
        "ignore_eos": settings.ignore_eos,
    }


def _ending_at(token: int, grammar: str) -> str:
    """Makes a forced answer end at this token.

    llama.cpp allows only the file's end-of-turn token there. Published files seldom name one, and
    with the wrong one a model cannot stop at "1" where "10" is a choice too.
    """
    return grammar.replace(OPENING, f"{OPENING}answer <[{token}]>\nanswer: ", 1)


class LlamaCppEngine(Engine):
    def __init__(
        self,
        slots: Slots[LlamaServer],
        prompter: Prompter,
        spec: dict[str, Any],
        puts_a_space_first: bool,
    ) -> None:
        config = Checkpoint(Path(spec["checkpoint"])).config
        self._slots, self.vocabulary = slots, Shape.of(config).vocabulary
        self._ends, self._turn_end = prompter.end_tokens, prompter.end_of_turn()
        self._puts_a_space_first = puts_a_space_first
        self._snapshots: Snapshots | None = None
        if LinearAttention.of(config):
            self._snapshots = Snapshots(self._turn_end, prompt_tail(spec))

    def reserve(self, tokens: int, keep_prompts: bool) -> None:
        self._slots.reserve(tokens)
        if not keep_prompts:
            self._slots.empty_free_ones(LlamaServer.erase)

    def write(self, prompt: list[int], limit: int, request: Request, job: Job) -> Steps:
        body = sampling(request.generation, len(prompt) + limit)
        body |= {"prompt": prompt, "n_predict": limit, "cache_prompt": not request.measuring}
        # It hears of a cancel only when it sends a chunk, so it is to send one after each batch.
        body |= {"stream": True, "return_progress": True}
        body |= {"timings_per_token": True, "verbose": True}  # For the count, and the last id.
        ends = set() if request.generation.ignore_eos else self._ends
        if request.generation.form:
            body["grammar"] = grammar_for(request.generation)
            if self._turn_end is not None:
                body["grammar"] = _ending_at(self._turn_end, body["grammar"])
                ends = ends | {self._turn_end}
        inbox, asking = queue.SimpleQueue[Received | None](), Job()
        asking.start(partial(self._ask, body, inbox))
        written, any_text = 0, False
        try:
            with job.on_cancel(partial(inbox.put, None)):
                for at, chunk in chain.from_iterable(iter(inbox.get, None)):
                    if "choices" not in chunk:
                        raise _failure(chunk)
                    choice, timings = chunk["choices"][0], chunk["timings"]
                    last = chunk["__verbose"]["tokens"][-1:] if not choice["finish_reason"] else []
                    ended = choice["finish_reason"] == "stop" or bool(ends.intersection(last))
                    text = "" if ended else choice["text"].replace(BROKEN, "")
                    if self._puts_a_space_first and not any_text:
                        text, any_text = text.removeprefix(" "), bool(text)
                    if not written:
                        yield Reused(timings["cache_n"])
                    if not written and timings["predicted_n"] > 1:
                        # It sends nothing for a token that ends inside a character.
                        yield Step(at - timings["predicted_ms"] / 1000, written := 1, "")
                    yield Step(at, timings["predicted_n"] - written, text, ended)
                    written = timings["predicted_n"]
        finally:
            asking.cancel()
            if not job.cancelled:  # It ends at its next token. What follows can then have its slot.
                asking.wait()
        if asking.error:
            raise asking.error

    def _ask(
        self, body: dict[str, Any], inbox: queue.SimpleQueue[Received | None], asking: Job
    ) -> None:
        """In a thread of its own, so that Stop need not wait for the end of a batch."""
        gathered: Received = []
        passed_at = -math.inf
        reused: int | None = None

        def on_chunk(chunk: dict[str, Any]) -> bool:
            nonlocal gathered, passed_at
            if "prompt_progress" not in chunk:
                if reused is not None and "timings" in chunk:
                    chunk["timings"]["cache_n"] = reused
                gathered.append((clock.now(), chunk))
                if clock.now() - passed_at > channel.GATHER_S:
                    inbox.put(gathered)
                    gathered, passed_at = [], clock.now()
            return asking.cancelled

        try:
            with self._slots.take(body["prompt"], body["n_predict"], asking) as (server, slot):
                reused = self._read_the_beginning(server, slot, body, asking)
                if not asking.cancelled:
                    server.complete(body | {"id_slot": slot}, on_chunk)
        except Exception as error:
            asking.error = error
        finally:
            inbox.put(gathered)
            inbox.put(None)

    def _read_the_beginning(
        self, server: LlamaServer, slot: int, body: dict[str, Any], asking: Job
    ) -> int | None:
        """Has a recurrent model read a part of the prompt first, if that will help later prompts.

        It then returns how many tokens were kept from earlier requests.
        """
        if not (self._snapshots and body["cache_prompt"]):
            return None
        first = self._snapshots.first_request(body["prompt"], slot)
        if not first:
            return None
        reused = 0

        def on_chunk(chunk: dict[str, Any]) -> bool:
            nonlocal reused
            reused = chunk.get("prompt_progress", {}).get("cache", reused)
            return asking.cancelled

        streamed = {"id_slot": slot, "n_predict": 1, "stream": True, "return_progress": True}
        server.complete(first | streamed, on_chunk)
        return reused


def _failure(chunk: dict[str, Any]) -> UserError:
    return UserError(
        "llama.cpp refused the work ({detail}). Try again, or use another backend.",
        detail=str(chunk.get("error", chunk).get("message"))[:200],
    )


def serve(spec: dict[str, Any], parent: channel.Channel) -> NoReturn:
    checkpoint = Checkpoint(Path(spec["checkpoint"]))
    context, batch = spec["context_length"], spec["max_batch"]
    pool = memory.first_pool(checkpoint.config, spec["precision"], context, batch)
    with private_folder():
        slots = Slots(
            lambda size: LlamaServer(spec, size + SPARE_TOKENS), batch, pool, context * batch
        )
        tokenizer: Any
        if checkpoint.has("tokenizer.json"):
            tokenizer = read_tokenizer(checkpoint)
            spaced = tokenizer.encode("a", add_special_tokens=False).tokens[0].startswith("▁")
        else:
            tokenizer = FileTokenizer(Path(spec["file"]), slots)
            spaced = tokenizer.puts_a_space_first
        prompter = Prompter(checkpoint, tokenizer, spec["chat_format"])
        engine = LlamaCppEngine(slots, prompter, spec, spaced)
        RequestLoop(engine, prompter, spec, parent).serve()


if __name__ == "__main__":
    channel.run(serve)
