"""A speed test as JSON or CSV."""

from dataclasses import asdict
from typing import Any

from compare.record_fields import iso_time, record_fields
from compare.speed.cells import Limits, cells_of
from files.json_export import as_json
from files.tables.writing import as_csv
from history.speed_tests import SpeedTest


def run_summary(run: SpeedTest, limits: Limits) -> dict[str, Any]:
    """Returns what `abreast bench --json` prints. docs/command.md promises these fields."""
    return {
        "run_id": run.id,
        "created_at": iso_time(run.created_at),
        "status": run.status,
        "machine": run.machine,
        "versions": run.versions,
        "plan": run.plan,
        "models": {
            variant_id: variant.model_dump(mode="json")
            for variant_id, variant in run.models.items()
        },
        "limits": asdict(limits),
        "rows": [cell.row(limits) for cell in cells_of(run)],
    }


def run_json(run: SpeedTest, limits: Limits) -> bytes:
    """Writes the summary, and every request of every round."""
    rounds = [
        {
            "model": run.models[round_.variant].model,
            "variant": round_.variant,
            **round_.workload._asdict(),
            "other_load_cores": round_.other_load,
            "requests": [record_fields(record) for record in round_.records],
        }
        for round_ in run.rounds
    ]
    return as_json(run_summary(run, limits) | {"rounds": rounds})


def run_csv(run: SpeedTest, limits: Limits) -> bytes:
    """Writes the summary's rows, with each variant's label in place of its id."""
    rows = []
    for cell in cells_of(run):
        row = {"label": run.models[cell.variant].label, **cell.row(limits)}
        del row["variant"]
        rows.append(row)
    return as_csv(rows)
