"""llama.cpp, built for this CPU. It decodes greedily, which is in its favour."""

from typing import Any

import llama_cpp
import numpy as np

from benchmarks.peers.serving import Answer, Timed, serve
from common import clock

SEQUENCE_TOKENS = 256


def load(spec: dict[str, Any]) -> Answer:
    llama_cpp.llama_backend_init()
    model = llama_cpp.llama_model_load_from_file(
        spec["file"].encode(), llama_cpp.llama_model_default_params()
    )
    settings = llama_cpp.llama_context_default_params()
    settings.n_seq_max = spec["max_batch"]
    settings.n_ctx = settings.n_batch = SEQUENCE_TOKENS * spec["max_batch"]
    settings.n_threads = settings.n_threads_batch = spec["threads"]
    context = llama_cpp.llama_init_from_model(model, settings)
    vocabulary = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
    batch = llama_cpp.llama_batch_init(settings.n_batch, 0, 1)

    def step(sequences: list[list[int]], position: int) -> list[list[int]]:
        """Feed each sequence its tokens, all in one batch, and pick the next of each."""
        batch.n_tokens, ends = 0, []
        for sequence, tokens in enumerate(sequences):
            for offset, token in enumerate(tokens):
                row = batch.n_tokens
                batch.token[row], batch.pos[row] = token, position + offset
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
                batch.logits[row] = offset == len(tokens) - 1
                batch.n_tokens += 1
            ends.append(batch.n_tokens - 1)
        assert llama_cpp.llama_decode(context, batch) == 0
        logits = (llama_cpp.llama_get_logits_ith(context, end) for end in ends)
        return [[int(np.ctypeslib.as_array(row, (vocabulary,)).argmax())] for row in logits]

    def answer(prompts: list[list[int]], limit: int) -> list[Timed]:
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), False)
        submitted = clock.now()
        tokens, first = step(prompts, 0), clock.now()
        for written in range(limit - 1):
            tokens = step(tokens, len(prompts[0]) + written)
        return [Timed(submitted, first, clock.now(), limit)] * len(prompts)

    return answer


if __name__ == "__main__":
    serve(load)
