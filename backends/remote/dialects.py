"""Where OpenAI-compatible servers differ. A name of None means that it has no such parameter."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    length: str = "max_tokens"
    top_k_off: int | None = -1  # None where there is no top-k.
    repetition: str | None = "repetition_penalty"
    most_repetition: float = 5
    ignore_eos: bool = True
    thinking: bool = True  # Through `chat_template_kwargs`.
    most_stops: int = 16
    no_prefix_cache: str | None = None  # The parameter that a benchmark sets to false.
    cautious: bool = False  # It may refuse what it does not know, so send only what was changed.


UNKNOWN = Dialect(most_stops=4, cautious=True)
DIALECTS = {
    "vllm": Dialect(),
    "ray": Dialect(),
    "sglang": Dialect(most_repetition=2),
    "llama.cpp": Dialect(top_k_off=0, repetition="repeat_penalty", no_prefix_cache="cache_prompt"),
    "ollama": Dialect(top_k_off=None, repetition=None, ignore_eos=False, thinking=False),
    "openai": Dialect(
        "max_completion_tokens", None, None, ignore_eos=False, thinking=False, most_stops=4
    ),
    "abreast": Dialect(top_k_off=0),
}
# By `owned_by` in the server's list of models.
OWNERS = {name: name for name in ("vllm", "sglang", "openai", "abreast")}
OWNERS |= {"llamacpp": "llama.cpp", "library": "ollama"}
