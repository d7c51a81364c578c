"""Evidence from a reference: a better cloud, or a mesh."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import FILE, STATION, WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import MATCHED, OUT_OF_REACH, field_types
from pointsure.core.history import History
from pointsure.core.notices import stage
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.evidence.model import sample as sampling
from pointsure.evidence.motion import RIGID
from pointsure.evidence.probes import JUDGED, XYZ, JudgedClasses, pick
from pointsure.evidence.reference.checks import (
    check_reference,
    require_overlap,
    require_surface,
)
from pointsure.evidence.reference.gauge import Gauge, Gauging
from pointsure.evidence.reference.matching import VOTERS, far_off, find_scatter
from pointsure.evidence.reference.measuring import find_orientation, measure
from pointsure.evidence.reference.motion import PROBES, ReferenceMotion
from pointsure.evidence.reference.overlap import OverlapTally, measured_fields, measured_types
from pointsure.evidence.reference.references import CloudReference, MeshReference, Reference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.evidence.reference.witness import SOURCE, ReferenceWitness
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
from pointsure.jobs.steps.evidence import UNSETTLED, Claim, EvidenceStep, probe
from pointsure.jobs.steps.registration import Register
from pointsure.stats.metrics import ONE_SIDED
from pointsure.summaries.inputs import CloudRecord, ReferenceRecord
from pointsure.verdict.accuracies import INCLUDED, Accuracy
from pointsure.verdict.record import Finding

_WITHHELD_CODE = 3
"""The value of the field ``unmatched`` at a withheld point."""
_NOTABLE_MOTION = 0.15
"""A shift or turn over this share of the tolerance is named, and is measured apart."""


class MatchPoints(EvidenceStep):
    """Measures each point's distance to the reference, and checks the reference.

    After ``run`` it has ``results``, the number of points ``matched``, and the ``record``.
    """

    far_off = 0
    """About how many of the points that are out of reach look like gross errors."""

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
        self._surface = surface
        self.record = ReferenceRecord(
            **vars(record), triangles=triangles, method=matching.method, check=check
        )
        return self.results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        return measured_fields(found, "distance_mm" in self.writes)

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
    """Also writes the distances, and gives the verdict what the reference shows of the scan."""

    finish_needs, summed = (), ("_overlap",)
    _motion: ReferenceMotion | None = None

    def __init__(
        self,
        scan: Source,
        reference: Input,
        matching: MatchSettings,
        reading: Reading,
        *,
        judged: JudgedClasses,
        history: History,
        tolerance_mm: float | None,
        own_error_mm: float,
        always_signed: bool = False,
        registration: Register | None = None,
    ) -> None:
        super().__init__(scan, reference, matching, reading, registration)
        self._judged, self._history = judged, history
        self._tolerance_mm, self._own_error_mm = tolerance_mm, own_error_mm
        self._is_design = bool(self.mesh and self.mesh.is_design)
        self.reads = [FILE, STATION] if len(scan.readers) > 1 else [STATION]
        self.settings = {**self.settings, "reference_error_mm": own_error_mm}
        self.writes = measured_types(always_signed or self.matching.method != "c2c")
        if not self._is_design:
            self.writes |= field_types(["measured_error_mm"])
        self.skipped_values = {"unmatched": _WITHHELD_CODE}

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        self._overlap = OverlapTally(cloud.source.template, cloud.point_count)
        results = super().run(engine, cloud)
        self.fitted = bool(self._registration) or self.record.points in self._history.registered_to
        if self._is_design:  # Its distances hold the furniture, so its elements speak for it.
            return results
        gauge, check = Gauge.of(self._surface), self.record.check
        limit_m = (self._tolerance_mm or 2 * check.after_realignment_mm) / 1000
        probes = self._probe(engine, cloud, results)
        with stage("Fitting its motion"):
            motion = ReferenceMotion.fit(gauge, cloud.index, probes, limit_m)
        if check.unregistered and not motion.explains:
            return results
        self._motion, self._rigid_m = motion, motion.largest_m(RIGID)
        # A reference that it fits so well may be the same one, cropped or thinned.
        if self._history.registered_to and 1000 * self._rigid_m < check.along_normal_mm:
            self.fitted = True
        self._moved = self._rigid_m > _NOTABLE_MOTION * limit_m and not self.fitted
        own_error_mm = np.hypot(self._own_error_mm, self._pose_error_mm)
        # A point that is within the tolerance on any reading needs no closer look.
        certain_m = (
            np.sqrt((limit_m**2 - motion.reach_m**2).clip(0)) - ONE_SIDED * own_error_mm / 1000
        )
        unmoved = motion.unmoved if self._moved else None
        gauging = Gauging(
            gauge, probes[XYZ], motion.hull, motion.lattice, certain_m, limit_m, unmoved
        )
        independent = not (check.copied or self._history.chosen_by_error)
        bounded = INCLUDED["absolute"] if independent else frozenset()
        self.witness = ReferenceWitness(
            motion, bounded, float(own_error_mm), not self.fitted, check.copied
        )
        return engine.apply("Gauging the distances", "gauged", gauging, cloud, None, results)

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._overlap.add(chunk, found)
        own = {name: each for name, each in found.items() if name not in ("status", "distance_mm")}
        if "measured_error_mm" in self.writes:  # The verdict's step fills it.
            own["measured_error_mm"] = np.full(len(chunk), np.nan, np.float32)
        return own | super().finish(chunk, found, fields)

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        return [Claim(SOURCE, UNSETTLED)] if self._apart else []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        codes = {
            "copy": self.record.check.copied,
            "not_registered": self._apart,
            "registered": self.fitted,
            "chosen_by_error": self._history.chosen_by_error,
        }
        found = [Finding(code) for code, holds in codes.items() if holds]
        if (motion := self._motion) is None:
            return found
        if self._moved and "frame" in INCLUDED[accuracy]:
            found.append(Finding("motion", {"rigid_mm": 1000 * self._rigid_m}))
        wanted = np.array([accuracy != "vertical", accuracy != "vertical", True])
        kinds = {"free_directions": ~motion.seen, "loose_directions": motion.seen & ~motion.firm}
        for code, rows in kinds.items():
            if (rows & wanted).any():
                found.append(Finding(code, places=motion.motion.site.axes[rows & wanted].tolist()))
        return found

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        if self._apart:
            return Finding("register")
        return Finding("other_reference") if self.record.check.copied else None

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"overlap": self._overlap.overlap(self.far_off)}

    def _probe(self, engine: Engine, cloud: TiledCloud, results: StoredSets) -> Fields:
        """The walls show a shift of the scan, even if only its floor is judged."""
        probes = probe(engine, cloud, "reference", PROBES, self._judged, results)
        if self._judged.field:
            every = probe(engine, cloud, "every", PROBES, JudgedClasses(), results)
            others = pick(every, ~self._judged.mask(every, len(every[XYZ])))
            probes = {name: np.concatenate([each, others[name]]) for name, each in probes.items()}
        return probes | {JUDGED: self._judged.mask(probes, len(probes[XYZ]))}

    @property
    def _apart(self) -> bool:
        """The two are not in one frame, and no small motion brings them together."""
        return self.record.check.unregistered and self._motion is None

    @property
    def _pose_error_mm(self) -> float:
        return self._registration.record.sigma_mm if self._registration else 0.0


def _open_mesh(reference: Input, meshes: Sequence[Path], reading: Reading) -> Mesh:
    if clouds := [each for each in reference.files or ["The reference"] if each not in meshes]:
        raise InputError(
            f"{clouds[0]} has no triangles, and the method is mesh. "
            "Give only IFC, OBJ, STL or PLY meshes, or use --method c2c or plane."
        )
    return reference.mesh(reading)
