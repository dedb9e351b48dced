"""The form of a forced answer, as a grammar for llguidance."""

import json

from catalog.settings import Generation
from common.errors import BadRequest

# Otherwise it picks the tokens of a forced text itself, with a tokenizer that may only come near
# to the model's own. The model would then read a spelling that it has never seen.
OPENING = '%llguidance {"no_forcing": true}\nstart: '
# Given the choice, a small model may write spaces until its answer's length runs out.
SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def of_form(settings: Generation) -> str:
    if settings.json_schema:
        schema = json.loads(settings.json_schema) | {"x-guidance": SPACING}
        return f"{OPENING}%json {json.dumps(schema, ensure_ascii=False)}"
    return OPENING + " | ".join(json.dumps(c, ensure_ascii=False) for c in settings.choices)


def refusal(engine: str, fault: str) -> BadRequest:
    """`fault` is llguidance's message, which goes on to quote the grammar."""
    detail = " ".join(fault.partition("\n   1 |")[0].rpartition("schema: ")[2].split())
    return BadRequest(
        "{engine} cannot force this form ({detail}). Simplify it.",
        engine=engine,
        detail=detail[:200],
    )
