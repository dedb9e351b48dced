"""Each setting, defined once: type, range, default, label and plain explanation."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, FailFast, Field
from pydantic.fields import FieldInfo

from catalog.answer_forms import FORMS, MAX_CHOICES, listed_choices, schema_text
from catalog.invalid import Invalid, whole_characters
from common.i18n import Message, msg

MAX_CPU_NUMBER = 4095
MAX_SEED = 2**53 - 1  # The largest whole number that a browser holds exactly.


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def given(self) -> dict[str, Any]:
        """The values that someone wrote, without the built-in defaults."""
        return self.model_dump(exclude_unset=True)


def setting(
    default: Any, label: str, explanation: str, higher: str = "", lower: str = "", **rules: Any
) -> Any:
    """`higher` and `lower` say what raising and lowering it does."""
    effects: dict[str, Any] = {"higher": higher, "lower": lower} if higher else {}
    return Field(default, title=label, description=explanation, json_schema_extra=effects, **rules)


def effects(field: FieldInfo) -> dict[str, Message]:
    written = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    return {direction: msg(str(text)) for direction, text in written.items()}


def limits(field: FieldInfo) -> tuple[Any, Any]:
    found = ((key, rule) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key))
    bounds = {key: getattr(rule, key) for key, rule in found}
    return bounds.get("ge"), bounds.get("le")


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _threads(value: object) -> object:
    text = str(value).strip().lower()
    if text == "auto":
        return text
    if re.fullmatch(r"\d{1,4}", text) and 1 <= int(text) <= 1024:
        return int(text)
    raise Invalid("Write auto, or a whole number from 1 to 1024.")


def _cpus(value: object) -> object:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    cpus: set[int] = set()
    for part in text.split(",") if text else []:
        span = re.fullmatch(r"\s*(\d{1,4})\s*(?:-\s*(\d{1,4})\s*)?", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) <= MAX_CPU_NUMBER:
            raise Invalid("Write CPU numbers and ranges, such as 0-7,16.")
        cpus.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(cpus)


AnyCase = BeforeValidator(_lower)
Text = Annotated[str, AfterValidator(whole_characters)]
ShortText = Annotated[str, Field(min_length=1, max_length=200)]


class Generation(Section):
    """How an answer is written. A change applies to the next reply, and reloads nothing."""

    max_new_tokens: int = setting(
        512,
        "Answer length",
        "The most tokens in one answer. A token is about three quarters of an English word, or "
        "one Chinese character.",
        higher="Long answers can finish, and take longer.",
        lower="Answers are cut off sooner.",
        ge=1,
        le=1_048_576,
    )
    temperature: float = setting(
        0.7,
        "Temperature",
        "How adventurous the wording is. At 0 the model always picks the likeliest word.",
        higher="More variety, and more mistakes.",
        lower="Steadier and more predictable answers.",
        ge=0,
        le=2,
    )
    top_p: float = setting(
        1.0,
        "Top-p",
        "Choose only among the likeliest words that together reach this probability. 1 turns it"
        " off.",
        higher="Rarer words get a chance.",
        lower="The wording is more focused.",
        ge=0.01,
        le=1,
    )
    top_k: int = setting(
        50,
        "Top-k",
        "Choose only among this many of the likeliest words. 0 turns it off, which is slower.",
        higher="Rarer words get a chance.",
        lower="The wording is more focused.",
        ge=0,
    )
    repetition_penalty: float = setting(
        1.0,
        "Repetition penalty",
        "Above 1, words that are already in the conversation become less likely. 1 turns it off.",
        higher="Fewer repeats, though too much spoils the grammar.",
        lower="The model repeats itself more readily.",
        ge=0.1,
        le=5,
    )
    presence_penalty: float = setting(
        0.0,
        "Presence penalty",
        "Above 0, a word that is already in the conversation loses a fixed amount.",
        higher="The model moves on to new topics.",
        lower="The model stays with the same words.",
        ge=-2,
        le=2,
    )
    frequency_penalty: float = setting(
        0.0,
        "Frequency penalty",
        "Above 0, a word loses more each time that the answer uses it.",
        higher="Much-used words are avoided.",
        lower="The model repeats itself more readily.",
        ge=-2,
        le=2,
    )
    seed: int | None = setting(
        None,
        "Seed",
        "The same seed, settings and question give the same answer. "
        "Left empty, each reply draws a new one.",
        ge=0,
        le=MAX_SEED,
    )
    stop: Annotated[tuple[ShortText, ...], FailFast(), BeforeValidator(_as_list)] = setting(
        (),
        "Stop texts",
        "The answer ends just before the first of these texts.",
        max_length=16,
    )
    ignore_eos: bool = setting(
        False,
        "Always write to full length",
        "Keep writing after the model has finished. This is for measuring speed.",
    )
    thinking: bool | None = setting(
        None,
        "Reasoning",
        "Whether a model that can reason does so before it answers. Left empty, the model decides.",
    )
    choices: Annotated[tuple[ShortText, ...], FailFast(), BeforeValidator(listed_choices)] = (
        setting(
            (),
            "The answer is one of",
            "The model can write nothing but one of these texts. It does not see the list, so name "
            "them in the prompt too.",
            max_length=MAX_CHOICES,
        )
    )
    json_schema: Annotated[str | None, BeforeValidator(schema_text)] = setting(
        None,
        "The answer follows this schema",
        "The model can write nothing but JSON that fits this JSON Schema. It does not see the "
        "schema, so describe the fields in the prompt too.",
    )

    @property
    def form(self) -> str | None:
        """The setting that forces the answer, if any. A schema goes before choices."""
        return "json_schema" if self.json_schema else "choices" if self.choices else None

    @property
    def longest_answer(self) -> int:
        """The most tokens that an answer can take, which is few if it is one of some choices."""
        if self.form != "choices":
            return self.max_new_tokens
        # No token is shorter than a byte. One more ends the turn, and one may be a leading space.
        longest_choice = max(len(choice.encode(errors="replace")) for choice in self.choices)
        return min(self.max_new_tokens, longest_choice + 2)

    def in_force(self) -> "Generation":
        """Without what would break a forced answer, or be passed over for it."""
        unheeded = {"stop": (), "ignore_eos": False} | ({"choices": ()} if self.json_schema else {})
        return self.model_copy(update=unheeded) if self.form else self


class EngineSettings(Section):
    """How a local model is loaded. A change reloads that model."""

    context_length: int = setting(
        2048,
        "Context length",
        "How many tokens of conversation and answer the model holds at once.",
        higher="It remembers more, takes more memory and loads more slowly.",
        lower="It forgets old turns sooner, and takes less memory.",
        ge=16,
        le=1_048_576,
    )
    max_batch: int = setting(
        8,
        "Simultaneous requests",
        "How many requests the model answers at once. The rest wait in a queue.",
        higher="Fewer people wait, and it takes more memory.",
        lower="People queue sooner, and it takes less memory.",
        ge=1,
        le=256,
    )
    threads: Annotated[Literal["auto"] | int, BeforeValidator(_threads)] = setting(
        "auto",
        "Threads",
        "How many CPU cores the model uses. auto takes the physical cores of one NUMA node, "
        "within any container limit.",
        higher="Faster, up to the number of physical cores.",
        lower="Slower, and leaves cores for other work.",
    )
    precision: Annotated[Text, AnyCase] = setting(
        "auto",
        "Precision",
        "How exactly the model's numbers are kept. Fewer bits are faster and take less memory, and "
        "change the answers more. auto is 8 bits where the backend is llamacpp or openvino, and "
        "otherwise 16 or 32, whichever suits the CPU.",
    )
    speculation: Annotated[Literal["none", "lookup"], AnyCase] = setting(
        "none",
        "Guessing ahead",
        "lookup guesses the next words from the conversation, and checks them all at once. "
        "It is faster when the answer copies from the question, as in correcting a text.",
    )
    device: Annotated[Literal["cpu", "cuda"], AnyCase] = setting(
        "cpu",
        "Device",
        "cuda runs the model on an NVIDIA graphics card. Not every backend can.",
    )
    cpus: Annotated[tuple[int, ...], BeforeValidator(_cpus)] = setting(
        (),
        "Pinned CPUs",
        "The CPU numbers that the model keeps to, such as 0-7,16. Linux only.",
    )


def without_unset_forms(settings: dict[str, Any]) -> dict[str, Any]:
    """So that the keys and ratings of answers that are not forced do not depend on them."""
    return {name: value for name, value in settings.items() if value or name not in FORMS}
