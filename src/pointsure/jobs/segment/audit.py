"""Ranking the points and regions of a training set that a person should look at again."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import warn
from pointsure.formats.base.fields import distinct
from pointsure.formats.datasets import Item
from pointsure.formats.files import check_output, open_writer, source_of
from pointsure.formats.text.table import write_table
from pointsure.jobs.run import start_run, to_json
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.codes import NO_LABEL, code_type
from pointsure.labels.evaluation import audit as semantics
from pointsure.labels.grid import Rows
from pointsure.labels.model import require_torch
from pointsure.labels.settings import (
    AUDIT_STEPS,
    FOLDS,
    SUSPECT_ABOVE,
    Device,
    SegmenterSettings,
)
from pointsure.stats.regions import MAX_REGIONS, PLACE_COLUMNS, RegionFinder
from pointsure.summaries.labels import AuditedCloud, AuditSummary, SuspectRegion, Swap

_KEPT_SUFFIXES = (".las", ".laz", ".ply", ".pcd")
_MOST_SWAPS = 20
_TOO_MANY = 0.1


def audit(
    paths: list[Path],
    folder: Path,
    settings: SegmenterSettings,
    *,
    folds: int = FOLDS,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
) -> AuditSummary:
    require_torch(device)
    if settings.minutes is not None:
        settings = replace(settings, minutes=max(settings.minutes / folds, 0.01))
    elif settings.steps is None and settings.epochs is None:
        settings = replace(settings, steps=AUDIT_STEPS)
    data = LabelledFiles.find(paths, units, columns)
    with start_run("segment audit", labelled=data.files) as run:
        run.outputs.add_folder(folder)
        outputs = _output_paths(data.items, folder)
        *drafts, table, record = map(
            run.outputs.add, [*outputs, folder / "regions.csv", folder / "audit.json"]
        )
        dealt = semantics.AuditFolds.deal([*data.clouds(settings.label_field)], settings, folds)
        new = {"suggested_label": code_type(dealt.classes), "label_doubt": np.float32}
        regions: list[SuspectRegion] = []
        clouds, pairs = [], []
        found = semantics.audit(dealt, folds, device)
        for item, output, draft, given, fields in zip(
            data.items, outputs, drafts, dealt.codes, found, strict=True
        ):
            cloud = item.read(None)
            check_output(output, source := source_of(cloud), new)
            with open_writer(draft, source, new) as writer:
                writer.write(cloud.with_fields(fields))
            suspect = _suspects(given, fields)
            regions += _regions(cloud, given, fields)
            pairs.append(np.c_[given, fields["suggested_label"]][suspect])
            labelled = int((given != NO_LABEL).sum())
            clouds.append(AuditedCloud(item.path, output, labelled, int(suspect.sum())))
        if sum(c.suspect_points for c in clouds) > _TOO_MANY * sum(
            c.labelled_points for c in clouds
        ):
            warn(
                f"Over {_TOO_MANY:.0%} of the labels are suspect, which more often means weak "
                "models than wrong labels. Give more --steps or --minutes."
            )
        regions.sort(key=lambda region: -region.points * region.mean_value)
        _write_regions(table, regions)
        summary = AuditSummary(
            run=run.record(**asdict(dealt.settings.completed()), folds=folds, units=units),
            output=folder,
            folds=folds,
            block_m=dealt.block_m,
            suspect_above=SUSPECT_ABOVE,
            class_names=data.class_names,
            clouds=clouds,
            swaps=_swaps(np.concatenate(pairs))[:_MOST_SWAPS],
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


def _suspects(given: Rows, fields: Fields) -> np.ndarray:
    return (fields["label_doubt"] > SUSPECT_ABOVE) & (fields["suggested_label"] != given)


def _swaps(pairs: Rows) -> list[Swap]:
    kinds, counts = np.unique(pairs, axis=0, return_counts=True)
    rows = np.c_[kinds, counts][np.argsort(-counts, kind="stable")]
    return [Swap(*row) for row in rows.tolist()]


def _regions(cloud: Cloud, given: Rows, fields: Fields) -> Iterator[SuspectRegion]:
    """Group the suspects of each class apart, so that a region holds one kind of mistake."""
    suspects, all_m = _suspects(given, fields), cloud.xyz_m
    for code in np.unique(given[suspects]).tolist():
        rows = np.flatnonzero(given == code)
        finder = RegionFinder(len(rows), cloud.metres_per_unit)
        finder.add(all_m[rows], suspects[rows], fields["label_doubt"][rows])
        rows = rows[suspects[rows]]
        xyz, suggested = cloud.xyz[rows], fields["suggested_label"][rows]
        for region in finder.regions():
            low, high = np.subtract(region.min, 1e-3), np.add(region.max, 1e-3)
            inside = ((xyz >= low) & (xyz <= high)).all(1)
            codes, counts = np.unique(suggested[inside], return_counts=True)
            yield SuspectRegion(
                **vars(region), cloud=cloud.name, given=code, suggested=int(codes[counts.argmax()])
            )


def _write_regions(draft: Path, regions: list[SuspectRegion]) -> None:
    header = ["region", "cloud", *PLACE_COLUMNS, "points", "mean_doubt", "given", "suggested"]
    rows = (
        [number, r.cloud, *r.place(), r.points, round(r.mean_value, 3), r.given, r.suggested]
        for number, r in enumerate(regions, 1)
    )
    write_table(draft, header, rows)
