"""Ranking the points and regions of a training set that a person should look at again."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import warn
from pointsure.core.options import as_path
from pointsure.core.outputs import plain_stem
from pointsure.formats.datasets import Item
from pointsure.formats.fields import distinct
from pointsure.formats.files import CloudWriter, source_of
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run, to_json
from pointsure.jobs.options import AuditOptions
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.evaluation.audit import (
    SuspectRegion,
    agreement,
    audit_labels,
    commonest_swaps,
    ranked_regions,
)
from pointsure.labels.sampler import require_torch
from pointsure.labels.settings import (
    AUDIT_STEPS,
    SUSPECT_ABOVE,
    SegmenterSettings,
    with_preset,
)
from pointsure.labels.training.data import TrainingSet
from pointsure.stats.regions import MAX_REGIONS, PLACE_COLUMNS
from pointsure.summaries.labels import AuditedCloud, AuditSummary

_KEPT_SUFFIXES = (".las", ".laz", ".ply", ".pcd")
_MOST_SWAPS = 20


class AuditResult(Result[AuditSummary]):
    def __init__(self, summary: AuditSummary, marked: Sequence[Callable[[], Cloud]]) -> None:
        super().__init__(summary)
        self._marked = marked

    @cached_property
    def clouds(self) -> list[Cloud]:
        """Each cloud, point for point, with ``label_doubt`` and ``suggested_label``."""
        return [cloud() for cloud in self._marked]


@job(AuditOptions)
def audit(options: AuditOptions) -> AuditResult:
    """Find wrong labels: each point is judged by a model that never saw its label.

    ``clouds`` are paths, folders or clouds. The result's ``clouds`` are those with ``label_doubt``
    and ``suggested_label``. Nothing is written unless ``output`` names a folder.
    """
    settings, folds, device = (
        with_preset(**options.given(SegmenterSettings)),
        options.folds,
        options.device,
    )
    if settings.iou_weight is None:  # It pushes a model to fit the wrong labels of a rare class.
        settings = replace(settings, iou_weight=0.0)
    require_torch(device)
    if settings.minutes is not None:
        settings = replace(settings, minutes=max(settings.minutes / folds, 0.01))
    elif settings.steps is None and settings.epochs is None:
        settings = replace(settings, steps=AUDIT_STEPS)
    files, folder = LabelledFiles.find(options.clouds, options), as_path(options.output)
    with start_run(options, labelled=files.files) as run:
        outputs = _output_paths(files.items, folder) if folder else []
        if folder:
            run.outputs.add_folder(folder)
            *drafts, table, record = map(
                run.outputs.add, [*outputs, folder / "regions.csv", folder / "audit.json"]
            )
        judged = list(files.clouds(settings.label_field))
        data = TrainingSet.of(judged, settings)
        fold_of_point, block_m = data.folds(folds)
        audits = audit_labels(judged, data, fold_of_point, folds, device)
        regions = ranked_regions(audits)
        pairs = list(zip(files.items, audits, strict=True))
        marked = [partial(_read_marked, item, found.fields) for item, found in pairs]
        if folder:
            for (item, found), path, draft in zip(pairs, outputs, drafts, strict=True):
                _write_cloud(item.read(None), found.fields, path, draft)
            _write_regions(table, regions)
        summary = AuditSummary(
            run=run.record(**asdict(data.settings), folds=folds, units=options.units),
            output=folder,
            folds=folds,
            block_m=block_m,
            suspect_above=SUSPECT_ABOVE,
            class_names=files.class_names,
            clouds=[
                AuditedCloud(item.path, path, found.labelled_points, int(found.suspects.sum()))
                for (item, found), path in zip_longest(pairs, outputs)
            ],
            swaps=commonest_swaps(audits)[:_MOST_SWAPS],
            regions=regions[:MAX_REGIONS],
            agreement=agreement(audits),
        )
        if folder:
            record.write_text(to_json(summary) + "\n", encoding="utf-8")
        return AuditResult(summary, marked)


def _output_paths(items: list[Item], folder: Path) -> list[Path]:
    stems = distinct(plain_stem(item.path.resolve()) for item in items)
    suffixes = [item.path.suffix.lower() for item in items]
    return [
        folder / (stem + (suffix if suffix in _KEPT_SUFFIXES else ".laz"))
        for stem, suffix in zip(stems, suffixes, strict=True)
    ]


def _read_marked(item: Item, found: Fields) -> Cloud:
    return _marked(item.read(None), found)


def _marked(cloud: Cloud, found: Fields) -> Cloud:
    """Return every point. Those that are withheld were not judged, and get 0 or NaN."""
    judged = np.broadcast_to(cloud.fields.get("withheld", 0) == 0, len(cloud))
    new = {name: values.dtype for name, values in found.items()}
    fields = {n: np.full(len(cloud), np.nan if k.kind == "f" else 0, k) for n, k in new.items()}
    for name, values in found.items():
        fields[name][judged] = values
    return cloud.with_fields(fields)


def _write_cloud(cloud: Cloud, found: Fields, output: Path, draft: Path) -> None:
    source, new = source_of(cloud), {name: values.dtype for name, values in found.items()}
    for note in CloudWriter(output, source, new).notes:
        warn(note)
    with CloudWriter(draft, source, new).opened() as writer:
        writer.write(source_of(_marked(cloud, found)).read())


def _write_regions(draft: Path, regions: list[SuspectRegion]) -> None:
    header = ["region", "cloud", *PLACE_COLUMNS, "points", "mean_doubt", "given", "suggested"]
    rows = (
        [number, r.cloud, *r.place(), r.points, round(r.mean_value, 3), r.given, r.suggested]
        for number, r in enumerate(regions, 1)
    )
    write_table(draft, header, rows)
