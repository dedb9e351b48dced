"""Types in every box of every page, at once presses the button, and looks at what came of it.

The boxes are found on the page, so a new one is tried without being named here. It fails if what
is typed in it does not reach what its button stores or sends, or if no scene below shows it.
"""

import ast
import json
import re
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import count, cycle
from urllib.parse import urljoin

from playwright.sync_api import expect
from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML

from access.roles import User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.saved import Score
from assistants.task import Task
from backends.kinds import FIRST_CHOICE
from compare.verdict.needs import Needs
from manage.workspace import Workspace
from tests.browser import (
    ROOT,
    attach,
    button,
    choose,
    dashboard,
    go,
    open_page,
    open_tab,
    part,
    settle,
    shows,
    unfold,
    wait_for,
)
from tests.checkpoints import write_catalog
from tests.di_configs import USUAL
from tests.filling import labelled
from tests.noting_dashboard import TYPED_INPUTS
from tests.servers import Tgi

BOXES = """() => [...document.querySelectorAll(
    ":is([data-testid=stTextInput], [data-testid=stTextArea], [data-testid=stNumberInput]) "
    + ":is(input, textarea):enabled"
)].filter(box => box.checkVisibility({contentVisibilityAuto: true})).map(box => ({
    label: box.ariaLabel.replace(/[*\\\\]/g, ""),
    key: box.closest(".stElementContainer").className.match(/st-key-(\\S+)/)?.[1],
    isNumber: !!box.closest("[data-testid=stNumberInput]"),
    value: box.value,
}))"""
QUESTIONS = "question\tanswer\n" + "".join(f"Q{number}\tright\n" for number in range(12))


@dataclass
class Scene:
    prepare: Callable  # Brings its boxes into view. It is called before each of them.
    press: Callable
    outcome: Callable  # Gives what was stored or sent.
    only: str = ""  # A pattern for the labels that are meant for this button.


