"""What a cloud's result fields add up to, for all its points and for each class."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pointsure.core.classes import ClassField
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.tally import Tally
from pointsure.stats.distribution import Distribution, Statistics
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.loa import LEVELS, level_of

TALLIED = (
    *("c2c_mm", "distance_mm", "measured_error_mm"),
    *("error_mm", "error_p95_mm", "applicable", "within_tolerance"),
)
RESULT_FIELDS = (
    *TALLIED,
    *("controlled", "unmatched", "loa", "fold", "residual_mm", "abs_error_mm"),
)

_MAX_CLASSES = 256
_STAND_INS = (np.arange(2000) + 0.5) / 2000


class Calibration(Protocol):
    def percentile_mm(self, bounds_mm: NDArray[np.float32]) -> float:
        """The 95th percentile of the errors of points that have these bounds."""


@dataclass(frozen=True)
class Level:
    """The Level of Accuracy of some points."""

    points: int
    p95_mm: float
    """Their 95th percentile. An estimate has none without its model."""
    loa: int | None
    shares: dict[int, float]
    """The share in each band: by their own errors if they were measured, else by the bound."""
    within_share: float


@dataclass(frozen=True)
class Figures:
    points: int
    measured: Statistics | None
    error: Statistics | None
    bound: Statistics | None
    """Of ``error_mm`` and ``error_p95_mm``, at all the points."""
    measured_level: Level | None
    estimated_level: Level | None
    """Of the applicable points that have no measurement."""
    loa_shares: dict[int, float]
    """Of the field ``loa``, at all the points."""


@dataclass(frozen=True)
class Classes:
    field: str
    figures: dict[int, Figures]


class _Group(Tally):
    summed = ("sizes", "_bands", "_within", "_judged")

    def __init__(self) -> None:
        self.sizes, self._bands, self._within = Distribution(), np.zeros(LEVELS[0] + 1), 0.0
        self._judged = 0

    def add(self, values_mm: NDArray[np.float32], within: NDArray[np.float32] | None) -> None:
        self.sizes.add(values_mm)
        levels = level_of(abs(values_mm[~np.isnan(values_mm)]))
        self._bands += np.bincount(levels, minlength=len(self._bands))
        if within is not None:
            self._within += np.nansum(within, dtype=float)
            self._judged += int(np.count_nonzero(~np.isnan(within)))

    def shares(self) -> dict[int, float]:
        points = self.sizes.points
        return {level: float(self._bands[level] / points) for level in LEVELS} if points else {}

    def level(self, p95_mm: float, loa: int | None) -> Level:
        within = float(self._within / self._judged) if self._judged else np.nan
        return Level(self.sizes.points, p95_mm, loa, self.shares(), within)


class ErrorTally(Tally):
    """Takes any of the fields ``TALLIED``, chunk by chunk."""

    summed = ("_points", "_error", "_distance", "_measured", "_estimated", "_bound")

    def __init__(self) -> None:
        self._points, self._error, self._distance = 0, Distribution(), Distribution()
        self._measured, self._estimated, self._bound = _Group(), _Group(), _Group()

    def add(self, fields: Fields) -> None:
        def within(rows: NDArray[np.bool_]) -> NDArray[np.float32] | None:
            return fields["within_tolerance"][rows] if "within_tolerance" in fields else None

        size = len(next(iter(fields.values())))
        self._points += size
        measured = np.isfinite(fields["c2c_mm"]) if "c2c_mm" in fields else np.zeros(size, bool)
        if measured.any():
            distance_mm = fields.get("distance_mm", fields["c2c_mm"])[measured]
            own_mm = fields.get("measured_error_mm", fields["c2c_mm"])[measured]
            self._distance.add(distance_mm)
            self._measured.add(np.where(np.isnan(own_mm), distance_mm, own_mm), within(measured))
        if "error_p95_mm" in fields:
            rows = ~measured & (fields.get("applicable", 0) != 0)  # A floor gives no level.
            self._estimated.add(fields["error_p95_mm"][rows], within(rows))
            self._bound.add(fields["error_p95_mm"], None)
            self._error.add(fields.get("error_mm", ()))

    def figures(self, calibration: Calibration | None = None) -> Figures:
        measured, error = self._distance.statistics(), self._error.statistics()
        levels = self._measured_level(), self._estimated_level(calibration)
        bound, shares = self._bound.sizes.statistics(), self._bound.shares() if error else {}
        return Figures(self._points, measured, error, bound, *levels, shares)

    def _measured_level(self) -> Level | None:
        if (measured := self._measured.sizes.statistics()) is None:
            return None
        # The counts in the bands are exact, and the percentile is only close.
        reached = np.cumsum(list(self._measured.shares().values())) >= LEVEL - 1e-12
        return self._measured.level(measured.p95_mm, LEVELS[reached.argmax()])

    def _estimated_level(self, calibration: Calibration | None) -> Level | None:
        if not self._estimated.sizes.points:
            return None
        if calibration is None:
            return self._estimated.level(np.nan, None)
        bounds_mm = np.array(self._estimated.sizes.percentiles(_STAND_INS), np.float32)
        p95_mm = calibration.percentile_mm(bounds_mm)
        return self._estimated.level(p95_mm, int(level_of(p95_mm)))


class ClassTally(Tally):
    """A tally for each class. ``class_field`` is the user's choice of field, if there is one."""

    summed = ("source", "_tallies", "_too_many")

    def __init__(self, template: Cloud, class_field: str | None = None) -> None:
        self.source = ClassField(template, class_field)
        self._tallies: dict[int, ErrorTally] = {}
        self._too_many = False
        """Then the field holds numbers of objects, or scores."""

    @property
    def field(self) -> str | None:
        """The field that holds the classes, if it has proved to hold any."""
        return None if self._too_many or len(self._tallies) > _MAX_CLASSES else self.source.name

    def add(self, chunk: Cloud, fields: Fields) -> None:
        if self.field is None:
            return
        codes = self.source.codes(chunk)
        found = np.unique(codes[np.isfinite(codes)])
        self._too_many |= bool((found % 1).any()) or len(found) > _MAX_CLASSES
        for code in map(int, found) if self.field else ():
            rows = (
                np.flatnonzero(codes == code)
                if len(found) > 1 or codes.dtype.kind == "f"
                else slice(None)
            )
            own = {name: fields[name][rows] for name in TALLIED if name in fields}
            self._tallies.setdefault(code, ErrorTally()).add(own)

    def classes(self, calibration: Calibration | None = None) -> Classes | None:
        """None unless there are several."""
        if self.field is None or len(self._tallies) < 2:
            return None
        tallies = sorted(self._tallies.items())
        return Classes(self.field, {code: tally.figures(calibration) for code, tally in tallies})
