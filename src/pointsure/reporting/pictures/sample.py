"""The points behind the pictures, drawn in one pass and in bounded memory.

Lots go by row here, and not by coordinates as in ``geometry.samples``. A picture must give each of
a pile of equal points its own chance, and it reads a finished file, whose order no tiling changes.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud
from pointsure.core.fields import OUTLIER

EVEN, WORST, IN_REGION = range(3)
"""Why a point is in the 3D view."""
VIEW_POINTS = 300_000
JUDGED = "judged_mm"
"""The page's own field: the measured distance, or else the bound."""

_VIEW_VALUES = 3_600_000
"""Coordinates and field values in all. It holds a page to about 10 MB."""
_WORST_SHARE = 0.03
_REGION_POINTS = 1000
_ROW, _SCORE = " row", " score"


@dataclass(frozen=True, eq=False)
class ViewSample:
    total: int
    even: Cloud
    """Every point had the same chance to be here. The maps are drawn from it."""
    view: Cloud
    reasons: NDArray[np.uint8]
    box: Floats
    """(2, 3): the corners of the site, strays aside."""

    def count(self, reason: int) -> int:
        return int(np.count_nonzero(self.reasons == reason))


class _Keeper:
    """Keeps the points that score highest."""

    def __init__(self, size: int, floor: float = -np.inf) -> None:
        self._size, self.floor, self._parts = size, floor, list[Cloud]()

    def add(self, chunk: Cloud, scores: NDArray[np.floating]) -> None:
        rows = np.flatnonzero(scores > self.floor)
        if len(rows) or not self._parts:
            self._parts.append(chunk.with_fields({_SCORE: scores}).select(rows))
        if sum(map(len, self._parts)) > 2 * self._size:
            self.floor = self.best().fields[_SCORE][-1]

    def best(self) -> Cloud:
        """Best first."""
        parts = self._parts
        scores = np.concatenate([part.fields[_SCORE] for part in parts])
        order = np.argsort(-scores, kind="stable")[: self._size]
        self._parts = [_joined(parts, order)]
        return self._parts[0]


def draw_sample(
    chunks: Iterable[Cloud], total: int, field_count: int, boxes: Collection[Floats]
) -> ViewSample:
    """Each of the (2, 3) ``boxes`` gets points of its own, so that a jump to it shows some."""
    size = min(VIEW_POINTS, _VIEW_VALUES // (3 + field_count))
    random, start = np.random.default_rng(0), 0
    even = _Keeper(size, 1 - (size + 5 * size**0.5) / total)
    worst: dict[str, _Keeper] = {}
    inside = [_Keeper(_REGION_POINTS) for _ in boxes] if total > size else []
    outliers = _Keeper(int(_WORST_SHARE * size))
    for chunk in chunks:
        chunk = chunk.with_fields({_ROW: np.arange(start, start := start + len(chunk))})
        lots = random.random(len(chunk))
        even.add(chunk, lots)
        for name, sign in ((JUDGED, 1), ("confidence", -1)):
            if name in chunk.fields:
                keeper = worst.setdefault(name, _Keeper(int(_WORST_SHARE * size)))
                keeper.add(chunk, sign * chunk.fields[name])
        outliers.add(chunk, np.where(chunk.fields.get(OUTLIER, 0), lots, -np.inf))
        for keeper, box in zip(inside, boxes, strict=False):
            rows = np.flatnonzero(lots > keeper.floor)
            for axis, (low, high) in enumerate(box.T):
                along = chunk.xyz[rows, axis]
                rows = rows[(along >= low - 1e-4) & (along <= high + 1e-4)]
            keeper.add(chunk.select(rows), lots[rows])

    drawn = even.best()
    groups = [(EVEN, drawn)]
    groups += [(WORST, keeper.best()) for keeper in worst.values()]
    groups += [(IN_REGION, keeper.best()) for keeper in (*inside, outliers)]
    rows = np.concatenate([points.fields[_ROW] for _, points in groups])
    reasons = np.concatenate([np.full(len(points), why, np.uint8) for why, points in groups])
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    view = _joined([points for _, points in groups], firsts)
    drawn = view.select(slice(len(drawn)))  # The same points, in no more memory.
    return ViewSample(total, drawn, view, reasons[firsts], _site_box(drawn))


def _joined(parts: Sequence[Cloud], rows: NDArray[np.intp]) -> Cloud:
    """These rows of all the parts together."""
    fields = {n: np.concatenate([p.fields[n] for p in parts])[rows] for n in parts[0].fields}
    return replace(parts[0], xyz=np.concatenate([p.xyz for p in parts])[rows], fields=fields)


def _site_box(even: Cloud) -> Floats:
    # Far clusters go first, such as points at 0, 0, 0 in a map grid; then the thin halo.
    xyz = even.xyz[:100_000]
    reach = abs((xyz - np.median(xyz, axis=0)) * even.metres_per_unit).max(1)
    xyz = xyz[reach <= 20 * np.quantile(reach, 0.8)]
    low, high = np.quantile(xyz, [0.005, 0.995], axis=0)
    margin = 0.04 * (high - low) + 0.01 * (high - low).max()
    return np.array([np.maximum(low - margin, xyz.min(0)), np.minimum(high + margin, xyz.max(0))])
