"""DashInfer's private install, and the environment in which it runs fastest."""

import os

from backends.contract import Diagnosis
from backends.dashinfer.support import machine_obstacle
from backends.host import machine
from backends.local.private_install import PrivateInstall
from common.folders import APP_FOLDER
from common.i18n import joined, msg
from common.units import MB

PACKAGES = PrivateInstall(
    "DashInfer", "dashinfer", APP_FOLDER / "requirements-dashinfer.txt", disk=300 * MB
)


def diagnose() -> list[Diagnosis]:
    if obstacle := machine_obstacle():
        slower = msg(
            "Models will run on llama.cpp, which reads long prompts more slowly. "
            "For DashInfer, use Linux and Python 3.11."
        )
        found = [Diagnosis("Python", None, joined(obstacle, slower))]
        found.append(Diagnosis("DashInfer", msg("Cannot run here.")))
    elif PACKAGES.installed():
        found = [Diagnosis("DashInfer", msg("Installed in {folder}", folder=PACKAGES.folder()))]
    else:
        remedy = msg("It installs on first use. To do that now, run `abreast setup`.")
        found = [Diagnosis("DashInfer", msg("Not installed yet."), remedy)]
    if "avx2" in machine.cpu_flags() and "avx512f" not in machine.cpu_flags():
        remedy = msg(
            "Without AVX-512, some models fail DashInfer's self-check and run on llama.cpp. "
            "Their answers stay right. For full speed, use a CPU with AVX-512 BF16."
        )
        found.append(Diagnosis("CPU", None, remedy))
    return found


def environment() -> dict[str, str]:
    """For any process that imports DashInfer."""
    return {"PYTHONPATH": str(PACKAGES.packages()), "GLOG_minloglevel": "2"}


def serving_environment() -> dict[str, str]:
    tuning = {
        "MALLOC_MMAP_THRESHOLD_": str(MB),  # The float32 weights return to the system once packed.
        "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32",  # Otherwise each new prompt length costs memory.
        "KMP_BLOCKTIME": "1",
        "OPENBLAS_NUM_THREADS": "1",  # NumPy only carries the token ids.
        "TOKENIZERS_PARALLELISM": "false",
    }
    env = environment() | {key: os.environ.get(key, value) for key, value in tuning.items()}
    if "avx512f" in machine.cpu_flags():
        # The ordinary prefill takes its row maximum before the causal mask, which breaks on
        # large attention scores. This sends every prompt through the flash kernel. Never 0.
        env["AS_FLASH_THRESH"] = "1"
    if openmp := next(PACKAGES.folder().glob("**/lib/libiomp5.so"), None):
        # Intel's OpenMP keeps threads spinning between operators, where the bundled one lets
        # them sleep. It is found by name, as LD_PRELOAD would split a path at its spaces.
        for key, first in (("LD_LIBRARY_PATH", str(openmp.parent)), ("LD_PRELOAD", openmp.name)):
            env[key] = ":".join(filter(None, (first, os.environ.get(key))))
    return env
