"""How far each point may lie from the surface that a reference samples.

The nearest distance also holds the reference's spacing, its noise, and any face that it never saw.
None of those is the scan's error, so each point gets a least and a most error.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Fields
from pointsure.core.fields import MATCHED, UNSEEN
from pointsure.core.jit import kernel
from pointsure.core.threads import run_in_chunks
from pointsure.evidence.motion import RIGID, Motion
from pointsure.evidence.reach import Hull, Lattice
from pointsure.evidence.reference.references import CloudReference, MeshReference, Reference
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import (
    PARALLEL,
    along,
    fit_planes,
    planes_around,
)
from pointsure.geometry.spacing import rings_m
from pointsure.geometry.tree import build_tree, snapped
from pointsure.geometry.vectors import dot, length, unit

_BATCH_POINTS, _NOISE_PROBES, _NOISE_POINTS = 2**14, 1000, 48
_HIDDEN_NOISES = 2.0
"""A reference that is denser than its noise is a layer, so many noises thick on each side."""
_ROOM_M, _CLEAR_M = 3.0, 0.4
"""A scanner saw a sheet from a side only if the scan goes on there, clear of the sheet itself."""
_RING_POINTS = 5
"""The ring round a reference point. Any two of them may span a face with it."""
_FACE_SHARE = 0.4
"""A face holds at least this share of the neighbours."""
_SHEET_POINTS, _SHEET_SHARE, _BETWEEN_SHARE = 24, 0.12, 0.2


class Gauged(NamedTuple):
    least_m: Floats
    best_m: Floats
    most_m: Floats
    height_m: Floats
    """Along the normal, with its sign."""
    normal: Floats
    """NaN where the reference is not flat."""
    over: Mask
    """The point stands over the reference's surface, and not beside it."""


@dataclass(frozen=True, eq=False)
class Gauge:
    reference: Reference
    noise_m: float
    """The reference's own, on its smoother surfaces."""

    @classmethod
    def of(cls, reference: Reference) -> Self:
        if isinstance(reference, MeshReference):
            return cls(reference, 0.0)
        planes = planes_around(reference.index, reference.sample_m[:_NOISE_PROBES], _NOISE_POINTS)
        return cls(reference, float(np.quantile(planes.scatter_m, 0.25)))

    @cached_property
    def thinned(self) -> "Gauge":
        """It finds planes where the reference is so dense that its noise hides them."""
        index = PointIndex.of(build_tree(self.reference.sample_m))
        return Gauge(CloudReference(index), self.noise_m)

    @property
    def hidden_m(self) -> float:
        """How much nearer than the truth its nearest point may be."""
        thickness = min(_HIDDEN_NOISES * self.noise_m / max(self.reference.spacing_m, 1e-9), 1.0)
        return _HIDDEN_NOISES * self.noise_m * thickness

    def __call__(self, xyz_m: Floats) -> Gauged:
        if isinstance(self.reference, MeshReference):
            offset_m, past_edge = self.reference.closest(xyz_m, np.inf)
            size_m = length(offset_m)
            normal = np.where(size_m[:, None] > 0, -unit(offset_m), np.nan)
            return Gauged(size_m, size_m, size_m, size_m, normal, ~past_edge)
        around_m = self.reference.neighbours(xyz_m)
        planes, nearest_m = fit_planes(around_m), length(around_m[:, 0])
        height_m, rough_m = -dot(planes.centroid_m, planes.normals), planes.scatter_m
        # No place on a surface is further from a sample than the samples are from each other.
        ring_m = rings_m(around_m, _RING_POINTS)
        sideways_m = length(np.cross(around_m[:, 0], planes.normals))
        on_plane = planes.flat & (sideways_m <= ring_m)

        # A plane bridges the gaps, but what it misses beyond the reference's noise is real shape.
        doubt_m = rough_m / 2 + 3 * (rough_m - 1.5 * self.noise_m).clip(0)
        by_ring_m = np.sqrt((nearest_m**2 - ring_m**2).clip(0)) - self.noise_m
        by_plane_m = np.where(planes.flat, abs(height_m) - np.maximum(doubt_m, 2 * rough_m), 0)
        least_m = np.maximum(by_ring_m, by_plane_m).clip(0, nearest_m)
        most_m = nearest_m + self.hidden_m
        most_m = np.where(on_plane, np.minimum(most_m, abs(height_m) + doubt_m), most_m)
        best_m = np.where(on_plane, abs(height_m), nearest_m)

        # At an edge the neighbours lie on two faces, and the point belongs to one of them.
        edge = np.flatnonzero((doubt_m > rough_m) | ~planes.flat)
        face_m = distances_from_faces_m(around_m[edge], ring_m[edge], self.noise_m)
        best_m[edge] = np.fmin(best_m[edge], face_m)
        most_m[edge] = np.fmin(most_m[edge], face_m + self.hidden_m)
        least_m = np.minimum(least_m, most_m)

        over = sideways_m <= ring_m + nearest_m / 4
        normal = np.where(planes.flat[:, None], planes.normals, np.nan)
        return Gauged(least_m, best_m.clip(least_m, most_m), most_m, height_m, normal, over)


