"""Labelling a cloud of any size, with a summary that is built chunk by chunk."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields, warn_of_stale
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.engine.cloud import Reach
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.formats.base.fields import LARGEST
from pointsure.formats.datasets import find_items
from pointsure.formats.files import check_output, open_cloud, open_writer, require_points, source_of
from pointsure.formats.source import Source
from pointsure.formats.text.table import write_table
from pointsure.formats.units import describe_frame, require_metric
from pointsure.jobs.run import start_run
from pointsure.labels.channels import Peaks, field_names, find_peaks
from pointsure.labels.model import LabelModel, probability_fields, require_torch
from pointsure.labels.scale import tree_spacing_m
from pointsure.labels.settings import (
    DOUBTFUL_BELOW,
    Device,
    PredictSettings,
)
from pointsure.labels.tally import LabelTally
from pointsure.spatial.patch import Patch
from pointsure.stats.regions import PLACE_COLUMNS
from pointsure.summaries.labels import PredictSummary

_PEEK_POINTS = 100_000


def predict(
    path: Path,
    model_path: Path,
    output: Path,
    asked: PredictSettings,
    *,
    tiling: Tiling,
    report: Path | None = None,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
) -> PredictSummary:
    require_torch(device)
    items = find_items([path])
    files = [file for item in items for file in item.files]
    with start_run("segment predict", cloud=files, model=[model_path]) as run:
        draft, report_draft = run.main_output(output), run.report_output(report)
        table_draft = run.regions_output(output)
        model, class_names = LabelModel.load(model_path, device)
        native = items[0].layout in ("s3dis", "shapenet")
        if native and len(items) > 1:
            raise InputError(f"{path} holds {len(items):,} rooms or shapes. Give one at a time.")
        source = (
            source_of(items[0].read(None))
            if native
            else open_cloud(files, units=units, columns=columns)
        )
        require_points(source)
        require_metric(source.template)
        peaks = _check_inputs(model, source)
        new = _new_fields(model, asked)
        largest = int(model.classes[-1]) if asked.classify else None
        check_output(output, source, new, largest_class=largest)
        warn_of_stale(source.template, probability_fields(source.template), new)

        if math.isinf(halo_m := model.halo_m):
            tiling, halo_m = Tiling(max(source.point_count, tiling.tile_points)), 0.0
        identity = run.identity(asked=asked, units=units, columns=columns)
        tally = LabelTally(model.classes, asked.measure, source)
        with open_workspace(tiling, output, identity) as workspace:
            workspace.require_room([source], output, new)
            tiles = workspace.load(source, field_names(model.training.inputs))
            model.check_spacing(source.name, tree_spacing_m(tiles.tree(int(tiles.sizes.argmax()))))
            step = partial(_label, model, asked, peaks, source.name)
            found = workspace.apply("Labelling", "labels", step, tiles, Reach(distance_m=halo_m))
            with (
                stage(f"Writing {output}", source.point_count) as advance,
                open_writer(draft, source, new, largest_class=largest) as writer,
            ):
                for chunk, fields in workspace.gather(source, found):
                    if asked.classify:
                        fields["classification"] = fields["label"]
                    writer.write(chunk.with_fields(fields))
                    tally.add(chunk.xyz_m, fields)
                    advance(len(chunk))
        regions = tally.doubts.regions()
        if table_draft:
            rows = (
                [n, *r.place(), r.points, round(1 - r.mean_value, 3)]
                for n, r in enumerate(regions, 1)
            )
            write_table(table_draft, ["region", *PLACE_COLUMNS, "points", "mean_confidence"], rows)
        summary = PredictSummary(
            run=run.record(**vars(asked), units=units, model=model.settings),
            output=output,
            points=source.point_count,
            frame=describe_frame(source.template),
            method=asked.method,
            measure=asked.measure,
            doubtful_below=DOUBTFUL_BELOW,
            class_names=class_names,
            overall=tally.overall(),
            classes=tally.classes(),
            histograms=tally.histograms(),
            regions=regions,
            held_out=model.training.held_out,
            written=run.outputs.paths,
        )
        if report_draft:
            from pointsure.jobs.report import write_report

            write_report(summary, draft, report_draft)
        return run.finish(summary)


def _label(
    model: LabelModel, asked: PredictSettings, peaks: Peaks, name: str, patch: Patch
) -> Fields:
    cloud, own = Cloud(patch.xyz_m, patch.fields, name=name), np.arange(patch.size)
    return model.fields(model.means(cloud, asked, own, peaks=peaks), asked)


def _check_inputs(model: LabelModel, source: Source) -> Peaks:
    """Refuse a missing input before the work starts. Return the peaks that all tiles must share."""
    channels = model.sampler.channels
    peaks = find_peaks(source.template, channels.names)
    for chunk in source.chunks(_PEEK_POINTS, field_names(peaks)) if peaks else ():
        peaks = {name: max(peaks[name], peak) for name, peak in find_peaks(chunk, [*peaks]).items()}
        # One value settles that a field is not blank, and one over 255 that colour has 16 bits.
        if all(peak > 255 * (name == "colour") for name, peak in peaks.items()):
            break
    channels.encode(source.template, peaks)
    if any(peaks.values()):
        channels.check_light(chunk, peaks)
    return peaks


def _new_fields(model: LabelModel, asked: PredictSettings) -> dict[str, np.dtype]:
    nothing = np.empty((0, len(model.classes) + 2), np.float32)
    made = model.fields(nothing, asked)
    if asked.classify:
        low, high = model.classes[[0, -1]]
        if low < 0 or high > LARGEST["classification"]:
            raise InputError(
                f"The model's codes run from {low} to {high}, but classification holds 0 to 255. "
                "Leave out --classify, and use the label field."
            )
        made["classification"] = made["label"]
    return {name: values.dtype for name, values in made.items()}
