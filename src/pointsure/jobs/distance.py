"""Measuring a scan against a reference cloud or a mesh, with no learning."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pointsure.acceptance.tally import RESULT_FIELDS
from pointsure.compare.overlap import measured_types
from pointsure.compare.settings import MatchSettings
from pointsure.core.cloud import warn_of_stale
from pointsure.core.errors import check_positive
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.formats.files import check_output
from pointsure.formats.units import describe_frame
from pointsure.jobs.account import Account
from pointsure.jobs.pairs import describe_reference, list_pair, measure_pair, open_pair
from pointsure.jobs.reading import Reading
from pointsure.jobs.run import start_run
from pointsure.jobs.scans import write_results
from pointsure.summaries.accuracy import DistanceSummary
from pointsure.summaries.inputs import CloudRecord


def distance(
    paths: Sequence[Path],
    reference_paths: Sequence[Path],
    output: Path,
    report: Path | None,
    tolerance_mm: float | None,
    matching: MatchSettings,
    reading: Reading,
    tiling: Tiling,
) -> DistanceSummary:
    files, new = list_pair(paths, reference_paths), measured_types(signed=True)
    if tolerance_mm is not None:
        check_positive("tolerance_mm", tolerance_mm)
        new["within_tolerance"] = np.float32
    matching.require_reach(tolerance_mm)
    with start_run("distance", **files) as run:
        draft, report_draft = run.main_output(output), run.report_output(report)
        table_draft = run.regions_output(output, tolerance_mm is not None)
        pair = open_pair(files["scan"], files["reference"], matching, reading)
        scan, used = pair.scan, {"matching": pair.matching, "reading": reading}
        check_output(output, scan, new)
        warn_of_stale(scan.template, RESULT_FIELDS, new)
        account = Account(scan, new, tolerance_mm, None)
        with open_workspace(tiling, output, run.identity(**used)) as workspace:
            workspace.require_room(pair.sources, output, new)
            measured = measure_pair(workspace, pair)
            reference = describe_reference(workspace, measured)
            write_results(workspace, scan, [measured.results], account.finish, new, draft)
        assert account.overlap
        summary = DistanceSummary(
            run=run.record(**used, tolerance_mm=tolerance_mm),
            scan=CloudRecord.of(scan),
            frame=describe_frame(scan.template),
            reference=reference,
            overlap=account.overlap.overlap(measured.far_off),
            figures=account.tally.figures(),
            classes=account.classes.classes(),
            verdict=account.counts.verdict() if account.counts else None,
            regions=account.regions(table_draft),
            written=run.outputs.paths,
        )
        if report_draft:
            from pointsure.jobs.report import write_report

            write_report(summary, draft, report_draft)
        return run.finish(summary)
