"""What was done to a cloud that later evidence must know: what made a scan cannot check it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Place = tuple[float, float, float]

_DECIMALS = 6
_SAME_PLACE_M = 1e-4
"""A file and its summary round a control point differently, but by far less than this."""


@dataclass(frozen=True)
class History:
    adjusted: bool = False
    """``adjust`` moved passes against each other."""
    control_m: tuple[tuple[float, float, float], ...] = ()
    """The control points that ``adjust`` used, in metres, in the cloud's present frame."""
    registered_to: tuple[int, ...] = ()
    """For each ``register``, the reference's count of points, or of vertices if it is a mesh.

    Unlike a checksum, that survives a change of format. Each count is listed once.
    """
    chosen_by_error: bool = False
    """``filter`` dropped points by their measured or estimated error."""
    contradicted: bool = False
    """Passes still contradicted each other after the latest ``adjust``."""
    reordered: bool = False
    """The points have times, and were put in order of place, for COPC."""
    frame_times: tuple[str, ...] = ()
    """The fields of time that started again with each frame, which only the old order showed."""


def as_places(xyz_m: ArrayLike) -> tuple[Place, ...]:
    return tuple((x, y, z) for x, y, z in np.reshape(xyz_m, (-1, 3)).round(_DECIMALS).tolist())


def moved_history(history: History, matrix_m: NDArray[np.float64]) -> History:
    """The same history, for the cloud in another frame."""
    control_m = np.reshape(history.control_m, (-1, 3))
    return replace(history, control_m=as_places(control_m @ matrix_m[:3, :3].T + matrix_m[:3, 3]))


def joined_history(histories: Iterable[History]) -> History:
    """All that any of them holds, with nothing listed twice."""
    parts = list(dict.fromkeys(histories))
    control_m: tuple[Place, ...] = ()
    for each in parts:
        control_m += _not_among(each.control_m, control_m)
    return History(
        adjusted=any(each.adjusted for each in parts),
        control_m=control_m,
        registered_to=tuple(dict.fromkeys(count for each in parts for count in each.registered_to)),
        chosen_by_error=any(each.chosen_by_error for each in parts),
        contradicted=any(each.contradicted for each in parts),
        reordered=any(each.reordered for each in parts),
        frame_times=tuple(dict.fromkeys(name for each in parts for name in each.frame_times)),
    )


def _not_among(places_m: tuple[Place, ...], known_m: tuple[Place, ...]) -> tuple[Place, ...]:
    if not (places_m and known_m):
        return places_m
    from scipy.spatial import KDTree  # SciPy is slow to load, and LAS needs none.

    apart = KDTree(known_m).query(places_m)[0] > _SAME_PLACE_M
    return tuple(places_m[row] for row in np.flatnonzero(apart))
