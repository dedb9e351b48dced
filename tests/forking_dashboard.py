"""A real dashboard whose workers start quickly, as those of the tests themselves do."""

import sys

from streamlit.web.cli import main as streamlit

from tests.browser import ROOT, dashboard
from tests.forking import forked_workers


def forking_dashboard(catalog, **env):
    return dashboard(catalog, [sys.executable, "-m", __name__], PYTHONPATH=str(ROOT), **env)


if __name__ == "__main__":
    with forked_workers():
        streamlit(["run", str(ROOT / "dashboard.py"), *sys.argv[1:]])
