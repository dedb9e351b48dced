"""What transformers needs for a quantised checkpoint, checked before its download."""

from importlib.util import find_spec
from typing import Any

from common.errors import UserError
from weights.checkpoint import quantisation_of

PACKAGES = {
    "gptq": ("optimum", "gptqmodel"),
    "awq": ("gptqmodel",),
    "bitsandbytes": ("bitsandbytes",),
    "compressed-tensors": ("compressed_tensors",),
}


def require_packages(config: dict[str, Any]) -> None:
    method = quantisation_of(config) or ""
    if missing := [name for name in PACKAGES.get(method, ()) if not find_spec(name)]:
        raise UserError(
            "This model is quantised ({method}), and transformers needs more to run it: "
            "pip install {packages}. Or use the model's version that is not quantised.",
            method=method.upper(),
            packages=" ".join(missing),
        )
