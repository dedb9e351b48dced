"""The console script. Like Streamlit, it puts the application folder on the import path."""

import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from cli.app import run

    run()