def leaves(value):
    """Gives every plain value inside nested lists and dicts."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def holds(outcome, wanted):
    """Tells whether the wanted text or number is anywhere in the outcome."""
    found = leaves(to_jsonable_python(outcome, fallback=str))
    if isinstance(wanted, str):
        return any(wanted in leaf for leaf in found if isinstance(leaf, str))
    return any(leaf == wanted for leaf in found if not isinstance(leaf, bool))


def inputs_in_the_source():
    """Yields the file and line of every call that draws a box to type in."""
    for file in (*ROOT.glob("ui/**/*.py"), *ROOT.glob("pages/*.py")):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in [
                f"inputs.{name}" for name in TYPED_INPUTS
            ]:
                yield f"{file.relative_to(ROOT)}:{node.lineno}"


class Sweep:
    """Goes through the boxes of one tab, and remembers which it has typed in."""

    def __init__(self, page, folder, workspace, tgi):
        self.page, self.folder, self.workspace = page, folder, workspace
        self.tgi = tgi
        self.tried, self.keys_typed_in, self.numbers = set(), set(), count()

    def go_through(self, path, *scenes):
        """Opens the page, and tries each box in the first scene that it is meant for."""
        self.page.keyboard.press("Escape")
        if path == "tune":  # It is not in the menu.
            go(self.page, "Models")
            button(self.page, "Make it faster").first.click()
            expect(self.page).to_have_url(re.compile("/tune"))
        else:
            go(self.page, path.title())
        if path == "models":
            unfold(self.page, "Add another model")
        for scene in scenes:
            tried_before = len(self.tried)
            while box := self.next_box(path, scene):
                self.try_box(box, scene)
            assert len(self.tried) > tried_before, f"A scene of {path} shows no new box."

    def next_box(self, path, scene):
        scene.prepare()
        settle(self.page)
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)  # A box's code is loading.
        for box in self.page.evaluate(BOXES):
            if (path, box["label"]) not in self.tried and re.search(scene.only, box["label"]):
                self.tried.add((path, box["label"]))
                return box | {"path": path}
        return None

    def try_box(self, box, scene):
        typed, wanted = self.value_for(box, scene.outcome())
        assert not holds(scene.outcome(), wanted), f"{box['label']} needs a value that stands out."
        part(self.page, box["key"]).locator("input, textarea").fill(typed)
        scene.press()
        try:
            wait_for(lambda: holds(scene.outcome(), wanted), seconds=30)
        except AssertionError:
            raise AssertionError(f"{typed!r} in {box['label']!r} was not used.") from None
        self.keys_typed_in.add(box["key"].rpartition("-")[0])
        settle(self.page)
        expect(button(self.page, "Stop")).to_have_count(0)

    def value_for(self, box, outcome):
        """Gives what to type, and what must come of it. Most boxes take any word or number."""
        word = f"typed{next(self.numbers)}x"
        number = next(n for n in (3, 7, 6, 9, 13, 14, 15, 17, 19, 21) if not holds(outcome, n))
        schema = json.dumps({"type": "object", "properties": {word: {}}})
        special = {
            "Your questions": (f"{QUESTIONS}{word}\tright", word),
            "Right answers": ("37", 0.37),
            "Temperature": ("0.3", 0.3),
            "Each colleague": ("43", "43 min"),
            r"Page \(": ("2", "11. "),
            "How much of the conversation": ("777", 777),
            "schema|The model can write nothing but JSON": (schema, word),
            "Text around": (word + " {{question}}", word),
            "Prompt format": ("chatml", "chatml"),
            "Threads": (str(number), number),
            "Pinned CPUs": ("0-1", "0-1"),
            "GGUF file": (f"{word}.gguf", word),
            "models.yaml": (f"# {word}\n{box['value']}", word),
            "Or paste it": (json.dumps(USUAL | {"team_note": word}), word),
            "Source|Adapter|Draft model|A hub id|Which model|tokenizer": (
                self.model_folder(word),
                word,
            ),
            "settings: Server address": (f"{self.tgi.url}/{word}", word),
            "Server address": (self.tgi.url, "Connected (tgi)"),
            "Key's variable": (word.upper(), word.upper()),
            "Prompt length|Answer length": (str(number + 30), number + 30),
            "Simultaneous users": ("2", 2),
        }
        for pattern, values in special.items():
            if re.search(pattern, f"{box['path']}: {box['label']}"):
                return values
        return (str(number), number) if box["isNumber"] else (word, word)

    def model_folder(self, word):
        (self.folder / word / "small").mkdir(parents=True)
        return str(self.folder / word / "small")

    def noted(self, name):
        file = self.folder / f"{name}.jsonl"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []

    def places_typed_in(self):
        """Gives the file and line of every call that drew a box which was typed in."""
        keys = ((re.sub(r"[^\w-]", "-", name), place) for name, place in self.noted("inputs"))
        return {place for key, place in keys if key in self.keys_typed_in}

    def catalogue(self):
        text = (self.folder / "models.yaml").read_text("utf-8")
        return [text.partition("\n")[0], YAML(typ="safe").load(text)["models"]]

    def text(self):
        return self.page.inner_text("body")

    def pick(self, option):
        self.page.get_by_role("radio", name=option, exact=True).click()

    def unfold(self, label):
        """Opens the expander, if the page has it."""
        settle(self.page)
        for closed in self.page.locator("details:not([open]) > summary", has_text=label).all():
            closed.click()
            settle(self.page)
            self.page.wait_for_function(
                "!document.querySelector('details')?.getAnimations({subtree: true}).length"
            )

    def unfold_after_run(self, label):
        """Brings Start back into view, which each run folds away when it ends."""

        def start_shows():
            self.unfold(label)
            return button(self.page, "Start").first.is_visible()

        wait_for(start_shows)

    def pop_up(self, opener):
        if not self.page.get_by_test_id("stPopoverBody").is_visible():
            opener.click()
        expect(self.page.get_by_test_id("stPopoverBody").locator("textarea").first).to_be_attached()

    def clicking(self, label, key=None):
        return lambda: button(part(self.page, key) if key else self.page, label).first.click()

    def downloading(self, label):
        """Gives a way to press the button, and one to get the file that it last gave."""
        files = [""]

        def press():
            with self.page.expect_download() as download:
                button(self.page, label).first.click()
            files.append(download.value.path().read_text("utf-8"))

        return press, lambda: files[-1]


def sweep_chat(sweep):
    page = sweep.page
    submit = page.get_by_test_id("stChatInputSubmitButton")
    settings = page.locator('[class*="st-key-settings-"] button:visible').first

    def open_popover(opener):
        page.keyboard.press("Escape")
        expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
        page.get_by_test_id("stChatInputTextArea").fill("Hi")
        sweep.pop_up(opener)
        sweep.unfold("Prompt and answer's form")

    def set_and_send():
        button(page, "Set it and clear the history").click()
        submit.click()

    def last_sent():
        return sweep.noted("requests")[-2:]

    def open_assistant():
        entry, columns = sweep.workspace.catalog().entry("small"), Columns(others=("Plan",))
        assistant = Assistant(entry, Task.worded_as(["{{Plan}}"]), 0, columns)
        sweep.workspace.assistants.save("planner", assistant, Score(None, 0), (), User())
        page.goto(urljoin(page.url, "/?model=planner"))
        expect(page.get_by_role("textbox", name="Plan")).to_be_visible()
        page.get_by_test_id("stChatInputTextArea").fill("Hi")

    sweep.go_through(
        "chat",
        Scene(lambda: open_popover(button(page, "Instructions")), set_and_send, last_sent),
        Scene(lambda: open_popover(settings), submit.click, last_sent),
        Scene(open_assistant, submit.click, last_sent),
    )


def sweep_speed(sweep):
    tests = sweep.workspace.speed_tests.store

    def open_form():
        if tests.latest(1):  # One round is enough. It may also end by itself at any moment.
            wait_for(lambda: tests.get(tests.latest(1)[0].id).rounds)
            cancel = button(sweep.page, "Cancel")
            cancel.evaluate_all("buttons => buttons.forEach(button => button.click())")
        sweep.unfold_after_run("New test")
        if not sweep.page.get_by_role("spinbutton", name="Rounds").count():
            sweep.pick("Custom")

    press, downloaded = sweep.downloading("Every request (JSON)")
    sweep.go_through(
        "speed",
        Scene(
            open_form,
            sweep.clicking("Start"),
            lambda: [test.plan for test in tests.latest(1)],
            only=r"^(?!Longest wait|Least speed|Or whole answer)",
        ),
        Scene(
            lambda: sweep.unfold("or your limits"),
            press,
            lambda: json.loads(downloaded() or "{}").get("limits"),
        ),
    )


def sweep_tune(sweep):
    def last_plan():
        return [run.plan for run in sweep.workspace.speed_tests.store.tunings(1)]

    sweep.go_through(
        "tune",
        Scene(lambda: sweep.unfold_after_run("Tune again"), sweep.clicking("Start"), last_plan),
    )


def sweep_choose(sweep):
    page, stored = sweep.page, sweep.workspace.evaluations.store.evaluations
    measure = page.get_by_role("button", name=re.compile("(Measure|missing|Ask again)$")).first

    fields_as_text = page.get_by_label("Edit the fields as text")

    def last_run():
        runs = (stored.get(listed.id) for listed in stored.latest(1))
        return [(run.name, run.cases, run.task, run.minutes, Needs(**run.needs)) for run in runs]

    def assistants():
        return [saved.name for saved in sweep.workspace.assistants.all()]

    def open_typed():
        sweep.pick("Type or paste")
        sweep.unfold("More about the questions")

    def use_and_measure():
        button(page, "Use these questions").click()  # Measure is drawn once there are questions.
        measure.click()

    def open_task(tab):
        if not part(page, "task").get_by_role("tab").count():
            unfold(page, "Change the job")
        open_tab(page, tab)

    def open_kind(kind):
        open_task("Examples")
        if not page.get_by_role("radio", name=kind, exact=True).is_checked():
            sweep.pick(kind)
            settle(page)

    def open_fields():
        open_kind("Pull out fields")
        if fields_as_text.count() and not fields_as_text.is_checked():
            page.get_by_text("Edit the fields as text").click()

    def open_examples():
        open_kind("Answer questions")
        if not page.get_by_role("textbox", name="Example 1").count():
            button(page, "Add an example").click()
            for box in ("Example 1: Question", "Example 1: Answer"):
                page.get_by_role("textbox", name=box).fill("Both are needed.")

    def open_form():
        page.keyboard.press("Escape")
        open_task("The answer's form")
        sweep.pick("The answer is one of")

    def open_details(tab):
        sweep.unfold("Answers and details")
        open_tab(page, tab)

    def open_note():
        sweep.pop_up(button(page, "Your note"))

    press, report = sweep.downloading("Report (HTML)")
    sweep.go_through(
        "choose",
        Scene(open_typed, use_and_measure, last_run, only="Your questions"),
        Scene(open_typed, measure.click, last_run, only="Name of the set"),
        Scene(lambda: None, sweep.clicking("Save", "use-save"), assistants, only="an assistant"),
        Scene(lambda: sweep.unfold("More settings"), measure.click, last_run),
        Scene(lambda: open_kind("Sort"), measure.click, last_run, only="Labels"),
        Scene(open_fields, measure.click, last_run, only="nothing but JSON"),
        Scene(open_examples, measure.click, last_run),
        Scene(lambda: open_task("Temperature and repeats"), measure.click, last_run),
        Scene(lambda: open_details("Capacity"), press, report),
        Scene(lambda: open_details("Answers"), part(page, "grid-headings").click, sweep.text),
        Scene(open_note, press, report),
        Scene(open_form, measure.click, last_run),  # Last, as no model can answer in that form.
    )


def sweep_assistants(sweep):
    page, workspace = sweep.page, sweep.workspace
    orders = "Message,City,Town,Size\n" + "".join(
        f"To Town{n},Town{n},Town{n},{('small', 'medium', 'large')[n % 3]}\n" for n in range(30)
    )
    entry = workspace.catalog().entry("small")
    for name, written in (("cities", "City"), ("orders", "Town,Size")):
        rows = labelled(orders, expected=written)
        assistant = Assistant(entry, Task(), 0, Columns.of(Task(), rows))
        workspace.assistants.save(name, assistant, Score(None, 0), rows, User())

    def open_correction(name):
        if f"name={name}" not in page.url:
            page.goto(urljoin(page.url, f"/assistants?name={name}"))
            attach(page, "new.csv", f"Message\nA row for {name}\n".encode())
            shows(page, "Takes about")
            button(page, "Answer 1 rows").click()
            button(page, "Correct it").click()
            expect(button(page, "Keep the correction")).to_be_visible()

    def open_renaming():
        open_tab(page, "Improve it")
        if not page.get_by_text("is renamed to").count():
            choose(page, page.get_by_role("combobox", name="Label"), re.compile("^medium"))

    def changes():
        pending = map(workspace.changes.pending, ("cities", "orders"))
        return [one.labelled.change for one in pending if one]

    keep = sweep.clicking("Keep the correction")
    sweep.go_through(
        "assistants",
        Scene(lambda: open_correction("cities"), keep, changes, only="City"),
        Scene(lambda: open_correction("orders"), keep, changes, only="Town"),
        Scene(lambda: None, page.get_by_text("Left to check").click, sweep.text),
        Scene(open_renaming, sweep.clicking("Rename"), changes),
    )


def sweep_settings(sweep):
    page, styles = sweep.page, cycle(["Creative", "Precise"])

    def change_the_style():
        """Makes a change that brings up Save."""
        sweep.pick(next(styles))
        expect(part(page, "review")).to_be_visible()
        sweep.unfold("Advanced")

    def open_the_server():
        """It was added on the Models page, and has settings that no local model has."""
        scope = page.get_by_role("combobox", name="Settings of")
        if not scope.is_visible() or scope.input_value() != "model":
            open_tab(page, "Settings")
            choose(page, scope, "model")
            settle(page)
        change_the_style()

    def open_trial():
        if not button(page, "Ask both").count():
            button(page, "Try it first").click()

    def open_import(pasted):
        open_tab(page, "Import or export")
        page.get_by_role("textbox", name="Or paste it").fill(pasted)
        address = page.get_by_role("textbox", name="Which model")
        page.keyboard.press("Control+Enter")
        address.fill(str(sweep.folder / "small"))
        address.blur()

    def last_sent():
        return sweep.noted("requests")[-2:]

    sweep.go_through(
        "settings",
        Scene(change_the_style, sweep.clicking("Save", "review"), sweep.catalogue),
        Scene(open_trial, sweep.clicking("Ask both"), last_sent),
        Scene(lambda: open_tab(page, "Edit as text"), sweep.clicking("Save"), sweep.catalogue),
        Scene(
            lambda: open_import(json.dumps(USUAL)),
            sweep.clicking("Add it as a model"),
            sweep.catalogue,
        ),
        Scene(open_the_server, sweep.clicking("Save", "review"), sweep.catalogue),
    )


def sweep_models(sweep):
    page = sweep.page

    def look_up():
        page.get_by_role("textbox", name="A hub id").fill(str(sweep.folder / "small"))
        page.keyboard.press("Enter")
        expect(button(page, "Add").first).to_be_visible()

    def look_up_and_add():
        button(page, "Look it up").click()
        expect(page.get_by_text("The catalogue has it already")).to_be_hidden()
        settle(page)
        button(page, "Add").click()

    def connect():
        page.get_by_role("textbox", name="Key's variable").fill("")
        button(page, "Test the connection").click()
        expect(button(page, "Add").first).to_be_visible()

    sweep.go_through(
        "models",
        Scene(look_up, sweep.clicking("Add"), sweep.catalogue, only="Name"),
        Scene(look_up, look_up_and_add, sweep.catalogue),
        Scene(
            lambda: sweep.pick("Add a server"), sweep.clicking("Test the connection"), sweep.text
        ),
        Scene(connect, sweep.clicking("Add"), sweep.catalogue),
    )


def sweep_history(sweep):
    def stored_drafts():
        with sweep.workspace.database.transaction() as connection:
            return [row["value"] for row in connection.execute("SELECT value FROM page_drafts")]

    ratings = sweep.page.get_by_role("tab", name="Ratings")
    sweep.go_through("history", Scene(lambda: None, ratings.click, stored_drafts))


SWEEPS = {
    "chat": sweep_chat,
    "speed": sweep_speed,
    "tune": sweep_tune,
    "choose": sweep_choose,
    "assistants": sweep_assistants,
    "models": sweep_models,
    "settings": sweep_settings,
    "history": sweep_history,
}


def test_what_is_typed_in_any_box_reaches_its_button(browser, tmp_path, serve):
    names = ("small", "medium")
    for name in names:
        (tmp_path / name).mkdir()
    entries = {name: {"backend": FIRST_CHOICE, "source": {"path": name}} for name in names}
    catalog = write_catalog(tmp_path, entries)
    command = [sys.executable, "-m", "tests.noting_dashboard"]
    with (
        dashboard(catalog, command, PYTHONPATH=str(ROOT)) as server,
        closing(Workspace(catalog)) as workspace,
    ):
        page = open_page(browser, server.url, height=1400)
        sweep = Sweep(page, tmp_path, workspace, serve(Tgi))
        assert set(SWEEPS) == {file.stem for file in ROOT.glob("pages/[a-z]*.py")}
        for sweep_page in SWEEPS.values():
            sweep_page(sweep)
    assert set(inputs_in_the_source()) - sweep.places_typed_in() == set()
