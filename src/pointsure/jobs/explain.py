"""Explaining an error model on a scan: SHAP values, and permutation importance."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.evidence.model import sample as sampling
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.explanation import permutation_importance, shap_values
from pointsure.evidence.model.learning.learners import choose_device
from pointsure.evidence.model.sample import TrainingSample
from pointsure.evidence.model.settings import SHAP_POINTS, Device, Learner, ModelSettings
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.model.validation import Folds
from pointsure.formats.text.table import write_table
from pointsure.geometry.features import warn_if_few
from pointsure.jobs.common.inputs import CloudLike, Input, describe_cloud
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, examine
from pointsure.jobs.common.run import start_run
from pointsure.jobs.steps.error_model import FEATURE_HALO, DrawSample, require_inputs
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.steps.reference import MatchPoints
from pointsure.reporting import accuracy_plots
from pointsure.reporting.figures import save_picture
from pointsure.stats.metrics import Interval
from pointsure.stats.settings import FOLDS
from pointsure.summaries.accuracy import ExplainSummary

_SHAP_FILES = ("shap_bar.png", "shap_beeswarm.png", "shap_values.csv")
_PERMUTATION_FILES = ("permutation.png", "permutation.csv")


def explain(
    scan: CloudLike,
    model: str | Path,
    output: str | Path,
    *,
    reference: CloudLike | None = None,
    trajectory: str | Path | None = None,
    points: int | None = None,
    sample_points: int | None = None,
    seed: int = 0,
    device: Device = "auto",
    threads: int | None = None,
    **options: Any,
) -> ExplainSummary:
    """Write pictures and tables to the folder ``output``. Permutation needs a reference."""
    given, reference = Input.of(scan, "The scan"), Input.of(reference, "The reference")
    reading, tiling = (settings := Options.of(options)).reading, settings.tiling
    files = {"model": [Path(model)], "trajectory": [Path(trajectory)] if trajectory else []}
    with start_run("explain", threads, scan=given, reference=reference, **files) as run:
        trained, device = TrainedErrorModel.load(Path(model)), choose_device(device)
        learning, source = replace(trained.settings, seed=seed, device="cpu"), given.open(reading)
        found = FindPasses(
            source, "auto" if learning.pass_columns else "none", *files["trajectory"]
        )
        require_inputs(learning, source, found)
        warn_if_few(source.name, source.point_count)
        table = run.outputs.add_folder(Path(output)) / "shap.csv"
        drafts = {table.name: run.main_output(table)}
        for name in _SHAP_FILES + _PERMUTATION_FILES * bool(reference):
            drafts[name] = run.outputs.add(table.with_name(name))

        explained = _DrawAnyPoints(learning, found, points or SHAP_POINTS[learning.learner])
        steps: list[JobStep] = [found, explained]
        learners = _learners(learning, sample_points, device) if reference else []
        if reference:
            matched = MatchPoints(source, reference, trained.matching, reading)
            drawn = DrawSample(
                source, matched, found, learning, max(each.sample_size for each in learners)
            )
            steps += [matched, drawn]
        used = {"model": learning, "reading": reading, "sample_points": sample_points}
        with Engine(tiling, table, run.identity(**used, points=points)) as engine:
            engine.require_room([source, *(each for step in steps for each in step.sources)])
            cloud = examine(engine, source, steps, keep=found.reads_chunks)[0]

        base_mm, shap_mm = _write_shap(trained.estimator, explained.sample, source.template, drafts)
        rises: dict[str, dict[str, Interval]] = {}
        if reference:
            folds = Folds.deal(drawn.sample, FOLDS, None, seed)
            rises = {
                each.learner: permutation_importance(drawn.sample, each, folds) for each in learners
            }
            _write_permutation(rises, drafts)
        summary = ExplainSummary(
            run=run.record(**used),
            scan=describe_cloud(cloud),
            points=len(explained.sample),
            base_mm=base_mm,
            shap_mm=shap_mm,
            permutation_mm=rises,
            written=run.outputs.paths,
        )
        return run.finish(summary)


class _DrawAnyPoints(JobStep):
    """Draws the points to explain, matched or not."""

    def __init__(self, settings: ModelSettings, passes: FindPasses, count: int) -> None:
        self._passes = passes
        self._settings, self._count, self.reads = settings, count, settings.input_fields

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        share = sampling.share_for(self._count, cloud.point_count)
        draw = partial(sampling.draw, self._settings, share)
        drawn = engine.apply(
            "Describing points", "any", draw, cloud, FEATURE_HALO, *self._passes.known
        )
        self.sample = TrainingSample.of(drawn.joined())[: self._count]


def _write_shap(
    estimator: Estimator, points: TrainingSample, template: Cloud, drafts: dict[str, Path]
) -> tuple[float, dict[str, float]]:
    """Return the base value, and the mean size of each feature's SHAP value, largest first."""
    names, shap = (
        sampling.feature_names(estimator.settings),
        shap_values(estimator, points.features),
    )
    sizes_mm = abs(shap.values_mm).mean(0)
    ranked = {names[n]: float(sizes_mm[n]) for n in np.argsort(-sizes_mm, kind="stable")}
    write_table(drafts["shap.csv"], ["feature", "mean_abs_shap_mm"], ranked.items())
    xyz = (points.xyz_m / template.metres_per_unit).round(6)
    sums = np.c_[estimator.error(points.features), np.full(len(xyz), shap.base_mm)]
    header = ["x", "y", "z", "error_mm", "base_mm", *(f"shap_{name}" for name in names), *names]
    values = np.c_[sums, shap.values_mm, points.features].astype(np.float32)
    rows = ([*place, *row] for place, row in zip(xyz, values, strict=True))
    write_table(drafts["shap_values.csv"], header, rows)
    save_picture(accuracy_plots.shap_bar(ranked), drafts["shap_bar.png"])
    swarm = accuracy_plots.shap_beeswarm(names, shap.values_mm, points.features)
    save_picture(swarm, drafts["shap_beeswarm.png"])
    return shap.base_mm, ranked


def _learners(settings: ModelSettings, size: int | None, device: Device) -> list[ModelSettings]:
    """The saved model may have seen every block, so each learner is trained again, fold by fold."""
    return [
        replace(settings, learner=learner, sample_points=size).on(
            device if learner == "xgboost" else "cpu"
        )
        for learner in get_args(Learner)
    ]


def _write_permutation(rises: dict[str, dict[str, Interval]], drafts: dict[str, Path]) -> None:
    rows = [
        (learner, name, rise.mean, rise.ci95)
        for learner, of_learner in rises.items()
        for name, rise in sorted(of_learner.items(), key=lambda item: -item[1].mean)
    ]
    write_table(drafts["permutation.csv"], ["learner", "feature", "rmse_rise_mm", "ci95_mm"], rows)
    save_picture(accuracy_plots.permutation_bars(rises), drafts["permutation.png"])
