"""`abreast check`, `setup` and `doctor`."""

from functools import partial
from typing import Annotated

import typer

from backends.kinds import BACKENDS, backend_rules
from backends.registry import Registry
from catalog.reading import find_catalog, read_catalog
from catalog.schema import Entry
from cli import terminal
from cli.terminal import CatalogOption, JsonOption
from common.errors import explain
from common.i18n import tr
from common.jobs import Job
from manage.doctor import examine


def check(as_json: JsonOption = False, catalog: CatalogOption = None) -> None:
    """Validate the catalogue. Loads and downloads nothing."""
    read = read_catalog(find_catalog(catalog), backend_rules())
    if as_json:
        terminal.show_json({"models": {key: entry.to_json() for key, entry in read.models.items()}})
        return
    terminal.show(tr("{file} is valid. Its models:", file=read.file))
    width = max(map(len, read.models))
    for entry in read.models.values():
        terminal.show(f"  {entry.id:<{width}}  {entry.name} ({entry.backend})")


def setup(
    models: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="ID", help="Also download, convert and check this."),
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Do the first-use work now, so that nothing needs a network later."""
    with terminal.workspace_for(catalog) as workspace:
        entries = [workspace.assistant_for(model).entry for model in models or []]
        steps = {entry.id: partial(_prepare, workspace.registry, entry) for entry in entries}
        failed = False
        for name, step in ({"(engines)": _install} | steps).items():
            job = Job().start(step)
            terminal.watch({name: job}, until=partial(job.wait, 0))
            if job.error:
                failed = True
                terminal.note(f"{name}: {explain(job.error)}")
    if not entries:
        terminal.note(tr("To prepare a model too, run `abreast setup -m ID`."))
    raise typer.Exit(terminal.MODEL_FAILED if failed else 0)


def _install(job: Job) -> None:
    for outcome in filter(None, (kind.install(job) for kind in BACKENDS.values())):
        terminal.show(outcome)


def _prepare(registry: Registry, entry: Entry, job: Job) -> None:
    seen = registry.preview(entry, job)
    if seen.is_encoder:
        registry.fetch(seen.variant, job)
        terminal.show(tr("{model} is ready to be taught.", model=entry.id))
        return
    loaded = registry.load(entry, job)
    registry.close()
    backend = loaded.backend.name
    terminal.show(tr("{model} is ready, on {backend}.", model=entry.id, backend=backend))
    for notice in loaded.notices:
        terminal.note(f"{entry.id}: {notice}")


def doctor(as_json: JsonOption = False, catalog: CatalogOption = None) -> None:
    """Report on this machine and each model, with a remedy for each problem."""
    rows = []
    with terminal.workspace_for(catalog) as workspace:
        workspace.database.tell = None  # A finding says it.
        for diagnosis in examine(workspace):
            remedy = str(diagnosis.remedy) if diagnosis.remedy else None
            topic, status = diagnosis.topic, str(diagnosis.status)
            rows.append({"topic": topic, "status": status, "remedy": remedy})
            if not as_json:
                terminal.show(f"{'!!' if remedy else 'ok'}  {topic}: {status}")
                terminal.show(f"    -> {remedy}\n" if remedy else "", end="")
    if as_json:
        terminal.show_json({"findings": rows})
