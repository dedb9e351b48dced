"""Checks of this machine, each problem with its remedy."""

import platform
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from backends.contract import Diagnosis
from backends.host import machine
from backends.host.environment import hardware
from backends.kinds import BACKENDS
from catalog.schema import Catalog, Entry
from catalog.settings import EngineSettings
from common.errors import UserError, explain
from common.folders import cache_folder, data_folder
from common.i18n import joined, msg, tr
from common.jobs import Job
from common.units import GB, size_text
from history.database import Database, damage_notice
from manage.workspace import Workspace
from weights.hubs.reach import require_answer
from weights.hubs.repo import HubFailure
from weights.hubs.sources import repo_at

ENOUGH_MEMORY = 4 * GB
ENOUGH_DISK = 5 * GB


def examine(workspace: Workspace) -> Iterator[Diagnosis]:
    yield from _machine(workspace)
    yield _history(workspace.database)
    try:
        catalog = workspace.catalog()
    except (UserError, OSError) as error:
        yield Diagnosis(tr("Catalogue"), msg("Not usable."), explain(error))
        return
    yield Diagnosis(tr("Catalogue"), msg("{file}", file=catalog.file))
    with ThreadPoolExecutor(8) as pool:  # So that silent hubs cost their seconds side by side.
        yield from pool.map(partial(_hub, catalog), _hubs_in(catalog))
        yield from pool.map(partial(_model, workspace), catalog.models.values())


def _machine(workspace: Workspace) -> Iterable[Diagnosis]:
    python = msg("{version}", version=f"{platform.python_version()}, {platform.platform()}")
    cpu = msg(
        "{name}; threads: {threads}; features: {features}",
        name=machine.cpu_name(),
        threads=machine.placement(EngineSettings()).threads,
        features=", ".join(hardware()["features"]) or "-",
    )
    general = (Diagnosis("Python", python), Diagnosis("CPU", cpu), _memory(workspace), _disk())
    found = {one.topic: one for one in general}
    for one in (one for kind in BACKENDS.values() for one in kind.diagnose()):
        found[one.topic] = replace(found.get(one.topic, one), remedy=one.remedy)
    return found.values()


def _memory(workspace: Workspace) -> Diagnosis:
    memory = machine.memory()
    status = msg(
        "{free} free of {total}; models may use {budget}",
        free=size_text(memory.free),
        total=size_text(memory.total),
        budget=size_text(workspace.registry.budget),
    )
    low = msg("Only the smallest models fit. Close other programs, or give it more memory.")
    return Diagnosis(tr("Memory"), status, low if memory.free < ENOUGH_MEMORY else None)


def _disk() -> Diagnosis:
    try:
        free = shutil.disk_usage(cache_folder()).free
    except OSError as error:
        return Diagnosis(tr("Disk"), msg("Not usable."), explain(error))
    status = msg("{free} free at {folder}", free=size_text(free), folder=cache_folder())
    low = msg("Free some space, or point ABREAST_CACHE at a larger disk.")
    return Diagnosis(tr("Disk"), status, low if free < ENOUGH_DISK else None)


def _history(database: Database) -> Diagnosis:
    topic = tr("History and logs")
    try:
        database.set_aside_if_damaged()
        with database.transaction():
            unseen = database.unseen_copies()
    except UserError as error:
        return Diagnosis(topic, msg("Not usable."), error.message)
    status = msg("{file}", file=data_folder())
    return Diagnosis(topic, status, damage_notice(unseen[-1]) if unseen else None)


def _hubs_in(catalog: Catalog) -> list[str]:
    places = (place for entry in catalog.models.values() for place in entry.source)
    return [place for place in dict.fromkeys(places) if place != "path"]


def _hub(catalog: Catalog, place: str) -> Diagnosis:
    names = (n for e in catalog.models.values() for at, n in e.source.items() if at == place)
    repo = repo_at(place, next(names))
    try:
        require_answer(repo)
    except HubFailure as failure:
        remedy = msg(
            "Check the network, or name a mirror in {variable}. Downloaded models still work.",
            variable=repo.endpoint_variable,
        )
        return Diagnosis(repo.hub, failure.message, remedy)
    return Diagnosis(repo.hub, msg("Answers at {url}", url=repo.endpoint()))


def _model(workspace: Workspace, entry: Entry) -> Diagnosis:
    if not (seen := workspace.registry.preview(entry, Job())).inspected:
        unknown = msg("Asks for {backend}, and cannot be reached yet.", backend=entry.backend)
        return Diagnosis(entry.id, unknown, seen.problem)
    where = msg("Ready.") if seen.unloaded.present() else msg("Not downloaded yet.")
    engine = seen.notices or [msg("Gets {engine}.", engine=seen.variant.backend)]
    return Diagnosis(entry.id, joined(*engine, where, seen.summary()), seen.shortage())
