"""The error that a pose takes from the bending of either cloud, and what it gives each place.

No real scan is rigid. A fit follows its drift as far as a shift and a turn can, and that part
leaves no gap. But the gaps that remain show how large the drift is. So the drift is taken for a
smooth random field, whose size comes from those gaps, and whose pull on the pose is worked out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from pointsure.core.arrays import Floats
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.groups import group_means, group_sums
from pointsure.geometry.rigid import inverse, moved, turned
from pointsure.registration.fine import Fit, blocks_of

_BLOCKS = 100
_REACH_RADII = 1.0
"""Over this distance, in radii of the overlap, the correlation of the drift falls to 1/e."""
_SQUARE_CELLS = 4
"""Probes that are this far apart share no points, and so no noise."""
_FACED = 0.05
"""A block shows the drift in a direction if this share of its surface faces that way."""
_LEAST_DRIFT = 0.1
"""As a share of the gaps' RMS. Cells round off edges and curves, and do so unlike in two clouds."""


@dataclass(frozen=True, eq=False)
class PlaceError:
    """The standard error that a pose gives each place of the scan. It grows from the overlap."""

    centre_m: Floats
    form: Floats
    """(4, 4): the variance in m², as a quadratic form in the way from the centre, and a 1."""

    @classmethod
    def of(cls, fit: Fit, covariance: Floats, matrix_m: Floats, origin_m: Floats) -> "PlaceError":
        """``matrix_m`` brings the scan to the reference, whose sample has its ``origin_m``."""
        centre_m = fit.pairs.centres_m
        slopes = fit.slopes_at(centre_m + turned(matrix_m, np.eye(4, 3)))
        slopes[:3] -= slopes[3]
        form = np.einsum("iap,pq,jaq->ij", slopes, covariance, slopes)
        return cls(moved(inverse(matrix_m), centre_m + origin_m)[0], form)

    def sigma_m(self, xyz_m: Floats) -> Floats:
        arms_m = np.c_[xyz_m - self.centre_m, np.ones(len(xyz_m))]
        return np.sqrt(abs((arms_m @ self.form * arms_m).sum(1)))


def hidden_covariance(fit: Fit) -> Floats:
    """(6, 6), of the motions that are not free: what ``Fit.covariance`` cannot see."""
    motions = [each for each in (fit.unconfirmed, fit.undecided) if each is not None]
    return _drift_covariance(fit) + sum(np.outer(each, each) for each in motions)


def _drift_covariance(fit: Fit) -> Floats:
    pairs, blocks = fit.pairs, blocks_of(fit.pairs.xyz_m, _BLOCKS)
    count, roots = blocks.max() + 1, np.sqrt(pairs.weights)[:, None]
    own, other = pairs.own_normals * roots, pairs.other_normals * roots

    def products(one: Floats, another: Floats) -> Floats:
        rows = (one[:, :, None] * another[:, None]).reshape(len(one), -1)
        return group_sums(blocks, rows, count).reshape(count, one.shape[1], another.shape[1])

    # How far the pose moves if one block is moved along x, y or z.
    ours, theirs = fit.resistance()
    pulls = (products(ours, other) + products(theirs, own)) / 2
    centres_m = group_means(blocks, pairs.xyz_m, count)
    alike = np.exp(-cdist(centres_m, centres_m) / (_REACH_RADII * fit.radius_m))
    followed = np.einsum("kl,kpa,lqa->pq", alike, pulls, pulls, optimize=True)

    # Each block's shift is found twice, from the black and the white squares of a chessboard.
    # Their product holds what the block has in common, and no noise.
    black = cell_indices(pairs.xyz_m, _SQUARE_CELLS * fit.reference.cell_m).sum(1) % 2
    normals, gaps_m = (own + other) / 2, pairs.heights_m[:, None] * roots
    halves = products(normals, gaps_m * np.c_[black, 1 - black])
    facing = np.linalg.pinv(products(normals, normals), _FACED, hermitian=True)
    left_m2 = 4 * np.einsum("ka,kab,kb->", halves[..., 0], facing, halves[..., 1])

    # The robust weights leave out the larger gaps. By Stein's lemma, this makes up for them.
    weight = pairs.weights.sum()
    left_m2 *= weight / max(fit.stiffness.sum(), weight / 4)
    unfollowed = max(weight - followed.trace(), weight / _BLOCKS)
    variance_m2 = max(left_m2, 0) / unfollowed + _LEAST_DRIFT**2 * (gaps_m**2).sum() / weight
    return variance_m2 * fit.resisted.T @ followed @ fit.resisted
