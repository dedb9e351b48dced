"""From chat messages to a prompt: its text, and the token ids that fit a context."""

import re
import uuid
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from tokenizers import Tokenizer

from backends.contract import ChatMessage
from backends.prompts.rendering import Template
from common.errors import BadRequest
from weights.chat_template import can_switch_thinking, format_for
from weights.checkpoint import Checkpoint, damaged, read_json

# No token is longer, so a longer text is refused without the cost of tokenising it.
MAX_CHARACTERS_PER_TOKEN = 256
# A long text is first counted a slice at a time. Each cut may add a few tokens.
SLICE, TOKENS_PER_CUT = 32_768, 16
# DashInfer writes at least two tokens. Both local backends keep the same limit.
MIN_ANSWER_ROOM = 2
# Between pieces that are tokenised apart. A piece that begins with `_ID` is one token's id.
_SEAM, _ID = f"\ue000{uuid.uuid4().hex}", f"\ue001{uuid.uuid4().hex}"
_CONTROL = r"<\|\w+\|>|</?s>|<reserved_\d+>"  # What looks like a special token.
_JOINER = "\u2060"


@dataclass(frozen=True)
class EncodedPrompt:
    ids: list[int]
    text: str
    dropped_messages: int


def read_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    file = checkpoint.folder / "tokenizer.json"
    try:
        return Tokenizer.from_file(str(file))
    except Exception:  # The library raises nothing narrower.
        raise damaged(file) from None


def named_tokens(folder: Path) -> dict[str, str]:
    """Returns the texts of the tokens that a tokenizer names, such as `eos_token`."""
    names = ("special_tokens_map.json", "tokenizer_config.json")
    settings = {key: value for name in names for key, value in read_json(folder / name).items()}
    return {
        key: value["content"] if isinstance(value, dict) else value
        for key, value in settings.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }


class Formatter:
    """Does what transformers' `apply_chat_template` does, without the cost of importing it."""

    def __init__(
        self, folder: Path | None, tokenizer: Tokenizer | None, chat_format: str | None = None
    ) -> None:
        self.format, self._tokenizer = format_for(chat_format, folder), tokenizer
        self.can_switch_thinking = can_switch_thinking(self.format)
        self._template = Template(self.format.template)
        self.named_tokens = named_tokens(folder) if folder else {}
        added = tokenizer.get_added_tokens_decoder().values() if tokenizer else ()
        special = "|".join(re.escape(token.content) for token in added if token.special)
        self._special = re.compile((special or "(?!)") if tokenizer else _CONTROL)

    def for_a_server(self, messages: list[ChatMessage], thinking: bool | None) -> str:
        """It tokenises the text itself, and puts its tokenizer's opening tokens first."""
        text = self._readable(self._render(messages, thinking, seam=_JOINER))
        if self._tokenizer is None:
            return text.removeprefix("<s>")
        return text.removeprefix("".join(self._tokenizer.encode("").tokens))

    def _render(self, messages: list[ChatMessage], thinking: bool | None, seam: str = _SEAM) -> str:
        # A seam inside a typed "<|im_end|>" keeps it text, where it would have ended the turn.
        def split(found: re.Match[str]) -> str:
            return found[0][0] + seam + found[0][1:]

        return self._template.render(
            [{**m, "content": self._special.sub(split, m["content"])} for m in messages],
            add_generation_prompt=True,
            default_system=self.format.default_system,
            token=self._token,
            **({} if thinking is None else {"enable_thinking": thinking}),
            **self.named_tokens,
        )

    def _token(self, named: str | int, fallback: str = "") -> str:
        known = self._tokenizer
        number = known.token_to_id(named) if known and isinstance(named, str) else named
        if known and isinstance(number, int) and known.id_to_token(number):
            return f"{_SEAM}{_ID}{number}{_SEAM}"
        return fallback or str(named)

    def _readable(self, rendered: str) -> str:
        def text_of(piece: str) -> str:
            if self._tokenizer and piece.startswith(_ID):
                return str(self._tokenizer.id_to_token(int(piece.removeprefix(_ID))))
            return piece

        return "".join(map(text_of, rendered.split(_SEAM)))


