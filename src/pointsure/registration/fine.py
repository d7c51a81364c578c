"""The final fit, and how well the surfaces fix it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, eigh

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.cells import cell_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.rigid import (
    SHIFT,
    as_poses,
    fit_motion,
    moved,
    separation_m,
    slopes_along,
    slopes_in_space,
)
from pointsure.geometry.spacing import spread_m
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot
from pointsure.registration import icp, unchanged
from pointsure.registration.sampling import CellSample
from pointsure.registration.surface import CellSurface, Probes, finest_surfaces

LEAST_PAIRS = 100
AROUND_CELLS = 16
"""A surface within so many of the search's cells of the other cloud may have moved there."""

_PROBES, _MOST_STEPS = 30_000, 40
_WIDTH_GAPS = 6
"""The width of the robust weights, in median gaps. That is four standard deviations."""
_FLAT_SHARE = 0.4
_BLOCKS = 40
_LEAST_CORRELATION, _LEAST_SCORE = 0.15, 5
_RELIEF_SCORE, _RELIEF_SHARE = 2, 0.6
"""Relief holds a pose if the slopes agree by so many standard errors in this share of blocks."""
_GENTLE_SLOPE = 0.3
"""With a steeper RMS slope, it is faces that resist, such as those of furniture."""
_COARSER_CELLS, _NOISY_CORRELATION = (1.6, 2.5), 0.3
"""Below this correlation, cells of so many times the search's may show more of the relief."""
_MOST_STRIDES, _SLOW_CORRELATION = 10, 0.7
"""Below this correlation, so much of the resistance is noise that ICP only creeps."""


