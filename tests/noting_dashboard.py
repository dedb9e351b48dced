"""The dashboard with scripted local models: `python -m tests.noting_dashboard [OPTIONS]`.

In the working folder it notes, as lines of JSON, each request and where each input is drawn.
"""

import json
import sys
from pathlib import Path

from backends.kinds import BACKENDS, FIRST_CHOICE
from tests.variants import Varied

ROOT = Path(__file__).resolve().parents[1]
TYPED_INPUTS = ("text", "text_area", "number", "optional_number")


def note(file, value):
    with open(file, "a", encoding="utf-8") as notes:
        print(json.dumps(value), file=notes)


class Noting(Varied.fresh()):
    name = FIRST_CHOICE  # Which a new model gets.
    honours = Varied.honours | {"choices", "json_schema"}

    def stream(self, request, job):
        note("requests.jsonl", [request.messages, request.generation.model_dump(mode="json")])
        yield from super().stream(request, job)


def noting_the_caller(draw):
    def draw_and_note(label, binding, **options):
        caller = sys._getframe(1)
        file = Path(caller.f_code.co_filename).relative_to(ROOT)
        note("inputs.jsonl", [binding.name, f"{file}:{caller.f_lineno}"])
        return draw(label, binding, **options)

    return draw_and_note


def main():
    from streamlit.web.cli import main as streamlit

    from ui.state import inputs

    for name in [name for name, kind in BACKENDS.items() if kind.local]:
        del BACKENDS[name]
    BACKENDS[Noting.name] = Noting
    for name in TYPED_INPUTS:
        setattr(inputs, name, noting_the_caller(getattr(inputs, name)))
    streamlit(["run", str(ROOT / "dashboard.py"), *sys.argv[1:]])


if __name__ == "__main__":
    main()
