"""Explaining an error model on a scan: SHAP values, and permutation importance."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.engine.inputs import Input, describe_cloud, load_work
from pointsure.engine.runner import Engine, Work
from pointsure.engine.settings import Reading, Tiling
from pointsure.evidence.model import sample as sampling
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.explanation import permutation_importance, shap_values
from pointsure.evidence.model.learning.learners import choose_device
from pointsure.evidence.model.sample import TrainingSample
from pointsure.evidence.model.settings import SHAP_POINTS, Device, Learner, ModelSettings
from pointsure.evidence.model.step import (
    FEATURE_HALO,
    draw_sample,
    load_model,
    needs_of,
    prepare_learning,
)
from pointsure.evidence.model.validation import Folds
from pointsure.evidence.passes.step import MeasuredPasses, measure_passes, offer_of, reads_chunks
from pointsure.evidence.reference.step import match_points, open_reference
from pointsure.formats.text.table import write_table
from pointsure.geometry.features import warn_if_few
from pointsure.geometry.samples import share_for
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import ExplainOptions
from pointsure.reporting import accuracy_plots
from pointsure.reporting.figures import save_picture
from pointsure.stats.metrics import Interval
from pointsure.stats.settings import FOLDS
from pointsure.summaries.accuracy import ExplainSummary

_SHAP_FILES = ("shap_bar.png", "shap_beeswarm.png", "shap_values.csv")
_PERMUTATION_FILES = ("permutation.png", "permutation.csv")


@job(ExplainOptions)
def explain(options: ExplainOptions) -> Result[ExplainSummary]:
    """Write pictures and tables of what an error model depends on, to the folder ``output``."""
    scan, reference = (
        Input.of(options.scan, "The scan"),
        Input.of(options.reference, "The reference"),
    )
    with start_run(options, scan=scan, reference=reference) as run:
        trained, reading = load_model(options.model), options.part(Reading)
        settings = replace(trained.settings, seed=options.seed, device="cpu")
        learners = _learners(settings, options.sample_points, choose_device(options.device))
        source = scan.open(reading)
        offer = offer_of(source, "auto" if settings.pass_columns else "none", options.trajectory)
        needs = needs_of(settings, source)
        warn_if_few(source.name, source.point_count)
        table = run.outputs.add_folder(Path(options.output)) / "shap.csv"
        drafts = {table.name: run.main_output(table)}
        for name in (*_SHAP_FILES, *_PERMUTATION_FILES) if reference else _SHAP_FILES:
            drafts[name] = run.outputs.add(table.with_name(name))
        opened = open_reference(source, reference, trained.matching, reading) if reference else None

        used = {"model": settings, "reading": reading, "sample_points": options.sample_points}
        identity, sample = run.identity(**used, points=options.points), None
        with Engine(options.part(Tiling), table, identity) as engine:
            engine.require_room([source, *(opened.plan.sources if opened else ())])
            reads = dict.fromkeys([*offer.fields, *settings.input_fields])
            work = load_work(engine, source, reads, keep=reads_chunks(offer, needs))
            passes = measure_passes(work, offer, needs)
            points = _draw_any(
                work, settings, passes, options.points or SHAP_POINTS[settings.learner]
            )
            if opened:
                learning = prepare_learning(source, opened, settings).settings
                size = max(each.sample_size for each in learners)
                sample = draw_sample(
                    work, match_points(work, opened), passes, learning, size
                ).sample

        base_mm, shap_mm = _write_shap(trained.estimator, points, source.template, drafts)
        rises: dict[str, dict[str, Interval]] = {}
        if sample is not None:
            folds = Folds.deal(sample, FOLDS, None, options.seed)
            rises = {each.learner: permutation_importance(sample, each, folds) for each in learners}
            _write_permutation(rises, drafts)
        summary = ExplainSummary(
            run=run.record(**used),
            scan=describe_cloud(work.cloud),
            points=len(points),
            base_mm=base_mm,
            shap_mm=shap_mm,
            permutation_mm=rises,
            written=run.outputs.paths,
        )
        return Result(run.finish(summary))


def _draw_any(
    work: Work, settings: ModelSettings, passes: MeasuredPasses, count: int
) -> TrainingSample:
    """Draw the points to explain, matched or not."""
    draw = partial(sampling.draw, settings, share_for(count, work.cloud.point_count))
    drawn = work.apply("Describing points", "any", draw, FEATURE_HALO, *passes.known)
    return TrainingSample.of(drawn.joined())[:count]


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
