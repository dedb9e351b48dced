"""The tokenizer inside a GGUF file, with as much of `tokenizers.Tokenizer` as prompts use."""

from pathlib import Path
from typing import NamedTuple

from tokenizers import AddedToken

from backends.llamacpp.worker.server import LlamaServer
from backends.llamacpp.worker.slots import Slots
from weights.gguf.described import CONTROL
from weights.gguf.header import read_header


class Encoded(NamedTuple):
    ids: list[int]


class FileTokenizer:
    def __init__(self, file: Path, slots: Slots[LlamaServer]) -> None:
        values, self._slots = read_header(file).values, slots
        self._tokens: list[str] = values["tokenizer.ggml.tokens"]
        types = enumerate(values.get("tokenizer.ggml.token_type", []))
        self._special = [number for number, kind in types if kind == CONTROL]
        self.puts_a_space_first = values.get("tokenizer.ggml.model") == "llama" and values.get(
            "tokenizer.ggml.add_space_prefix", True
        )

    def encode(self, text: str, add_special_tokens: bool = True) -> Encoded:
        body = {"content": text, "add_special": add_special_tokens, "parse_special": True}
        with self._slots.server() as server:
            return Encoded(server.post("/tokenize", body)["tokens"])

    def decode(self, ids: list[int]) -> str:
        with self._slots.server() as server:
            return str(server.post("/detokenize", {"tokens": ids})["content"])

    def token_to_id(self, token: str) -> int | None:
        return self._tokens.index(token) if token in self._tokens else None

    def id_to_token(self, number: int) -> str | None:
        return self._tokens[number] if number < len(self._tokens) else None

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {n: AddedToken(self._tokens[n], special=True) for n in self._special}

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        return len(self._tokens)

    def no_truncation(self) -> None:
        """It never truncates."""

    def no_padding(self) -> None:
        """It never pads."""
