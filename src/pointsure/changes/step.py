"""The steps of ``change``: scales, a level of detection, each core point's change, and regions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pointsure.changes import level as levels
from pointsure.changes.describing import ranked_regions, total_volumes
from pointsure.changes.epochs import LoadedEpoch, load_epoch, open_epoch
from pointsure.changes.finding import CoreLimit, Finder
from pointsure.changes.growth import Site
from pointsure.changes.lookalikes import Lookalikes, View
from pointsure.changes.measuring import Epochs, Measured
from pointsure.changes.normals import survey_normals
from pointsure.changes.points import UNSEEN, Comparison
from pointsure.changes.record import REGION_COLUMNS, ChangedRegion, LevelRecord, Unresolved, Volumes
from pointsure.changes.regions import FEWEST_CYLINDERS, ChangeCells
from pointsure.changes.relief import ReliefCells
from pointsure.changes.scales import Scales, choose_scales, radius_holding
from pointsure.changes.settings import ChangeSettings
from pointsure.changes.stable import (
    like_nearest,
    near_marks,
    points_at_marks,
    without_rigid_motion,
)
from pointsure.core.arrays import Floats
from pointsure.core.cloud import station_places_m
from pointsure.core.errors import InputError, option
from pointsure.core.notices import stage, warn
from pointsure.core.words import mm
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Work
from pointsure.engine.steps import Table
from pointsure.engine.tiles import StoredSets
from pointsure.formats.source import Source
from pointsure.geometry.samples import even_sample
from pointsure.geometry.spacing import extent_m
from pointsure.registration.step import Pose, Registering, find_pose
from pointsure.stats.distribution import Distribution
from pointsure.stats.metrics import MAD_TO_SIGMA

_AREA_POINTS = 50
"""A core point's area is measured in the disc that holds so many."""
_NEARLY_ALL = 0.98
"""If this share of a scene is stable, the rest has not pulled on its registration."""
_FAR_RADII, _FAR_OF_SITE = 256, 1 / 3
"""A trench is looked for as deep as the less of these, which bounds the time that it takes."""
_CORE_RADII = 0.35
"""Of that disc. In so small a one, a place among the core points still has about six."""
_SPARSE_POINTS = 2
"""Core points are sparse if a cylinder holds fewer of them."""
_OVER_USUAL_RELIEF = 5
"""Noise makes the epochs' spreads differ everywhere, so relief counts from so many medians."""
_MUCH_MOVED, _FITTED_SHARE, _LEFT_BY_MOTION = 1 / 3, 0.85, 1 / 3
"""If so much of a scene differs, one rigid motion is fitted to nearly all of it. The epochs are not
registered if that leaves under this share of what differed."""
_HIGH_STEP, _WORSE = 4, 1.1
"""Unless that was so many times its level, the whole scene must then differ by hardly more than its
stable ground did."""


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
    volumes: Volumes | None
    unresolved: Unresolved


