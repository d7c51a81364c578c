"""The step that measures a scan against a reference: a better cloud, or a mesh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.fields import MATCHED, OUT_OF_REACH
from pointsure.core.notices import stage
from pointsure.engine.cutting import Selection
from pointsure.engine.inputs import (
    CLASSES,
    CloudRecord,
    Input,
    describe_cloud,
    load_cloud,
    warn_of_noise_classes,
)
from pointsure.engine.runner import Work
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Finisher, Plan
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.evidence.reference.checks import (
    check_reference,
    require_overlap,
    require_surface,
)
from pointsure.evidence.reference.matching import VOTERS, far_off, find_scatter
from pointsure.evidence.reference.measuring import find_orientation, measure
from pointsure.evidence.reference.overlap import measured_fields
from pointsure.evidence.reference.record import ReferenceRecord
from pointsure.evidence.reference.references import CloudReference, MeshReference, Reference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.mesh.reader import is_mesh
from pointsure.formats.source import Source
from pointsure.formats.units import require_same_frame
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import drawn, in_lot_order, share_for
from pointsure.registration.step import Pose

_CHECKED_POINTS = 3000
"""So many points serve to check the reference."""


@dataclass(frozen=True, eq=False)
class OpenReference:
    """A reference whose header has been checked. ``matching`` has its method filled in."""

    given: Source | Mesh
    matching: MatchSettings

    @property
    def mesh(self) -> Mesh | None:
        return self.given if isinstance(self.given, Mesh) else None

    @property
    def is_design(self) -> bool:
        return bool(self.mesh and self.mesh.is_design)

    @property
    def plan(self) -> Plan:
        sources = [self.given] if isinstance(self.given, Source) else []
        return Plan(sources=sources, settings={"matching": self.matching})


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasuredDistances:
    """Each point's distance to the reference, and what the checks of the reference found."""

    reference: OpenReference
    """In the scan's frame."""
    surface: Reference
    results: StoredSets
    matched: int
    far_off: int
    """About how many of the points that are out of reach look like gross errors."""
    record: ReferenceRecord


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteDistances(Finisher):
    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return measured_fields(found, "distance_mm" in self.writes)


def open_reference(
    scan: Source,
    reference: Input,
    matching: MatchSettings,
    reading: Reading,
    target: Source | Mesh | None = None,
) -> OpenReference:
    """``target`` is the reference as it was opened for a registration, if there is one."""
    meshes = [file for file in reference if is_mesh(file)]
    method = matching.method or ("mesh" if meshes else "c2c")
    given: Source | Mesh
    if method == "mesh":
        given = _open_mesh(reference, meshes, reading.for_reference)
    elif bare := [file for file in meshes if file.suffix.lower() != ".ply"]:
        raise InputError(f"{bare[0]} is a mesh. Use {option('method', 'mesh')}, or give a cloud.")
    else:
        given = target if isinstance(target, Source) else reference.open(reading.for_reference)
    if target is None:
        frame = given.vertices if isinstance(given, Mesh) else given.template
        require_same_frame(scan.template, frame)
    return OpenReference(given, replace(matching, method=method))


def match_points(
    work: Work,
    reference: OpenReference,
    pose: Pose | None = None,
    tolerance_mm: float | None = None,
) -> MeasuredDistances:
    """Measure each point's distance to the reference, and check the reference."""
    if pose:
        given: Any = reference.given
        reference = replace(reference, given=pose.to_scan_frame(given))
    cloud, matching, mesh = work.cloud, reference.matching, reference.mesh
    if mesh and mesh.is_design:
        mesh.require_size_of(cloud.source.name, np.ptp(cloud.index.box_m, axis=0))
    surface, record = _load(work, reference)
    halo = Halo(neighbours=0 if matching.keep_unmatched else VOTERS)
    scatter = None if matching.keep_unmatched else find_scatter(cloud.index, surface)
    orientation = find_orientation(surface, matching)
    function = partial(
        measure,
        surface,
        matching,
        orientation=orientation,
        scatter=scatter,
        tolerance_mm=tolerance_mm,
    )
    results = work.apply("Measuring", "measured", function, halo)
    counts = sum(np.bincount(tile["status"], minlength=OUT_OF_REACH + 1) for tile in results)
    matched, _, beyond = map(int, np.asarray(counts))
    if not matched and mesh and mesh.is_design:
        raise InputError(mesh.far_from(cloud.source.name, cloud.index.box_m.mean(0)))
    require_overlap(matched, cloud.source.name, record.name, matching.reach_m)

    with stage("Checking the reference"):
        xyz_m, gross = _sample(work, results, MATCHED, matched), 0
        check = check_reference(
            cloud.index,
            surface,
            xyz_m,
            matching,
            record.name,
            coincidence_m=pose.coincidence_m if pose else 0.0,
            axes=pose.solution.matrix_m[:3, :3].T if pose else None,
            tolerance_mm=tolerance_mm,
        )
        if beyond and not check.objections:
            xyz_m = _sample(work, results, OUT_OF_REACH, beyond)
            found = far_off(xyz_m, cloud.index, surface, matching.reach_m)
            gross = round(beyond * found.sum() / max(len(xyz_m), 1))
    triangles = len(mesh.triangles) if mesh else None
    return MeasuredDistances(
        reference=reference,
        surface=surface,
        results=results,
        matched=matched,
        far_off=gross,
        record=ReferenceRecord(
            **vars(record), triangles=triangles, method=matching.method, check=check
        ),
    )


def _load(work: Work, reference: OpenReference) -> tuple[Reference, CloudRecord]:
    if isinstance(given := reference.given, Mesh):
        return MeshReference.of(given.vertices.xyz_m, given.triangles), CloudRecord.of(given)
    cloud = load_cloud(work.engine, given, Selection([CLASSES], WITHHELD))
    require_surface(cloud.point_count, given.name, reference.matching)
    warn_of_noise_classes(cloud)
    return CloudReference(cloud.index), describe_cloud(cloud)


def _sample(work: Work, results: StoredSets, status: int, count: int) -> Floats:
    """Return an even sample of the ``count`` points that have this status."""
    share = share_for(_CHECKED_POINTS, count)
    xyz_m = work.sample(f"status{status}", partial(_draw, status), share, results)["xyz_m"]
    return xyz_m[in_lot_order(xyz_m)[:_CHECKED_POINTS]]


def _draw(status: int, share: float, patch: Patch) -> Fields:
    rows = np.flatnonzero(patch.own & drawn(patch.tree, share))
    return {"xyz_m": patch.tree.xyz_at(rows[patch.known["status"][patch.order[rows]] == status])}


def _open_mesh(reference: Input, meshes: Sequence[Path], reading: Reading) -> Mesh:
    if clouds := [each for each in reference.files or ["The reference"] if each not in meshes]:
        raise InputError(
            f"{clouds[0]} has no triangles, and the method is mesh. "
            f"Give only IFC, OBJ, STL or PLY meshes, or set {option('method')} to c2c or plane."
        )
    return reference.mesh(reading)
