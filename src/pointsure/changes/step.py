"""The steps of ``change``: scales, a level of detection, each core point's change, and regions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pointsure.changes import level as levels
from pointsure.changes.epochs import LoadedEpoch, load_epoch, open_epoch
from pointsure.changes.measuring import Epochs
from pointsure.changes.points import UNSEEN, WITHHELD_CODE, Comparison, own_normals
from pointsure.changes.record import ChangeCounts, LevelRecord
from pointsure.changes.regions import COLUMNS, ChangeCells, ChangedRegion
from pointsure.changes.scales import Scales, choose_scales, radius_holding
from pointsure.changes.settings import ChangeSettings
from pointsure.changes.stable import (
    like_nearest,
    near_marks,
    points_at_marks,
    without_rigid_motion,
)
from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud, Fields, station_places_m
from pointsure.core.errors import InputError, option
from pointsure.core.fields import field_types
from pointsure.core.notices import stage, warn
from pointsure.core.tally import Tally
from pointsure.core.words import mm
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Work
from pointsure.engine.steps import Finisher, Table
from pointsure.engine.tiles import StoredSets
from pointsure.formats.source import Source
from pointsure.geometry.samples import even_sample
from pointsure.geometry.tree import snapped
from pointsure.registration.step import Pose, Registering, find_pose
from pointsure.stats.distribution import Distribution

CHANGE_TYPES = field_types(
    ["change_mm", "lod95_mm", "significant", "change_status", "change_region"]
)

_AREA_POINTS = 50
"""A core point's area is measured in the disc that holds so many."""
_NEARLY_ALL = 0.98
"""If this share of a scene is stable, the rest has not pulled on its registration."""


@dataclass(frozen=True, kw_only=True, eq=False)
class EpochPair:
    """Two epochs in one frame, and the scales at which they are compared."""

    before: LoadedEpoch
    after: LoadedEpoch
    core_m: Floats
    """An even sample of the core points."""
    scales: Scales
    comparison: Comparison
    """It has the published level of detection."""


class DetectionLevel(NamedTuple):
    level: levels.Level
    record: LevelRecord


class FoundRegions(NamedTuple):
    cells: ChangeCells
    regions: list[ChangedRegion]
    explained_groups: int


def pair_epochs(
    before: LoadedEpoch, after: LoadedEpoch, core: TiledCloud, chosen: ChangeSettings
) -> EpochPair:
    with stage("Choosing scales and normals"):
        scales = choose_scales(chosen, [(e.cloud.index, e.sample_m) for e in (before, after)])
        if not chosen.max_depth_m:
            for one, other in (before, after), (after, before):
                scales = Epochs(one.epoch, other.epoch, scales).deepened(other.sample_m)
        core_m = after.sample_m if core is after.cloud else even_sample(core.index)
        tiles = zip(core.tiles.fields, core.tiles.sizes, strict=True)
        lacking = any(np.isnan(own_normals(*tile)).any() for tile in tiles)
        guided = before.rays or after.rays or not (lacking or chosen.lod == "calibrated")
        comparison = Comparison(
            Epochs(before.epoch, after.epoch, scales),
            levels.Level((chosen.registration_error_mm or 0) / 1000),
            None if guided else after.orientation,
            before.rays,
            after.rays,
            station_places_m(core.source.template),
            radius_holding(core.index, core_m, _AREA_POINTS),
        )
    return EpochPair(
        before=before, after=after, core_m=core_m, scales=scales, comparison=comparison
    )


def register_epochs(
    work: Work,
    asked: Registering,
    before: Source,
    after: LoadedEpoch,
    chosen: ChangeSettings,
    marks: TiledCloud | None,
) -> Pose:
    """Find AFTER's pose against BEFORE, by the marked ground or else by the stable majority."""
    if marks:
        return find_pose(asked, near_marks(marks.index))
    pose = find_pose(asked)
    # Small movements pull on any fit of the whole scene, so it is made again without them.
    rough = load_epoch(work.engine, open_epoch(pose.to_scan_frame(before), False, None))
    pair = pair_epochs(rough, after, work.cloud, chosen)
    xyz_m, found = _calibrate(pair, after.sample_m, marked=False, aligned=False)
    if found and found.stable.mean() < _NEARLY_ALL:
        return find_pose(asked, like_nearest(xyz_m, found.stable))
    return pose


def find_level(
    pair: EpochPair, chosen: ChangeSettings, marks: TiledCloud | None, modelled: bool
) -> DetectionLevel:
    """It learns at AFTER's own points, since core points may be few, or all on what moved."""
    error_mm = chosen.registration_error_mm
    record = LevelRecord(method=chosen.lod, learned_from=[], registration_error_mm=error_mm)
    if chosen.lod == "m3c2":
        return DetectionLevel(pair.comparison.level, record)
    xyz_m = pair.after.sample_m
    if marks:
        xyz_m = points_at_marks(pair.after.cloud.index, marks.index, pair.scales.normal_radius_m)
    xyz_m, found = _calibrate(pair, xyz_m, marked=bool(marks))
    if marks and not found:
        raise InputError(
            f"Only {len(xyz_m)} points of {marks.source.name} lie where both epochs have a "
            f"surface, and {levels.FEWEST_POINTS} are needed. Cut more of it from AFTER."
        )
    if not len(xyz_m):
        raise _no_overlap(pair, "No place has")
    sources = ["passes"] if pair.before.record.passes or pair.after.record.passes else []
    if not found:
        return _without_ground(record, sources, "The epochs have too little ground in common.")

    sizes = (
        f"typically differs by {mm(1000 * found.typical_m)} mm, where the epochs' own error "
        f"explains {mm(1000 * found.expected_m)} mm"
    )
    if found.mostly_moved:
        reason = f"Most of the scene {sizes}: either it moved, or the epochs are not registered."
        return _without_ground(record, sources, reason)
    if found.unexplained:
        doubt = (
            f"The stable ground {sizes}. The rest is taken for error, so the level of "
            f"detection is high. {option('register')} may lower it."
        )
        if not marks:
            doubt += f" If the whole scene has deformed, mark what did not with {option('stable')}."
            record = replace(record, doubt=doubt)
        warn(doubt)
    sources.append("marked_ground" if marks else "stable_majority")
    if modelled:
        sources.append("error_model")
    record = replace(
        record,
        learned_from=sources,
        stable_points=int(found.stable.sum()),
        stable_share=float(found.stable.mean()),
        correlation=round(found.level.correlation, 3),
    )
    return DetectionLevel(found.level, record)


