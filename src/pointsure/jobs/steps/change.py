"""The step of ``change``: scales, a level of detection, each core point's change, and regions."""

from dataclasses import replace
from typing import Any

import numpy as np

from pointsure.changes import level as levels
from pointsure.changes.measuring import Epochs
from pointsure.changes.points import UNSEEN, WITHHELD_CODE, Comparison, own_normals
from pointsure.changes.regions import COLUMNS, ChangeCells
from pointsure.changes.scales import choose_scales, radius_holding
from pointsure.changes.settings import ChangeSettings
from pointsure.changes.stable import (
    Marker,
    like_nearest,
    near_marks,
    points_at_marks,
    without_rigid_motion,
)
from pointsure.core.arrays import Floats
from pointsure.core.cloud import NORMALS, STATION, WITHHELD, Cloud, Fields, station_places_m
from pointsure.core.errors import InputError
from pointsure.core.fields import field_types
from pointsure.core.notices import stage, warn
from pointsure.core.words import mm
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.formats.matrix import matrix_text
from pointsure.formats.source import Source
from pointsure.formats.units import require_same_frame
from pointsure.geometry.index import PointIndex
from pointsure.geometry.samples import even_sample
from pointsure.geometry.tree import snapped
from pointsure.jobs.common.inputs import Input, load_cloud
from pointsure.jobs.common.options import Reading
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.common.run import Table
from pointsure.jobs.steps.epochs import EpochInput
from pointsure.jobs.steps.registration import Register
from pointsure.registration.record import RegistrationSettings
from pointsure.stats.distribution import Distribution
from pointsure.summaries.change import ChangeCounts, LevelRecord

_AREA_POINTS, _NEARLY_ALL = 50, 0.98
_WAYS_OUT = (
    "Mark ground that did not move with --stable, align the epochs with --register, "
    "or state their --registration-error-mm."
)


