"""The final fit, and how well the surfaces fix it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, eigh

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.cells import cell_keys
from pointsure.geometry.rigid import moved, separation_m, slopes_along, slopes_in_space
from pointsure.geometry.spacing import spread_m
from pointsure.geometry.vectors import dot
from pointsure.registration import icp
from pointsure.registration.sampling import CellSample
from pointsure.registration.surface import CellSurface, Probes, finest_surfaces

LEAST_PAIRS = 100

_PROBES, _MOST_STEPS = 30_000, 40
_WIDTH_GAPS = 6
"""The width of the robust weights, in median gaps. That is four standard deviations."""
_FLAT_SHARE = 0.4
_BLOCKS = 40
_PART_RADII, _SOLE_SHARE = 0.4, 0.7
_LEAST_CORRELATION, _LEAST_SCORE = 0.15, 5


@dataclass(frozen=True, eq=False)
class Fit:
    """``pose`` moves the scan's sample onto the reference's. Its motions are at ``radius_m``."""

    pose: Floats
    pairs: icp.Pairs
    width_m: float
    reference: CellSurface

    @cached_property
    def radius_m(self) -> float:
        return spread_m(self.pairs.xyz_m)

    @cached_property
    def free(self) -> Floats:
        """(k, 6): the motions that the surfaces do not resist.

        Noise tilts the normals, so even a plain wall seems to resist a slide. But the noise of two
        clouds is independent: only real shape gives both the same slopes. So this
        tells more than ``RigidFit.free``, which knows one set of normals.
        """
        ours, theirs = (each[:, :6] for each in self._slopes)
        weights = self.pairs.weights[:, None]
        both = (ours.T @ (ours * weights) + theirs.T @ (theirs * weights)) / 2
        shared = _symmetric(ours.T @ (theirs * weights))
        correlations, motions = eigh(shared, both + 1e-7 * both.trace() * np.eye(6))
        products = (ours @ motions) * (theirs @ motions) * weights
        chance = _LEAST_SCORE * np.linalg.norm(products, axis=0)
        free = motions.T[correlations < np.maximum(chance, _LEAST_CORRELATION)]
        return np.linalg.qr(free.T)[0].T

    def covariance(self) -> Floats:
        """(6, 6), of the motions that are not free. Real errors are alike over whole walls, so it
        comes from leaving out blocks of the overlap in turn.
        """
        fixed = self._fixed[:-1]
        return (fixed.T @ self._jackknife(fixed)[1] @ fixed)[:6, :6]

    def stretch(self) -> tuple[float, float]:
        """How much longer the reference is than the scan, as a share, and its standard error."""
        step, covariance = self._jackknife(self._fixed)
        return float(step[-1]) / self.radius_m, float(covariance[-1, -1]) ** 0.5 / self.radius_m

    def sole_support_m(self) -> Floats | None:
        """The middle of a small part of the overlap that alone resists most of some motion."""
        ours, theirs = (each @ self._fixed[:-1].T for each in self._slopes)
        rows, xyz_m = (ours + theirs) / 2 * np.sqrt(self.pairs.weights)[:, None], self.pairs.xyz_m
        rows = np.linalg.svd(rows, full_matrices=False)[0]
        for centre_m in xyz_m[np.argsort(-dot(rows, rows))[:200:20]]:
            part = np.linalg.norm(xyz_m - centre_m, axis=1) < _PART_RADII * self.radius_m
            if np.linalg.norm(rows[part], 2) ** 2 > _SOLE_SHARE:
                return xyz_m[part].mean(0)
        return None

    def slopes_at(self, xyz_m: Floats) -> Floats:
        """(n, 3, 6): how far each motion moves these places along x, y and z."""
        return slopes_in_space(xyz_m - self.pairs.centres_m, self.radius_m)

    def sigma_m(self, covariance: Floats, xyz_m: Floats) -> float:
        """The standard error of a position, as an RMS over places in the reference's frame."""
        rows = self.slopes_at(xyz_m)
        return float(np.sqrt(abs((rows @ covariance * rows).sum()) / len(xyz_m)))

    def residuals(self, xyz_m: Floats) -> tuple[float, float]:
        """For points as they were measured: the RMS distance from the reference's flat surfaces
        of those that lie on it, and the share of all that do.
        """
        cell_m = self.reference.cell_m
        near = self.reference.closest(moved(self.pose, xyz_m), 4 * cell_m)
        heights_m, over = near.heights_m, near.aside_m < 1.5 * cell_m
        if not (flat := near.found & over).any():
            return np.nan, 0.0
        limit_m = _WIDTH_GAPS * np.median(heights_m[flat])
        on = over & (heights_m <= max(limit_m, cell_m))
        rms_m = np.sqrt(np.mean(heights_m[flat & (heights_m <= limit_m)] ** 2))
        return float(rms_m), float(on.mean())

    @property
    def _fixed(self) -> Floats:
        """(k, 7): the motions that are not free, and then a change of scale."""
        return block_diag(np.linalg.svd(self.free)[2][len(self.free) :], 1)

    @cached_property
    def _slopes(self) -> list[Floats]:
        """(n, 7) by each cloud's normals. The last column is for a change of scale."""
        arms_m = self.pairs.xyz_m - self.pairs.centres_m
        return [
            np.c_[
                slopes_along(arms_m, normals, self.radius_m), dot(arms_m, normals) / self.radius_m
            ]
            for normals in (self.pairs.own_normals, self.pairs.other_normals)
        ]

    def _jackknife(self, motions: Floats) -> tuple[Floats, Floats]:
        """Return the best step along these (k, 7) motions, and its covariance."""
        pairs, (ours, theirs) = self.pairs, (each @ motions.T for each in self._slopes)
        squares = (pairs.heights_m / self.width_m) ** 2
        stiffness = pairs.weights * (1 - 3 * squares) / (1 + squares)
        pulls = (ours + theirs) / 2 * (pairs.weights * pairs.heights_m)[:, None]
        blocks = _blocks(pairs.xyz_m)
        curvatures = np.array([ours[b].T @ (theirs[b] * stiffness[b, None]) for b in blocks])
        curvatures = _symmetric(curvatures) + 1e-12 * np.eye(len(motions))
        gradients = np.array([pulls[block].sum(0) for block in blocks])[..., None]
        step = np.linalg.solve(curvatures.sum(0), -gradients.sum(0))
        # A tenth of each block stays, since one block alone may fix a direction.
        without = curvatures.sum(0) - 0.9 * curvatures
        changes = np.linalg.solve(without, gradients + curvatures @ step)[..., 0]
        return step[:, 0], changes.T @ changes


