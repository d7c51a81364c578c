"""The main job: measure a scan where a reference reaches, and predict its error everywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pointsure.acceptance.conformity import (
    Conformity,
    estimated_types,
)
from pointsure.acceptance.tally import RESULT_FIELDS
from pointsure.compare.overlap import (
    measured_types,
)
from pointsure.compare.settings import MatchSettings
from pointsure.core.cloud import warn_of_stale
from pointsure.core.errors import InputError, check_positive
from pointsure.core.modelfile import replaceable
from pointsure.engine.cloud import Reach
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.errormodel.learners import choose_device
from pointsure.errormodel.sample import require_inputs
from pointsure.errormodel.settings import ModelSettings
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.errormodel.training import train
from pointsure.formats.files import check_output
from pointsure.formats.units import describe_frame
from pointsure.jobs.account import Account
from pointsure.jobs.pairs import draw_sample, list_pair, measure_pair, open_pair
from pointsure.jobs.reading import Reading
from pointsure.jobs.run import start_run
from pointsure.jobs.scans import load_scan, open_scan, write_results
from pointsure.spatial.features import NEIGHBOURS, warn_if_few
from pointsure.summaries.accuracy import AssessSummary
from pointsure.summaries.inputs import CloudRecord


@dataclass(frozen=True, kw_only=True)
class Asked:
    """Give a reference to learn from, or a model."""

    reference: Sequence[Path] = ()
    model: Path | None = None
    save_model: Path | None = None
    tolerance_mm: float | None = None
    report: Path | None = None

    def __post_init__(self) -> None:
        if bool(self.reference) == bool(self.model):
            raise InputError("Give either --reference, to measure and learn, or a saved --model.")
        if self.model and self.save_model:
            raise InputError("--save-model needs --reference: with --model, nothing is learned.")
        if self.tolerance_mm is not None:
            check_positive("tolerance_mm", self.tolerance_mm)


def assess(
    paths: Sequence[Path],
    output: Path,
    asked: Asked,
    settings: ModelSettings,
    matching: MatchSettings,
    reading: Reading,
    tiling: Tiling,
) -> AssessSummary:
    files, tolerance_mm = list_pair(paths, asked.reference), asked.tolerance_mm
    with start_run("assess", **files, model=[asked.model] if asked.model else []) as run:
        draft = run.main_output(output)
        table_draft = run.regions_output(output, tolerance_mm is not None)
        model_draft = asked.save_model and run.outputs.add(replaceable(asked.save_model))
        report_draft = run.report_output(asked.report)

        pair, reference, far_off, new = None, None, 0, estimated_types(tolerance_mm)
        if asked.model:
            model, scan = TrainedErrorModel.load(asked.model), open_scan(files["scan"], reading)
            settings, matching = model.settings, model.matching
        else:
            matching.require_reach(tolerance_mm)
            settings = settings.on(choose_device(settings.device))
            pair = open_pair(files["scan"], files["reference"], matching, reading)
            scan, matching = pair.scan, pair.matching
            new = measured_types(matching.method != "c2c") | new
        require_inputs(settings, scan.template)
        check_output(output, scan, new)
        warn_if_few(scan.name, scan.point_count)
        warn_of_stale(scan.template, RESULT_FIELDS, new)

        identity = run.identity(model=settings, matching=matching, reading=reading)
        with open_workspace(tiling, output, identity) as workspace:
            workspace.require_room(pair.sources if pair else [scan], output, new)
            if pair:
                measured = measure_pair(workspace, pair, settings.input_fields)
                sample, reference = draw_sample(workspace, measured, settings, settings.sample_size)
                estimator, training = train(sample, settings, [scan.name])
                model = TrainedErrorModel(estimator, matching, training)
                tiles, results, far_off = measured.tiles, [measured.results], measured.far_off
            else:
                tiles, results = load_scan(workspace, scan, settings.input_fields), []
            name, step = f"estimates-{model.fingerprint()}", model.estimator.estimate_patch
            results.append(workspace.apply("Predicting", name, step, tiles, Reach(NEIGHBOURS)))
            conformity = Conformity.of(model, results[-1], scan.name, tolerance_mm)
            account = Account(scan, new, tolerance_mm, conformity)
            write_results(workspace, scan, results, account.finish, new, draft)

        regions = account.regions(table_draft)
        if model_draft:
            model.save(model_draft)
        summary = AssessSummary(
            run=run.record(
                tolerance_mm=tolerance_mm, model=settings, matching=matching, reading=reading
            ),
            scan=CloudRecord.of(scan),
            frame=describe_frame(scan.template),
            reference=reference,
            overlap=account.overlap.overlap(far_off) if account.overlap else None,
            figures=account.tally.figures(conformity.calibration),
            classes=account.classes.classes(conformity.calibration),
            training=model.training,
            applicability=conformity.applicability,
            verdict=account.counts.verdict(far_off) if account.counts else None,
            regions=regions,
            written=run.outputs.paths,
        )
        if report_draft:
            from pointsure.jobs.report import write_report

            write_report(summary, draft, report_draft)
        return run.finish(summary)
