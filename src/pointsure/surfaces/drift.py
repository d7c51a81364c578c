"""The scan's points with the drift of its passes taken out, and the error that this leaves."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.cloud import WITHHELD, Fields
from pointsure.core.threads import map_ahead
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.evidence.passes.analysis import Analysis
from pointsure.evidence.passes.motion import moves_at
from pointsure.evidence.passes.record import PassesRecord
from pointsure.evidence.passes.sources import Offer, Passes
from pointsure.evidence.passes.step import find_passes
from pointsure.evidence.passes.windows import nearest_window
from pointsure.formats.source import Source
from pointsure.stats.metrics import LEVEL
from pointsure.surfaces.budget import Term

_STRETCHES = 8
"""Neighbouring frames of a walk err alike, so its halves are every other one of so many parts."""
_LOOKS_IN_WALK = 3.0
"""Each frame is placed from the last, so a whole walk tells its level as so many passes would."""
_PROBES = 300


class Points(NamedTuple):
    xyz_m: Floats
    """Mended, and about the origin."""
    windows: Rows
    """-1 for a point that is in no pass."""


@dataclass(frozen=True, eq=False)
class Mender:
    """It is small, and can be sent to a worker."""

    origin_m: Floats
    passes: Passes | None = None
    matrices: Floats | None = None

    def points(self, xyz_m: Floats, fields: Fields) -> Points:
        local_m = xyz_m - self.origin_m
        if self.passes is None or self.matrices is None:
            return Points(local_m, np.full(len(xyz_m), -1, np.int32))
        positions = self.passes.locate(fields)
        local_m += moves_at(self.matrices, local_m, positions)
        return Points(local_m, nearest_window(positions))


class DriftError(NamedTuple):
    """What the passes leave in doubt of one surface."""

    draws_m: Floats
    """(trials, 3): errors of its plane, as a height at its centre and two slopes."""
    seams_m: float
    """How far the errors of its parts differ, as a root mean square."""
    clash_m: float
    bounded: bool


@dataclass(frozen=True, eq=False)
class MendedScan:
    source: Source
    offer: Offer
    analysis: Analysis
    mender: Mender
    rounding_m: float
    """The step between its heights. It is that of the file's grid, if it has one."""

    @classmethod
    def of(cls, cloud: TiledCloud, offer: Offer) -> Self:
        analysis = find_passes(cloud.source, replace(offer, mends=True), count=cloud.point_count)
        some_m = cloud.source.chunk(0, ()).xyz_m[:50_000]
        steps_m = np.diff(np.unique(some_m[:, 2].round(7)))
        mender = Mender(np.median(some_m, axis=0).round())
        if model := analysis.model:
            mender = Mender(model.origin_m, model.passes, model.matrices)
        return cls(cloud.source, offer, analysis, mender, steps_m.min() if len(steps_m) else 0.0)

    @property
    def record(self) -> PassesRecord:
        return self.analysis.record

    @property
    def clashes(self) -> bool:
        return self.record.contradicts or self.source.template._history.contradicted

    def place(self, xyz_m: Floats) -> list[float]:
        """From about the origin, to the scan's own coordinates."""
        return (
            ((xyz_m + self.mender.origin_m) / self.source.template.metres_per_unit)
            .round(4)
            .tolist()
        )

    def chunks(self) -> Iterator[Points]:
        """Yield each point that takes part, once and in input order."""
        names = self.analysis.model.fields if self.analysis.model else []
        read, used = (
            self.source.distinct_chunks(CHUNK_POINTS, [*names, WITHHELD]),
            Selection(skip=WITHHELD),
        )
        chunks = (each.select(used.rows(each.fields)) for each in read)
        return map_ahead(
            lambda each: self.mender.points(each.xyz_m, each.fields), filter(len, chunks)
        )

    @property
    def in_second_half(self) -> Mask:
        """For each window, and then for none. The two halves of the passes check each other."""
        if not (passes := self.mender.passes) or self.record.are_copies:
            return np.zeros(len(passes.windows) + 1 if passes else 1, bool)
        numbers, count = passes.windows.pass_of, self.record.count
        return np.append(numbers * min(_STRETCHES, count) // count % 2 == 1, False)

    def error_of(self, xyz_m: Floats, windows: Rows, normal: Floats, along_m: Floats) -> DriftError:
        """For places on one surface, which lie at (n, 2) ``along_m`` from its centre."""
        drift, rows = self.analysis.drift, np.flatnonzero(windows >= 0)
        if drift is None or len(rows) < 3:
            return DriftError(np.zeros((1, 3)), 0.0, 0.0, self.offer.asked == "none")
        model, some = drift.model, rows[:: len(rows) // _PROBES + 1]
        maps = (normal @ drift.error_maps)[:, windows[some]]
        errors_m = np.einsum("tni,ni->tn", maps, np.c_[xyz_m[some], np.ones(len(some))])
        design = np.c_[np.ones(len(some)), along_m[some]]
        draws_m = np.linalg.lstsq(design, errors_m.T)[0].T
        return DriftError(
            draws_m=draws_m,
            seams_m=math.sqrt(np.mean((errors_m - draws_m @ design.T) ** 2)),
            clash_m=math.sqrt(np.mean(model.clash_m[windows[rows]] ** 2)),
            bounded=bool(model.shown[windows[rows]].sum() >= LEVEL * len(windows))
            and not self.record.are_copies,
        )

    def level_error(self) -> Term:
        """Passes that disagree on the level cannot be right about it on average either."""
        drift = self.analysis.drift
        if drift is None:
            return Term(0.0)
        passes, points = drift.passes, drift.solution.bodies.points * drift.model.shown
        shares, turns = points / points.sum(), drift.solution.twists[:, 3:5]
        looks = 1 / float(np.sum(np.bincount(passes.windows.pass_of, shares) ** 2))
        if passes.are_frames or self.record.count > 2 * _STRETCHES:
            looks = min(looks, _LOOKS_IN_WALK)
        spare = max(looks - 1, 1.0)
        return Term(float(shares @ ((turns - shares @ turns) ** 2).mean(1)) / spare, 2 * spare)
