"""Ranking the points and regions of a training set that a person should look at again."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.formats.base.fields import distinct
from pointsure.formats.datasets import Item
from pointsure.formats.files import check_output, open_writer, source_of
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.run import start_run, to_json
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.evaluation.audit import (
    SuspectRegion,
    audit_labels,
    commonest_swaps,
    ranked_regions,
)
from pointsure.labels.nets.sampler import require_torch
from pointsure.labels.settings import (
    AUDIT_STEPS,
    FOLDS,
    SUSPECT_ABOVE,
    Device,
    with_preset,
)
from pointsure.labels.training.data import TrainingSet
from pointsure.stats.regions import MAX_REGIONS, PLACE_COLUMNS
from pointsure.summaries.labels import AuditedCloud, AuditSummary

_KEPT_SUFFIXES = (".las", ".laz", ".ply", ".pcd")
_MOST_SWAPS = 20


def audit(
    paths: list[Path],
    folder: Path,
    *,
    folds: int = FOLDS,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> AuditSummary:
    """Mark the suspect labels. The other ``options`` are the settings of a ``Segmenter``."""
    settings = with_preset(**options)
    require_torch(device)
    if settings.minutes is not None:
        settings = replace(settings, minutes=max(settings.minutes / folds, 0.01))
    elif settings.steps is None and settings.epochs is None:
        settings = replace(settings, steps=AUDIT_STEPS)
    files = LabelledFiles.find(paths, units, columns)
    with start_run("segment audit", labelled=files.files) as run:
        run.outputs.add_folder(folder)
        outputs = _output_paths(files.items, folder)
        *drafts, table, record = map(
            run.outputs.add, [*outputs, folder / "regions.csv", folder / "audit.json"]
        )
        clouds = list(files.clouds(settings.label_field))
        data = TrainingSet.of(clouds, settings)
        fold_of_point, block_m = data.folds(folds)
        audits = audit_labels(clouds, data, fold_of_point, folds, device)
        regions = ranked_regions(audits)
        for item, found, output, draft in zip(files.items, audits, outputs, drafts, strict=True):
            _write_cloud(item.read(None), found.fields, output, draft)
        _write_regions(table, regions)
        summary = AuditSummary(
            run=run.record(**asdict(data.settings), folds=folds, units=units),
            output=folder,
            folds=folds,
            block_m=block_m,
            suspect_above=SUSPECT_ABOVE,
            class_names=files.class_names,
            clouds=[
                AuditedCloud(item.path, output, found.labelled_points, int(found.suspects.sum()))
                for item, output, found in zip(files.items, outputs, audits, strict=True)
            ],
            swaps=commonest_swaps(audits)[:_MOST_SWAPS],
            regions=regions[:MAX_REGIONS],
        )
        record.write_text(to_json(summary) + "\n", encoding="utf-8")
        return summary


def _output_paths(items: list[Item], folder: Path) -> list[Path]:
    stems = distinct(item.path.resolve().stem for item in items)
    suffixes = [item.path.suffix.lower() for item in items]
    return [
        folder / (stem + (suffix if suffix in _KEPT_SUFFIXES else ".laz"))
        for stem, suffix in zip(stems, suffixes, strict=True)
    ]


def _write_cloud(cloud: Cloud, found: Fields, output: Path, draft: Path) -> None:
    """Write every point. Those that are withheld were not judged, and get 0 or NaN."""
    judged = np.broadcast_to(cloud.fields.get("withheld", 0) == 0, len(cloud))
    new = {name: values.dtype for name, values in found.items()}
    fields = {n: np.full(len(cloud), np.nan if k.kind == "f" else 0, k) for n, k in new.items()}
    for name, values in found.items():
        fields[name][judged] = values
    check_output(output, source := source_of(cloud), new)
    with open_writer(draft, source, new) as writer:
        writer.write(cloud.with_fields(fields))


def _write_regions(draft: Path, regions: list[SuspectRegion]) -> None:
    header = ["region", "cloud", *PLACE_COLUMNS, "points", "mean_doubt", "given", "suggested"]
    rows = (
        [number, r.cloud, *r.place(), r.points, round(r.mean_value, 3), r.given, r.suggested]
        for number, r in enumerate(regions, 1)
    )
    write_table(draft, header, rows)