@kernel
def distances_from_faces_m(around_m: Floats, ring_m: Floats, noise_m: float) -> Floats:
    """Find the plane through the nearest point that most neighbours lie on, or else give NaN.

    ``around_m`` is (n, k, 3), nearest first. Each pair in the nearest one's ring is tried.
    """
    found_m, arms_m = np.full(len(around_m), np.nan), np.empty((around_m.shape[1], 3))
    for row in range(len(around_m)):
        x, y, z = around_m[row, 0, 0], around_m[row, 0, 1], around_m[row, 0, 2]
        thin_m = 3 * noise_m + 0.01 * ring_m[row]
        if thin_m >= ring_m[row] / 10 or math.sqrt(x * x + y * y + z * z) > ring_m[row]:
            continue
        for other in range(len(arms_m)):
            for axis in range(3):
                arms_m[other, axis] = around_m[row, other, axis] - around_m[row, 0, axis]
        most = 0
        for a in range(1, _RING_POINTS):
            for b in range(a + 1, _RING_POINTS + 1):
                u = arms_m[a, 1] * arms_m[b, 2] - arms_m[a, 2] * arms_m[b, 1]
                v = arms_m[a, 2] * arms_m[b, 0] - arms_m[a, 0] * arms_m[b, 2]
                w = arms_m[a, 0] * arms_m[b, 1] - arms_m[a, 1] * arms_m[b, 0]
                size = math.sqrt(u * u + v * v + w * w)
                if size < (ring_m[row] / 3) ** 2:  # Three points in a line fix no plane.
                    continue
                on_it = 0
                for other in range(len(arms_m)):
                    on_it += abs(along(arms_m, other, u, v, w)) <= thin_m * size
                if on_it > most and on_it >= _FACE_SHARE * len(arms_m):
                    most, found_m[row] = on_it, abs(x * u + y * v + z * w) / size
    return found_m


