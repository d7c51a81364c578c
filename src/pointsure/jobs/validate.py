"""Cross-validating an error model on one scan, as the paper does."""

from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import SettingError, check_positive
from pointsure.core.fields import field_types
from pointsure.core.outputs import Outputs
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.model import validation
from pointsure.evidence.model.validation import OUT_OF_FOLD, Folds, residual_fields
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, as_path, start_run
from pointsure.jobs.steps.error_model import FEATURE_HALO, DrawSample
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.steps.reference import MatchPoints
from pointsure.stats.settings import FOLDS, MAX_FOLDS
from pointsure.summaries.accuracy import ValidateSummary
from pointsure.verdict.tally import RESULT_FIELDS


def validate(
    scan: CloudLike,
    reference: CloudLike,
    *,
    folds: int = FOLDS,
    block_m: float | None = None,
    passes: str = "auto",
    trajectory: MaybePath = None,
    output: MaybePath = None,
    maps: MaybePath = None,
    report: MaybePath = None,
    threads: int | None = None,
    **options: Any,
) -> Result[ValidateSummary]:
    """Score the error model on blocks that it never saw, beside a constant guess.

    The result's cloud has the out-of-fold predictions. It takes clouds as ``assess`` does. The
    other ``options`` are those of ``pointsure validate``; ``preset`` is ``"paper"`` by default.
    """
    given, reference = Input.of(scan, "The scan"), Input.of(reference, "The reference")
    settings = Options.of(
        options | {"preset": options.get("preset") or "paper"}, "matching", "model"
    )
    routes = [Path(trajectory)] if trajectory else []
    with start_run("validate", threads, scan=given, reference=reference, trajectory=routes) as run:
        source = given.open(settings.reading)
        matched = MatchPoints(source, reference, settings.matching, settings.reading)
        found = FindPasses(source, passes if settings.model.pass_columns else "none", *routes)
        drawn = DrawSample(source, matched, found, settings.model)
        maps = as_path(maps or (output and f"{output}.png"))
        steps = [matched, found, drawn, _CrossValidate(drawn, folds, block_m, maps)]
        return run_steps(
            run, source, steps, ValidateSummary, settings, output=output, report=report
        )


class _CrossValidate(JobStep):
    """Learns one model for each fold, and gives each point the estimates of its own fold's."""

    outdates = RESULT_FIELDS

    def __init__(
        self, drawn: DrawSample, folds: int, block_m: float | None, maps: Path | None
    ) -> None:
        if not 2 <= folds <= MAX_FOLDS:
            raise SettingError(f"folds is {folds}; give 2 to {MAX_FOLDS}.")
        if block_m is not None:
            check_positive("block_m", block_m)
        self._drawn, self._maps, self.settings = drawn, maps, {"folds": folds, "block_m": block_m}
        self.writes = OUT_OF_FOLD | field_types(["c2c_mm", "residual_mm", "abs_error_mm"])

    def reserve(self, outputs: Outputs) -> None:
        if self._maps:
            from pointsure.reporting.figures import check_picture

            check_picture(self._maps)
        self._maps_draft = self._maps and outputs.add(self._maps)

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        sample, learning = self._drawn.sample, self._drawn.learning
        folds = Folds.deal(sample, self.settings["folds"], self.settings["block_m"], learning.seed)
        self._result = validation.validate(sample, learning, folds)
        if self._maps_draft:
            self._draw_maps(cloud.source.template, self._maps_draft)
        function, known = self._result.predict_patch, self._drawn.passes.known
        return engine.apply("Predicting", "out-of-fold", function, cloud, FEATURE_HALO, *known)

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return found | residual_fields(found["error_mm"], fields["c2c_mm"])

    def summary(self) -> dict[str, Any]:
        sample, result = self._drawn.sample, self._result
        return {
            "matched": self._drawn.matches.matched,
            "sampled": len(sample),
            "over_cut_share": float(np.mean(sample.distance_mm >= self._drawn.learning.cut_mm)),
            "folds": result.folds.count,
            "blocks": len(result.folds.blocks.cells),
            "block_m": result.folds.blocks.size_m,
            "metrics": result.metrics,
            "constant": result.constant,
            "without_cut": result.without_cut,
        }

    def _draw_maps(self, template: Cloud, draft: Path) -> None:
        from pointsure.reporting.accuracy_plots import residual_maps
        from pointsure.reporting.figures import save_picture

        sample = self._drawn.sample
        found = self._result.predict(sample.xyz_m, sample.features)
        fields = found | residual_fields(found["error_mm"], sample.distance_mm)
        frame = template.crs, template.horizontal_unit, template.vertical_unit
        scored = Cloud(sample.xyz_m / template.metres_per_unit, fields, *frame, template.name)
        save_picture(residual_maps(scored), draft)
