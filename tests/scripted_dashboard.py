"""A real dashboard with scripted backends, which this module registers when it is run."""

import sys

from streamlit.web.cli import main as streamlit

from backends.kinds import BACKENDS
from backends.remote.openai import OpenAIBackend
from tests.browser import ROOT, dashboard
from tests.variants import Varied


class BetterAtEightBits(Varied):
    """The small model knows nothing. The medium one gets q0 and q1 right, and at 8 bits q2 too."""

    def knows(self):
        if self.source == "small":
            return ()
        return range(3 if self.precision == "q8_0" else 2)


class QueuedServer(OpenAIBackend):
    """Its requests queue in the dashboard, as those of a local engine do."""

    honours = OpenAIBackend.honours | {"max_batch"}


def scripted_dashboard(catalog, **env):
    return dashboard(catalog, [sys.executable, "-m", __name__], PYTHONPATH=str(ROOT), **env)


if __name__ == "__main__":
    BACKENDS.clear()
    BACKENDS.update(scripted=BetterAtEightBits.fresh(), openai=QueuedServer)
    streamlit(["run", str(ROOT / "dashboard.py"), *sys.argv[1:]])
