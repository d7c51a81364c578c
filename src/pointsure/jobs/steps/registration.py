"""Registering the scan to a reference that is in another frame."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import WITHHELD
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.core.threads import prefetch
from pointsure.core.transforms import in_metres, in_units, reframed
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.formats.matrix import as_matrix, matrix_text, read_matrix
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.mesh.reader import is_mesh
from pointsure.formats.moved import moved_source, stored_steps_m
from pointsure.formats.source import Source
from pointsure.formats.survey import Survey, read_pairs
from pointsure.geometry.rigid import inverse
from pointsure.jobs.common.inputs import Input
from pointsure.jobs.common.options import Reading
from pointsure.jobs.common.pipeline import JobStep
from pointsure.registration.record import RegistrationSettings
from pointsure.registration.sampling import CHUNK_POINTS, Points
from pointsure.registration.solve import Solution, solve
from pointsure.registration.starts import Start, from_matrix, from_pairs

Movable = TypeVar("Movable", Source, Mesh)

_LARGEST_ASSESSED_STRETCH = 0.01


class Register(JobStep):
    """Finds the scan's pose in the reference's frame, or raises a ``RegistrationError``.

    ``stable`` marks, among points of the scan in metres, those that the final fit may use.
    """

    def __init__(
        self,
        scan: Source,
        reference: Input,
        reading: Reading,
        settings: RegistrationSettings,
        stable: Callable[[Floats], Mask] | None = None,
    ) -> None:
        meshes = reference.files and all(map(is_mesh, reference))
        reading = reading.for_reference
        self.reference = reference.mesh(reading) if meshes else reference.open(reading)
        self.frame = (
            self.reference.vertices if isinstance(self.reference, Mesh) else self.reference.template
        )
        self._scan, self._asked, self._stable = scan, settings, stable
        self._start = self._read_start()
        self._solution: Solution | None = None
        start = self._start and self._start.matrix_m
        self.settings = {"registration": {"scale_factor": settings.scale_factor, "start": start}}
        self.settings["registration"]["seed"] = settings.seed
        self.tables = {"matrix.txt": lambda: matrix_text(self.record.matrix).encode()}

    def solve(self) -> Solution:
        if self._solution is None:
            scan, reference, asked = _points(self._scan), _points(self.reference), self._asked
            with stage("Registering"):
                self._solution = found = solve(scan, reference, asked, self._start, self._stable)
            matrix = in_units(found.matrix_m, self._scan.template, self.frame)
            self.record = replace(found.record, matrix=matrix.tolist())
        return self._solution

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        self.solve()

    def summary(self) -> dict[str, Any]:
        return {"registration": self.record}

    @property
    def coincidence_m(self) -> float:
        """How far apart the files' rounding and the pose's error may leave a point and its copy."""
        sources = [each for each in (self._scan, self.reference) if isinstance(each, Source)]
        steps_m = sum(stored_steps_m(each).max(initial=1e-5) for each in sources)
        return 3**0.5 / 2 * steps_m + 3 * self.record.sigma_mm / 1000

    def to_reference_frame(self, source: Source) -> Source:
        found = self.solve()
        return moved_source(source, found.matrix_m, self.frame, found.middle_after_m)

    def to_scan_frame(self, given: Movable) -> Movable:
        found, frame = self.solve(), self._scan.template
        back_m = inverse(found.matrix_m)
        if isinstance(given, Mesh):
            return replace(given, vertices=reframed(given.vertices, back_m, frame))
        return moved_source(given, back_m, frame, found.middle_m)

    def _read_start(self) -> Start | None:
        matrix, pairs = self._asked.initial_matrix, self._asked.picked_pairs
        frames, factor = (self._scan.template, self.frame), self._asked.scale_factor
        if matrix is not None and pairs is not None:
            raise InputError("Give --initial-matrix or --picked-pairs, but not both.")
        if matrix is not None:
            name = str(matrix) if _is_path(matrix) else "The initial matrix"
            read = read_matrix(Path(matrix)) if _is_path(matrix) else as_matrix(matrix, name)
            return from_matrix(name, in_metres(read, *frames), factor)
        if pairs is None:
            return None
        if _is_path(pairs):
            survey = read_pairs(Path(pairs), *frames)
        else:
            survey = Survey.of(pairs, "The array of picked pairs")
        return from_pairs(survey.name, survey.ids, survey.picked_m, survey.xyz_m, factor)


def take_settings(register: bool, options: dict[str, Any]) -> RegistrationSettings | None:
    """Take the options of ``--register`` out of those of a job that keeps the scan's frame."""
    names = "initial_matrix", "picked_pairs", "scale_factor"
    given = {name: each for name in names if (each := options.pop(name, None)) is not None}
    if not register:
        if given:
            raise InputError(f"--{min(given).replace('_', '-')} needs --register. Add that.")
        return None
    settings = RegistrationSettings(**given, seed=options.get("seed") or 0, keeps_frame=True)
    # The scan keeps its coordinates, so its millimetres must be nearly true ones.
    if abs(settings.scale_factor - 1) > _LARGEST_ASSESSED_STRETCH:
        raise InputError(
            f"--scale-factor is {settings.scale_factor:g}, but here it must lie within 1% of 1. "
            "For other units, give --units and --reference-units; or use `pointsure register`."
        )
    return settings


def start_files(settings: RegistrationSettings | None) -> dict[str, list[Path]]:
    """The files that the settings name, by role, for the record of the run."""
    given = {role: getattr(settings, role, None) for role in ("initial_matrix", "picked_pairs")}
    return {role: [Path(each)] for role, each in given.items() if isinstance(each, str | PathLike)}


def _is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def _points(given: Source | Mesh) -> Points:
    if isinstance(given, Mesh):
        return Points.of_mesh(given.vertices.name, given.vertices.xyz_m, given.triangles)

    def chunks() -> Iterator[Floats]:
        for chunk in prefetch(given.chunks(CHUNK_POINTS, [WITHHELD])):
            yield chunk.xyz_m[Selection(skip=WITHHELD).rows(chunk.fields)]

    return Points(given.name, given.point_count, chunks)