class MeasureChange(JobStep):
    """The job's cloud is ``core``, or AFTER if that is None."""

    writes = field_types(["change_mm", "lod95_mm", "significant", "change_status", "change_region"])

    finish_needs, summed = ("_cells",), ("_change", "_lod", "_statuses", "_significant")

    def __init__(
        self,
        before: Source,
        after: Source,
        core: Source | None,
        stable: Source | None,
        settings: ChangeSettings,
        model: TrainedErrorModel | None,
        registering: RegistrationSettings | None,
    ) -> None:
        for other in filter(None, (None if registering else before, core, stable)):
            require_same_frame(after.template, other.template)
        learning, estimator = settings.lod == "calibrated", model.estimator if model else None
        self._before, self._after = (EpochInput(s, learning, estimator) for s in (before, after))
        self._own_core, self._stable, self._chosen = bool(core), stable, settings
        self._modelled, self._registering = bool(model), registering
        self._pose = self._registration(before, registering) if registering else None
        self.reads = [*NORMALS, *([STATION] if core else self._after.reads)]
        self.sources = list(filter(None, (before, after if core else None, stable)))
        self.settings = {"change": settings, "model": model.fingerprint() if model else None}
        self.tables = {"regions": self._table}
        if self._pose:
            self.settings |= self._pose.settings
            self.tables = {"regions": self._table, "matrix.txt": self._matrix}
        self.skipped_values = {"change_status": WITHHELD_CODE}
        self._change, self._lod = Distribution(), Distribution()
        self._statuses, self._significant = np.zeros(WITHHELD_CODE, np.int64), 0

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        self._after.load(engine, None if self._own_core else cloud)
        stable, used = self._stable, Selection((), WITHHELD)
        marks = load_cloud(engine, stable, used).index if stable else None
        if self._registering:
            self._register(engine, cloud, self._registering, marks)
        self._before.load(engine)
        comparison = self._compare(self._before, cloud)
        if self._chosen.lod == "calibrated":
            comparison = replace(comparison, level=self._learn_level(comparison, marks))
        results = engine.apply("Measuring change", "change", comparison.measure_core, cloud)
        if all((tile["change_status"] == UNSEEN).all() for tile in results):
            raise self._no_overlap("No core point has")
        self._find_regions(engine, cloud, comparison, results)
        return results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._change.add(found["change_mm"])
        self._lod.add(found["lod95_mm"])
        self._statuses += np.bincount(found["change_status"], minlength=WITHHELD_CODE)
        self._significant += int(found["significant"].sum())
        return found | {"change_region": self._cells.numbers(snapped(chunk.xyz_m), found)}

    def summary(self) -> dict[str, Any]:
        measured, *others = self._statuses.tolist()
        return {
            "before": self._before.record,
            "after": self._after.record,
            "scales": self._scales,
            "level": self._level,
            "counts": ChangeCounts(measured, self._significant, *others),
            "change": self._change.statistics(),
            "lod95": self._lod.statistics(),
            "regions": self._regions,
            "explained_groups": self._explained,
            "registration": self._pose and self._pose.record,
        }

    def _registration(
        self, before: Source, asked: RegistrationSettings, stable: Marker | None = None
    ) -> Register:
        return Register(self._after.source, Input(points=before), Reading(), asked, stable)

    def _register(
        self,
        engine: Engine,
        core: TiledCloud,
        asked: RegistrationSettings,
        marks: PointIndex | None,
    ) -> None:
        """Bring BEFORE into AFTER's frame, by the marked ground or else by the stable majority."""
        before = self._before.source
        self._pose = self._registration(before, asked, near_marks(marks) if marks else None)
        if not marks:
            # Small movements pull on any fit of the whole scene, so it is made again without them.
            rough = EpochInput(self._pose.to_scan_frame(before), False, None)
            rough.load(engine)
            comparison, xyz_m = self._compare(rough, core), self._after.sample_m
            xyz_m, found = self._calibrate(comparison, xyz_m, marked=False, aligned=False)
            if found and found.stable.mean() < _NEARLY_ALL:
                self._pose = self._registration(before, asked, like_nearest(xyz_m, found.stable))
        self._before.source = self._pose.to_scan_frame(before)

    def _compare(self, before: EpochInput, core: TiledCloud) -> Comparison:
        """Return a comparison that has the published level."""
        after, chosen, error_mm = self._after, self._chosen, self._chosen.registration_error_mm
        self._level = LevelRecord(
            method=chosen.lod, learned_from=[], registration_error_mm=error_mm
        )
        with stage("Choosing scales and normals"):
            samples = [(each.cloud.index, each.sample_m) for each in (before, after)]
            self._scales = choose_scales(chosen, samples)
            for one, other in () if chosen.max_depth_m else ((before, after), (after, before)):
                self._scales = Epochs(one.epoch, other.epoch, self._scales).deepened(other.sample_m)
            self._core_m = even_sample(core.index) if self._own_core else after.sample_m
            tiles = zip(core.tiles.fields, core.tiles.sizes, strict=True)
            lacking = any(np.isnan(own_normals(*tile)).any() for tile in tiles)
            guided = before.rays or after.rays or not (lacking or chosen.lod == "calibrated")
            return Comparison(
                Epochs(before.epoch, after.epoch, self._scales),
                levels.Level((error_mm or 0) / 1000),
                None if guided else after.orientation,
                before.rays,
                after.rays,
                station_places_m(core.source.template),
                radius_holding(core.index, self._core_m, _AREA_POINTS),
            )

    def _calibrate(
        self, comparison: Comparison, xyz_m: Floats, marked: bool, aligned: bool = True
    ) -> tuple[Floats, levels.Calibration | None]:
        """Return those of the points that can be measured, and what they teach if they suffice."""
        with stage("Learning the level of detection"):
            normals, roughness_m2 = comparison.epochs.planes(xyz_m)
            normals = comparison.oriented(xyz_m, normals)
            measured = comparison.epochs.measure(xyz_m, normals, roughness_m2)
            used_m = xyz_m[np.isfinite(measured.change_m)]
            if len(used_m) < levels.FEWEST_POINTS:
                return used_m, None
            if not aligned:
                measured = without_rigid_motion(xyz_m, normals, measured)
            sizes_m = self._scales.cylinder_radius_m, comparison.level.registration_error_m
            return used_m, levels.calibrate(xyz_m, normals, measured, *sizes_m, marked)

    def _learn_level(self, comparison: Comparison, marks: PointIndex | None) -> levels.Level:
        """It learns at AFTER's own points, since core points may be few, or all on what moved."""
        xyz_m, marked, index = self._after.sample_m, bool(marks), self._after.cloud.index
        if marks:
            xyz_m = points_at_marks(index, marks, self._scales.normal_radius_m)
        xyz_m, found = self._calibrate(comparison, xyz_m, marked)
        if self._stable and not found:
            raise InputError(
                f"Only {len(xyz_m)} points of {self._stable.name} lie where both epochs have a "
                f"surface, and {levels.FEWEST_POINTS} are needed. Cut more of it from AFTER."
            )
        if not len(xyz_m):
            raise self._no_overlap("No place has")
        if not found:
            return self._without_ground("The epochs have too little ground in common.")

        sizes = (
            f"typically differs by {mm(1000 * found.typical_m)} mm, where the epochs' own error "
            f"explains {mm(1000 * found.expected_m)} mm"
        )
        if found.mostly_moved:
            return self._without_ground(
                f"Most of the scene {sizes}: either it moved, or the epochs are not registered."
            )
        if found.unexplained:
            doubt = (
                f"The stable ground {sizes}. The rest is taken for error, so the level of "
                "detection is high. --register may lower it."
            )
            if not marked:
                doubt += " If the whole scene has deformed, mark what did not with --stable."
                self._level = replace(self._level, doubt=doubt)
            warn(doubt)
        ground = "marked_ground" if marked else "stable_majority"
        self._level = replace(
            self._level,
            learned_from=[*self._passes(), ground, *["error_model"] * self._modelled],
            stable_points=int(found.stable.sum()),
            stable_share=float(found.stable.mean()),
            correlation=round(found.level.correlation, 3),
        )
        return found.level

    def _without_ground(self, reason: str) -> levels.Level:
        if (error_mm := self._chosen.registration_error_mm) is None:
            self._level = replace(self._level, cannot_tell=f"{reason} {_WAYS_OUT}")
            warn(f"pointsure cannot tell what moved. {self._level.cannot_tell}")
            return levels.level_without_ground(None)
        self._level = replace(self._level, learned_from=self._passes())
        warn(f"{reason} The level of detection rests on the stated registration error.")
        return levels.level_without_ground(error_mm / 1000)

    def _passes(self) -> list[str]:
        return ["passes"] * bool(self._before.record.passes or self._after.record.passes)

    def _find_regions(
        self, engine: Engine, core: TiledCloud, comparison: Comparison, results: StoredSets
    ) -> None:
        radius_m = self._scales.cylinder_radius_m
        cell_m = max(2 * radius_m, 0.6 * comparison.area_radius_m)
        self._cells = ChangeCells(np.median(self._core_m, axis=0), cell_m)
        # Core points of the user's own say where to look; AFTER's cannot lie on what is gone.
        if not self._own_core:
            find, before = comparison.find_vanished, self._before.cloud
            for gone in engine.apply("Looking for what vanished", "vanished", find, before):
                self._cells.add_vanished(gone["xyz_m"], gone["area_m2"])
        with stage("Finding regions"):
            for number, found in enumerate(results):
                self._cells.add(core.tiles.tree(number).xyz_m, found)
            self._regions, self._explained = self._cells.regions(
                radius_m, comparison.level.correlation, core.source.template.metres_per_unit
            )

    def _no_overlap(self, subject: str) -> InputError:
        return InputError(
            f"{subject} a surface of both {self._before.source.name} and "
            f"{self._after.source.name} in its cylinder, which reaches "
            f"{self._scales.max_depth_m:g} m. Check that all are in one frame and unit; "
            "then try --register, or larger radii and --max-depth-m."
        )

    def _table(self) -> Table:
        return Table(COLUMNS, [each.row(number) for number, each in enumerate(self._regions, 1)])

    def _matrix(self) -> bytes:
        assert self._pose
        return matrix_text(self._pose.record.matrix).encode()
