"""The main job: measure a scan where a reference reaches, and predict its error everywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pointsure.accuracy import rescan
from pointsure.accuracy.judgement import Applicability, Judge, check_applicability, judged_types
from pointsure.accuracy.learners import choose_device
from pointsure.accuracy.overlap import (
    Overlap,
    OverlapTally,
    measured_fields,
    measured_types,
    unseen_mm,
)
from pointsure.accuracy.sample import require_inputs
from pointsure.accuracy.settings import MatchSettings, ModelSettings, check_positive
from pointsure.accuracy.tally import TALLIED, Classes, ClassTally, Figures, Tally
from pointsure.accuracy.trained import Trained
from pointsure.accuracy.training import Training, train
from pointsure.accuracy.verdict import BLIND_SPOT, Ballot, Verdict
from pointsure.cloud import Cloud, Fields
from pointsure.errors import InputError
from pointsure.formats.files import check_output
from pointsure.formats.source import Source
from pointsure.formats.table import write_table
from pointsure.formats.units import Frame, describe_frame
from pointsure.geometry.features import NEIGHBOURS, warn_if_few
from pointsure.notices import warn
from pointsure.tiles.cloud import Reach
from pointsure.tiles.settings import Tiling
from pointsure.tiles.workspace import open_workspace
from pointsure.workflows.pairs import (
    ReferenceRecord,
    draw_sample,
    list_pair,
    measure_pair,
    open_pair,
)
from pointsure.workflows.reading import Reading
from pointsure.workflows.run import Summary, start_run
from pointsure.workflows.scans import CloudRecord, load_scan, open_scan, write_results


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
            check_positive("--tolerance-mm", self.tolerance_mm)


@dataclass(frozen=True, kw_only=True)
class AssessSummary(Summary):
    scan: CloudRecord
    frame: Frame
    reference: ReferenceRecord | None
    overlap: Overlap | None
    figures: Figures
    classes: Classes | None
    training: Training
    applicability: Applicability
    verdict: Verdict | None
    regions: list[rescan.Rescan]
    written: list[Path]
    caveat: str = BLIND_SPOT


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
        table = None if tolerance_mm is None else output.with_name(f"{output.name}.regions.csv")
        table_draft, model_draft = (p and run.outputs.add(p) for p in (table, asked.save_model))
        report_draft = run.report_output(asked.report)

        pair, reference, new = None, None, judged_types(tolerance_mm)
        if asked.model:
            model, scan = Trained.load(asked.model), open_scan(files["scan"], reading)
            settings, matching = model.settings, model.matching
        else:
            settings = settings.on(choose_device(settings.device))
            pair = open_pair(files["scan"], files["reference"], matching, reading)
            scan, matching = pair.scan, pair.matching
            new = measured_types(matching.method != "c2c") | new
        _check(scan, output, new, settings)

        identity = run.identity(model=settings, matching=matching, reading=reading)
        with open_workspace(tiling, output, identity) as workspace:
            workspace.require_room(pair.sources if pair else [scan], output, new)
            if pair:
                measured = measure_pair(workspace, pair, settings.input_fields)
                sample, reference = draw_sample(workspace, measured, settings, settings.sample_size)
                estimator, training = train(sample, settings, [scan.name])
                model = Trained(estimator, matching, training)
                tiles, results = measured.tiles, [measured.results]
            else:
                tiles, results = load_scan(workspace, scan, settings.input_fields), []
            name, step = f"estimates-{model.fingerprint()}", model.estimator.estimate_patch
            results.append(workspace.apply("Predicting", name, step, tiles, Reach(NEIGHBOURS)))
            applicability = check_applicability(model.estimator, results[-1], scan.name)
            judge = Judge(model.estimator.bound.calibration, applicability, tolerance_mm)
            account = _Account(scan, judge, new)
            write_results(workspace, scan, results, account.finish, new, draft)

        regions = account.rescans.regions() if account.rescans else []
        if table_draft:
            write_table(table_draft, rescan.COLUMNS, (r.row(n) for n, r in enumerate(regions, 1)))
        if model_draft:
            model.save(model_draft)
        summary = AssessSummary(
            run=run.record(
                tolerance_mm=tolerance_mm, model=settings, matching=matching, reading=reading
            ),
            scan=CloudRecord.of(scan),
            frame=describe_frame(scan.template),
            reference=reference,
            overlap=account.overlap.overlap() if account.overlap else None,
            figures=account.tally.figures(judge.calibration),
            classes=account.classes.classes(judge.calibration),
            training=model.training,
            applicability=applicability,
            verdict=account.ballot.verdict() if account.ballot else None,
            regions=regions,
            written=run.outputs.paths,
        )
        if report_draft:
            from pointsure.workflows.report import write_report

            write_report(summary, draft, report_draft)
        return run.finish(summary)


def _check(scan: Source, output: Path, new: dict[str, type], settings: ModelSettings) -> None:
    require_inputs(settings, scan.template)
    check_output(output, scan, new)
    warn_if_few(scan.name, scan.point_count)
    if stale := [name for name in TALLIED if name in scan.template.fields and name not in new]:
        warn(f"{scan.name} has {', '.join(stale)} from an earlier run: kept as is, and not used.")


class _Account:
    """Finishes each chunk's fields, and adds them to every part of the summary."""

    def __init__(self, scan: Source, judge: Judge, new: dict[str, type]) -> None:
        self._judge, self._signed = judge, "distance_mm" in new
        template, count = scan.template, scan.point_count
        self.tally, self.classes = Tally(), ClassTally(template)
        self.overlap = OverlapTally(template, count) if "c2c_mm" in new else None
        self.ballot: Ballot | None = None
        self.rescans: rescan.RescanFinder | None = None
        if judge.tolerance_mm is not None:
            self.ballot = Ballot(judge.tolerance_mm)
            self.rescans = rescan.RescanFinder(template, count, judge.tolerance_mm)

    def finish(self, chunk: Cloud, found: Fields) -> Fields:
        fields: Fields = {}
        if self.overlap:
            fields = measured_fields(found, self._signed)
            self.overlap.add(chunk, found)
        fields |= self._judge.fields(found, fields.get("c2c_mm"))
        counted = fields
        if not self._judge.applicability.trusted:  # Then no estimate counts.
            counted = fields | {"applicable": 0 * fields["applicable"]}
        self.tally.add(counted)
        self.classes.add(chunk, counted)
        if self.ballot and self.rescans:
            self.ballot.add(counted, unseen_mm(found) if self.overlap else None)
            self.rescans.add(chunk, counted)
        return fields
