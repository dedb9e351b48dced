"""Short ways to get a reply."""

import subprocess

from common.jobs import Job
from runs.replies import answer, new_record, outcome_in
from tests.browser import ABREAST


def user(text):
    return {"role": "user", "content": text}


def start(registry, entry, prompt, **generation):
    """Starts a reply, and returns its job and the record that it fills."""
    entry = entry.with_values({"generation": generation})
    messages = [user(prompt)] if isinstance(prompt, str) else prompt
    record = new_record(entry, messages[-1]["content"])

    def work(job):
        with outcome_in(record), registry.use(entry, job) as loaded:
            answer(loaded, entry, messages, record, job)

    return Job().start(work), record


def finish(job, record):
    assert job.wait(600)
    return record


def reply(registry, entry, prompt="Hello", **generation):
    return finish(*start(registry, entry, prompt, **generation))


def abreast(*arguments, **options):
    """Runs the command in a process of its own, and requires that it prints no traceback."""
    done = subprocess.run(
        [ABREAST, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stderr
    return done
