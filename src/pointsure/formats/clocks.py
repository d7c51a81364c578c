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
    offsets_s = [reader.template._time_offset_s for reader in readers]
    timed = [reader for reader in readers if reader.point_count and TIME in reader.template.fields]
    dated = [reader for reader in timed if reader.template._time_offset_s is not None]
    if not dated:
        return SharedClock(offsets_s[0] if len(set(offsets_s)) == 1 else None, [0.0] * len(readers))
    stated_s = {reader.template._time_offset_s for reader in dated}
    offset_s = stated_s.pop() if len(stated_s) == 1 else ADJUSTED_S
    assert offset_s is not None
    shifts_s = [0.0 if own_s is None else own_s - offset_s for own_s in offsets_s]
    if len(dated) < len(timed):
        known_s = _first_time(dated[0]) + shifts_s[readers.index(dated[0])]
        for reader in timed:
            own_s = _first_time(reader) if reader.template._time_offset_s is None else 0
            # Most LAS formats have the field even where it is all zeros, and tells no time.
            if own_s and not abs(own_s - known_s) < _SAME_SURVEY_S:
                conflict = (
                    f"{dated[0].template.name} has GPS time with its date, but "
                    f"{reader.template.name} has seconds of a week or of a session, with no date"
                )
                return SharedClock(None, [0.0] * len(readers), conflict)
    return SharedClock(offset_s, shifts_s)


def _first_time(reader: Reader) -> float:
    times = next(iter(reader.chunks(_GLANCE_POINTS, [TIME]))).fields[TIME]
    times = times[np.isfinite(times) & (times != 0)]
    return float(np.median(times)) if len(times) else 0.0