def measure_change(work: Work, pair: EpochPair, level: levels.Level) -> StoredSets:
    comparison = replace(pair.comparison, level=level)
    results = work.apply("Measuring change", "change", comparison.measure_core)
    if all((tile["change_status"] == UNSEEN).all() for tile in results):
        raise _no_overlap(pair, "No core point has")
    return results


def find_regions(
    work: Work, pair: EpochPair, level: levels.Level, results: StoredSets
) -> FoundRegions:
    core, comparison = work.cloud, replace(pair.comparison, level=level)
    radius_m = pair.scales.cylinder_radius_m
    cell_m = max(2 * radius_m, 0.6 * comparison.area_radius_m)
    cells = ChangeCells(np.median(pair.core_m, axis=0), cell_m)
    # Core points of the user's own say where to look; AFTER's cannot lie on what is gone.
    if core is pair.after.cloud:
        find, before = comparison.find_vanished, pair.before.cloud
        for gone in work.engine.apply("Looking for what vanished", "vanished", find, before):
            cells.add_vanished(gone["xyz_m"], gone["area_m2"])
    with stage("Finding regions", results.count) as advance:
        for number, found in enumerate(results):
            cells.add(core.tiles.tree(number).xyz_m, found)
            advance(1)
        metres_per_unit = core.source.template.metres_per_unit
        regions, explained = cells.regions(radius_m, level.correlation, metres_per_unit)
    return FoundRegions(cells, regions, explained)


def regions_table(regions: Sequence[ChangedRegion]) -> Table:
    return Table(COLUMNS, [each.row(number) for number, each in enumerate(regions, 1)])


class ChangeTally(Tally):
    summed = ("change", "lod", "_statuses", "_significant")

    def __init__(self) -> None:
        self.change, self.lod = Distribution(), Distribution()
        self._statuses, self._significant = np.zeros(WITHHELD_CODE, np.int64), 0

    def add(self, found: Fields) -> None:
        self.change.add(found["change_mm"])
        self.lod.add(found["lod95_mm"])
        self._statuses += np.bincount(found["change_status"], minlength=WITHHELD_CODE)
        self._significant += int(found["significant"].sum())

    def counts(self) -> ChangeCounts:
        measured, appeared, vanished, unseen = self._statuses.tolist()
        return ChangeCounts(measured, self._significant, appeared, vanished, unseen)


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteChange(Finisher):
    tally: ChangeTally
    cells: ChangeCells

    @classmethod
    def of(cls, results: StoredSets, cells: ChangeCells) -> "WriteChange":
        skipped = {"change_status": WITHHELD_CODE}
        return cls(
            writes=CHANGE_TYPES,
            found=results,
            tally=ChangeTally(),
            skipped_values=skipped,
            cells=cells,
        )

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self.tally.add(found)
        return found | {"change_region": self.cells.numbers(snapped(chunk.xyz_m), found)}


def _calibrate(
    pair: EpochPair, xyz_m: Floats, marked: bool, aligned: bool = True
) -> tuple[Floats, levels.Calibration | None]:
    """Return those of the points that can be measured, and what they teach if they suffice."""
    comparison = pair.comparison
    with stage("Learning the level of detection"):
        normals, roughness_m2 = comparison.epochs.planes(xyz_m)
        normals = comparison.oriented(xyz_m, normals)
        measured = comparison.epochs.measure(xyz_m, normals, roughness_m2)
        used_m = xyz_m[np.isfinite(measured.change_m)]
        if len(used_m) < levels.FEWEST_POINTS:
            return used_m, None
        if not aligned:
            measured = without_rigid_motion(xyz_m, normals, measured)
        sizes_m = pair.scales.cylinder_radius_m, comparison.level.registration_error_m
        return used_m, levels.calibrate(xyz_m, normals, measured, *sizes_m, marked)


def _without_ground(record: LevelRecord, sources: list[str], reason: str) -> DetectionLevel:
    if (error_mm := record.registration_error_mm) is not None:
        warn(f"{reason} The level of detection rests on the stated registration error.")
        level = levels.level_without_ground(error_mm / 1000)
        return DetectionLevel(level, replace(record, learned_from=sources))
    reason += (
        f" Mark ground that did not move with {option('stable')}, align the epochs with "
        f"{option('register')}, or state their {option('registration_error_mm')}."
    )
    warn(f"pointsure cannot tell what moved. {reason}")
    return DetectionLevel(levels.level_without_ground(None), replace(record, cannot_tell=reason))


def _no_overlap(pair: EpochPair, subject: str) -> InputError:
    return InputError(
        f"{subject} a surface of both {pair.before.record.name} and {pair.after.record.name} in "
        f"its cylinder, which reaches {pair.scales.max_depth_m:g} m. Check that all are in one "
        f"frame and unit; then try {option('register')}, or larger radii and "
        f"{option('max_depth_m')}."
    )