@dataclass(frozen=True, eq=False)
class Fit:
    """``pose`` moves the scan's sample onto the reference's. Its motions are at ``radius_m``."""

    pose: Floats
    pairs: icp.Pairs
    width_m: float
    reference: CellSurface
    probes: Probes
    """In the scan's frame. The pairs are made from these."""
    around: Probes
    """The same, with those that lie some cells from the reference, and with equal weights."""
    faint_relief: bool = False
    """Noise hid the relief that holds the pose, until the cells were made larger."""
    much_changed: bool = False
    """Much of the overlap has moved a little, so the weights are narrow."""
    unconfirmed: Floats | None = None
    """The motion to the pose that the rest gives, if one movable thing decides a motion."""
    undecided: Floats | None = None
    """The motion to a second pose, which another part of the surfaces fits as well."""
    overruled: bool = False
    """Another part fits a second pose, but is taken to have moved."""
    left_out_m: tuple[Floats, ...] = ()
    """The middles of movable things that the pose must not rest on."""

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
        correlations, motions, products = self._agreement
        chance = _LEAST_SCORE * np.linalg.norm(products, axis=0)
        free = motions.T[correlations < np.maximum(chance, _LEAST_CORRELATION)]
        return np.linalg.qr(free.T)[0].T

    @property
    def correlation(self) -> float:
        """Of the two clouds' slopes, along the motion where it is least. The rest is noise."""
        return float(self._agreement[0][0])

    @property
    def is_held_by_relief(self) -> bool:
        """Whether most parts of the overlap resist even the shift that is held least."""
        ours, theirs = (each[:, SHIFT] for each in self._weighted_slopes)
        way = np.linalg.eigh(_symmetric(ours.T @ theirs))[1][:, 0]
        products, blocks = (ours @ way) * (theirs @ way), blocks_of(self.pairs.xyz_m)
        sums, squares = np.bincount(blocks, products), np.bincount(blocks, products**2)
        resists = sums > _RELIEF_SCORE * np.sqrt(squares)
        gentle = products.sum() < _GENTLE_SLOPE**2 * self.pairs.weights.sum()
        return bool(gentle and resists[blocks].mean() > _RELIEF_SHARE)

    @cached_property
    def resisted(self) -> Floats:
        """(k, 6): the motions that are not free, each so large that it meets a resistance of 1."""
        fixed, (ours, theirs) = self._fixed[:-1, :6], self._weighted_slopes
        sizes, ways = np.linalg.eigh(fixed @ _symmetric(ours.T @ theirs) @ fixed.T)
        return (ways / np.sqrt(abs(sizes))).T @ fixed

    def resistance(self) -> tuple[Floats, Floats]:
        """(n, k) by each cloud's normals. Their product is a pair's share in resisting a motion."""
        ours, theirs = self._weighted_slopes
        return ours @ self.resisted.T, theirs @ self.resisted.T

    @property
    def stiffness(self) -> Floats:
        """How fast each pair's pull grows with its gap. Far out, the weight falls faster."""
        squares = (self.pairs.heights_m / self.width_m) ** 2
        return self.pairs.weights * (1 - 3 * squares) / (1 + squares)

    def covariance(self) -> Floats:
        """(6, 6), of the motions that are not free. Neighbours share their errors, so it comes
        from leaving out blocks of the overlap in turn. It lacks the drift that the pose follows.
        """
        fixed = self._fixed[:-1]
        return (fixed.T @ self._jackknife(fixed)[1] @ fixed)[:6, :6]

    def stretch(self) -> tuple[float, float]:
        """How much longer the reference is than the scan, as a share, and its standard error."""
        step, covariance = self._jackknife(self._fixed)
        return float(step[-1]) / self.radius_m, float(covariance[-1, -1]) ** 0.5 / self.radius_m

    def without(self, centres_m: Floats, radius_m: float) -> "Fit | None":
        """Fit again, without some balls. What they have overruled may be some cells away."""
        tree = build_tree(centres_m)
        probes, around = (
            each.select(
                nearest_points(tree, moved(self.pose, each.xyz_m), 1, radius_m)[1][:, 0] < 0
            )
            for each in (self.probes, self.around)
        )
        reach_m = 2 * (self.width_m if self.much_changed else self.reference.cell_m)
        fit = _fit(probes, self.reference, self.pose, reach_m, self.much_changed)
        return fit and replace(fit, faint_relief=self.faint_relief, around=around)

    def again(self, probes: Probes, pose: Floats) -> "Fit | None":
        """Fit other probes as closely, from another pose."""
        fit = _fit(probes, self.reference, pose, 2 * self.width_m, self.much_changed)
        return fit and replace(fit, faint_relief=self.faint_relief, left_out_m=self.left_out_m)

    def motion_to(self, pose: Floats) -> Floats:
        """(6,): the small motion that leads to another pose."""
        xyz_m = self.probes.xyz_m[:LEAST_PAIRS]
        here_m = moved(self.pose, xyz_m)
        moves_m = moved(pose, xyz_m) - here_m
        return fit_motion(self.slopes_at(here_m).reshape(-1, 6), moves_m.ravel()).motion

    def apart_m(self, poses: Floats) -> Floats:
        return separation_m(poses, self.pose, self.probes.xyz_m)

    def stride(self) -> Floats | None:
        """The pose that ICP is creeping to, if it is still further off than it is uncertain.

        ICP takes the noise of the normals for resistance, and so its steps are too short.
        """
        if len(self.free) == 6 or self._agreement[0][len(self.free)] > _SLOW_CORRELATION:
            return None
        fixed = self._fixed[:-1]
        step, covariance = self._jackknife(fixed)
        if step @ step < covariance.trace() / 4:
            return None
        step *= min(self.reference.cell_m / np.linalg.norm(step), 1.0)
        return as_poses(step @ fixed[:, :6], self.pairs.centres_m, self.radius_m) @ self.pose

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

    @property
    def _weighted_slopes(self) -> list[Floats]:
        return [each[:, :6] * np.sqrt(self.pairs.weights)[:, None] for each in self._slopes]

    @cached_property
    def _agreement(self) -> tuple[Floats, Floats, Floats]:
        """How the two clouds' slopes correlate along six motions, least first; those motions, as
        columns; and each pair's part in each correlation.
        """
        ours, theirs = self._weighted_slopes
        both = (ours.T @ ours + theirs.T @ theirs) / 2
        both += 1e-7 * both.trace() * np.eye(6)
        correlations, motions = eigh(_symmetric(ours.T @ theirs), both)
        return correlations, motions, (ours @ motions) * (theirs @ motions)

    def _jackknife(self, motions: Floats) -> tuple[Floats, Floats]:
        """Return the best step along these (k, 7) motions, and its covariance."""
        pairs, (ours, theirs) = self.pairs, (each @ motions.T for each in self._slopes)
        stiffness = self.stiffness
        pulls = (ours + theirs) / 2 * (pairs.weights * pairs.heights_m)[:, None]
        numbers = blocks_of(pairs.xyz_m)
        blocks = [numbers == number for number in range(numbers.max() + 1)]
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
    placed_m, side_m = moved(pose, scan.xyz_m), AROUND_CELLS * search_cell_m
    scan = scan.near(placed_m, reference.xyz_m, side_m)
    reference = reference.near(reference.xyz_m, placed_m, side_m)
    if min(len(scan.xyz_m), len(reference.xyz_m)) < LEAST_PAIRS:
        return None
    least_m = max(scan.spacing_m, reference.spacing_m)
    cells_m = np.unique(np.maximum(search_cell_m * np.array([0.4, 0.63, 1]), least_m))

    def fit_in(cells_m: Floats, pose: Floats) -> Fit | None:
        ours, theirs = finest_surfaces(scan, reference, cells_m, _FLAT_SHARE)
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(ours.flat))
        if stable:
            rows = rows[stable(ours.xyz_m[rows])]
        flats = Probes(ours.xyz_m[rows], ours.normals[rows], np.ones(len(rows)))
        near = theirs.closest(moved(pose, flats.xyz_m), 2 * search_cell_m).found
        fit = _fit(flats.select(np.flatnonzero(near)[:_PROBES]), theirs, pose, search_cell_m)
        fit = fit and (_on_unchanged(fit, pose, search_cell_m) or fit)
        return fit and replace(fit, around=flats.select(np.s_[:_PROBES]))

    fit = fit_in(cells_m, pose)
    for cells in _COARSER_CELLS:
        if not fit or fit.correlation > _NOISY_CORRELATION:
            break
        coarser = fit_in(np.array([cells * search_cell_m]), pose)
        if coarser and coarser.correlation > fit.correlation and coarser.is_held_by_relief:
            fit = replace(coarser, faint_relief=True)
    return fit


