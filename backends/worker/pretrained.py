"""Loading with `from_pretrained`, and its failures in plain words."""

from typing import Any

from backends.worker import channel
from common.errors import UserError


def load_pretrained(auto_class: Any, spec: dict[str, Any], **options: object) -> Any:
    try:
        return auto_class.from_pretrained(
            spec["checkpoint"], trust_remote_code=spec["trust_remote_code"], **options
        )
    except (ValueError, ImportError, KeyError, RuntimeError) as error:
        if shortage := channel.shortage_behind(error):
            raise shortage from None
        if "trust_remote_code" in str(error):
            raise UserError(
                "This model runs Python code of its own. If you trust its publisher, "
                "set trust_remote_code: true in its entry."
            ) from None
        raise UserError(
            "transformers cannot load this model ({detail}). Check that it is a whole chat model.",
            detail=str(error).strip().partition("\n")[0][:300],
        ) from None