def pair_epochs(
    before: LoadedEpoch,
    after: LoadedEpoch,
    core: TiledCloud,
    chosen: ChangeSettings,
    pose: Pose | None = None,
) -> EpochPair:
    with stage("Choosing scales and normals"):
        scales = choose_scales(chosen, [(e.cloud.index, e.sample_m) for e in (before, after)])
        if not chosen.max_depth_m:
            for one, other in (before, after), (after, before):
                scales = Epochs(one.epoch, other.epoch, scales).deepened(other.sample_m)
        site_m = max(extent_m(each.sample_m) for each in (before, after))
        far_m = min(_FAR_RADII * scales.cylinder_radius_m, _FAR_OF_SITE * site_m)
        if chosen.lod == "m3c2":  # It has one cylinder, which neither moves nor widens.
            radius_m = scales.cylinder_radius_m
            scales = replace(scales, depth_m=scales.max_depth_m, max_radius_m=radius_m)
        core_m = after.sample_m if core is after.cloud else even_sample(core.index)
        lacking, mixed = survey_normals(core)
        guided = before.rays or after.rays or not (lacking or mixed or chosen.lod == "calibrated")
        comparison = Comparison(
            Epochs(before.epoch, after.epoch, scales),
            levels.Level((chosen.registration_error_mm or 0) / 1000),
            None if guided else after.orientation,
            before.rays,
            after.rays,
            station_places_m(core.source.template),
            radius_holding(core.index, core_m, _AREA_POINTS),
            far_m=chosen.max_depth_m or max(far_m, scales.max_depth_m),
            mixed_signs=mixed,
            pose_error=pose.solution.error if pose else None,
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
    """Find AFTER's pose against BEFORE, by the marked ground or else by what seems stable."""
    if marks:
        return find_pose(asked, near_marks(marks.index))
    pose = find_pose(asked)
    if pose.solution.overruled:  # It has found what stayed already, and that is the smaller part.
        return pose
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
    if found.moved_share > _MUCH_MOVED and _is_one_motion(pair, found):
        reason = (
            "Much of the scene differs as if it had moved as one piece, so the epochs may not be "
            "registered."
        )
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
    elif found.uneven:
        doubt = (
            "Wide parts of the scene differ much more than others, but smoothly. That is taken for "
            "error, so the level of detection is high. If they may have moved, mark what did not "
            f"with {option('stable')}."
        )
        record = replace(record, doubt=doubt)
        warn(doubt)
    found_ground = "stable_minority" if found.stable.mean() < 0.5 else "stable_majority"
    sources.append("marked_ground" if marks else found_ground)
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
    work: Work, pair: EpochPair, level: levels.Level, results: StoredSets, least_mm: float
) -> FoundRegions:
    core, comparison = work.cloud, replace(pair.comparison, level=level)
    chance = levels.Chance(pair.scales.cylinder_radius_m, level, comparison.pose_error)
    radius_m, disc_m, given = (
        chance.radius_m,
        comparison.area_radius_m,
        core is not pair.after.cloud,
    )
    sparse = given and _AREA_POINTS * radius_m**2 < _SPARSE_POINTS * disc_m**2
    middle_m = np.median(pair.core_m, axis=0)
    cells = ChangeCells(middle_m, radius_m, disc_m, least_mm, sparse)
    # Core points of the user's own say where to look; AFTER's cannot lie on what is gone.
    limit, lost_m2 = None, 0.0
    if given:
        limit = CoreLimit(core.index, max(_CORE_RADII * disc_m, radius_m), pair.scales.max_depth_m)
    else:
        find, before = comparison.find_vanished, pair.before.cloud
        for gone in work.engine.apply("Looking for what vanished", "vanished", find, before):
            lost_m2 += float(gone["area_m2"][gone["lost"]].sum())
            shown = {name: each[~gone["lost"]] for name, each in gone.items()}
            cells.add(shown["xyz_m"], shown)
    with stage("Finding regions", results.count) as advance:
        level_mm, change_mm, relief_mm = _medians(results, "lod95_mm", "change_mm", "relief_mm")
        noise_mm = float(np.maximum(_OVER_USUAL_RELIEF * relief_mm, level_mm))
        relief = ReliefCells(middle_m, cells.side_m, float(np.maximum(noise_mm, least_mm)))
        for number, found in enumerate(results):
            xyz_m = core.tiles.tree(number).xyz_m
            cells.add(xyz_m, found)
            relief.add(xyz_m, found)
            advance(1)
        groups, explained = cells.groups(chance)
    with stage("Measuring volumes"):
        earlier, later = (
            View(each.cloud.index, each.rays, each.sample_m) for each in (pair.before, pair.after)
        )
        finder = Finder(
            site=Site(
                before=earlier.index, after=later.index, chance=chance, least_m=least_mm / 1000
            ),
            usual_level_m=level_mm / 1000,
            usual_change_m=1.96 * MAD_TO_SIGMA * change_mm / 1000 if comparison.published else 0,
            least_relief_m=noise_mm / 1000,
            max_depth_m=pair.scales.max_depth_m,
            has_stations=bool(earlier.rays or later.rays),
            limit=limit,
            lookalikes=Lookalikes(earlier, later, radius_m),
        )
        units = core.source.template.metres_per_unit
        ranked = ranked_regions(finder.changes(groups), chance, cells.side_m, units)
        changes, regions = [each for each, _ in ranked], [each for _, each in ranked]
        reshaped = relief.beyond(changes)
    # The published method measures to whatever lies in the cylinder.
    mistaken = [] if comparison.published else finder.mistaken
    cells.keep_numbers([each.groups for each in changes], mistaken)
    two_faced_m2 = sum(each.total("area_m2") for each in finder.mistaken if not each.far)
    unresolved = Unresolved(
        lost_m2=_noted_m2(lost_m2, chance),
        two_faced_m2=_noted_m2(two_faced_m2, chance),
        reshaped_m2=_noted_m2(reshaped.area_m2, chance),
    )
    return FoundRegions(cells, regions, explained, total_volumes(regions, reshaped), unresolved)


