"""A place on the disk for the weights that OpenVINO reads once.

It computes with copies that it has rearranged for this CPU, but never lets go of the originals.
In a mapped file those need no memory, and are still there if it should read them again.
"""

import mmap
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

RELEASE_EVERY_S = 0.02


class ScratchFile:
    """The file has no name, so it goes with the process, however that ends."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lasts with this object)
        self._file.truncate(most_bytes)  # Only what is written takes room.
        self._mapped = mmap.mmap(self._file.fileno(), most_bytes)

    def keep(self, values: NDArray[Any]) -> NDArray[Any]:
        """Writes the values to the file, and returns an array that reads them from there."""
        start = self._file.seek(-self._file.tell() % mmap.PAGESIZE, 1)
        # Not through the mapping, where a full disk would kill the process.
        self._file.write(np.ascontiguousarray(values).data)
        self._file.flush()
        return np.frombuffer(self._mapped, values.dtype, values.size, start).reshape(values.shape)

    @contextmanager
    def releasing(self) -> Iterator[None]:
        """Meanwhile, takes the pages that have been read out of this process's memory."""
        is_done = threading.Event()

        def release() -> None:
            while not is_done.wait(RELEASE_EVERY_S):
                self._mapped.madvise(mmap.MADV_DONTNEED)
            self._mapped.madvise(mmap.MADV_DONTNEED)

        thread = threading.Thread(target=release, daemon=True)
        thread.start()
        try:
            yield
        finally:
            is_done.set()
            thread.join()
