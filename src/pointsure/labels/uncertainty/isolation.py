"""Points that lie apart from every surface, such as echoes under the ground or birds.

A network cannot judge such a point, yet it is often sure of it: whatever is lowest looks like
ground. So geometry alone finds them, and every class counts as equally likely there.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pointsure.labels.grid import Floats
from pointsure.spatial.nearest import visit_neighbourhoods
from pointsure.spatial.tree import Rows, build_tree

CLUMP_POINTS = 24
"""A connected group of this many points, or fewer, is no surface."""


def find_isolated(xyz_m: Floats, gap_m: float) -> NDArray[np.bool_]:
    """Mark the small groups of points that have no other point within ``gap_m``.

    Only the points within ``CLUMP_POINTS * gap_m`` bear on a point's answer.
    """
    tree, links = build_tree(xyz_m), []
    count = min(CLUMP_POINTS + 1, len(tree))
    crowded = np.zeros(len(tree), bool)

    def within_gap(centres: Rows, neighbours: Rows) -> NDArray[np.bool_]:
        offsets_m = tree.xyz_at(neighbours) - tree.xyz_at(centres)[:, None]
        return np.einsum("ijk,ijk->ij", offsets_m, offsets_m) <= gap_m**2

    def link(centres: Rows, neighbours: Rows) -> None:
        # Most points have a whole clump's worth within the gap, which settles their group's size.
        full = within_gap(centres, neighbours[:, -1:])[:, 0] & (count > CLUMP_POINTS)
        crowded[centres] = full
        centres, neighbours = centres[~full], neighbours[~full]
        row, rank = np.nonzero(within_gap(centres, neighbours))
        links.append(np.stack([centres[row], neighbours[row, rank]]))

    visit_neighbourhoods(tree, count, link)
    ends = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(tree),) * 2)
    _, group = connected_components(graph, directed=False)
    isolated = np.empty(len(tree), bool)
    isolated[tree.order] = np.bincount(group, 1 + CLUMP_POINTS * crowded)[group] <= CLUMP_POINTS
    return isolated
