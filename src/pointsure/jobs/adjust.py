"""Mending a scan: moving its passes until they agree."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import FILE, STATION, Cloud, Station
from pointsure.core.history import History
from pointsure.core.transforms import Matrix
from pointsure.engine.runner import Engine
from pointsure.evidence.passes.analysis import Analysis
from pointsure.evidence.passes.describing import CORRECTION_COLUMNS
from pointsure.evidence.passes.points import PassModel
from pointsure.formats.moved import moved_source
from pointsure.formats.reader import Reader
from pointsure.formats.source import Source
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, Table, as_path, start_run
from pointsure.jobs.steps.control_points import FitControl
from pointsure.jobs.steps.passes import OWN_FIELDS, find_passes, offer_of
from pointsure.jobs.steps.surveyed import SurveyLike, survey_files
from pointsure.summaries.alignment import AdjustSummary
from pointsure.verdict.tally import RESULT_FIELDS

MOVED = "moved_mm"


def adjust(
    scan: CloudLike,
    *,
    passes: str = "auto",
    trajectory: MaybePath = None,
    control_points: SurveyLike | None = None,
    control_point_units: str | None = None,
    control_point_columns: str | None = None,
    output: MaybePath = None,
    report: MaybePath = None,
    threads: int | None = None,
    **options: Any,
) -> Result[AdjustSummary]:
    """Move a scan's passes until they agree. Every field is kept, and ``moved_mm`` is added.

    Nothing is moved unless that narrows the gaps on tie planes that the solver never saw. With
    ``control_points``, the whole scan is then moved onto those, rigidly. It takes
    a cloud as ``assess`` does, and the other ``options`` are those of ``pointsure adjust``.
    """
    given, trajectory = Input.of(scan, "The scan"), as_path(trajectory)
    settings, routes = Options.of(options), [trajectory] if trajectory else []
    files = {"trajectory": routes, "control_points": survey_files(control_points)}
    with start_run("adjust", threads, scan=given, **files) as run:
        source = recorded(given.open(settings.reading), history_beside(scan, run))
        control = FitControl.of(source, control_points, control_point_columns, control_point_units)
        analysis = find_passes(source, offer_of(source, passes, trajectory))
        steps: list[JobStep] = [_ListCorrections(analysis, passes)]
        if control:
            run.resumable &= bool(files["control_points"])
            identity = run.identity(passes=passes, reading=settings.reading)
            with Engine(settings.tiling, as_path(output), identity) as engine:
                control.fit(engine, mended(source, analysis))
            steps.append(control)
        moved = mended(source, analysis, control.matrix_m if control else None)
        done = History(adjusted=analysis.record.moves, control_m=control.used_m if control else ())
        return run_steps(
            run,
            recorded(moved, done),
            steps,
            AdjustSummary,
            settings,
            output=output,
            report=report,
        )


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


class _ListCorrections(JobStep):
    def __init__(self, analysis: Analysis, passes: str) -> None:
        self._record, self.settings = analysis.record, {"passes": passes}
        self.tables = {"corrections": partial(Table, CORRECTION_COLUMNS, analysis.corrections)}
        self.outdates = (*RESULT_FIELDS, *OWN_FIELDS) if analysis.record.moves else ()

    def summary(self) -> dict[str, Any]:
        return {"passes": self._record, "moved": self._record.moves}
