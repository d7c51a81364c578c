"""Mending a scan: moving its passes until they agree."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pointsure.acceptance.tally import RESULT_FIELDS
from pointsure.align.passes.analysis import Analysis
from pointsure.align.passes.describing import CORRECTION_COLUMNS
from pointsure.align.passes.points import PassModel
from pointsure.core.cloud import NORMALS, STATION, Cloud, Fields, Station
from pointsure.core.transforms import Matrix, transformed
from pointsure.engine.runner import Engine
from pointsure.formats.base.reader import Reader
from pointsure.formats.source import Source
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, Table, as_path, start_run
from pointsure.jobs.steps.control_points import FitControl
from pointsure.jobs.steps.passes import OWN_FIELDS, chunks_with_files, find_passes, offer_of
from pointsure.jobs.steps.surveyed import SurveyLike, survey_files
from pointsure.spatial.tree import Floats
from pointsure.summaries.adjustment import AdjustSummary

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
        source = given.open(settings.reading)
        control = FitControl.of(source, control_points, control_point_columns, control_point_units)
        analysis = find_passes(source, offer_of(source, passes, trajectory))
        steps: list[JobStep] = [_ListCorrections(analysis, passes)]
        if control:
            run.resumable &= bool(files["control_points"])
            identity = run.identity(passes=passes, reading=settings.reading)
            with Engine(settings.tiling, as_path(output), identity) as engine:
                control.fit(engine, mended(source, analysis))
            steps.append(control)
        return run_steps(
            run,
            mended(source, analysis, control.matrix_m if control else None),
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
    return Source([], [_MendedReader(scan, analysis.model, then_m)])


class _MendedReader(Reader):
    def __init__(self, scan: Source, model: PassModel | None, then_m: Matrix | None) -> None:
        self._scan, self._model, self._then_m = scan, model, then_m
        self.format, self.point_count, self.dropped = "memory", scan.point_count, scan.dropped
        new = {MOVED: np.empty(0, np.float32)}
        stations = tuple(map(self._moved_station, scan.template.stations))
        self.template = replace(scan.template.with_fields(new), stations=stations)

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        model = self._model
        needed = {*fields, *NORMALS, *(model.fields if model else ())}
        for chunk in chunks_with_files(self._scan, needed, size):
            moves_m = self._moves_m(model, chunk.xyz_m, chunk.fields)
            moved_mm = 1000 * np.sqrt(np.einsum("ij,ij->i", moves_m, moves_m), dtype=np.float32)
            turned = chunk if self._then_m is None else transformed(chunk, self._then_m)
            found = turned.fields | {MOVED: moved_mm}
            xyz = chunk.xyz + moves_m / chunk.metres_per_unit
            yield replace(self.template, xyz=xyz, fields={name: found[name] for name in fields})

    def _moves_m(self, model: PassModel | None, xyz_m: Floats, fields: Fields) -> Floats:
        moves_m = model.moves_m(xyz_m, fields) if model else np.zeros_like(xyz_m)
        if (then_m := self._then_m) is None:
            return moves_m
        return (xyz_m + moves_m) @ then_m[:3, :3].T + then_m[:3, 3] - xyz_m

    def _moved_station(self, station: Station) -> Station:
        """A station moves with its points, so that they keep their ranges and angles."""
        model = self._model if self._model and self._model.fields == [STATION] else None
        if station.pose is None or (model is None and self._then_m is None):
            return station
        factors = self._scan.template.metres_per_unit
        corners = station.pose[:3, 3] + np.r_[np.zeros((1, 3)), station.pose[:3, :3].T]
        numbers = {STATION: np.full(4, station.number)}
        corners += self._moves_m(model, corners * factors, numbers) / factors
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
