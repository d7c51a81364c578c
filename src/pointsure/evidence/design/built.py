"""The design as it was built: each element's pose, from a sample of the points on each facet."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import Fields
from pointsure.core.notices import check_cancelled
from pointsure.evidence.design.fitting import Observed, fit_element, nearness_m
from pointsure.evidence.design.surface import Design, DesignSurface, Located
from pointsure.geometry.groups import group_maxima, group_means, group_medians, group_sums
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import Scanner
from pointsure.geometry.rigid import moves_of, slopes_along
from pointsure.geometry.samples import coordinate_hash, first_in_groups
from pointsure.geometry.vectors import dot, length
from pointsure.stats.metrics import MAD_TO_SIGMA

BATCH_POINTS = 2**17
LEAST_POINTS, LEAST_SHARE, _LEAST_AREA_M2 = 15, 0.05, 2.0
_SAMPLE_POINTS, _LEAST_PER_FACET, _ROUNDS = 3_000_000, 4, 3
_SHARED_SCATTER = 0.25


@dataclass(frozen=True, eq=False)
class Built:
    """The design with each element at its pose."""

    design: Design
    poses: Floats
    surface: DesignSurface
    reach_m: float

    @classmethod
    def of(cls, design: Design, poses: Floats, reach_m: float) -> "Built":
        built, given = cls(design, poses, design.surface, reach_m), design.surface
        if not poses.any():
            return built
        corners_m = given.corners_m + built.moves_m(given.owners[:, None], given.corners_m)
        return replace(built, surface=DesignSurface.of(corners_m, given.owners, given.solid))

    def moves_m(self, owners: Integers | int, xyz_m: Floats) -> Floats:
        return moves_of(self.poses[owners], xyz_m - self.design.centres_m[owners])

    def designed_m(self, triangle: Integers, place_m: Floats) -> Floats:
        """Return where the design has these places of the built surface."""
        return place_m - self.moves_m(self.surface.owners[triangle], place_m)

    def facets_at(self, triangle: Integers, place_m: Floats) -> Integers:
        design = self.design
        return design.facets.at(design.surface, triangle, self.designed_m(triangle, place_m))

    def locate(self, xyz_m: Floats, scanner_m: Floats) -> tuple[Located, Integers]:
        found = self.surface.locate(xyz_m, self.reach_m, scanner_m)
        return found, self.facets_at(found.triangle, found.place_m)


class Measured(NamedTuple):
    poses: Floats
    """One row for each element. The others have one for each facet."""
    points: Floats
    """Those of the sample that lie on the facet's surface."""
    near: Floats
    """Those that lie close to it."""
    rough: Mask
    """Most of its points lie close to it, but they form no surface that is parallel to it."""
    counted: Mask
    doubtful: Mask
    deviation_m: Floats
    sigma_m: Floats
    """See ``Fit`` for these four."""
    scatter_m: Floats
    shared_m: Floats
    """The standard deviation of the error that its points have in common, which no mean removes."""
    arm_m: Floats
    """From the element's centre to the mean of the facet's points."""
    rest_m: Floats
    """The part of the offset that the element's pose leaves."""

    def elements(self, design: Design) -> Mask:
        """Mark the elements that are measured."""
        sizes = np.c_[self.points * self.counted, design.area_m2 * self.counted, design.area_m2]
        return is_measured(*group_sums(design.facets.owners, sizes, design.count).T)

    def of_element(self, element: int, facets: slice) -> "Measured":
        return Measured._make([self.poses[element], *(each[facets] for each in self[1:])])


def is_measured(points: Floats, scanned_m2: Floats, area_m2: Floats) -> Mask:
    """Whether enough of each element was scanned to say where it is."""
    least_m2 = np.minimum(LEAST_SHARE * area_m2, _LEAST_AREA_M2)
    return (points >= LEAST_POINTS) & (scanned_m2 >= least_m2)


