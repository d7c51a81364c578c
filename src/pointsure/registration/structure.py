"""What stays in a place where much has moved: its structure, and some of its contents.

The structure is the floor and the walls, and the contents are all else. Two rooms of one design
share their structure too, so that cannot tell them from one room. But in one room, a piece that was
not moved fits as closely as the walls do, while in two rooms it stands only in about the same
place. Drift hides that difference, so a smooth bend is taken out first. No such bend moves one
desk.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.rigid import fit_motion, moved, turned
from pointsure.geometry.spacing import spread_m
from pointsure.registration import icp
from pointsure.registration.agreement import find_gaps
from pointsure.registration.rivals import main_axes
from pointsure.registration.search import Search
from pointsure.registration.surface import Probes

_LARGE_PLANE = 0.2
"""A plane is structure if it has this share of the largest one's area, wherever it stands."""
_STRAYS = 0.01
"""This share of the probes may lie beyond the outermost wall, as through a window."""
_BEND_WIDTHS_CELLS = (0.5, 0.3, 0.2, 0.2)
_CLOSE_GAPS, _LEAST_CLOSE_CELLS = 3, 0.1
"""A close fit is within so many of the structure's median gaps: two standard deviations."""
_NEAR_CELLS = 2
"""A wall that is further from the other cloud is hidden there, as by a cabinet."""
_FEW = 0.003
"""Contents with under this share of the probes' weight say little for or against a pose."""
_LEAST_KEPT, _LEAST_TOGETHER = 0.25, 1.17
"""What must fit closely: of the contents, and of the contents and the structure added up.

Real offices of one design reach a sum of 1.06. The first limit is for rooms whose walls are the
same to the millimetre, where chance alone makes up to a fifth of the contents fit.
"""
_RIVAL_KEPT = 0.5
"""A rival is refuted if, in some direction, it keeps under this share as much as the best pose."""


class Staying(NamedTuple):
    """The shares of the smaller cloud's surfaces in the overlap that fit closely at one pose."""

    structure: float
    kept: float
    """Of the contents, as the geometric mean of three directions. A lack of them counts against."""
    worst_kept: float
    """The same in the worst direction, where a lack of contents does not count against."""

    @property
    def shows_one_place(self) -> bool:
        return self.kept >= max(_LEAST_KEPT, _LEAST_TOGETHER - self.structure)

    def refutes(self, rival: "Staying") -> bool:
        return rival.worst_kept < _RIVAL_KEPT * self.kept


def is_structure(probes: Probes, cell_m: float) -> Mask:
    """The large planes, and the outermost ones, of which furniture may hide the most part."""
    axes = main_axes(probes.normals[:400])
    along_m = probes.xyz_m @ axes
    ends_m = np.quantile(along_m, [_STRAYS, 1 - _STRAYS], axis=0)
    outermost = abs(along_m - ends_m[:, None]).min(0) < cell_m
    # A probe's weight falls with the square root of its plane's area.
    large = (probes.weights.min() / probes.weights) ** 2 > _LARGE_PLANE
    return large | (outermost & (abs(probes.normals @ axes) > PARALLEL)).any(1)


def what_stays(search: Search, pose: Floats) -> Staying:
    probes, large = _unbent(search, pose), is_structure(search.small.checking, search.cell_m)
    found = find_gaps(probes, search.large.surface, np.eye(4))
    gaps_cells = np.where(found.covered, found.gaps_m / search.cell_m, np.inf)
    if not (in_place := large & (gaps_cells < 1)).any():
        return Staying(0.0, 0.0, 1.0)
    close = gaps_cells < max(_CLOSE_GAPS * np.median(gaps_cells[in_place]), _LEAST_CLOSE_CELLS)
    weights, near = probes.weights / probes.weights.sum(), large & (gaps_cells < _NEAR_CELLS)

    # All desks are of one height, so the contents must fit in each of the three directions.
    faces = abs(probes.normals @ main_axes(probes.normals[:400])).argmax(1)
    kept, seen = (
        np.bincount(faces, weights * (rows & ~large), 3) for rows in (close, found.covered)
    )
    return Staying(
        structure=float(weights[near & close].sum() / weights[near].sum()),
        kept=float(np.cbrt(np.prod(kept / (seen + _FEW)))),
        worst_kept=float(np.min((kept + _FEW) / (seen + _FEW))),
    )


def _unbent(search: Search, pose: Floats) -> Probes:
    """Place the checking probes, with the cubic bend that suits the fitting ones best."""
    fitting, checking = (
        Probes(moved(pose, each.xyz_m), turned(pose, each.normals), each.weights)
        for each in (search.small.fitting, search.small.checking)
    )
    centre_m, radius_m = fitting.xyz_m.mean(0), spread_m(fitting.xyz_m)
    terms = _terms((fitting.xyz_m - centre_m) / radius_m)
    bend_m = np.zeros((terms.shape[1], 3))
    for cells in _BEND_WIDTHS_CELLS:
        bent = Probes(fitting.xyz_m + terms @ bend_m, fitting.normals, np.ones(len(fitting)))
        pairs = icp.pair(bent, search.large.surface, np.eye(4), cells * search.cell_m)
        slopes = (terms[:, :, None] * pairs.normals[:, None]).reshape(len(terms), -1)
        # The prior only holds still the terms that no surface shows.
        step = fit_motion(slopes, -pairs.heights_m, pairs.weights, prior=0.3)
        bend_m += step.motion.reshape(bend_m.shape)
    moves_m = _terms((checking.xyz_m - centre_m) / radius_m) @ bend_m
    return Probes(checking.xyz_m + moves_m, checking.normals, checking.weights)


def _terms(arms: Floats) -> Floats:
    """(n, 20): the products of up to three coordinates."""
    factors = np.c_[np.ones(len(arms)), arms]
    return factors[:, list(combinations_with_replacement(range(4), 3))].prod(2)
