"""A tokenizer's vocabulary, in a GGUF file. llama.cpp needs it only to spell out its answers."""

import json
import re

from gguf import GGUFWriter, TokenType

from backends.prompts.prompter import read_tokenizer
from weights.checkpoint import Checkpoint, Shape


def write_vocabulary(writer: GGUFWriter, checkpoint: Checkpoint, ends: list[int]) -> None:
    tokenizer, size = read_tokenizer(checkpoint), Shape.of(checkpoint.config).vocabulary
    added, described = tokenizer.get_added_tokens_decoder(), json.loads(tokenizer.to_str())
    of_bytes = "ByteLevel" in repr(described["decoder"])  # Otherwise it is SentencePiece's kind.

    def typed(number: int) -> tuple[str, TokenType]:
        if (text := tokenizer.id_to_token(number)) is None:  # Weights are padded to a round number.
            return f"[PAD{number}]", TokenType.UNUSED
        if number in added and added[number].special:
            return text, TokenType.CONTROL
        if not of_bytes and re.fullmatch("<0x[0-9A-F]{2}>", text):
            return text, TokenType.BYTE
        return text, TokenType.USER_DEFINED if number in added and of_bytes else TokenType.NORMAL

    texts, types = zip(*map(typed, range(size)), strict=True)
    writer.add_tokenizer_model("gpt2" if of_bytes else "llama")
    writer.add_tokenizer_pre("default")
    writer.add_token_list(texts)
    writer.add_token_types(list(map(int, types)))
    if of_bytes:  # It insists on a list of merges, and never tokenises with this file.
        writer.add_token_merges(["a b"])
    writer.add_eos_token_id(ends[0] if ends else size - 1)  # Or it takes a common token for one.
