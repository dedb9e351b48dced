"""Writing the JSON files that users download or export."""

import json


def as_json(content: object) -> bytes:
    """Returns indented JSON in UTF-8. It refuses NaN, which other programs could not read."""
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False).encode()
