"""Whether the engines may use AVX-512, on which some targets depend."""

import os

from backends.host import machine


def has_avx512() -> bool:
    """With ONEDNN_MAX_CPU_ISA=AVX2, OpenVINO and DashInfer's oneDNN imitate a CPU without it."""
    is_limited = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper().startswith("AVX2")
    return "avx512f" in machine.cpu_flags() and not is_limited
