"""Whether llama.cpp's wheel can run on this machine."""

import ctypes
import sys
from importlib.util import find_spec

from backends.host import machine
from common.i18n import Message, msg

OPENMP = "libgomp.so.1"  # The Linux wheel takes it from the system.
NEEDED_ON_X86 = {"avx2", "fma", "f16c", "bmi2"}  # What the wheel was built for.


def machine_obstacle() -> Message | None:
    if not find_spec("xllamacpp"):
        return msg("llama.cpp is not installed. Run: pip install xllamacpp")
    if "sse2" in (flags := machine.cpu_flags()) and (lacking := NEEDED_ON_X86 - flags):
        return msg("llama.cpp needs a CPU with {feature}.", feature=min(lacking).upper())
    try:
        if sys.platform == "linux":
            ctypes.CDLL(OPENMP)
    except OSError:
        return msg(
            "llama.cpp needs {library}. Install the package libgomp1, or libgomp.", library=OPENMP
        )
    return None
