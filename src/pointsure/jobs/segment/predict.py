"""Labelling a cloud of any size."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.engine.settings import MAX_TILE_POINTS, Tiling
from pointsure.formats.datasets import find_items
from pointsure.formats.files import source_of
from pointsure.jobs.common.inputs import Input
from pointsure.jobs.common.options import Options, Reading
from pointsure.jobs.common.pipeline import run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.steps.labels import LabelPoints
from pointsure.labels.model import LabelModel
from pointsure.labels.settings import Device, PredictSettings
from pointsure.summaries.inputs import CloudRecord
from pointsure.summaries.labels import PredictSummary


def predict(
    cloud: Path | Sequence[Path] | Cloud,
    model: Path | LabelModel,
    *,
    output: Path | None = None,
    report: Path | None = None,
    device: Device = "auto",
    **options: Any,
) -> Result[PredictSummary]:
    """Label every point that is not withheld. ``options`` are those of the command."""
    names = [each.name for each in fields(PredictSettings) if each.name in options]
    asked = PredictSettings(**{name: options.pop(name) for name in names})
    given, settings = _one_cloud(cloud), Options.of(options)
    model_files = [model] if isinstance(model, Path) else []
    with start_run("segment predict", cloud=given, model=model_files) as run:
        model = LabelModel.load(model, device) if isinstance(model, Path) else model
        if model.settings.whole_shapes:
            settings = replace(settings, tiling=Tiling(MAX_TILE_POINTS))
        # The paper's data sets are in metres, whatever the options say.
        source = given.open(Reading() if given.files and given.points else settings.reading)

        def summarise(scan: CloudRecord, **entries: Any) -> PredictSummary:
            return PredictSummary(output=output, points=scan.points - scan.withheld, **entries)

        step = LabelPoints(source, model, asked)
        return run_steps(
            run,
            source,
            [step],
            summarise,
            settings,
            output=output,
            report=report,
            largest_class=step.largest_class,
        )


def _one_cloud(cloud: Path | Sequence[Path] | Cloud) -> Input:
    """Also take a room or a shape in the layout of the paper's data sets."""
    if isinstance(cloud, Cloud):
        return Input.of(cloud, "The cloud")
    items = find_items([cloud] if isinstance(cloud, Path) else cloud)
    files = tuple(file for item in items for file in item.files)
    if not any(item.layout in ("s3dis", "shapenet") for item in items):
        return Input(files)
    if len(items) > 1:
        raise InputError(
            f"{len(items):,} clouds were given, but rooms and shapes of the paper's data sets "
            "are labelled one at a time. Give one."
        )
    return Input(files, source_of(items[0].read(None)))