def fit_finely(
    scan: CellSample,
    reference: CellSample,
    pose: Floats,
    search_cell_m: float,
    seed: int,
    stable: Callable[[Floats], Mask] | None = None,
) -> Fit | None:
    """Fit in the smallest cells that show surfaces. Return None if too few of them meet."""
    placed_m, side_m = moved(pose, scan.xyz_m), 4 * search_cell_m
    scan = scan.near(placed_m, reference.xyz_m, side_m)
    reference = reference.near(reference.xyz_m, placed_m, side_m)
    if min(len(scan.xyz_m), len(reference.xyz_m)) < LEAST_PAIRS:
        return None
    least_m = max(scan.spacing_m, reference.spacing_m)
    cells_m = np.unique(np.maximum(search_cell_m * np.array([0.4, 0.63, 1]), least_m))
    ours, theirs = finest_surfaces(scan, reference, cells_m, _FLAT_SHARE)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(ours.flat))
    if stable:
        rows = rows[stable(ours.xyz_m[rows])]
    rows = rows[theirs.closest(moved(pose, ours.xyz_m[rows]), 2 * search_cell_m).found][:_PROBES]
    if len(rows) < LEAST_PAIRS:
        return None
    probes = Probes(ours.xyz_m[rows], ours.normals[rows], np.ones(len(rows)))
    width_m = search_cell_m / 2
    for _ in range(_MOST_STEPS):
        pairs, before = icp.pair(probes, theirs, pose, width_m), (pose, width_m)
        pose = icp.improve(pairs, pose, spread_m(probes.xyz_m))
        wanted_m = np.clip(_WIDTH_GAPS * icp.typical_gap_m(pairs), ours.cell_m / 200, search_cell_m)
        width_m = max(wanted_m, width_m / 2)
        step_m = separation_m(pose, before[0], probes.xyz_m) + abs(width_m - before[1]) / 10
        if step_m < width_m / 500:
            break
    pairs = icp.pair(probes, theirs, pose, width_m)
    used = pairs.weights > 0
    if used.sum() < LEAST_PAIRS:
        return None
    return Fit(pose, icp.Pairs._make(each[used] for each in pairs), width_m, theirs)


def _blocks(xyz_m: Floats) -> list[Mask]:
    side_m = spread_m(xyz_m)
    while len(keys := np.unique(found := cell_keys(xyz_m, side_m))) < _BLOCKS:
        side_m /= 1.2
    return [found == key for key in keys]


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.swapaxes(-1, -2)) / 2
