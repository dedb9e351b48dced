"""Runs pip in a child that ends with its parent, and passes on its progress."""

import io
import re
import runpy
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from backends.worker import channel


class ProgressLines(io.StringIO):
    def __init__(self, parent: channel.Channel) -> None:
        super().__init__()
        self._parent = parent

    def write(self, text: str) -> int:
        if found := re.match(r"Progress (\d+) of (\d+)", text):
            self._parent.progress(int(found[1]), int(found[2]))
        return len(text)


def install(spec: dict[str, Any], parent: channel.Channel) -> str | None:
    """Returns pip's complaint, if it fails."""
    sys.argv = ["pip", "install", "--progress-bar=raw", *spec["arguments"]]
    complaints = io.StringIO()
    try:
        with redirect_stdout(ProgressLines(parent)), redirect_stderr(complaints):
            runpy.run_module("pip", run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            return complaints.getvalue().strip().rpartition("\n")[2][:300] or "pip failed"
    return None


if __name__ == "__main__":
    channel.run(install)
