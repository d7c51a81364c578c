"""Grouping places into pieces that are each one surface, even if it sags or a shadow cuts it."""

import math

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.facets import Facets, find_facets
from pointsure.geometry.groups import group_boxes, group_medians, group_rows, linked_groups
from pointsure.geometry.hashing import number_pairs
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.vectors import dot, length
from pointsure.surfaces.panels import GAP_M
from pointsure.surfaces.places import Places

_LEAST_PLACES = 10
_SAGGING, _IN_PLANE = (math.cos(math.radians(each)) for each in (1.5, 5))
"""Large facets that meet at more than the first angle are a floor and a ramp. Small ones have
poorer normals, and lie in a plane within the second."""
_LEAST_KINK = math.cos(math.radians(0.5))
_SMALL_M2 = 2.0
"""A smaller facet may be the flank of a bump."""
_LEAST_LINKS, _SMOOTH = 4, 0.6
"""Facets run into each other if so many links cross, and rise by this share of the thickness."""
_ROUNDS, _CHUNK = 4, 2**15


def find_pieces(places: Places) -> list[Integers]:
    """Return the rows of each piece, the largest first."""
    xyz_m = places.xyz_m
    facets = find_facets(xyz_m, places.links, places.planes, places.thickness_m, _LEAST_PLACES)
    if not len(facets):
        return []
    while ((numbers := _without_chamfers(places, facets)) != facets.of_places).any():
        facets = Facets.of(xyz_m, numbers)
    for join in _continuous, _coplanar:
        facets = Facets.of(xyz_m, np.append(join(places, facets), -1)[facets.of_places])
    rows, starts = group_rows(_grown(places, facets) + 1, len(facets) + 1)
    return [
        each.astype(np.int64)
        for each in np.split(rows, starts[1:-1])[1:]
        if len(each) >= _LEAST_PLACES
    ]


def _crossings(places: Places, numbers: Rows) -> tuple[Integers, Rows]:
    """The two ends of each link between facets."""
    beside = numbers[places.links]
    first, column = np.nonzero(
        (numbers[:, None] >= 0) & (beside >= 0) & (beside != numbers[:, None])
    )
    return first, places.links[first, column]


def _without_chamfers(places: Places, facets: Facets) -> Rows:
    """A plane may cut across the foot of a ramp. Its places go to the two that they lie in.

    At a steep ramp, several such planes lie side by side, so those two need not touch each.
    """
    numbers, normals = facets.of_places.copy(), facets.axes[:, 2]
    _, own, others = number_pairs(*(numbers[each] for each in _crossings(places, numbers)))
    rows, starts = group_rows(numbers + 1, len(facets) + 1)
    on = np.flatnonzero(numbers >= 0)
    low_m, high_m = group_boxes(numbers[on], places.xyz_m[on], len(facets))
    large = np.flatnonzero(facets.counts * places.cell_m**2 >= _SMALL_M2)
    kept = np.ones(len(facets), bool)
    for number in np.unique(own[_is_kink(dot(normals[own], normals[others]))]):
        mine = rows[starts[number + 1] : starts[number + 2]]
        apart_m = np.maximum(low_m[large] - high_m[number], low_m[number] - high_m[large]).clip(0)
        near = kept[large] & (length(apart_m) < GAP_M) & _is_kink(normals[large] @ normals[number])
        rivals = np.r_[number, large[near]]
        off_m = abs(places.xyz_m[mine] @ normals[rivals].T - dot(facets.centres_m, normals)[rivals])
        if (
            len(rivals) > 1
            and np.median(best_m := off_m[:, 1:].min(1)) < np.median(off_m[:, 0]) / 2
        ):
            numbers[mine] = np.where(
                best_m < places.thickness_m, rivals[1 + off_m[:, 1:].argmin(1)], -1
            )
            kept[number] = False
    return numbers


def _is_kink(cosines: Floats) -> Mask:
    return (abs(cosines) > PARALLEL) & (abs(cosines) < _LEAST_KINK)


