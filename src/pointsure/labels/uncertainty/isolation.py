"""Points that lie apart from every surface, such as echoes under the ground or birds.

A network cannot judge such a point, yet it is often sure of it: whatever is lowest looks like
ground. So geometry alone finds them, and every class counts as equally likely there.
"""

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.jit import lean_kernel
from pointsure.core.lanes import WIDTH, count_bits, load, mask_bits
from pointsure.core.threads import run_in_chunks
from pointsure.geometry.groups import linked_groups
from pointsure.geometry.index import visit_neighbourhoods
from pointsure.geometry.tree import Tree

CLUMP_POINTS = 24
"""A connected group of this many points, or fewer, is no surface."""

_RUN = 64


def find_isolated(tree: Tree, gap_m: float) -> Rows:
    """Return the positions of small groups of points that have no other point within ``gap_m``.

    Only the points within ``CLUMP_POINTS * gap_m`` bear on a point's answer.
    """
    count, links = min(CLUMP_POINTS + 1, len(tree)), [np.empty((2, 0), np.int32)]
    settled = np.zeros(len(tree), bool)

    def settle(start: int, stop: int) -> None:
        xyz_m = np.ascontiguousarray(tree.xyz_at(slice(start, stop)).T)
        _mark_large_groups(xyz_m, gap_m**2, settled[start:stop])

    def link(centres: Rows, neighbours: Rows) -> None:
        offsets_m = tree.xyz_at(neighbours) - tree.xyz_at(centres)[:, None]
        near = np.einsum("ijk,ijk->ij", offsets_m, offsets_m) <= gap_m**2
        large = (near.sum(1) > CLUMP_POINTS) | (near & before[neighbours]).any(1)
        settled[centres] = large
        row, rank = np.nonzero(near & ~large[:, None])
        links.append(np.stack([centres[row], neighbours[row, rank]]))

    # Most points share a large group with those beside them in the tree, and need no search.
    run_in_chunks(settle, len(tree), 256 * _RUN)
    before = settled.copy()
    visit_neighbourhoods(tree, count, link, ~before)
    return _in_small_groups(np.concatenate(links, axis=1), settled)


def _in_small_groups(links: Rows, settled: Mask) -> Rows:
    points, ends = np.unique(links, return_inverse=True)
    first, second = ends.reshape(2, -1)
    group = linked_groups(first, second, len(points))
    return points[np.bincount(group, 1 + CLUMP_POINTS * settled[points])[group] <= CLUMP_POINTS]


@lean_kernel
def _mark_large_groups(xyz: Floats, gap2: float, large: Mask) -> None:
    """Flood each whole run of the (3, n) points. A set of a run's points is one 64-bit number."""
    size = xyz.shape[1]
    for first in range(0, size - _RUN + 1, _RUN):
        left = -1
        while count_bits(left) > CLUMP_POINTS:
            group = waiting = left & -left
            while waiting and group != left:
                at = first + count_bits((waiting & -waiting) - 1)
                near = 0
                for bit in range(0, _RUN, WIDTH):
                    x = load(xyz, first + bit) - xyz[0, at]
                    y = load(xyz, size + first + bit) - xyz[1, at]
                    z = load(xyz, 2 * size + first + bit) - xyz[2, at]
                    near |= mask_bits(x * x + y * y + z * z <= gap2) << bit
                waiting, group = waiting & (waiting - 1) | near & ~group, group | near
            left &= ~group
            if count_bits(group) > CLUMP_POINTS:
                for bit in range(_RUN):
                    large[first + bit] |= group >> bit & 1
