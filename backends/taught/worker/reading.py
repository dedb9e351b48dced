"""Running a model over texts, for its hidden states."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from tokenizers import normalizers
from torch.nn.utils import parametrize

from backends.taught.sizes import TOKENS_AT_ONCE
from backends.taught.words import Span, word_spans
from backends.taught.worker.states import Array, States, similar_lengths, unit_length
from backends.worker.pretrained import load_pretrained
from common.errors import UserError
from common.jobs import Job
from weights.pooling import Pooling

# A chat model's last state is about the next word, so it is asked for one that sums the text up.
BEFORE_THE_TEXT, AFTER_THE_TEXT = 'Message: "', '"\nIn one word, this is about: "'
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # No tokenizer takes one.


class Window(NamedTuple):
    """A part of a text that the model reads at once."""

    text: int  # Its index.
    ids: list[int]  # With the tokens that go round every text.
    own: slice  # Of `ids`. The rest of the text's tokens are context, and another window's own.


class _Widened(torch.nn.Module):
    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight.float()


def _compute_in_float32(model: Any) -> None:
    """Leaves the large matrices as they are stored, and widens each only while it is used."""
    for module in list(model.modules()):
        is_large = isinstance(module, torch.nn.Linear | torch.nn.Embedding)
        for name, parameter in list(module.named_parameters(recurse=False)):
            if parameter.dtype == torch.float32:
                continue
            if not is_large or name != "weight":
                parameter.data = parameter.data.float()
            elif isinstance(module, torch.nn.Linear):
                parametrize.register_parametrization(module, name, _Widened(), unsafe=True)
            else:
                module.register_forward_hook(lambda _module, _ids, vectors: vectors.float())


class Reader:
    def __init__(self, spec: dict[str, Any]) -> None:
        self._pooling = pooling = Pooling(**spec["pooling"])
        self._tokenizer = self._load_tokenizer(spec)
        kind = (
            transformers.AutoModelForCausalLM if pooling.is_chat_model else transformers.AutoModel
        )
        self._model = load_pretrained(kind, spec, dtype="auto").base_model.eval()
        _compute_in_float32(self._model)
        self._before, self._after = self._tokens_round_a_text()
        self._job = Job()
        for module in self._model.modules():  # A cancel acts between layers.
            if type(module).__name__ in (self._model._no_split_modules or ()):
                module.register_forward_pre_hook(lambda *_: self._job.check())

    def _load_tokenizer(self, spec: dict[str, Any]) -> Any:
        loaded = load_pretrained(transformers.AutoTokenizer, spec)
        if (tokenizer := getattr(loaded, "backend_tokenizer", None)) is None:
            raise UserError("This model's tokenizer exists only as Python code. Pick another one.")
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # So that "[SEP]" in a text is only text.
        if self._pooling.lower_case:
            own = [tokenizer.normalizer] if tokenizer.normalizer else []
            tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own])
        return tokenizer

    def _tokens_round_a_text(self) -> tuple[list[int], list[int]]:
        sample = self._tokenizer.encode("a")
        inside = [place for place, part in enumerate(sample.sequence_ids) if part is not None]
        before, after = sample.ids[: inside[0]], sample.ids[inside[-1] + 1 :]
        if not self._pooling.is_chat_model:
            return before, after
        opening, closing = self._encoded([BEFORE_THE_TEXT, AFTER_THE_TEXT])
        return before + opening.ids, closing.ids

    def _encoded(self, texts: Sequence[str]) -> Any:
        whole = [_HALF_CHARACTER.sub("\ufffd", text) for text in texts]
        return self._tokenizer.encode_batch(whole, add_special_tokens=False)

    def read(self, texts: Sequence[str], with_words: bool, job: Job) -> list[States]:
        """Returns each text's features. A long text's are the mean of its windows'."""
        self._job = job
        encodings = self._encoded(texts)
        windows = [
            window
            for index, encoding in enumerate(encodings)
            for window in self._windows(index, encoding.ids)
        ]
        outputs: dict[int, tuple[Array, Array]] = {}
        for batch in similar_lengths([len(window.ids) for window in windows], TOKENS_AT_ONCE):
            job.check()
            outputs |= zip(batch, self._run([windows[i] for i in batch], with_words), strict=True)
        by_text: list[list[tuple[Array, Array]]] = [[] for _ in texts]
        for index, window in enumerate(windows):
            by_text[window.text].append(outputs.pop(index))
        states = []
        for text, encoding, parts in zip(texts, encodings, by_text, strict=True):
            whole = unit_length(np.mean([vector for vector, _ in parts], axis=0))
            tokens = np.concatenate([own for _, own in parts])
            words = _by_word(tokens, encoding.offsets, word_spans(text) if with_words else [])
            states.append(States(whole.astype(np.float16), words))
        return states

    def _windows(self, text: int, ids: list[int]) -> list[Window]:
        """Divides a text's tokens evenly, and gives each part some context on either side."""
        room = max(self._pooling.window - len(self._before) - len(self._after), 1)
        context = room // 8 if len(ids) > room else 0
        count = max(-(-len(ids) // (room - 2 * context)), 1)
        windows = []
        for number in range(count):
            start, end = len(ids) * number // count, len(ids) * (number + 1) // count
            leading = self._before + ids[max(start - context, 0) : start]
            whole = leading + ids[start : end + context] + self._after
            windows.append(
                Window(text, whole or [0], slice(len(leading), len(leading) + end - start))
            )
        return windows

    @torch.inference_mode()
    def _run(self, windows: list[Window], with_words: bool) -> list[tuple[Array, Array]]:
        """Returns each window's vector, and the states of its own tokens if they are wanted."""
        rows = [torch.tensor(window.ids) for window in windows]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]
        options = {"use_cache": False} if self._pooling.is_chat_model else {}
        output = self._model(
            input_ids=ids, attention_mask=mask.long(), output_hidden_states=with_words, **options
        )
        last = output.last_hidden_state.numpy()
        tokens = _token_states(output.hidden_states) if with_words else last[:, :0]
        return [
            (self._pooled(last[index, : len(window.ids)]), tokens[index, window.own].copy())
            for index, window in enumerate(windows)
        ]

    def _pooled(self, states: Array) -> Array:
        if self._pooling.is_chat_model:  # Its first state is huge, and the same for every text.
            states = states[1:]
        return np.concatenate([unit_length(_pool(states, mode)) for mode in self._pooling.modes])


def _pool(states: Array, mode: str) -> Any:
    match mode:
        case "cls":
            return states[0]
        case "lasttoken":
            return states[-1]
        case "max":
            return states.max(axis=0)
        case "weightedmean":
            return np.arange(1, len(states) + 1, dtype=np.float32) @ states
    return states.mean(axis=0)


def _token_states(layers: Sequence[torch.Tensor]) -> Array:
    """Returns two inner layers side by side. The last is more about the text than the token."""
    chosen = layers[len(layers) // 3], layers[2 * len(layers) // 3]
    return np.concatenate([unit_length(layer.numpy()) for layer in chosen], axis=-1)


def _by_word(tokens: Array, offsets: Sequence[Span], words: Sequence[Span]) -> Array:
    """Returns the mean state of the tokens that overlap each word."""
    means = np.zeros((len(words), tokens.shape[1]), np.float16)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    for index, (start, end) in enumerate(words):
        overlapping = tokens[bisect_right(ends, start) : bisect_left(starts, end)]
        if len(overlapping):  # A tokenizer drops some characters.
            means[index] = overlapping.mean(axis=0)
    return means
