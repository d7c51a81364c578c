"""Labelling a cloud of any size."""

from os import PathLike
from pathlib import Path

from pointsure.core.errors import InputError, option
from pointsure.core.options import as_path
from pointsure.engine.inputs import CloudLike, Input, paths_of
from pointsure.engine.settings import IN_MEMORY, Reading
from pointsure.formats.datasets import find_items
from pointsure.formats.files import source_of
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import SegmentPredictOptions
from pointsure.labels.built_in import BUILT_IN, MODEL_FILE
from pointsure.labels.model import LabelModel
from pointsure.labels.settings import Device, FittedSegmenter, PredictSettings, SegmenterLike
from pointsure.labels.step import (
    label_points,
    prepare_labelling,
    regions_table,
    warn_of_unfamiliar_files,
)
from pointsure.summaries.labels import PredictSummary


@job(SegmentPredictOptions)
def segment_predict(options: SegmentPredictOptions) -> Result[PredictSummary]:
    """Label every point that is not withheld.

    ``model`` is a ``Segmenter`` or its file. The default is the built-in model of buildings.
    """
    given = _one_cloud(options.cloud)
    built_in = [MODEL_FILE] if options.model == BUILT_IN else []
    with start_run(options, cloud=given, model=built_in) as run:
        model = load_segmenter(options.model, options.device)
        run.resumable &= isinstance(options.model, Path | str)
        # The paper's data sets are in metres, whatever the options say.
        source = given.open(Reading() if given.files and given.points else options.part(Reading))
        labelling = prepare_labelling(source, model, options.part(PredictSettings))
        pipeline = Pipeline(
            run,
            source,
            options,
            [labelling.plan],
            tiling=IN_MEMORY if model.settings.whole_shapes else None,
            largest_class=labelling.classifier.largest_class if labelling.classifier else None,
        )
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            finisher = label_points(work, labelling)
            points = pipeline.write_points(work, [finisher])
            tally, classifier, asked = (
                finisher.tally.labels,
                finisher.tally.classifier,
                labelling.asked,
            )
            warn_of_unfamiliar_files(source, tally)
            summary = PredictSummary(
                run=pipeline.record(),
                output=as_path(options.output),
                points=work.cloud.point_count,
                frame=describe_frame(source.template),
                method=model.method(asked.method),
                measure=asked.measure,
                doubtful_below=asked.doubtful_below,
                class_names=model.class_names,
                overall=tally.overall(),
                classes=tally.classes(),
                histograms=tally.histograms(),
                regions=tally.doubts.regions(),
                patches=tally.patches.patches(),
                classified=classifier.record() if classifier else None,
                held_out=model.training.held_out,
                written=run.outputs.paths,
            )
            tables = {
                "regions": regions_table(summary.regions),
                "patches": regions_table(summary.patches, "patch"),
            }
            return pipeline.deliver(summary, points, tables)


def load_segmenter(given: SegmenterLike, device: Device) -> LabelModel:
    if isinstance(given, str | PathLike):
        return LabelModel.load(given, device)
    if not isinstance(given, FittedSegmenter):
        raise InputError(f"{option('model')} is {given!r:.80}; give a path or a Segmenter.")
    model: LabelModel = given._named()
    return model


def _one_cloud(cloud: CloudLike) -> Input:
    """Also take a room or a shape in the layout of the paper's data sets."""
    if not (paths := paths_of(cloud)):
        return Input.of(cloud, "The cloud")
    items = find_items(paths)
    files = tuple(file for item in items for file in item.files)
    if not any(item.layout in ("s3dis", "shapenet") for item in items):
        return Input(files)
    if len(items) > 1:
        raise InputError(
            f"{len(items):,} clouds were given, but rooms and shapes of the paper's data sets "
            "are labelled one at a time. Give one."
        )
    return Input(files, source_of(items[0].read(None)))
