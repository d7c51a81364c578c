"""Finding a time that starts again with each frame. Only the order of the points shows it."""

from collections.abc import Iterable, Sequence

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields

_EXAMINED_POINTS = 1_500_000
"""The first points of the file. They hold several frames of any scanner."""
_FEWEST_FRAMES = 4
_SHORTEST_WALK_S = 0.25
"""No scan with passes is made in less time. Times in other units are only larger."""
_ENDS = 0.25
"""A frame starts and stops within this share of the ends of the range of times."""


def restarting_times(
    chunks: Iterable[tuple[Floats, Fields]], names: Sequence[str], whole_scan: bool = True
) -> list[str]:
    """Return those of the fields of time that start again with each frame.

    A window of such time holds a slice of every frame, so the windows agree whatever the drift.
    The ``chunks`` give coordinates and fields, in the order of the file. A tile is no
    ``whole_scan``, and may well be brief.
    """
    parts, count = [], 0
    for xyz_m, fields in chunks if names else ():
        parts.append(np.column_stack([xyz_m, *(fields[name] for name in names)]))
        if (count := count + len(xyz_m)) >= _EXAMINED_POINTS:
            break
    if not count:
        return []
    rows, whole = np.concatenate(parts), whole_scan and count < _EXAMINED_POINTS
    return [n for at, n in enumerate(names, 3) if _restarts(rows[:, at], rows[:, :3], whole)]


def is_too_brief(times: Floats) -> bool:
    """Whether a whole scan's times span no more than a frame does. Their order does not matter."""
    known = times[np.isfinite(times)]
    return bool(len(known) and 0 < np.ptp(known) < _SHORTEST_WALK_S)


def _restarts(times: Floats, xyz_m: Floats, whole: bool) -> bool:
    timed = np.isfinite(times)
    if not timed.any() or not (span := np.ptp(times := times[timed])):
        return False
    if whole and is_too_brief(times):
        return True
    progress = (times - times.min()) / span
    steps = np.diff(progress)
    starts = np.flatnonzero(steps < 2 * _ENDS - 1) + 1
    # In a file that is not in the order of its times, about an eighth of the steps fall so far.
    if not _FEWEST_FRAMES <= len(starts) < len(times) / 20 or np.median(abs(steps)) > 0.1:
        return False
    if np.mean((progress[starts] < _ENDS) & (progress[starts - 1] > 1 - _ENDS)) < 0.8:
        return False
    # Tiles may each run through all the times too, but they lie side by side, and frames do not.
    arms_m, sizes = xyz_m[timed] - xyz_m[timed][0], np.diff(np.r_[0, starts, len(times)])[:, None]
    middles_m, squares_m2 = (
        np.add.reduceat(v, np.r_[0, starts]) / sizes for v in (arms_m, arms_m**2)
    )
    radii_m2 = (squares_m2 - middles_m**2).sum(1)
    return bool(np.median((np.diff(middles_m, axis=0) ** 2).sum(1)) < np.median(radii_m2))
