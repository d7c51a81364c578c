"""The kinds of time that files hold, and bringing several files onto one clock.

A dated clock is known by its offset: what to add to a time to get seconds since the GPS epoch.
Seconds of the GPS week, and seconds since a scanner started, have none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pointsure.formats.reader import Reader

TIME = "gps_time"
WEEK_S = 7 * 86400
ADJUSTED_S = 1e9
"""The offset of adjusted standard GPS time, which LAS holds. It reaches 10⁹ only in 2043."""
UNIX_S = 18 - 315_964_800.0
"""The offset of Unix time, with the leap seconds up to 2017."""

_SAME_SURVEY_S = 366 * 86400
"""Times this near to those of a dated file are on its clock, whatever their header says."""
_GLANCE_POINTS = 1000


class SharedClock(NamedTuple):
    offset_s: float | None
    shifts_s: list[float]
    """What to add to each file's times."""
    conflict: str | None = None
    """Why the files' times cannot be put on one clock."""


def shared_clock(readers: Sequence[Reader]) -> SharedClock:
    offsets_s, unshifted = [each.template._time_offset_s for each in readers], [0.0] * len(readers)
    timed = [
        n for n, each in enumerate(readers) if each.point_count and TIME in each.template.fields
    ]
    offset_s, shifts_s = offsets_s[0] if len(set(offsets_s)) == 1 else None, unshifted
    if stated_s := {own_s for n in timed if (own_s := offsets_s[n]) is not None}:
        common_s = offset_s = stated_s.pop() if len(stated_s) == 1 else ADJUSTED_S
        shifts_s = [0.0 if own_s is None else own_s - common_s for own_s in offsets_s]
    # Headers often state no clock, or the wrong one, so the times themselves are compared.
    first_s = {n: _first_time(readers[n]) for n in timed if len(timed) > 1}
    # Most LAS formats have the field even where it is all zeros, and tells no time.
    first_s = {n: own_s for n, own_s in first_s.items() if own_s}
    dated = [n for n, own_s in first_s.items() if abs(own_s) > 2 * WEEK_S]
    for known in sorted(dated, key=lambda n: offsets_s[n] is None)[:1]:
        for n, own_s in first_s.items():
            apart_s = abs(own_s + shifts_s[n] - first_s[known] - shifts_s[known])
            if apart_s > _SAME_SURVEY_S and (n not in dated or offsets_s[n] is None):
                kind = "another clock" if n in dated else "seconds of a week or of a session"
                first, other = (readers[each].template.name for each in (known, n))
                conflict = f"{first} has GPS time with its date, but {other} has {kind}"
                return SharedClock(None, unshifted, f"{conflict}, with no date")
    return SharedClock(offset_s, shifts_s)


def _first_time(reader: Reader) -> float:
    count = min(_GLANCE_POINTS, reader.point_count)
    first = (
        reader.between(0, count, [TIME]) if reader.seekable else next(reader.chunks(count, [TIME]))
    )
    times = first.fields[TIME]
    times = times[np.isfinite(times) & (times != 0)]
    return float(np.median(times)) if len(times) else 0.0
