"""Explaining an error model on a scan: SHAP values, and permutation importance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from pointsure.engine.cloud import Reach
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.errormodel import sample as sampling
from pointsure.errormodel.explanation import permutation_importance, shap_values
from pointsure.errormodel.learners import choose_device
from pointsure.errormodel.sample import Sample
from pointsure.errormodel.settings import SHAP_POINTS, Device, Learner, ModelSettings
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.errormodel.validation import Folds
from pointsure.formats.text.table import write_table
from pointsure.jobs.pairs import draw_sample, list_pair, measure_pair, open_pair
from pointsure.jobs.reading import Reading
from pointsure.jobs.run import start_run
from pointsure.jobs.scans import load_scan, open_scan
from pointsure.report import accuracy_plots
from pointsure.report.figures import save_picture
from pointsure.spatial.features import NEIGHBOURS, warn_if_few
from pointsure.stats.metrics import Interval
from pointsure.stats.settings import FOLDS
from pointsure.summaries.inputs import CloudRecord
from pointsure.summaries.study import ExplainSummary

_SHAP_FILES = ("shap_bar.png", "shap_beeswarm.png", "shap_values.csv")
_PERMUTATION_FILES = ("permutation.png", "permutation.csv")


@dataclass(frozen=True, kw_only=True)
class Asked:
    reference: Sequence[Path] = ()
    points: int | None = None
    sample_points: int | None = None
    seed: int = 0
    device: Device = "auto"


def explain(
    paths: Sequence[Path],
    model_path: Path,
    folder: Path,
    asked: Asked,
    reading: Reading,
    tiling: Tiling,
) -> ExplainSummary:
    files = list_pair(paths, asked.reference)
    with start_run("explain", **files, model=[model_path]) as run:
        model = TrainedErrorModel.load(model_path)
        device = choose_device(asked.device)
        settings = replace(model.settings, seed=asked.seed, device="cpu")
        count = asked.points or SHAP_POINTS[settings.learner]
        pair = None
        if asked.reference:
            pair = open_pair(files["scan"], files["reference"], model.matching, reading)
        scan = pair.scan if pair else open_scan(files["scan"], reading)
        sampling.require_inputs(settings, scan.template)
        warn_if_few(scan.name, scan.point_count)
        table = run.outputs.add_folder(folder) / "shap.csv"
        drafts = {table.name: run.main_output(table)}
        drafts |= {
            n: run.outputs.add(folder / n) for n in _SHAP_FILES + _PERMUTATION_FILES * bool(pair)
        }

        learners = _learners(settings, asked.sample_points, device) if pair else []
        with open_workspace(tiling, table, run.identity(asked=asked, reading=reading)) as workspace:
            workspace.require_room(pair.sources if pair else [scan], None, {})
            if pair:
                measured = measure_pair(workspace, pair, settings.input_fields)
                size = max(each.sample_size for each in learners)
                tiles, sample = measured.tiles, draw_sample(workspace, measured, settings, size)[0]
            else:
                tiles = load_scan(workspace, scan, settings.input_fields)
            step = partial(sampling.draw, settings, sampling.share_for(count, scan.point_count))
            drawn = workspace.apply("Describing points", "any", step, tiles, Reach(NEIGHBOURS))
            points = Sample.of(drawn.joined())[:count]

        names, shap = (
            sampling.feature_names(settings),
            shap_values(model.estimator, points.features),
        )
        sizes_mm = abs(shap.values_mm).mean(0)
        ranked = {names[n]: float(sizes_mm[n]) for n in np.argsort(-sizes_mm, kind="stable")}
        write_table(drafts["shap.csv"], ["feature", "mean_abs_shap_mm"], ranked.items())
        xyz = (points.xyz_m / scan.template.metres_per_unit).round(6)
        sums = np.c_[model.estimator.error(points.features), np.full(len(xyz), shap.base_mm)]
        header = ["x", "y", "z", "error_mm", "base_mm", *(f"shap_{n}" for n in names), *names]
        values = np.c_[sums, shap.values_mm, points.features].astype(np.float32)
        write_table(
            drafts["shap_values.csv"], header, ([*a, *b] for a, b in zip(xyz, values, strict=True))
        )
        save_picture(accuracy_plots.shap_bar(ranked), drafts["shap_bar.png"])
        swarm = accuracy_plots.shap_beeswarm(names, shap.values_mm, points.features)
        save_picture(swarm, drafts["shap_beeswarm.png"])

        rises: dict[str, dict[str, Interval]] = {}
        if pair:
            folds = Folds.deal(sample, FOLDS, None, settings.seed)
            rises = {each.learner: permutation_importance(sample, each, folds) for each in learners}
            _write_permutation(rises, drafts)
        summary = ExplainSummary(
            run=run.record(model=settings, reading=reading, sample_points=asked.sample_points),
            scan=CloudRecord.of(scan),
            points=len(points),
            base_mm=shap.base_mm,
            shap_mm=ranked,
            permutation_mm=rises,
            written=run.outputs.paths,
        )
        return run.finish(summary)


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
