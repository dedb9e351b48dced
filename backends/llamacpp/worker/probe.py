"""The engine's half of the self-check: what it expects after each token of the text."""

from typing import Any

from backends.llamacpp.worker.server import LlamaServer, private_folder
from backends.local.predictions import Likeliest
from backends.worker import channel

LISTED = 40


def _likeliest(server: LlamaServer, prompt: list[int], plain_token: int) -> Likeliest:
    # It reports nothing for a token that ends inside a character, so it has to write a plain one.
    # The chances that it lists are from before that bias.
    body = {"prompt": prompt, "n_predict": 1, "n_probs": LISTED}
    body |= {"samplers": ["top_k"], "top_k": 1, "logit_bias": [[plain_token, 1e4]]}
    answer = server.complete(body)
    try:
        listed = answer["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        return [(one["id"], max(one["logprob"], -100)) for one in listed]
    except (LookupError, TypeError):  # A broken file gives no numbers.
        return []


def probe(spec: dict[str, Any], parent: channel.Channel) -> list[Likeliest]:
    tokens, found = spec["tokens"], []
    with private_folder():
        server = LlamaServer(spec | {"max_batch": 1}, 2 * len(tokens))
        for end in range(spec["skipped"], len(tokens)):  # It reads only the last token of each.
            found.append(_likeliest(server, tokens[: end + 1], plain_token=tokens[2]))
            parent.progress(end, len(tokens))
    return found


if __name__ == "__main__":
    channel.run(probe)
