"""A sample as a surface at one cell size, and the probes that are laid on another surface."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Mask
from pointsure.core.jit import kernel
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.cells import cell_keys
from pointsure.geometry.index import nearest_neighbours, nearest_points
from pointsure.geometry.planes import FLAT_FOR_MATCHING, PARALLEL, fit_planes
from pointsure.geometry.tree import Tree, build_tree
from pointsure.geometry.vectors import dot
from pointsure.registration.sampling import CellSample

_NEIGHBOURS = 12
_WIDE = 0.05
"""A plane's second variance is at least this share of its first. Scan lines give no normal."""
_BATCH_CELLS = 2**14
_SIZE_CELLS = 2500
_PLANE_SAMPLE = 3000


class Closest(NamedTuple):
    """The nearest places on a surface, for points of any shape (..., 3)."""

    found: Mask
    """The place is in reach, and the surface is flat there."""
    normals: Floats
    offsets_m: Floats
    """From the place to the point."""

    @property
    def heights_m(self) -> Floats:
        return abs(dot(self.offsets_m, self.normals))

    @property
    def aside_m(self) -> Floats:
        """The distance along the surface, which is large past its edge."""
        return np.sqrt((dot(self.offsets_m, self.offsets_m) - self.heights_m**2).clip(0))


@dataclass(frozen=True, eq=False)
class CellSurface:
    cell_m: float
    xyz_m: Floats
    """Each cell's mean, put on the plane through its neighbours."""
    normals: Floats
    flat: Mask
    tree: Tree

    @classmethod
    def of(cls, sample: CellSample, cell_m: float) -> "CellSurface":
        means_m, counts = sample.thinned(cell_m)
        near = nearest_neighbours(means_m, _NEIGHBOURS)
        xyz_m, normals = np.empty_like(means_m), np.empty_like(means_m)
        flat = np.empty(len(means_m), bool)

        def fit(start: int, stop: int) -> None:
            rows = slice(start, stop)
            around_m = means_m.take(near[rows], axis=0) - means_m[rows, None]
            planes = fit_planes(around_m, counts[near[rows]])
            most, middle, least = planes.variances_m2.T
            flat[rows] = (least < FLAT_FOR_MATCHING * middle) & (middle > _WIDE * most)
            # Where noise spreads a wall over two layers of cells, this makes them one again.
            heights_m = dot(planes.centroid_m, planes.normals) * flat[rows]
            xyz_m[rows] = means_m[rows] + planes.normals * heights_m[:, None]
            normals[rows] = planes.normals

        run_in_chunks(fit, len(means_m), _BATCH_CELLS)
        return cls(cell_m, xyz_m, normals, flat, build_tree(xyz_m))

    def closest(self, xyz_m: Floats, reach_m: float) -> Closest:
        rows = nearest_points(self.tree, xyz_m.reshape(-1, 3), 1, reach_m)[1]
        rows = rows.reshape(xyz_m.shape[:-1])
        offsets_m = xyz_m - self.xyz_m.take(rows, axis=0)
        return Closest((rows >= 0) & self.flat[rows], self.normals.take(rows, axis=0), offsets_m)


@dataclass(frozen=True, eq=False)
class Probes:
    """Flat places of a surface, in random order, each weighted by how much it tells."""

    xyz_m: Floats
    normals: Floats
    weights: Floats

    @classmethod
    def of(cls, surface: CellSurface, rows: NDArray[np.intp]) -> "Probes":
        probes = cls(surface.xyz_m[rows], surface.normals[rows], np.ones(len(rows)))
        probes = probes.by_planes(surface.cell_m)
        return replace(probes, weights=probes.weights * np.sqrt(surface.flat.sum()) / len(rows))

    def by_planes(self, cell_m: float) -> "Probes":
        """A plane matches another as a whole, and often by accident. So it counts only by the
        square root of its area, and a few small faces outweigh a floor.
        """
        some = slice(_PLANE_SAMPLE)
        others = np.ascontiguousarray(np.c_[self.xyz_m[some], self.normals[some]].T)
        counts = _count_coplanar(self.xyz_m, self.normals, others, cell_m).clip(1)
        return replace(self, weights=np.sqrt(others.shape[1] / counts))

    def __len__(self) -> int:
        return len(self.weights)

    def select(self, rows: slice | NDArray[np.intp] | Mask) -> "Probes":
        return Probes(self.xyz_m[rows], self.normals[rows], self.weights[rows])

    def drawn(self, count: int) -> "Probes":
        """Return fewer probes, chosen by weight, that stand for all of these."""
        if count >= len(self):
            return self
        total = self.weights.sum()
        marks = (np.arange(count) + 0.5) * total / count
        rows = np.searchsorted(self.weights.cumsum(), marks)
        return Probes(self.xyz_m[rows], self.normals[rows], np.full(count, total / count))


def finest_surfaces(
    one: CellSample, other: CellSample, cells_m: Floats, flat_share: float
) -> tuple[CellSurface, CellSurface]:
    """Noise hides surfaces in small cells. Take the next size while few are flat, if it helps."""
    best, best_share = None, 0.0
    for cell_m in cells_m:
        both = CellSurface.of(one, cell_m), CellSurface.of(other, cell_m)
        share = min(each.flat.mean() for each in both)
        if best and 0.1 < share < 1.2 * best_share:
            return best
        best, best_share = both, share
        if share > flat_share:
            break
    return both


def size_m(sample: CellSample) -> float:
    """The square root of the area that a cloud covers. Unlike its extent, it ignores strays."""
    xyz_m = sample.xyz_m[:: len(sample.xyz_m) // (40 * _SIZE_CELLS) + 1]
    wanted = min(_SIZE_CELLS, len(xyz_m) / 8)
    cell_m = max(np.ptp(np.quantile(xyz_m, [0.05, 0.95], axis=0), axis=0).max(), 1e-6) / wanted**0.5
    for _ in range(4):
        counts = np.unique(cell_keys(xyz_m, cell_m), return_counts=True)[1]
        cell_m *= np.clip((counts > 1).sum() / wanted, 0.25, 4) ** 0.5
    return float(cell_m * wanted**0.5)


@kernel
def _count_coplanar(xyz_m: Floats, normals: Floats, others: Floats, cell_m: float) -> Floats:
    """Count the others, (6, m), in each point's plane. The slab widens as normals are unsure."""
    counts = np.empty(len(xyz_m))
    for row in range(len(xyz_m)):
        x, y, z = xyz_m[row]
        u, v, w = normals[row]
        count = 0
        for other in range(others.shape[1]):
            dx, dy, dz = others[0, other] - x, others[1, other] - y, others[2, other] - z
            height = dx * u + dy * v + dz * w
            cosine = others[3, other] * u + others[4, other] * v + others[5, other] * w
            slab = cell_m**2 + 0.03**2 * (dx * dx + dy * dy + dz * dz)
            count += (abs(cosine) > PARALLEL) & (height * height < slab)
        counts[row] = count
    return counts
