"""Cross-validating an error model on one scan, as the paper does."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import field_types
from pointsure.core.options import as_path
from pointsure.engine.inputs import Input
from pointsure.engine.steps import Finisher, Plan
from pointsure.evidence.model import validation
from pointsure.evidence.model.sample import TrainingSample
from pointsure.evidence.model.step import FEATURE_HALO, draw_sample
from pointsure.evidence.model.validation import OUT_OF_FOLD, Folds, residual_fields
from pointsure.evidence.passes.step import measure_passes
from pointsure.evidence.reference.step import WriteDistances, match_points
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import ValidateOptions
from pointsure.jobs.train import open_pair
from pointsure.summaries.accuracy import ValidateSummary
from pointsure.verdict.tally import RESULT_FIELDS

_WRITES = OUT_OF_FOLD | field_types(["c2c_mm", "residual_mm", "abs_error_mm"])


@job(ValidateOptions)
def validate(options: ValidateOptions) -> Result[ValidateSummary]:
    """Score the error model on blocks that it never saw, beside a constant guess.

    The result's cloud has the out-of-fold predictions. It takes clouds as ``assess`` does.
    """
    scan, reference = (
        Input.of(options.scan, "The scan"),
        Input.of(options.reference, "The reference"),
    )
    with start_run(options, scan=scan, reference=reference) as run:
        source = options.passes if options.pass_columns else "none"
        pair = open_pair(scan, reference, options, source, options.trajectory)
        own = _plan(options)
        pipeline = Pipeline(run, pair.scan, options, [*pair.plans, own])
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            matches = match_points(work, pair.reference)
            passes = measure_passes(work, pair.offer, pair.learning.needs)
            drawn = draw_sample(work, matches, passes, pair.learning.settings)
            sample, learning = drawn.sample, drawn.settings
            folds = Folds.deal(sample, options.folds, options.block_m, learning.seed)
            found = validation.validate(sample, learning, folds)
            for path in own.files:
                _draw_maps(pair.scan.template, sample, found, work.drafts[path])
            held_out = work.apply(
                "Predicting", "out-of-fold", found.predict_patch, FEATURE_HALO, *passes.known
            )
            finishers = (
                WriteDistances(found=matches.results),
                _WriteHeldOut(writes=_WRITES, found=held_out),
            )
            points = pipeline.write_points(work, finishers)
            summary = ValidateSummary(
                **pipeline.header(work),
                reference=matches.record,
                matched=matches.matched,
                sampled=len(sample),
                over_cut_share=float(np.mean(sample.distance_mm >= learning.cut_mm)),
                folds=folds.count,
                blocks=len(folds.blocks.cells),
                block_m=folds.blocks.size_m,
                metrics=found.metrics,
                constant=found.constant,
                without_cut=found.without_cut,
            )
            return pipeline.deliver(summary, points)


def _plan(options: ValidateOptions) -> Plan:
    maps = as_path(options.maps or (options.output and f"{options.output}.png"))
    if maps:
        from pointsure.reporting.figures import check_picture

        check_picture(maps)
    return Plan(
        writes=_WRITES,
        outdates=RESULT_FIELDS,
        files=[maps] if maps else [],
        settings={"folds": options.folds, "block_m": options.block_m},
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class _WriteHeldOut(Finisher):
    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return found | residual_fields(found["error_mm"], fields["c2c_mm"])


def _draw_maps(
    template: Cloud, sample: TrainingSample, scored: validation.Validation, draft: Path
) -> None:
    from pointsure.reporting.accuracy_plots import residual_maps
    from pointsure.reporting.figures import save_picture

    found = scored.predict(sample.xyz_m, sample.features)
    fields = found | residual_fields(found["error_mm"], sample.distance_mm)
    frame = template.crs, template.horizontal_unit, template.vertical_unit
    cloud = Cloud(sample.xyz_m / template.metres_per_unit, fields, *frame, template.name)
    save_picture(residual_maps(cloud), draft)
