"""The grammar that forces an answer. The wheel's llama.cpp hands grammars to llguidance."""

import json

from catalog.settings import Generation
from common.errors import BadRequest

# Otherwise it spells a forced text with the file's own merges, which a converted copy lacks.
# That is a token for each letter: twice as slow, and unlike anything that the model has read.
OPENING = '%llguidance {"no_forcing": true}\nstart: '
# Given the choice, a small model may write spaces until its answer's length runs out.
SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


def grammar_for(settings: Generation) -> str:
    from llguidance import LLMatcher  # Late: few requests need it.

    if settings.json_schema:
        schema = json.loads(settings.json_schema) | {"x-guidance": SPACING}
        grammar = f"{OPENING}%json {json.dumps(schema, ensure_ascii=False)}"
    else:
        grammar = OPENING + " | ".join(json.dumps(c, ensure_ascii=False) for c in settings.choices)
    # llama.cpp would only log the fault, and then answer with no grammar at all.
    if fault := LLMatcher.validate_grammar(grammar):
        detail = " ".join(fault.partition("\n   1 |")[0].rpartition("schema: ")[2].split())
        raise BadRequest(
            "llama.cpp cannot force this form ({detail}). Simplify it.", detail=detail[:200]
        )
    return grammar
