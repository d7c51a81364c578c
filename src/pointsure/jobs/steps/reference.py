"""Evidence from a reference: a better cloud, or a mesh."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.compare.checks import (
    check_reference,
    require_overlap,
    require_surface,
    warn_if_far_off,
)
from pointsure.compare.matching import MATCHED, OUT_OF_REACH, VOTERS, far_off, find_scatter
from pointsure.compare.measuring import measure
from pointsure.compare.overlap import OverlapTally, measured_fields, measured_types, unseen_mm
from pointsure.compare.references import CloudReference, MeshReference, Reference
from pointsure.compare.settings import MatchSettings
from pointsure.compare.signs import find_orientation
from pointsure.core.cloud import WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.errormodel import sample as sampling
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.mesh.reader import is_mesh
from pointsure.formats.source import Source
from pointsure.formats.units import require_same_frame
from pointsure.jobs.common.inputs import (
    CLASSES,
    Input,
    describe_cloud,
    load_cloud,
    warn_of_noise_classes,
)
from pointsure.jobs.common.options import Reading
from pointsure.jobs.steps.registration import Register
from pointsure.jobs.steps.verdict import EvidenceStep
from pointsure.spatial.tree import Floats
from pointsure.summaries.inputs import CloudRecord, ReferenceRecord

_WITHHELD_CODE = 3
"""The value of the field ``unmatched`` at a withheld point."""


class MatchPoints(EvidenceStep):
    """Measures each point's distance to the reference, and checks the reference.

    After ``run`` it has ``results``, the number of points ``matched``, and the ``record``.
    """

    def __init__(
        self,
        scan: Source,
        reference: Input,
        matching: MatchSettings,
        reading: Reading,
        registration: Register | None = None,
    ) -> None:
        meshes = [file for file in reference if is_mesh(file)]
        self.matching = replace(matching, method=matching.method or ("mesh" if meshes else "c2c"))
        self.settings = {"matching": self.matching}
        self._registration = registration
        self._reference: Source | Mesh
        if self.matching.method == "mesh":
            self._reference = _open_mesh(reference, meshes, reading.for_reference)
            frame = self._reference.vertices
        elif bare := [file for file in meshes if file.suffix.lower() != ".ply"]:
            raise InputError(f"{bare[0]} is a mesh. Use --method mesh, or give a cloud.")
        else:
            opened = registration.reference if registration else None
            source = opened if isinstance(opened, Source) else reference.open(reading.for_reference)
            self._reference, self.sources, frame = source, [source], source.template
        if not registration:
            require_same_frame(scan.template, frame)

    @property
    def mesh(self) -> Mesh | None:
        return self._reference if isinstance(self._reference, Mesh) else None

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        surface, record, triangles = self._load(engine)
        matching, name = self.matching, cloud.source.name
        halo = Halo(neighbours=0 if matching.keep_unmatched else VOTERS)
        scatter = None if matching.keep_unmatched else find_scatter(cloud.index, surface)
        orientation = find_orientation(surface, matching)
        function = partial(measure, surface, matching, orientation=orientation, scatter=scatter)
        self.results = engine.apply("Measuring", "measured", function, cloud, halo)
        counts = sum(np.bincount(t["status"], minlength=OUT_OF_REACH + 1) for t in self.results)
        self.matched, _, beyond = map(int, np.asarray(counts))
        if not self.matched and self.mesh and self.mesh.is_design:
            raise InputError(self.mesh.far_from(name, cloud.index.box_m.mean(0)))
        require_overlap(self.matched, name, record.name, matching.reach_m)

        with stage("Checking the reference"):
            xyz_m = self._sample(engine, cloud, MATCHED, self.matched)
            pose = self._registration
            moved = (pose.coincidence_m, pose.solve().matrix_m[:3, :3].T) if pose else (0.0, None)
            check = check_reference(cloud.index, surface, xyz_m, matching, record.name, *moved)
            if beyond and not check.objections:
                xyz_m = self._sample(engine, cloud, OUT_OF_REACH, beyond)
                found = far_off(xyz_m, cloud.index, surface, matching.reach_m)
                self.far_off = round(beyond * found.sum() / max(len(xyz_m), 1))
                if not (self.mesh and self.mesh.is_design):  # There they are mostly furniture.
                    warn_if_far_off(self.far_off / cloud.point_count, name, matching.reach_m)
        self.is_copy = check.copied
        self.record = ReferenceRecord(
            **vars(record), triangles=triangles, method=matching.method, check=check
        )
        return self.results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return measured_fields(found, "distance_mm" in self.writes)

    def objections(self) -> list[str]:
        return self.record.check.objections

    def summary(self) -> dict[str, Any]:
        return {"reference": self.record}

    def _load(self, engine: Engine) -> tuple[Reference, CloudRecord, int | None]:
        given, registration = self._reference, self._registration
        if isinstance(given, Mesh):
            self._reference = given = registration.to_scan_frame(given) if registration else given
            surface = MeshReference.of(given.vertices.xyz_m, given.triangles)
            record = CloudRecord(given.vertices.name, len(given.vertices), {})
            return surface, record, len(given.triangles)
        given = registration.to_scan_frame(given) if registration else given
        cloud = load_cloud(engine, given, Selection([CLASSES], WITHHELD))
        require_surface(cloud.point_count, given.name, self.matching)
        warn_of_noise_classes(cloud)
        return CloudReference(cloud.index), describe_cloud(cloud), None

    def _sample(self, engine: Engine, cloud: TiledCloud, status: int, count: int) -> Floats:
        """Return an even sample of the ``count`` points that have this status."""
        share = sampling.share_for(sampling.CHECK_POINTS, count)
        draw = partial(sampling.draw, None, share, status=status)
        drawn = engine.apply("Sampling", f"status{status}", draw, cloud, None, self.results)
        return sampling.spots_to_check(drawn.joined())


class MeasureDistances(MatchPoints):
    """Also writes the distances, and accounts for the points that the reference missed."""

    finish_needs, summed = (), ("_overlap",)

    def __init__(
        self,
        scan: Source,
        reference: Input,
        matching: MatchSettings,
        reading: Reading,
        always_signed: bool = False,
        registration: Register | None = None,
    ) -> None:
        super().__init__(scan, reference, matching, reading, registration)
        self.writes = measured_types(always_signed or self.matching.method != "c2c")
        self.skipped_values = {"unmatched": _WITHHELD_CODE}

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        self._overlap = OverlapTally(cloud.source.template, cloud.point_count)
        return super().run(engine, cloud)

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._overlap.add(chunk, found)
        return super().finish(chunk, found, fields) | {"unseen_mm": unseen_mm(found)}

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"overlap": self._overlap.overlap(self.far_off)}


def _open_mesh(reference: Input, meshes: Sequence[Path], reading: Reading) -> Mesh:
    if clouds := [each for each in reference.files or ["The reference"] if each not in meshes]:
        raise InputError(
            f"{clouds[0]} has no triangles, and the method is mesh. "
            "Give only IFC, OBJ, STL or PLY meshes, or use --method c2c or plane."
        )
    return reference.mesh(reading)
