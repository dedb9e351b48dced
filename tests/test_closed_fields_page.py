"""Opening and closing a schema's fields, and the labels' scores, on the Choose page."""

import json

import pytest

from tests import servers
from tests.checkpoints import write_catalog
from tests.servers import OpenAi, delta, usage

ROWS = "message,expected team,expected place\n" + "".join(
    f"m{n} at the {place},{team},{place}\n"
    for n, (team, place) in enumerate([("billing", "pub"), ("other", "cafe")] * 3)
)


@pytest.mark.slow
def test_the_fields_that_are_forced_are_those_that_the_page_shows(open_app, serve, tmp_path):
    server = serve(OpenAi)
    reply = '{"team": "billing", "place": "pub"}'
    server.answer = lambda _: [delta("stop", content=reply), usage(9, 2), "[DONE]"]
    page = open_app(write_catalog(tmp_path, {"one": servers.described(server)}), "choose")
    page.choose("Upload a file")
    page.upload("inbox.csv", ROWS.encode())
    page.expand("Change the job")
    page.open_tab("The answer's form")
    page.choose("The answer follows this schema")
    page.shows("“team” can only be one of: billing, other. Each of its 2 values")
    page.shows("“place” can be any text. Its values are taken from the questions")

    page.click("Allow only my values")
    page.click("Allow any text", nth=0)
    page.reload()
    page.expand("Change the job")
    page.shows("“team” can be any text.")
    page.shows("“place” can only be one of: pub, cafe.")
    page.click("Measure")
    page.shows("All is measured")
    forced = json.dumps(server.bodies[-1]["response_format"])
    assert '"team": {"type": "string"}' in forced and '{"enum": ["pub", "cafe"]}' in forced
    page.expand("Answers and details")
    page.open_tab("Scores")
    page.shows("billing | 100% (3/3) | 50% (3/6)")
