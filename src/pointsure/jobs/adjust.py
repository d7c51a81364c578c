"""Mending a scan: moving its passes until they agree."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import FILE, STATION, Cloud, Station
from pointsure.core.history import History
from pointsure.core.options import as_path
from pointsure.core.transforms import Matrix
from pointsure.engine.inputs import Input
from pointsure.engine.runner import Engine
from pointsure.engine.settings import Reading, Tiling
from pointsure.engine.steps import Plan, Table
from pointsure.evidence.check_points.holding import (
    Control,
    hold_to_control,
    open_control,
    plan_control,
)
from pointsure.evidence.check_points.settings import ControlPointSettings
from pointsure.evidence.check_points.surveyed import SurveyInput
from pointsure.evidence.passes.analysis import Analysis
from pointsure.evidence.passes.describing import CORRECTION_COLUMNS
from pointsure.evidence.passes.evidence import OWN_FIELDS
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.step import find_passes, offer_of
from pointsure.formats.moved import moved_source
from pointsure.formats.reader import Reader
from pointsure.formats.source import Source
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import Run, start_run
from pointsure.jobs.options import AdjustOptions
from pointsure.summaries.alignment import AdjustSummary
from pointsure.verdict.tally import RESULT_FIELDS

MOVED = "moved_mm"


@job(AdjustOptions)
def adjust(options: AdjustOptions) -> Result[AdjustSummary]:
    """Move the scanner's passes until they agree. Every field is kept, and ``moved_mm`` is added.

    Nothing is moved unless that narrows the gaps on tie planes that the solver never saw. With
    control points, the whole scan is then moved onto those, rigidly.
    """
    given = Input.of(options.scan, "The scan")
    with start_run(options, scan=given) as run:
        source = recorded(given.open(options.part(Reading)), history_beside(options.scan, run))
        survey = open_control(source, options)
        analysis = find_passes(source, offer_of(source, options.passes, options.trajectory))
        control = _fit_control(run, options, mended(source, analysis), survey) if survey else None
        done = History(adjusted=analysis.record.moves, control_m=control.used_m if control else ())
        moved = recorded(mended(source, analysis, control.matrix_m if control else None), done)

        pipeline = Pipeline(run, moved, options, _plans(options, analysis))
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            points = pipeline.write_points(work, [])
            summary = AdjustSummary(
                **pipeline.header(work),
                passes=analysis.record,
                moved=analysis.record.moves,
                control_points=control.record if control else None,
            )
            corrections = {"corrections": Table(CORRECTION_COLUMNS, analysis.corrections)}
            return pipeline.deliver(
                summary, points, corrections | (control.tables if control else {})
            )


def _plans(options: AdjustOptions, analysis: Analysis) -> list[Plan]:
    stale = (*RESULT_FIELDS, *OWN_FIELDS) if analysis.record.moves else ()
    plans = [Plan(outdates=stale, tables=["corrections"], settings={"passes": options.passes})]
    if options.control_points is not None:
        plans.append(plan_control(options.part(ControlPointSettings)))
    return plans


def _fit_control(run: Run, options: AdjustOptions, scan: Source, survey: SurveyInput) -> Control:
    """It needs tiles of its own, since the job's are of the scan as it is moved."""
    run.resumable &= isinstance(options.control_points, Path)
    identity = run.identity(passes=options.passes, reading=options.part(Reading))
    with Engine(options.part(Tiling), as_path(options.output), identity) as engine:
        return hold_to_control(engine, scan, survey)


def mended(scan: Source, analysis: Analysis, then_m: Matrix | None = None) -> Source:
    """Return the scan with its points and stations moved. They are moved as they are read.

    ``then_m`` is a rigid motion of the whole scan, which follows those of the passes.
    """
    model = analysis.model if analysis.record.moves else None
    readers = [_MendedReader(scan, n, model, then_m) for n in range(len(scan.readers))]
    source = Source(scan.paths, list(readers), scan._units)
    if model is None and then_m is None:
        return source
    # This also gives a LAS file steps so fine that rounding does not undo the moves.
    middle_m = (
        model.origin_m if model else np.median(next(filter(len, scan.chunks(9999, ()))).xyz_m, 0)
    )
    return moved_source(source, np.eye(4) if then_m is None else then_m, scan.template, middle_m)


class _MendedReader(Reader):
    """One of the files, with its passes moved. ``then_m`` only counts towards ``moved_mm``."""

    def __init__(
        self, scan: Source, number: int, model: PassModel | None, then_m: Matrix | None
    ) -> None:
        self._scan, self._number, self._model, self._then_m = scan, number, model, then_m
        self._reader = reader = scan.readers[number]
        self.format, self.point_count, self.dropped = (
            reader.format,
            reader.point_count,
            reader.dropped,
        )
        stations = tuple(map(self._moved_station, reader.template.stations))
        template = reader.template.with_fields({MOVED: np.empty(0, np.float32)})
        self.template = replace(template, stations=stations)

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        needed = {*fields, *(self._model.fields if self._model else ())}
        factors = self._scan.template.metres_per_unit
        for chunk in self._reader.chunks(size, needed & self._reader.template.fields.keys()):
            xyz = chunk.xyz + self._moves(chunk)
            moves_m = (xyz - chunk.xyz) * factors
            if (then_m := self._then_m) is not None:
                moves_m += (xyz * factors) @ (then_m[:3, :3] - np.eye(3)).T + then_m[:3, 3]
            moved_mm = 1000 * np.sqrt(np.einsum("ij,ij->i", moves_m, moves_m), dtype=np.float32)
            found = chunk.fields | {MOVED: moved_mm}
            yield replace(self.template, xyz=xyz, fields={name: found[name] for name in fields})

    def _moves(self, chunk: Cloud) -> Floats:
        """In the file's own units. The model knows stations by their numbers in the whole scan."""
        if self._model is None:
            return np.zeros_like(chunk.xyz)
        part = self._scan._as_part(chunk.with_fields({}), self._number, self._model.fields)
        fields = part.fields | {FILE: np.full(len(chunk), self._number)}
        return self._model.moves_m(part.xyz_m, fields) / part.metres_per_unit

    def _moved_station(self, station: Station) -> Station:
        """A station moves with its points, so that they keep their ranges and angles."""
        if station.pose is None or not self._model or self._model.fields not in ([STATION], [FILE]):
            return station
        corners = station.pose[:3, 3] + np.r_[np.zeros((1, 3)), station.pose[:3, :3].T]
        numbered = STATION in self._reader.template.fields
        corners += self._moves(
            Cloud(corners, {STATION: np.full(4, station.number)} if numbered else {})
        )
        pose = np.eye(4)
        pose[:3] = np.c_[(corners[1:] - corners[0]).T, corners[0]]
        return replace(station, pose=pose)
