"""Cross-validating an error model on one scan, as the paper does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pointsure.acceptance.tally import RESULT_FIELDS
from pointsure.compare.overlap import measured_fields
from pointsure.compare.settings import MatchSettings
from pointsure.core.cloud import Cloud, Fields, warn_of_stale
from pointsure.engine.cloud import Reach
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.errormodel import validation
from pointsure.errormodel.learners import choose_device
from pointsure.errormodel.sample import Sample, require_inputs
from pointsure.errormodel.settings import ModelSettings
from pointsure.errormodel.validation import OUT_OF_FOLD, Folds, Validation, residual_fields
from pointsure.formats.files import check_output
from pointsure.formats.units import describe_frame
from pointsure.jobs.pairs import draw_sample, list_pair, measure_pair, open_pair
from pointsure.jobs.reading import Reading
from pointsure.jobs.run import start_run
from pointsure.jobs.scans import write_results
from pointsure.spatial.features import NEIGHBOURS
from pointsure.stats.settings import FOLDS
from pointsure.summaries.inputs import CloudRecord
from pointsure.summaries.study import ValidateSummary

_FIELDS = OUT_OF_FOLD | dict.fromkeys(residual_fields(*np.zeros((2, 0), np.float32)), np.float32)


@dataclass(frozen=True, kw_only=True)
class Asked:
    output: Path | None = None
    maps: Path | None = None
    """None is beside the output, if there is one."""
    report: Path | None = None
    folds: int = FOLDS
    block_m: float | None = None


def validate(
    paths: Sequence[Path],
    reference_paths: Sequence[Path],
    asked: Asked,
    settings: ModelSettings,
    matching: MatchSettings,
    reading: Reading,
    tiling: Tiling,
) -> ValidateSummary:
    files, output = list_pair(paths, reference_paths), asked.output
    with start_run("validate", **files) as run:
        draft = output and run.main_output(output)
        maps = asked.maps or (output and output.with_name(f"{output.name}.png"))
        if maps:
            from pointsure.report.figures import check_picture

            check_picture(maps)
        maps_draft, report_draft = maps and run.outputs.add(maps), run.report_output(asked.report)
        settings = settings.on(choose_device(settings.device))
        pair = open_pair(files["scan"], files["reference"], matching, reading)
        scan, used = pair.scan, {"model": settings, "matching": pair.matching, "reading": reading}
        require_inputs(settings, scan.template)
        if output:
            check_output(output, scan, _FIELDS)
            warn_of_stale(scan.template, RESULT_FIELDS, _FIELDS)

        identity = run.identity(**used, folds=asked.folds, block_m=asked.block_m)
        with open_workspace(tiling, output, identity) as workspace:
            workspace.require_room(pair.sources, output, _FIELDS)
            measured = measure_pair(workspace, pair, settings.input_fields)
            sample, reference = draw_sample(workspace, measured, settings, settings.sample_size)
            folds = Folds.deal(sample, asked.folds, asked.block_m, settings.seed)
            result = validation.validate(sample, settings, folds)
            if draft:
                where = (measured.tiles, Reach(NEIGHBOURS))
                found = workspace.apply("Predicting", "out-of-fold", result.predict_patch, *where)
                write_results(workspace, scan, [measured.results, found], _finish, _FIELDS, draft)

        scored = _scored(sample, result, scan.template)
        if maps_draft:
            from pointsure.report.accuracy_plots import residual_maps
            from pointsure.report.figures import save_picture

            save_picture(residual_maps(scored), maps_draft)
        summary = ValidateSummary(
            run=run.record(**used, folds=asked.folds, block_m=asked.block_m),
            scan=CloudRecord.of(scan),
            frame=describe_frame(scan.template),
            reference=reference,
            matched=measured.matched,
            sampled=len(sample),
            over_cut_share=float(np.mean(sample.distance_mm >= settings.cut_mm)),
            folds=folds.count,
            blocks=len(folds.blocks.cells),
            block_m=folds.blocks.size_m,
            metrics=result.metrics,
            constant=result.constant,
            without_cut=result.without_cut,
            written=run.outputs.paths,
        )
        if report_draft:
            from pointsure.jobs.report import write_report

            write_report(summary, draft or scored, report_draft)
        return run.finish(summary)


def _finish(chunk: Cloud, found: Fields) -> Fields:
    measured_mm = measured_fields(found, signed=False)["c2c_mm"]
    estimates = {name: found[name] for name in OUT_OF_FOLD}
    return estimates | residual_fields(found["error_mm"], measured_mm)


def _scored(sample: Sample, result: Validation, template: Cloud) -> Cloud:
    """The sample, in the scan's own units, with its out-of-fold fields."""
    found = result.predict(sample.xyz_m, sample.features)
    fields = found | residual_fields(found["error_mm"], sample.distance_mm)
    frame = template.crs, template.horizontal_unit, template.vertical_unit
    return Cloud(sample.xyz_m / template.metres_per_unit, fields, *frame, template.name)
