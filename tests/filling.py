"""Saved assistants on a scripted model whose replies a test decides, and sheets for them."""

import csv
import io

from access.roles import AT_THE_MACHINE
from backends.events import Chunk, Done, Started
from common import clock
from files.questions.reading import read_cases
from files.sheets import Sheet


def replying(scripted, reply_to):
    """Makes the model reply what `reply_to` makes of the messages: a text, or a `Done` too."""

    def script(self, request, job):
        reply = reply_to(request.messages)
        text, done = reply if isinstance(reply, tuple) else (reply, Done("stop"))
        yield Started(clock.now(), 5, request.generation.max_new_tokens)
        yield Chunk(clock.now(), 1, text)
        yield done

    scripted.script = script


def labelled(text, prompt="Message", expected="Team"):
    return tuple(read_cases("past.csv", text.encode(), {"prompt": prompt, "expected": expected}))


def run_sheet(workspace, content, name="in.csv", assistant="sorter", user=AT_THE_MACHINE):
    """Has the assistant answer a file, and returns the run's id."""
    content = content.encode() if isinstance(content, str) else content
    spec = workspace.sheets.spec_for(workspace.assistants.get(assistant), Sheet(name, content, {}))
    run = workspace.sheets.start(spec, user)
    assert run.job.wait(60)
    return run.result.id


def filled(workspace, content, name="in.csv", **more):
    run_id = run_sheet(workspace, content, name, **more)
    written = workspace.sheets.filled(run_id, workspace.sheets.rows_of(run_id)).content
    return written.decode("utf-8-sig") if isinstance(content, str) else written


def records_in(text):
    return list(csv.DictReader(io.StringIO(text)))