def _continuous(places: Places, facets: Facets) -> Rows:
    """Number the facets so that those that run into each other with no step are one."""
    numbers, normals = facets.of_places, facets.axes[:, 2]
    first, second = _crossings(places, numbers)
    ends = np.sort([numbers[first], numbers[second]], axis=0)
    pairs, larger, smaller = number_pairs(*ends)
    rises_m = abs(dot(places.xyz_m[second] - places.xyz_m[first], normals[ends[0]]))
    smooth = group_medians(pairs, rises_m, len(larger), _LEAST_LINKS) < _SMOOTH * places.thickness_m
    cosines = abs(dot(normals[larger], normals[smaller]))
    small = facets.counts * places.cell_m**2 < _SMALL_M2
    sagging = smooth & (cosines > _SAGGING)
    groups = linked_groups(larger[sagging], smaller[sagging], len(facets))
    flank = smooth & (cosines > PARALLEL) & small[smaller] & ~small[larger]
    order = np.flatnonzero(flank)[np.argsort(-larger[flank], kind="stable")]
    groups[smaller[order]] = groups[larger[order]]
    return groups


def _coplanar(places: Places, facets: Facets) -> Rows:
    """Each facet, the largest first, takes in those near it that lie in its plane."""
    rows = np.flatnonzero(facets.of_places >= 0)
    low_m, high_m = group_boxes(facets.of_places[rows], places.xyz_m[rows], len(facets))
    normals, sizes_m = facets.axes[:, 2], facets.high_m - facets.low_m
    numbers, free = np.arange(len(facets), dtype=np.int32), np.ones(len(facets), bool)
    for number, normal in enumerate(normals):
        if not free[number]:
            continue
        free[number] = False
        others = np.flatnonzero(free & (abs(normals @ normal) > _IN_PLANE))
        slants_m = length(sizes_m[others] * (facets.axes[others, :2] @ normal)) / math.sqrt(12)
        off_m = (facets.centres_m[others] - facets.centres_m[number]) @ normal
        others = others[np.hypot(off_m, slants_m) < places.thickness_m]
        box_m = low_m[number], high_m[number]
        while len(others):
            apart_m = np.maximum(low_m[others] - box_m[1], box_m[0] - high_m[others]).clip(0)
            if not (near := length(apart_m) < GAP_M).any():
                break
            taken, others = others[near], others[~near]
            numbers[taken], free[taken] = number, False
            box_m = (
                np.minimum(box_m[0], low_m[taken].min(0)),
                np.maximum(box_m[1], high_m[taken].max(0)),
            )
    return numbers


def _grown(places: Places, facets: Facets) -> Rows:
    """Give each piece the loose places that go on from it, at its edges and over its bumps."""
    xyz_m, numbers, normals = places.xyz_m, facets.of_places.copy(), facets.axes[:, 2]
    levels_m, own, flat = dot(facets.centres_m, normals), places.planes.normals, places.planes.flat

    def heights_m(rows: Integers, pieces: Rows) -> Floats:
        return dot(xyz_m[rows], normals[pieces]) - levels_m[pieces]

    # Where a ramp starts, its foot is within the thickness of the floor too.
    rows, beside = _crossings(places, numbers)
    rivals = numbers[beside]
    nearer = abs(heights_m(rows, rivals)) < abs(heights_m(rows, numbers[rows]))
    numbers[rows[nearer]] = rivals[nearer]

    warps_m = dot(xyz_m + places.planes.centroid_m, normals[numbers]) - levels_m[numbers]
    fresh = numbers >= 0
    for _ in range(_ROUNDS):
        loose, before = np.flatnonzero(numbers < 0), numbers.copy()
        for some in np.array_split(loose, len(loose) // _CHUNK + 1):
            at, column = np.nonzero(fresh[places.neighbours[some]])
            rows, others = some[at], places.neighbours[some[at], column]
            pieces = before[others]
            found_m = heights_m(rows, pieces)
            off_m = abs(found_m - warps_m[others])
            fits = off_m < places.thickness_m
            fits &= ~flat[rows] | (abs(dot(own[rows], normals[pieces])) > PARALLEL)
            # Neighbours come nearest first, and the nearest that fits decides.
            best = np.flatnonzero(fits)[np.unique(rows[fits], return_index=True)[1]]
            numbers[rows[best]] = pieces[best]
            warps_m[rows[best]] = (found_m[best] + warps_m[others[best]]) / 2
        fresh = numbers != before
    return numbers
