"""Registering the scan to a reference that is in another frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import WITHHELD, Cloud
from pointsure.core.notices import one_piece, stage
from pointsure.core.threads import prefetch
from pointsure.core.transforms import in_metres, in_units, reframed
from pointsure.engine.cutting import Selection
from pointsure.engine.inputs import Input
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Attachment, Plan
from pointsure.formats.matrix import as_matrix, matrix_text, read_matrix
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.mesh.reader import is_mesh
from pointsure.formats.moved import moved_source, stored_steps_m
from pointsure.formats.source import Source
from pointsure.formats.survey import Survey, read_pairs
from pointsure.geometry.rigid import inverse
from pointsure.registration.record import Registration
from pointsure.registration.sampling import CHUNK_POINTS, Points
from pointsure.registration.settings import RegistrationSettings
from pointsure.registration.solve import Solution, solve
from pointsure.registration.starts import Start, from_matrix, from_pairs

Movable = TypeVar("Movable", Source, Mesh)
MATRIX_FILE = "matrix.txt"


@dataclass(frozen=True, eq=False)
class Registering:
    """A registration whose inputs have been opened and checked."""

    scan: Source
    reference: Source | Mesh
    settings: RegistrationSettings
    start: Start | None

    @property
    def frame(self) -> Cloud:
        return _frame_of(self.reference)

    @property
    def plan(self) -> Plan:
        asked, start_m = self.settings, self.start and self.start.matrix_m
        used = {"scale_factor": asked.scale_factor, "start": start_m, "seed": asked.seed}
        return Plan(tables=[MATRIX_FILE], settings={"registration": used})


@dataclass(frozen=True, eq=False)
class Pose:
    """Where the scan lies in the reference's frame."""

    asked: Registering
    solution: Solution
    record: Registration

    @property
    def tables(self) -> dict[str, Attachment]:
        return {MATRIX_FILE: matrix_text(self.record.matrix).encode()}

    @property
    def coincidence_m(self) -> float:
        """How far apart the files' rounding and the pose's error may leave a point and its copy."""
        clouds = self.asked.scan, self.asked.reference
        steps_m = sum(stored_steps_m(c).max(initial=1e-5) for c in clouds if isinstance(c, Source))
        return 3**0.5 / 2 * steps_m + 3 * self.solution.fit_sigma_m

    def to_reference_frame(self, source: Source) -> Source:
        found = self.solution
        return moved_source(source, found.matrix_m, self.asked.frame, found.middle_after_m)

    def to_scan_frame(self, given: Movable) -> Movable:
        back_m, frame = inverse(self.solution.matrix_m), self.asked.scan.template
        if isinstance(given, Mesh):
            return replace(given, vertices=reframed(given.vertices, back_m, frame))
        return moved_source(given, back_m, frame, self.solution.middle_m)


def open_target(reference: Input, reading: Reading) -> Source | Mesh:
    """Open what a scan is to be registered to."""
    if reference.files and all(map(is_mesh, reference)):
        return reference.mesh(reading.for_reference)
    return reference.open(reading.for_reference)


def prepare_registration(
    scan: Source, reference: Source | Mesh, settings: RegistrationSettings
) -> Registering:
    start = _read_start(settings, scan.template, _frame_of(reference))
    return Registering(scan, reference, settings, start)


def find_pose(asked: Registering, stable: Callable[[Floats], Mask] | None = None) -> Pose:
    """Register the scan, or raise a ``RegistrationError``.

    ``stable`` marks, among points of the scan in metres, those that the final fit may use.
    """
    scan, reference = _points(asked.scan), _points(asked.reference)
    with stage("Registering") as advance, one_piece(advance):
        found = solve(scan, reference, asked.settings, asked.start, stable)
    matrix = in_units(found.matrix_m, asked.scan.template, asked.frame)
    return Pose(asked, found, replace(found.record, matrix=matrix.tolist()))


def _frame_of(given: Source | Mesh) -> Cloud:
    return given.vertices if isinstance(given, Mesh) else given.template


def _read_start(asked: RegistrationSettings, scan: Cloud, reference: Cloud) -> Start | None:
    matrix: Any = asked.initial_matrix
    pairs: Any = asked.picked_pairs
    if matrix is not None:
        name = str(matrix) if isinstance(matrix, Path) else "The initial matrix"
        read = read_matrix(matrix) if isinstance(matrix, Path) else as_matrix(matrix, name)
        return from_matrix(name, in_metres(read, scan, reference), asked.scale_factor, read)
    if pairs is None:
        return None
    if isinstance(pairs, Path):
        survey = read_pairs(pairs, scan, reference)
    else:
        survey = Survey.of(pairs, "The array of picked pairs")
    return from_pairs(survey.name, survey.ids, survey.picked_m, survey.xyz_m, asked.scale_factor)


def _points(given: Source | Mesh) -> Points:
    if isinstance(given, Mesh):
        return Points.of_mesh(given.vertices.name, given.vertices.xyz_m, given.triangles)

    def chunks() -> Iterator[Floats]:
        for chunk in prefetch(given.chunks(CHUNK_POINTS, [WITHHELD])):
            yield chunk.xyz_m[Selection(skip=WITHHELD).rows(chunk.fields)]

    return Points(given.name, given.point_count, chunks)
