"""A sample as a surface at one cell size, and the probes that are laid on another surface."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.jit import kernel
from pointsure.geometry.nearest import nearest_neighbours, nearest_points
from pointsure.geometry.tree import Floats, Rows, Tree, build_tree
from pointsure.registration.sampling import Sample, cell_keys

Mask = NDArray[np.bool_]

_NEIGHBOURS = 12
_FLAT, _WIDE = 0.15, 0.05
"""A plane's variances: at most this along the normal, and at least this across, of the next."""
_SIZE_CELLS = 2500
_PLANE_SAMPLE, _PARALLEL = 3000, 0.95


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
class Surface:
    cell_m: float
    xyz_m: Floats
    """Each cell's mean, put on the plane through its neighbours."""
    normals: Floats
    flat: Mask
    tree: Tree

    @classmethod
    def of(cls, sample: Sample, cell_m: float) -> "Surface":
        xyz_m, counts = sample.thinned(cell_m)
        near = nearest_neighbours(xyz_m, _NEIGHBOURS)
        centres_m, scatter = _weighted_scatter(xyz_m, counts, near)
        variances, axes = np.linalg.eigh(scatter)
        normals = np.ascontiguousarray(axes[:, :, 0])
        least, middle, most = variances.T
        flat = (least < _FLAT * middle) & (middle > _WIDE * most)
        # Where noise spreads a wall over two layers of cells, this makes them one again.
        xyz_m += normals * (dot(centres_m, normals) * flat)[:, None]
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
    def of(cls, surface: Surface, rows: NDArray[np.intp]) -> "Probes":
        """A plane matches another as a whole, and often by accident. So it counts only by the
        square root of its area, and a few small faces outweigh a floor.
        """
        xyz_m, normals = surface.xyz_m[rows], surface.normals[rows]
        some = slice(_PLANE_SAMPLE)
        others = np.ascontiguousarray(np.c_[xyz_m[some], normals[some]].T)
        shares = _count_coplanar(xyz_m, normals, others, surface.cell_m).clip(1) / others.shape[1]
        cells = surface.flat.sum()
        return cls(xyz_m, normals, np.sqrt(cells / shares) / len(rows))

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
    one: Sample, other: Sample, cells_m: Floats, flat_share: float
) -> tuple[Surface, Surface]:
    """Noise hides surfaces in small cells. Take the next size while few are flat, if it helps."""
    best, best_share = None, 0.0
    for cell_m in cells_m:
        both = Surface.of(one, cell_m), Surface.of(other, cell_m)
        share = min(each.flat.mean() for each in both)
        if best and 0.1 < share < 1.2 * best_share:
            return best
        best, best_share = both, share
        if share > flat_share:
            break
    return both


def size_m(sample: Sample) -> float:
    """The square root of the area that a cloud covers. Unlike its extent, it ignores strays."""
    xyz_m = sample.xyz_m[:: len(sample.xyz_m) // (40 * _SIZE_CELLS) + 1]
    wanted = min(_SIZE_CELLS, len(xyz_m) / 8)
    cell_m = max(np.ptp(np.quantile(xyz_m, [0.05, 0.95], axis=0), axis=0).max(), 1e-6) / wanted**0.5
    for _ in range(4):
        counts = np.unique(cell_keys(xyz_m, cell_m), return_counts=True)[1]
        cell_m *= np.clip((counts > 1).sum() / wanted, 0.25, 4) ** 0.5
    return float(cell_m * wanted**0.5)


def spacing_m(sample: Sample) -> float:
    """About the distance between neighbours, in the sparser parts of a sample."""
    some = sample.xyz_m[:: len(sample.xyz_m) // 1000 + 1]
    return float(np.median(nearest_points(build_tree(sample.xyz_m), some, 5)[0][:, -1]))


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


@kernel
def _weighted_scatter(xyz_m: Floats, counts: Floats, near: Rows) -> tuple[Floats, Floats]:
    """Return each neighbourhood's mean, from its own point, and its covariance."""
    means, scatter = np.zeros((len(near), 3)), np.zeros((len(near), 3, 3))
    for row in range(len(near)):
        total = 0.0
        for other in near[row]:
            total += counts[other]
        for other in near[row]:
            for a in range(3):
                offset = (xyz_m[other, a] - xyz_m[row, a]) * counts[other] / total
                means[row, a] += offset
                for b in range(3):
                    scatter[row, a, b] += offset * (xyz_m[other, b] - xyz_m[row, b])
        for a in range(3):
            for b in range(3):
                scatter[row, a, b] -= means[row, a] * means[row, b]
    return means, scatter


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
            count += (abs(cosine) > _PARALLEL) & (height * height < slab)
        counts[row] = count
    return counts