def regions_table(regions: Sequence[ChangedRegion]) -> Table:
    return Table(REGION_COLUMNS, [each.row(number) for number, each in enumerate(regions, 1)])


def _medians(results: StoredSets, *names: str) -> list[float]:
    """Of the sizes of these arrays, or NaN."""
    sizes = {name: Distribution() for name in names}
    for found in results:
        for name, each in sizes.items():
            each.add(found[name])
    return [each.percentiles([0.5])[0] if each.points else np.nan for each in sizes.values()]


def _noted_m2(area_m2: float, chance: levels.Chance) -> float:
    """An area that could form no region is not worth a word."""
    return float(f"{area_m2:.3g}") if area_m2 >= FEWEST_CYLINDERS * chance.cylinder_m2 else 0.0


def _calibrate(
    pair: EpochPair, xyz_m: Floats, marked: bool, aligned: bool = True
) -> tuple[Floats, levels.Calibration | None]:
    """Return those of the points that can be measured, and what they teach if they suffice."""
    comparison = pair.comparison
    with stage("Learning the level of detection"):
        normals, measured = _measure(pair, xyz_m)
        used_m = xyz_m[np.isfinite(measured.change_m)]
        if len(used_m) < levels.FEWEST_POINTS:
            return used_m, None
        if not aligned:
            measured = without_rigid_motion(xyz_m, normals, measured)
        sizes_m = pair.scales.cylinder_radius_m, comparison.level.registration_error_m
        return used_m, levels.calibrate(xyz_m, normals, measured, *sizes_m, marked)


def _is_one_motion(pair: EpochPair, found: levels.Calibration) -> bool:
    """A shift leaves the surfaces that run along it as they were, and those would seem stable."""
    xyz_m = pair.after.sample_m
    normals, measured = _measure(pair, xyz_m)
    fitted = without_rigid_motion(xyz_m, normals, measured, _FITTED_SHARE)
    known = np.isfinite(measured.change_m)
    ratios = abs(np.array([measured.change_m, fitted.change_m])) / found.level.lod_m(measured)
    given, left = ratios[:, known]
    # A tilt can hide a low step under the level, but it spoils the ground that was stable.
    high = np.median(given[~found.stable]) > _HIGH_STEP
    agrees = high or np.median(left) < _WORSE * np.median(given[found.stable])
    return bool(agrees and np.mean(left > 1) < _LEFT_BY_MOTION * np.mean(given > 1))


def _measure(pair: EpochPair, xyz_m: Floats) -> tuple[Floats, Measured]:
    epochs = pair.comparison.epochs
    normals, roughness_m2, _ = epochs.planes(xyz_m)
    normals = pair.comparison.oriented(xyz_m, normals)
    return normals, epochs.measure(xyz_m, normals, roughness_m2)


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
