"""The file in which OpenVINO's worker keeps the weights that it has read once."""

import sys

import numpy as np
import psutil
import pytest

from backends.openvino.worker.scratch import ScratchFile
from common.units import MB

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="OpenVINO runs only on Linux.")


def test_what_was_read_leaves_memory_and_can_be_read_again(tmp_path):
    chance, scratch = np.random.default_rng(0), ScratchFile(tmp_path, 4 * MB)
    arrays = [chance.integers(256, size=(3, 5), dtype=np.uint8), chance.random((512, 1024))[:, ::2]]
    kept = [scratch.keep(array) for array in arrays]

    def resident():
        return sum(m.rss for m in psutil.Process().memory_maps() if str(tmp_path) in m.path)

    with scratch.releasing():
        assert all(map(np.array_equal, kept, arrays))
    assert resident() == 0 and not list(tmp_path.iterdir())
    assert all(map(np.array_equal, kept, arrays)) and resident() >= 2 * MB