def draw(
    built: Built, scanner: Scanner, drift: Callable[[Fields], NDArray], patch: Patch
) -> Fields:
    """Draw some points for each facet, by their hashes, so that tiles change nothing.

    ``drift`` gives their drift in mm, from what is known of the patch.
    """
    xyz_m, scanner_m = patch.xyz_m, scanner.of_points(patch.fields, patch.size)
    drift_mm = drift(patch.known) if patch.known else np.zeros(patch.size, np.float32)

    def batch(start: int) -> Fields:
        rows = np.arange(start, min(start + BATCH_POINTS, patch.size))
        facets = built.locate(xyz_m[rows], scanner_m[rows])[1]
        rows, facets = rows[facets >= 0], facets[facets >= 0]
        points = {"xyz_m": xyz_m[rows], "scanner_m": scanner_m[rows], "drift_mm": drift_mm[rows]}
        return points | {"facet": facets, "lot": coordinate_hash(xyz_m[rows])}

    return merge(built.design, map(batch, range(0, patch.size, BATCH_POINTS)))


def merge(design: Design, samples: Iterable[Fields]) -> Fields:
    """Keep the distinct points that have the lowest lots in their facet."""
    most = np.clip(_SAMPLE_POINTS // len(design.area_m2), 12, 100)
    limits = np.full(len(design.area_m2), np.inf)

    def add(kept: Fields, new: Fields) -> Fields:
        low = new["lot"] < limits[new["facet"]]
        both = {name: np.r_[kept.get(name, each[:0]), each[low]] for name, each in new.items()}
        rows = first_in_groups(both["facet"], both["lot"], most)
        facets, lots = both["facet"][rows], both["lot"][rows]
        full = np.bincount(facets, minlength=len(limits)) == most
        limits[full] = group_maxima(facets, lots, len(limits))[full]
        return {name: values[rows] for name, values in both.items()}

    return reduce(add, samples, {})


def fit_design(built: Built, sample: Fields, tolerance_m: float) -> tuple[Built, Measured]:
    """Fit every element, move those that are off, and give them their points anew."""
    design, measured = built.design, _fit_all(built, sample, tolerance_m)
    first, free = measured.points * measured.counted, np.ones(design.count, bool)
    for left in range(_ROUNDS, -1, -1):
        # A move that cost an element half of its points was wrong.
        spare = 2 * measured.points * measured.counted - first
        free &= group_sums(design.facets.owners, spare, design.count) >= 0
        poses = measured.poses * _shows(design, measured, measured.poses, tolerance_m / 2)
        poses[~(free & measured.elements(design))] = 0
        changes = left and _shows(design, measured, poses - built.poses, tolerance_m / 10).any()
        if not (changes or built.poses[~free].any()):
            break
        built = Built.of(design, (poses if left else built.poses) * free[:, None], built.reach_m)
        measured = _fit_all(built, sample, tolerance_m)
    return built, measured


def _shows(design: Design, measured: Measured, poses: Floats, limit_m: float) -> Mask:
    """Mark, in a column, the poses that clearly move some facet further than the limit."""
    owners = design.facets.owners
    moves_m = length(moves_of(poses[owners], measured.arm_m))
    over = measured.counted & (moves_m > limit_m + measured.scatter_m)
    return np.bincount(owners, over, design.count)[:, None] > 0


def _surface_points(
    facet: Integers, offset_m: Floats, design: Design, tolerance_m: float
) -> tuple[Mask, Floats]:
    """Mark the points of each facet's main surface, and return each facet's scatter.

    A facet has none if it only cuts through clutter.
    """
    size, owners = len(design.area_m2), design.facets.owners
    counts, middle_m = np.bincount(facet, minlength=size), group_medians(facet, offset_m, size)
    own_m = (
        MAD_TO_SIGMA
        * group_medians(facet, abs(offset_m - middle_m[facet]), size)
        * counts
        / (counts - 0.8)
    )
    enough = counts >= _LEAST_PER_FACET
    most_m = max(4 * np.median(own_m[enough]), tolerance_m / 2) if enough.any() else 0
    usual_m = group_medians(owners[enough], own_m[enough], design.count)[owners].clip(
        1e-4, most_m + 1e-4
    )
    scatter_m = np.clip(own_m, usual_m, np.maximum(2 * usual_m, tolerance_m / 4))
    for _ in range(3):
        on = abs(offset_m - middle_m[facet]) <= 2.5 * scatter_m[facet]
        kept = np.bincount(facet, on, size)
        middle_m = np.bincount(facet, on * offset_m, size) / kept.clip(1)
    sound = (kept >= _LEAST_PER_FACET) & (2 * kept > counts) & (own_m <= 2 * most_m)
    return on & sound[facet], scatter_m


def _fit_all(built: Built, sample: Fields, tolerance_m: float) -> Measured:
    design, size = built.design, len(built.design.area_m2)
    owners, faces = design.facets.owners, design.facets.faces
    found, facet = built.locate(sample["xyz_m"], sample["scanner_m"])
    clear = built.surface.is_clear(found, sample["xyz_m"], min(nearness_m(tolerance_m), 0.04) / 2)
    rows = np.flatnonzero(clear & (facet >= 0) & (design.area_m2[facet] > 0))
    on, scatter_m = _surface_points(facet[rows], found.offset_m[rows], design, tolerance_m)
    close = abs(found.offset_m[rows]) < nearness_m(tolerance_m)
    near, every = group_sums(facet[rows], np.c_[close, np.ones(len(rows))], size).T
    rows = rows[on]
    facet, triangle = facet[rows], found.triangle[rows]
    points = np.bincount(facet, minlength=size).astype(float)

    def mean(values: Floats) -> Floats:
        return group_means(facet, values, size)

    arms_m = built.designed_m(triangle, found.place_m[rows]) - design.centres_m[owners[facet]]
    normals = design.surface.normals[triangle]
    slopes, rest_m = mean(slopes_along(arms_m, normals)), mean(found.offset_m[rows])
    arms_m, offset_m = mean(arms_m), rest_m + dot(slopes, built.poses[owners])
    face = np.unique(faces, return_inverse=True)[1]
    cell_m = design.facets.cell_m.max(1)[owners, None]
    # Trimming costs a little of the precision of a mean.
    seen = Observed(
        offset_m,
        1.1 * scatter_m / np.sqrt(points.clip(1)),
        slopes,
        design.area_m2,
        faces % 27,
        group_sums(face, design.area_m2, size)[face],
        arms_m / cell_m,
    )

    poses, (counted, doubtful) = np.zeros((design.count, 6)), np.zeros((2, size), bool)
    deviation_m, sigma_m = offset_m.copy(), seen.sigma_m.copy()
    having = np.flatnonzero(points)
    for own in np.split(having, np.flatnonzero(np.diff(owners[having])) + 1):
        check_cancelled()
        if points[own].sum() >= LEAST_POINTS:
            element = owners[own[0]]
            fit = fit_element(seen.pick(own), tolerance_m, design.surface.solid[element])
            poses[element], counted[own], doubtful[own], deviation_m[own], sigma_m[own] = fit

    # Where no overlap shows the drift, it is taken to be as large as elsewhere.
    drift_m2 = (sample["drift_mm"][rows].astype(float) / 1000) ** 2
    known = np.isfinite(drift_m2)
    drift_m = np.sqrt(mean(np.where(known, drift_m2, drift_m2[known].sum() / max(known.sum(), 1))))
    # On a thin part, noise carries points round the edges and through to the far face.
    share = np.hypot(_SHARED_SCATTER, (scatter_m / design.thickness_m[owners]).clip(max=0.6))
    shared_m2 = points * np.nan_to_num(np.maximum(drift_m, share * scatter_m)) ** 2
    usual_m2 = group_sums(owners, shared_m2, design.count) / group_sums(
        owners, points, design.count
    ).clip(1)
    # Where one place has drifted far, the allowance must cover that.
    shared_m = np.maximum(np.sqrt(usual_m2)[owners], drift_m / 1.5)
    rough = (near >= 2 * _LEAST_PER_FACET) & (2 * near > every) & (points == 0)
    return Measured(
        poses=poses,
        points=points,
        near=near,
        rough=rough,
        counted=counted,
        doubtful=doubtful,
        deviation_m=deviation_m,
        sigma_m=sigma_m,
        scatter_m=scatter_m,
        shared_m=shared_m,
        arm_m=arms_m,
        rest_m=rest_m,
    )