class Prompter(Formatter):
    """For a local engine, which takes token ids."""

    def __init__(
        self, checkpoint: Checkpoint, tokenizer: Tokenizer, chat_format: str | None = None
    ) -> None:
        super().__init__(checkpoint.folder, tokenizer, chat_format)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        ends = (self.named_tokens.get("eos_token", ""), *self.format.ends)
        ids = {end: tokenizer.token_to_id(end) for end in ends}
        self.end_tokens = checkpoint.end_tokens() | {n for n in ids.values() if n is not None}
        self.end_texts = tuple(end for end in self.format.ends if ids[end] is None)
        self._opening: list[int] = tokenizer.encode("").ids if self.format.tokenizer_opens else []

    def encode(self, messages: list[ChatMessage], thinking: bool | None = None) -> list[int]:
        return self._tokens(self._render(messages, thinking))

    def end_of_turn(self) -> int | None:
        """Returns the special token that the chat format puts right after an answer, if any."""
        answer = uuid.uuid4().hex
        turns: list[ChatMessage] = [
            {"role": "user", "content": "Hello"},
            {"role": "assistant", "content": answer},
            {"role": "user", "content": "Thanks"},
        ]
        try:
            following = self._readable(self._render(turns, None)).partition(answer)[2].lstrip()
        except BadRequest:  # The template takes only one question.
            return None
        special = self._special.match(following)
        return self.tokenizer.token_to_id(special[0]) if special else None

    def fit(
        self,
        messages: list[ChatMessage],
        context: int,
        answer: int,
        thinking: bool | None = None,
        may_drop: bool = True,
    ) -> EncodedPrompt:
        """Drop the oldest turns until a fair answer has room. The system prompt stays."""
        first = 1 if messages[0]["role"] == "system" else 0
        later = range(first + 1, len(messages) if may_drop else 0)
        starts = [first, *(index for index in later if messages[index]["role"] == "user")]
        wanted = context - max(min(answer, context // 4), MIN_ANSWER_ROOM)
        encoded: dict[int, EncodedPrompt | None] = {}

        def prompt_from(start: int) -> EncodedPrompt | None:
            if start not in encoded:
                text = self._render(messages[:first] + messages[start:], thinking)
                encoded[start] = None
                if not self._far_too_long(text, context):
                    encoded[start] = EncodedPrompt(
                        self._tokens(text), self._readable(text), start - first
                    )
            return encoded[start]

        def fits(start: int) -> bool:
            prompt = prompt_from(start)
            return prompt is not None and len(prompt.ids) <= wanted

        start = first if fits(first) else starts[bisect_left(starts[:-1], True, key=fits)]
        prompt = prompt_from(start)
        if prompt is None or len(prompt.ids) > context - MIN_ANSWER_ROOM:
            raise _too_long(prompt, context)
        return prompt

    def _far_too_long(self, rendered: str, context: int) -> bool:
        """Found at a cost that grows with the context, and not with the text."""
        if len(rendered) <= max(SLICE, 4 * context):
            return False
        if len(rendered) > context * MAX_CHARACTERS_PER_TOKEN:
            return True
        text = self._readable(rendered)
        slices = (text[start : start + SLICE] for start in range(0, len(text), SLICE))
        counts = (len(self.tokenizer.encode(one)) - TOKENS_PER_CUT for one in slices)
        return any(so_far > context for so_far in accumulate(counts))

    def _tokens(self, text: str) -> list[int]:
        ids = list(self._opening)
        for piece in text.split(_SEAM):
            if piece.startswith(_ID):
                ids.append(int(piece.removeprefix(_ID)))
            else:
                ids += self.tokenizer.encode(piece, add_special_tokens=False).ids
        return ids


def _too_long(prompt: EncodedPrompt | None, context: int) -> BadRequest:
    return BadRequest(
        "The prompt has {count} tokens, and the limit is {limit} "
        "(engine.context_length is {context}). Shorten it, or raise context_length.",
        count=len(prompt.ids) if prompt else f">{context}",
        limit=context - MIN_ANSWER_ROOM,
        context=context,
    )
