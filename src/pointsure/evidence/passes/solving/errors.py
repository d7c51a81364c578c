"""How far off the adjustment may be, found by running it on errors whose truth is known.

Each trial draws a drift like the one that was found, and gaps like those that are left. It then
solves for that drift as the adjustment does. What the solution misses is a draw of its error. So a
direction that the ties fix is as sure as their scatter allows, and a free one keeps all its drift.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import bsr_array, coo_array, csr_array, eye_array, kron

from pointsure.core.arrays import Complexes, Floats, Mask, Rows
from pointsure.core.notices import check_cancelled
from pointsure.evidence.passes.motion import Bodies
from pointsure.evidence.passes.solving.graph import HOLD, Graph
from pointsure.evidence.passes.solving.weights import step_slopes
from pointsure.evidence.passes.ties import Ties
from pointsure.evidence.passes.windows import Windows
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_means, group_sums, linked_groups
from pointsure.geometry.hashing import number_keys, number_pairs
from pointsure.geometry.rigid import slopes_along
from pointsure.geometry.vectors import length

TRIALS = 64

_MOST_NODES = 200
"""With more windows, errors are solved for some of them, and blended in between."""
_STEPS = 6
_BLOCK_CELLS = 4
"""The gaps within a block this many cells wide err together."""
_LONG_STEPS = 8
"""Drift keeps its direction for a while, so its steps are also measured over so many windows."""
_WILD = 3.0
_ODOMETRY = 0.02
"""A step that no surface checks is taken to be off by this share of its length."""
_SCATTER = 1.8
"""The gaps that are left understate the errors, since the fit has closed a part of each. This
factor was set on simulated scans."""


class Residuals(NamedTuple):
    """The ties of the last round, with their weights and the gaps that the solution leaves."""

    ties: Ties
    weights: Floats
    gap_m: Floats
    graph: Graph
    cell_m: float
    noise_m: float


def draw_errors(
    left: Residuals, twists: Floats, windows: Windows, bodies: Bodies, fixed: Mask, cautious: bool
) -> Floats:
    """Return (trials, windows, 6) twists. ``twists`` are the whole corrections that were found.

    If it is ``cautious``, the drift is at least what odometry usually has, however little was seen.
    """
    random, count = np.random.default_rng(0), len(windows)
    drift, links, own = _drift_like(
        twists, windows, bodies, left.noise_m, cautious * _ODOMETRY, fixed, random
    )
    drift[:, fixed], own[fixed] = 0, HOLD * np.eye(6)
    nodes, blend = _nodes(windows.track_of)
    graph, chain = left.graph, np.arange(count)
    ties = _dense(_differences(graph.first, graph.second, count) @ blend, graph.blocks)
    matrix = ties + _dense(_differences(chain[:-1], chain[1:], count) @ blend, links)
    matrix += _dense(blend, own)

    wanted = drift[:, nodes].reshape(TRIALS, -1).T
    pulls = _pulls(left, count, random)
    forces = ties.real @ wanted + (blend.T @ pulls.reshape(count, -1)).reshape(-1, TRIALS)
    scale = abs(matrix.diagonal())[:, None] ** -0.5
    factors, found = lu_factor(matrix * scale * scale.T, check_finite=False), 0 * wanted
    for _ in range(_STEPS):
        check_cancelled()
        rest = scale * (forces - matrix.real @ found)
        found += scale * lu_solve(factors, rest, check_finite=False).real
    errors = (blend @ (found - wanted).reshape(len(nodes), -1)).reshape(count, 6, TRIALS)
    if len(nodes) < count:  # What each window adds by itself is lost in the blend.
        alone = graph.diagonal() + own
        alone[1:] += links
        errors += np.linalg.solve(alone.real + alone.imag, pulls)
    errors = errors.transpose(2, 0, 1)
    track_of = windows.track_of
    parts = linked_groups(track_of[graph.first], track_of[graph.second], track_of.max() + 1)[
        track_of
    ]
    common = np.array([bodies.common_in(each, parts) for each in errors])
    common[:, parts[fixed]] = 0
    return errors - common[:, parts]


def _drift_like(
    twists: Floats,
    windows: Windows,
    bodies: Bodies,
    noise_m: float,
    least_share: float,
    fixed: Mask,
    random: np.random.Generator,
) -> tuple[Floats, Floats, Complexes]:
    """Draw drifts: a motion of each track, and a random walk along it.

    Also return their information: for each link between windows, and for each window itself.
    """
    track_of, sizes = windows.track_of, np.bincount(windows.track_of)
    own_m = np.sqrt(group_means(track_of, bodies.rms_m(twists) ** 2, len(sizes)))
    # The drift was seen in about four of its six directions.
    sigma_m = np.maximum(own_m, max(np.median(own_m), noise_m)) / 2
    information = group_means(track_of, bodies.metric, len(sizes)) / sigma_m[:, None, None] ** 2
    draws = random.normal(size=(len(sizes), 6, TRIALS))
    drift = np.linalg.solve(np.linalg.cholesky(information).mT, draws)[track_of]

    # Frames and stations are often placed one from another, so their drift walks at random too.
    linked, roots = track_of[1:] == track_of[:-1], np.zeros((len(twists) - 1, 6, 6))
    slopes = np.concatenate(step_slopes(windows, bodies, np.ones_like(linked)), axis=1)
    steps = np.zeros_like(drift)
    for rows in filter(np.any, (linked, ~linked)):
        steps_m = (slopes[rows] @ np.diff(twists, axis=0)[rows, :, None]).reshape(-1, 2, 3)
        least_m = least_share * np.median(length(np.diff(bodies.centre_m, axis=0))[rows])
        usual_m = np.maximum(_usual_step_m(steps_m), [least_m, 0]).clip(noise_m / 100)
        roots[rows] = slopes[rows] / np.repeat(usual_m, 3)[:, None]
        steps[1:][rows] = np.linalg.solve(roots[rows], random.normal(size=(rows.sum(), 6, TRIALS)))
    walk = steps.cumsum(0)
    drift += walk - (walk[fixed][0] if fixed.any() else walk.mean(0))
    roots[~linked] = 0
    own = (information / sizes[:, None, None])[track_of].astype(complex) * 1j
    return drift.transpose(2, 0, 1), roots.mT @ roots, own


def _usual_step_m(steps_m: Floats) -> Floats:
    """For (n, 2, 3) steps, the size of one of shift and of turn, along an axis that no tie sees.

    That is as large as along the other axes, of which there are usually two. One wild step does
    not count, and drift that keeps its direction counts in full.
    """
    sizes_m = np.linalg.norm(steps_m, axis=2, keepdims=True).clip(1e-12)
    steps_m = steps_m * np.minimum(_WILD * np.median(sizes_m, axis=0) / sizes_m, 1)
    long_m = np.add.reduceat(steps_m, range(0, len(steps_m), _LONG_STEPS)) / _LONG_STEPS**0.5
    return np.sqrt(np.maximum(*((each**2).sum(2).mean(0) for each in (steps_m, long_m))) / 2)


def _pulls(left: Residuals, count: int, random: np.random.Generator) -> Floats:
    """(windows, 6, trials): the pull of the gaps that are left, each block of random sign."""
    planes, gaps = left.ties
    blocks, distinct = number_keys(tilted_keys(planes.centre_m, _BLOCK_CELLS * left.cell_m))
    pulls = slopes_along(planes.centre_m, planes.normal)[gaps.plane]
    pulls *= (_SCATTER * left.weights * left.gap_m)[:, None]
    signs, summed = (
        random.choice([-1.0, 1.0], (len(distinct), TRIALS)),
        np.zeros((count, 6, TRIALS)),
    )
    for ends, sign in ((gaps.first, -1), (gaps.second, 1)):
        parts, windows, own = number_pairs(ends, blocks[gaps.plane])
        for axis, values in enumerate(group_sums(parts, pulls, len(own)).T):
            summed[:, axis] += sign * (
                coo_array((values, (windows, own)), (count, len(signs))) @ signs
            )
    return summed


def _nodes(track_of: Rows) -> tuple[np.ndarray, csr_array]:
    """Choose the windows to solve for. Also return the (windows, nodes) weights of their blend."""
    count, ends = len(track_of), np.flatnonzero(np.diff(track_of))
    nodes = np.linspace(0, count - 1, min(count, _MOST_NODES)).round().astype(int)
    if len(ends) <= _MOST_NODES:  # So many tracks are the frames of a walk, and can be blended.
        nodes = np.unique(np.r_[nodes, ends, ends + 1])
    places = np.interp(range(count), nodes, range(len(nodes)))
    return nodes, csr_array((1 - abs(places[:, None] - np.arange(len(nodes)))).clip(0))


def _differences(first: np.ndarray, second: np.ndarray, count: int) -> csr_array:
    rows, signs = np.tile(range(len(first)), 2), np.repeat([1.0, -1.0], len(first))
    return csr_array((signs, (rows, np.r_[first, second])), (len(first), count))


def _dense(weights: csr_array, blocks: np.ndarray) -> Complexes:
    """Add up symmetric (n, 6, 6) blocks, each on one of n weighted sums of the nodes."""
    spread, count = kron(weights, eye_array(6), "csr"), len(blocks)
    diagonal = bsr_array(
        (blocks.astype(complex), np.arange(count), np.arange(count + 1)), (6 * count,) * 2
    )
    return (spread.T @ (diagonal.tocsr() @ spread)).toarray()
