"""Short names for plain data."""

import hashlib
import json


def digest(*values: object) -> str:
    """Equal for equal plain data, and tells nothing of it."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
