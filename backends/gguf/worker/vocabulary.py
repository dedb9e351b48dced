"""A checkpoint's tokenizer and chat template, in a GGUF file that can stand alone."""

import json
import re
from contextlib import suppress
from typing import Any

from gguf import GGUFWriter, Keys, TokenType
from tokenizers import Tokenizer

from backends.prompts.prompter import Prompter, named_tokens, read_tokenizer
from common.errors import UserError
from weights.chat_template import own_template
from weights.checkpoint import Checkpoint, Shape

# llama.cpp's name for each way to split a text into words, by a piece of the tokenizer's own rules
# that tells it from the others. The pieces are looked for as plain text, and in this order.
SPLITTERS = {
    r"[\p{L}\p{M}]+|\p{N}|": "qwen35",
    r"\p{L}+|\p{N}{1,3}|": "llama-bpe",
    r"\p{L}+|\p{N}|": "qwen2",
    r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}|": "tekken",
    "Digits": "smollm",
}


def write_vocabulary(writer: GGUFWriter, checkpoint: Checkpoint) -> None:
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
    writer.add_tokenizer_pre(_splitter(described))
    writer.add_token_list(texts)
    writer.add_token_types(list(map(int, types)))
    if of_bytes:  # It insists on at least one merge.
        merges = described["model"].get("merges") or [("a", "b")]
        writer.add_token_merges([" ".join(pair) for pair in merges])
    else:  # SentencePiece numbers its tokens in the order in which it prefers them.
        writer.add_token_scores([-float(number) for number in range(size)])
    # llama.cpp only comes near to some tokenizers. With this, Abreast has the very same one.
    writer.add_string(Keys.Tokenizer.HF_JSON, tokenizer.to_str())
    if template := own_template(checkpoint.folder):
        writer.add_chat_template(template)
    _write_special_tokens(writer, checkpoint, tokenizer, size)


def _splitter(described: dict[str, Any]) -> str:
    rules = json.dumps(described["pre_tokenizer"]).replace("\\\\", "\\")
    return next((name for piece, name in SPLITTERS.items() if piece in rules), "default")


def _write_special_tokens(
    writer: GGUFWriter, checkpoint: Checkpoint, tokenizer: Tokenizer, size: int
) -> None:
    named = named_tokens(checkpoint.folder)
    start, end = (tokenizer.token_to_id(named.get(f"{n}_token", "")) for n in ("bos", "eos"))
    writer.add_add_bos_token(start is not None and tokenizer.encode("").ids[:1] == [start])
    if start is not None and start < size:
        writer.add_bos_token_id(start)
    if end is None or end >= size:  # Given none, llama.cpp takes a common token for one.
        end = min(checkpoint.end_tokens(), default=size - 1)
    writer.add_eos_token_id(end)
    turn_end = None
    with suppress(UserError):  # It has no usable template, and runs with an entry's chat_format.
        turn_end = Prompter(checkpoint, tokenizer).end_of_turn()
    # Given none, it takes any token that looks like an ending, such as <|endoftext|>.
    writer.add_eot_token_id(turn_end if turn_end is not None and turn_end < size else end)
