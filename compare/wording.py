"""A reply's engine, figures and ending in plain words, for pages and the terminal alike."""

from collections.abc import Iterator
from dataclasses import dataclass

from backends.local.backend import LOWERED_TO_FIT
from catalog.fields import FIELDS, label_of, value_text
from catalog.precisions import UNQUANTISED, precision_name
from common.i18n import Message, joined, msg, tr
from common.wording import ABOUT_TOKENS, seconds_text
from compare import metrics
from compare.votes.rated import system_prompt_of
from history.records import Record
from weights.stored import Agreement

INTERRUPTED = msg("Abreast was closed during this reply. Retry it, or go on with a new prompt.")
_ABOUT_SPEED = msg("How fast the answer was written. People read about 5 tokens a second.")
ENDINGS = {  # By finish reason: what it is called, and what it means.
    "stop": (msg("Finished"), msg("The model ended its answer, or reached a stop text.")),
    "length": (
        msg("Reached the length limit"),
        msg("The answer was cut off. Raise the answer length to get the rest."),
    ),
    "cancelled": (msg("Stopped"), msg("You stopped it. The text so far is kept.")),
    "interrupted": (msg("Interrupted"), INTERRUPTED),
    "error": (msg("Failed"), msg("Something went wrong. The message says what to do.")),
}


@dataclass(frozen=True)
class Fact:
    """One short statement under a reply, with the explanation that its tooltip gives."""

    text: str
    explanation: str


def agreement_text(agreement: Agreement) -> Message:
    return msg(
        "the same next word as the original {english:.0f} times in 100 in English, "
        "and {chinese:.0f} in Chinese",
        english=100 * agreement.english,
        chinese=100 * agreement.chinese,
    )


def engine_text(backend: str, precision: str | None) -> str:
    """Names the backend, and the precision too if that changes the answers."""
    if precision and precision not in ("auto", *UNQUANTISED):
        return f"{backend}, {precision_name(precision)}"
    return backend


def ran_on(record: Record) -> str:
    """Names the engine that wrote a reply, without a precision that its label has already."""
    if record.precision and record.label.endswith(str(precision_name(record.precision))):
        return record.backend
    return engine_text(record.backend, record.precision)


def facts(record: Record) -> Iterator[Fact]:
    """Yields a reply's timings, token counts and ending, as far as they are known."""
    wait, pace = metrics.ttft_s(record), metrics.decode_tokens_per_s(record)
    if wait is not None:
        yield Fact(
            tr("First word after {time}", time=seconds_text(wait)),
            tr(
                "Time to first token: from sending the prompt until the answer began, with "
                "any queueing. Downloading, loading and waiting for its turn do not count."
            ),
        )
    if pace is not None:
        yield Fact(
            tr("{pace:.1f} tokens/s", pace=pace),
            str(joined(_ABOUT_SPEED, ABOUT_TOKENS)),
        )
    if record.reasoning:
        yield _cost_of_reasoning(record)
    if record.prompt_tokens is not None or record.output_tokens:
        sent = "?" if record.prompt_tokens is None else record.prompt_tokens
        out = "?" if record.output_tokens is None else record.output_tokens
        yield Fact(
            tr("Read {sent} tokens, wrote {out}", sent=sent, out=out),
            tr("What it read includes its instructions and the earlier turns."),
        )
    if record.cached_tokens:
        yield Fact(
            tr("{count} remembered", count=record.cached_tokens),
            tr(
                "The model remembered this many tokens of the prompt from an earlier request, and "
                "read only the rest. So the first token came sooner than for a new prompt."
            ),
        )
    if record.finish_reason:
        ending, meaning = ENDINGS[record.finish_reason]
        yield Fact(str(ending), str(meaning))
    if record.contended:
        yield Fact(
            tr("Slowed by other work"),
            tr(
                "Another model was answering or loading, so these timings are slower than alone. "
                "Exports call that contended."
            ),
        )


def facts_line(record: Record) -> str:
    """Puts a reply's facts on one line, for where there are no tooltips."""
    return " · ".join(fact.text for fact in facts(record))


def _cost_of_reasoning(record: Record) -> Fact:
    parts = []
    if record.reasoning_tokens:
        parts.append(tr("Reasoning: {count} tokens", count=record.reasoning_tokens))
    wait = metrics.first_answer_s(record)
    if wait is not None:
        parts.append(tr("Answer began after {time}", time=seconds_text(wait)))
    return Fact(
        " · ".join(parts) or tr("Reasoning"),
        tr("What the reasoning cost. Its tokens count towards the answer length."),
    )


def remarks(record: Record) -> Iterator[Message]:
    """Yields what the user should know about how this reply came about."""
    if record.check_this:
        yield msg("Check this: {why}", why=record.check_this)
    yield from record.notices
    if record.finish_reason == "interrupted":
        yield INTERRUPTED
    if record.ignored:
        yield msg("Not applied here: {settings}.", settings=", ".join(record.ignored))
    lacks_counts = record.output_tokens is None and record.finish_reason in ("stop", "length")
    if lacks_counts and record.confidence is None:  # A taught model writes no tokens.
        yield msg(
            "The server sent no token counts, so there is no speed. Name its tokenizer in source."
        )


def settings_used(record: Record) -> list[tuple[str, str]]:
    """Lists each setting's name and value as the engine got it, after any cut to fit."""
    rows = []
    for key, value in {"system_prompt": system_prompt_of(record), **record.settings}.items():
        text = value_text(key, value)
        if key in record.ignored and key not in LOWERED_TO_FIT:
            text = msg("{value} (not applied)", value=text)
        rows.append((f"{label_of(key)} ({key})" if key in FIELDS else key, str(text)))
    return rows
