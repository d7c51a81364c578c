"""Measuring a scan against a reference cloud or a mesh, with no learning."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pointsure.accuracy.overlap import Overlap, OverlapTally, measured_fields, measured_types
from pointsure.accuracy.settings import MatchSettings
from pointsure.accuracy.tally import Classes, ClassTally, Figures, Tally
from pointsure.cloud import Cloud, Fields
from pointsure.formats.files import check_output
from pointsure.formats.units import Frame, describe_frame
from pointsure.tiles.settings import Tiling
from pointsure.tiles.workspace import open_workspace
from pointsure.workflows.pairs import (
    ReferenceRecord,
    describe_reference,
    list_pair,
    measure_pair,
    open_pair,
)
from pointsure.workflows.reading import Reading
from pointsure.workflows.run import Summary, start_run
from pointsure.workflows.scans import CloudRecord, write_results


@dataclass(frozen=True, kw_only=True)
class DistanceSummary(Summary):
    scan: CloudRecord
    frame: Frame
    reference: ReferenceRecord
    overlap: Overlap
    figures: Figures
    classes: Classes | None
    written: list[Path]


def distance(
    paths: Sequence[Path],
    reference_paths: Sequence[Path],
    output: Path,
    report: Path | None,
    matching: MatchSettings,
    reading: Reading,
    tiling: Tiling,
) -> DistanceSummary:
    files, new = list_pair(paths, reference_paths), measured_types(signed=True)
    with start_run("distance", **files) as run:
        draft, report_draft = run.main_output(output), run.report_output(report)
        pair = open_pair(files["scan"], files["reference"], matching, reading)
        scan, used = pair.scan, {"matching": pair.matching, "reading": reading}
        check_output(output, scan, new)
        overlap = OverlapTally(scan.template, scan.point_count)
        tally, classes = Tally(), ClassTally(scan.template)

        def finish(chunk: Cloud, found: Fields) -> Fields:
            fields = measured_fields(found, signed=True)
            overlap.add(chunk, found)
            tally.add(fields)
            classes.add(chunk, fields)
            return fields

        with open_workspace(tiling, output, run.identity(**used)) as workspace:
            workspace.require_room(pair.sources, output, new)
            measured = measure_pair(workspace, pair)
            reference = describe_reference(workspace, measured)
            write_results(workspace, scan, [measured.results], finish, new, draft)
        summary = DistanceSummary(
            run=run.record(**used),
            scan=CloudRecord.of(scan),
            frame=describe_frame(scan.template),
            reference=reference,
            overlap=overlap.overlap(),
            figures=tally.figures(),
            classes=classes.classes(),
            written=run.outputs.paths,
        )
        if report_draft:
            from pointsure.workflows.report import write_report

            write_report(summary, draft, report_draft)
        return run.finish(summary)
