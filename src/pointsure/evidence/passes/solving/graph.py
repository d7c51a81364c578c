"""The sparse least-squares problem: a twist for each window, and a 6 x 6 block for each edge.

Noisy normals make a bare floor seem to resist sliding, and plain least squares then slides it to
fit the noise. So beside the information H, each block holds D: what such noise would give, times
a margin. Along a direction where H is k times D, the real part of the solution of (H + iD) x = g
is the plain solution times k² / (1 + k²). What the ties fix is thus solved in full, and the rest
is not moved, whether it is free for one pass or only for a group of them. A pass steps on from
round to round, so a direction that is only weak still reaches its solution, wherever it started.

``geometry.rigid.fit_motion`` fits one body. Here thousands are coupled, each to a few others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve_banded, cholesky_banded, eigh

from pointsure.core.arrays import Complexes, Floats, Rows
from pointsure.core.jit import inline_part, kernel
from pointsure.core.notices import check_cancelled
from pointsure.evidence.passes.ties import Gaps, TiePlanes

MARGIN = 10.0
HOLD = 1e18
"""The information that keeps a window still."""
_FREE = 0.5
"""A direction is free if H is under this share of D. Noise alone gives a tenth."""
_MAX_ITERATIONS = 3000
_TOLERANCE = 1e-5
"""The solver stops when what it could still gain is this much chi-square for each window."""


@dataclass(frozen=True, eq=False)
class Graph:
    first: Rows
    second: Rows
    blocks: Complexes
    """(edges, 6, 6): H + iD, for the first window's twist minus the second's."""
    gradient: Floats
    """(windows, 6): g."""

    def diagonal(self, edges: NDArray[np.bool_] | None = None) -> Complexes:
        """For each window, the sum of the blocks of its edges, or of some of them."""
        edges = np.ones(len(self.first), bool) if edges is None else edges
        return _diagonal(self.first, self.second, self.blocks, edges, len(self.gradient))

    def approximate_inverse(self, links: Floats, own: Complexes) -> Callable[[Floats], Floats]:
        """Invert the problem without the coupling through ties. It takes (6 windows, k)."""
        summed = self.diagonal() + own
        blocks = summed.real + summed.imag
        blocks[:-1] += links
        blocks[1:] += links
        columns = np.zeros((len(blocks), 18, 6))
        columns[:, :6], columns[:-1, 6:12] = blocks, -links
        bands = np.stack([columns[:, i : i + 12, i] for i in range(6)], axis=1).reshape(-1, 12)
        bands[:, 0] *= 1 + 1e-11  # Stiff links would leave it indefinite by rounding.
        factor = cholesky_banded(bands.T, lower=True), True
        return lambda values: cho_solve_banded(factor, values, check_finite=False)

    def solve(self, links: Floats, own: Complexes, about: Floats, start: Complexes) -> Complexes:
        """Return two (windows, 6) parts, whose real parts add up to the step from ``about``.

        ``links`` are blocks between each window and the next, and ``own`` are blocks on each
        window's twist itself. The second part solves for what the first left, which sharpens the
        step from not moving to moving in full. ``start`` is a guess at both.
        """
        inverse, chain = self.approximate_inverse(links, own), np.arange(len(own), dtype=np.int32)
        complex_links = links.astype(complex)

        def times(twists: Complexes) -> Complexes:
            product = (own @ twists[:, :, None])[:, :, 0]
            _add_edges(self.first, self.second, self.blocks, twists, product)
            _add_edges(chain[:-1], chain[1:], complex_links, twists, product)
            return product

        wanted = self.gradient - times(about.astype(complex)).real
        first = _conjugate_gradients(times, inverse, wanted, start[0])
        left = wanted - times(first.real.astype(complex)).real
        return np.stack([first, _conjugate_gradients(times, inverse, left, start[1])])


def free_twists(block: Complexes, metric: Floats) -> Floats:
    """Return (6, k) twists along which a block's doubt outweighs its information.

    Each moves the points by 1 m, and they are at right angles under the metric.
    """
    ratios, twists = eigh(block.real, block.imag)
    free = twists[:, ratios < _FREE]
    return free @ np.linalg.inv(np.linalg.cholesky(free.T @ metric @ free)).T


class FreeMotions(NamedTuple):
    """The names of the axes."""

    shifts: list[str]
    turns: list[str]

    @property
    def words(self) -> list[str]:
        shifts = [f"shift along {name}" for name in self.shifts]
        return shifts + [f"turn about {name}" for name in self.turns]


def name_twists(free: Floats, metric: Floats) -> FreeMotions:
    """Describe the motions that ``free_twists`` gave."""
    overlap = metric[:3] @ free
    shares, axes = np.linalg.eigh(overlap @ overlap.T)
    shifts = axes[:, shares > 0.8]
    turns = np.linalg.svd(free[3:])[0][:, : free.shape[1] - shifts.shape[1]]
    return FreeMotions(_name_axes(shifts), _name_axes(turns))


def with_shifts(free: FreeMotions, axes: Floats) -> FreeMotions:
    """Name the shifts along these (3, k) axes in place of its own, if they are more."""
    return free._replace(shifts=_name_axes(axes)) if axes.shape[1] > len(free.shifts) else free


def _name_axes(basis: Floats) -> list[str]:
    """Name the axes of the space that the columns span, as near to x, y and z as they can be."""
    projection, names = basis @ basis.T, []
    for _ in range(basis.shape[1]):
        nearest = int(projection.diagonal().round(2).argmax())
        axis = projection[nearest] / np.sqrt(projection[nearest, nearest])
        numbers = ", ".join(f"{value:.2f}" for value in axis.round(2) + 0.0)
        names.append("xyz"[nearest] if axis[nearest] > 0.995 else f"({numbers})")
        projection = projection - np.outer(axis, axis)
    return names


def _conjugate_gradients(
    times: Callable[[Complexes], Complexes],
    inverse: Callable[[Floats], Floats],
    wanted: Floats,
    start: Complexes,
) -> Complexes:
    """For complex symmetric matrices (van der Vorst and Melissen, 1990), which SciPy lacks."""
    solution, residual = start.copy(), wanted - times(start)
    direction, last = np.zeros_like(start), 1.0
    for _ in range(_MAX_ITERATIONS):
        check_cancelled()
        real, imaginary = inverse(residual.view(float).reshape(-1, 2)).T
        guess = (real + 1j * imaginary).reshape(-1, 6)
        if (residual.conj() * guess).sum().real <= _TOLERANCE * len(start):
            break
        product = (residual * guess).sum()
        direction = guess + product / last * direction
        change, last = times(direction), product
        step = product / (direction * change).sum()
        solution += step * direction
        residual -= step * change
    return solution


@kernel
def sum_ties(
    planes: TiePlanes, gaps: Gaps, gap_m: Floats, weights: Floats, edges: Rows, graph: tuple
) -> None:
    """Add the ties to a graph's ``(blocks, gradient)``. ``gap_m`` is each with no motion at all."""
    blocks, gradient = graph
    slopes, block, plane = np.empty((3, 6)), np.empty(72), -1
    flat = blocks.reshape(len(blocks), 36).view(np.float64)
    for tie in range(len(gap_m)):
        if gaps.plane[tie] != plane:
            plane = gaps.plane[tie]
            _slope(planes.centre_m[plane], planes.normal[plane], slopes[0])
            _slope(planes.centre_m[plane], planes.tilt[plane, 0], slopes[1])
            _slope(planes.centre_m[plane], planes.tilt[plane, 1], slopes[2])
            for i in range(6):
                for j in range(6):
                    doubt = slopes[1, i] * slopes[1, j] + slopes[2, i] * slopes[2, j]
                    block[12 * i + 2 * j] = slopes[0, i] * slopes[0, j]
                    block[12 * i + 2 * j + 1] = MARGIN * doubt
        weight, total = weights[tie], flat[edges[tie]]
        for i in range(72):
            total[i] += weight * block[i]
        for i in range(6):
            pull = weight * gap_m[tie] * slopes[0, i]
            gradient[gaps.first[tie], i] -= pull
            gradient[gaps.second[tie], i] += pull


@inline_part
def _slope(point: Floats, direction: Floats, slope: Floats) -> None:
    """How each of a twist's six numbers moves a point along a direction."""
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        slope[i], slope[3 + i] = direction[i], point[j] * direction[k] - point[k] * direction[j]


@kernel
def _add_edges(
    first: Rows, second: Rows, blocks: Complexes, twists: Complexes, product: Complexes
) -> None:
    apart = np.empty(6, np.complex128)
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        for i in range(6):
            apart[i] = twists[a, i] - twists[b, i]
        for i in range(6):
            total = 0j
            for j in range(6):
                total += blocks[edge, i, j] * apart[j]
            product[a, i] += total
            product[b, i] -= total


@kernel
def _diagonal(
    first: Rows, second: Rows, blocks: Complexes, wanted: NDArray[np.bool_], count: int
) -> Complexes:
    sums = np.zeros((count, 6, 6), np.complex128)
    for edge in range(len(first)):
        if wanted[edge]:
            for i in range(6):
                for j in range(6):
                    sums[first[edge], i, j] += blocks[edge, i, j]
                    sums[second[edge], i, j] += blocks[edge, i, j]
    return sums