def blocks_of(xyz_m: Floats, least: int = _BLOCKS) -> Integers:
    """Number the points by the largest cubes of which they fill so many."""
    side_m, least = spread_m(xyz_m), min(least, len(xyz_m) // 2)
    while (found := np.unique(cell_keys(xyz_m, side_m), return_inverse=True))[0].size < least:
        side_m /= 1.2
    return found[1].astype(np.int64)


def _on_unchanged(fit: Fit, start: Floats, reach_m: float) -> Fit | None:
    """Fit to the part that agrees most closely, if that is clearly closer than in this fit."""
    # The ground's change is alike over wide areas, so a few steep faces tell more than all of it.
    probes = fit.probes.by_planes(reach_m)
    if not (found := unchanged.find(probes, fit.reference, fit.pose, start, fit.width_m)):
        return None
    pose, width_m = found
    return _fit(probes, fit.reference, pose, 2 * width_m, much_changed=True)


def _fit(
    probes: Probes, surface: CellSurface, pose: Floats, reach_m: float, much_changed: bool = False
) -> Fit | None:
    if len(probes) < LEAST_PAIRS:
        return None
    share, gaps = (unchanged.SHARE, unchanged.WIDTH_GAPS) if much_changed else (0.5, _WIDTH_GAPS)
    width_m = reach_m / 2
    for _ in range(_MOST_STEPS):
        pairs, before = icp.pair(probes, surface, pose, width_m), (pose, width_m)
        pose = icp.improve(pairs, pose, spread_m(probes.xyz_m))
        wanted_m = np.clip(gaps * icp.typical_gap_m(pairs, share), surface.cell_m / 200, reach_m)
        width_m = max(wanted_m, width_m / 2)
        step_m = separation_m(pose, before[0], probes.xyz_m) + abs(width_m - before[1]) / 10
        if step_m < width_m / 500:
            break
    fit = _paired(probes, surface, pose, width_m)
    for _ in range(_MOST_STRIDES):
        if not fit or (further := fit.stride()) is None:
            break
        fit = _paired(probes, surface, further, width_m)
    return fit and replace(fit, much_changed=much_changed)


def _paired(probes: Probes, surface: CellSurface, pose: Floats, width_m: float) -> Fit | None:
    pairs = icp.pair(probes, surface, pose, width_m)
    if (used := pairs.weights > 0).sum() < LEAST_PAIRS:
        return None
    pairs = icp.Pairs._make(each[used] for each in pairs)
    return Fit(pose, pairs, width_m, surface, probes, around=probes)


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.swapaxes(-1, -2)) / 2