@dataclass(frozen=True, eq=False)
class Gauging:
    """The step that gauges a patch, given its ``status`` and ``distance_mm``."""

    gauge: Gauge
    sample_m: Floats
    """Of the scan."""
    hull: Hull
    """Of what the reference covers."""
    lattice: Lattice
    certain_m: Floats
    """For each cell. A distance under this is taken as it is, since it decides nothing."""
    limit_m: float
    """The tolerance, or else a size that is well over the noise."""
    unmoved: Motion | None
    """If the scan is shifted or turned, it is also measured with that taken out."""

    def __call__(self, patch: Patch) -> Fields:
        own = np.flatnonzero(patch.own)
        rows, sample = patch.order[own], PointIndex.of(build_tree(self.sample_m))
        shapes = {"gauged_mm": (3,), "reference_normal": (3,), "suspect_mm": ()}
        shapes |= {"unmoved_mm": (3,)} if self.unmoved else {}
        found = {n: np.full((patch.size, *each), np.nan, np.float32) for n, each in shapes.items()}
        found["continues"] = np.zeros(patch.size, np.bool_)

        def examine(start: int, stop: int) -> None:
            xyz_m, here = patch.tree.xyz_at(own[start:stop]), rows[start:stop]
            status, size_m = (
                patch.known["status"][here],
                abs(patch.known["distance_mm"][here]) / 1000,
            )
            matched = status == MATCHED
            sizes_m, normal = self._measure(xyz_m[matched], size_m[matched], patch.whole, sample)
            found["gauged_mm"][here[matched]] = 1000 * sizes_m
            found["reference_normal"][here[matched]] = normal
            near = ~matched & ((status == UNSEEN) | self.hull.holds(xyz_m))
            suspect_m, continues = self._unmatched(xyz_m[near], status[near], patch.whole)
            found["suspect_mm"][here[near]], found["continues"][here[near]] = (
                1000 * suspect_m,
                continues,
            )
            if self.unmoved:
                moves_m = self.unmoved.moves_m(xyz_m, RIGID) @ self.unmoved.site.axes
                back_m = snapped(xyz_m - moves_m)
                # What the motion had carried out of the reference's sight comes back with it.
                reference = self.gauge.reference
                reach_m = self.limit_m + reference.spacing_m / 2
                size_m[matched] = length(reference.offsets(back_m[matched], np.inf))
                size_m[~matched] = length(reference.offsets(back_m[~matched], reach_m))
                matched |= ~np.isnan(size_m)
                sizes_m, _ = self._measure(
                    back_m[matched], size_m[matched], patch.whole, sample, moves_m[matched]
                )
                found["unmoved_mm"][here[matched]] = 1000 * sizes_m

        run_in_chunks(examine, len(own), _BATCH_POINTS, share=1)
        return patch.known | found

    def _measure(
        self,
        xyz_m: Floats,
        size_m: Floats,
        scan: PointIndex,
        sample: PointIndex,
        moves_m: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """Return the three readings, and the normal. ``moves_m`` leads back to the scan."""
        sizes_m = np.c_[0 * size_m, size_m, size_m + self.gauge.hidden_m]
        normal = np.full(xyz_m.shape, np.nan)
        if len(rows := np.flatnonzero(sizes_m[:, 2] > self.certain_m[self.lattice.cells(xyz_m)])):
            found = self.gauge(xyz_m[rows])
            sizes_m[rows], normal[rows] = np.stack(found[:3], axis=1), found.normal
            off = (found.least_m > self.limit_m / 2) & ~np.isnan(found.normal[:, 0])
            places_m = xyz_m[rows[off]] + (0 if moves_m is None else moves_m[rows[off]])
            back = _may_be_a_back(places_m, found.height_m[off], found.normal[off], scan, sample)
            sizes_m[rows[off][back], 0] = 0
        return sizes_m, normal

    def _unmatched(
        self, xyz_m: Floats, status: NDArray[np.uint8], scan: PointIndex
    ) -> tuple[Floats, Mask]:
        """Return the distance of those that may be errors. Mark those that carry a surface on."""
        if not len(xyz_m):
            return np.empty(0), np.empty(0, bool)
        found = self.gauge(xyz_m)
        suspect, rows = status == UNSEEN, np.flatnonzero(found.over & (status != UNSEEN))
        own = planes_around(scan, xyz_m[rows])
        inside = self.gauge.reference.cloud.within_cuts(xyz_m[rows])
        # A surface that runs across the reference's is another one. Anything else may be its ghost.
        crosses = own.flat & (abs(dot(own.normals, found.normal[rows])) < PARALLEL)
        suspect[rows[inside & ~crosses]] = True
        if isinstance(self.gauge.reference, MeshReference):  # Past its edge, it has no plane.
            return np.where(suspect, found.best_m, np.nan), np.zeros(len(xyz_m), bool)
        # A plane is known less well far from its points.
        continues = abs(found.height_m) <= self.limit_m + 0.02 * found.best_m
        continues &= ~np.isnan(found.normal[:, 0]) & ~found.over
        return np.where(suspect, found.best_m, np.nan), continues & ~suspect


def _may_be_a_back(
    xyz_m: Floats, height_m: Floats, normal: Floats, scan: PointIndex, sample: PointIndex
) -> Mask:
    """Mark the points on a second sheet that may be the far face of a panel, and not a doubling."""
    back = np.zeros(len(xyz_m), bool)
    if not len(xyz_m):
        return back
    beyond = [
        ~np.isnan(sample.nearest(xyz_m + side * normal, 3, _ROOM_M - _CLEAR_M)[:, -1, 0])
        for side in (_ROOM_M, -_ROOM_M)
    ]
    if len(rows := np.flatnonzero(beyond[0] & beyond[1])):
        half_m = (height_m[:, None] / 2 * normal)[rows]
        around_m = scan.nearest(snapped(xyz_m[rows] - half_m), _SHEET_POINTS, np.inf)
        levels = dot(around_m, half_m[:, None]) / dot(half_m, half_m)[:, None]
        near, far = ((abs(levels - level) < 0.6).mean(1) for level in (-1, 1))
        back[rows] = (np.minimum(near, far) >= _SHEET_SHARE) & (near + far >= 1 - _BETWEEN_SHARE)
    return back
