"""Figures and a verdict for each file, pass and class. A small bad part hides in a good whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.tally import Tally
from pointsure.core.words import percent, percent_range
from pointsure.stats.distribution import Distribution
from pointsure.verdict.accuracies import ACCURACIES, Accuracy
from pointsure.verdict.budget import Budget
from pointsure.verdict.decision import Result, Share, decide

MAX_PARTS = 10_000
"""A field with more values than this numbers objects or scan lines, and not parts."""

_SUMS = (
    *("points", "judged", "measured", "square", "rough", "log_rough", "time", "one_walk"),
    *(f"{accuracy} {name}" for accuracy in ACCURACIES for name in ("least", "most", "sure")),
)
_SIZES = ("c2c_mm", "error_p95_mm")
_ROUGHER = 1.15
"""A model is checked against the whole scan, which hides one part that is so much rougher."""


@dataclass(frozen=True)
class Part:
    kind: str
    name: str
    points: int
    measured: int
    """How many of its points were measured against a reference."""
    rmse_mm: float
    p95_mm: float
    """These two are of the measured points."""
    bound_mm: float
    """The median of its points' 95% bounds."""
    result: Result | None
    """None if its points are not judged."""
    least_share: float
    most_share: float
    """The range in which the share of its judged points within the tolerance lies."""
    min: list[float]
    max: list[float]

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def within(self) -> str:
        """Its share within the tolerance, as text."""
        if self.least_share == 0 < self.most_share < 1:
            return f"at most {percent(self.most_share)}"
        return percent_range(self.least_share, self.most_share)


class PartTally(Tally):
    """Counts the parts of one kind, chunk by chunk."""

    summed = ("_counts", "_too_many")

    def __init__(self, kind: str) -> None:
        self._kind, self._counts, self._too_many = kind, dict[int, _Counts](), False

    def add(self, codes: NDArray[Any], xyz: Floats, columns: Fields) -> None:
        """``columns`` are those of ``part_columns``. A negative code or NaN is in no part."""
        order = np.argsort(codes, kind="stable")
        ordered = codes[order]
        starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
        self._too_many |= bool(np.count_nonzero(ordered[starts] >= 0) > MAX_PARTS)
        for code, rows in zip(ordered[starts].tolist(), np.split(order, starts[1:]), strict=True):
            if code >= 0 and not self._too_many:
                whole = rows[-1] - rows[0] + 1 == len(rows)
                own: Any = slice(rows[0], rows[-1] + 1) if whole else rows
                counts = _Counts(xyz[own], {name: each[own] for name, each in columns.items()})
                self._too_many |= code % 1 != 0
                self._counts[int(code)] = counts + self._counts.get(int(code))

    def parts(
        self, names: Mapping[int, str], accuracy: Accuracy | None
    ) -> list[tuple[int, Part, float]]:
        """Return each part's code, its figures and its judged points, if there are several."""
        if self._too_many or not 1 < len(self._counts) <= MAX_PARTS:
            return []
        sums = np.sum([each.sums for each in self._counts.values()], axis=0)
        totals = dict(zip(_SUMS, sums, strict=True))
        usual = totals["log_rough"] / max(totals["rough"], 1)
        return [
            (code, own.part(self._kind, names.get(code, str(code)), accuracy, usual), own.sums[1])
            for code, own in sorted(self._counts.items())
        ]

    def means(self, name: str) -> Floats:
        """Each part's mean of a column."""
        return np.array(
            [own.sums[_SUMS.index(name)] / own.sums[0] for own in self._counts.values()]
        )


def part_columns(fields: Fields) -> Fields:
    """Return what ``PartTally`` counts of a chunk's fields."""
    columns: Fields = {name: fields[name] for name in _SIZES if name in fields}
    if "c2c_mm" in fields:
        measured = ~np.isnan(fields["c2c_mm"])
        columns |= {"measured": measured, "square": np.where(measured, fields["c2c_mm"], 0) ** 2}
    if "roughness_mm" in fields:
        rough = fields["roughness_mm"] > 0
        columns |= {"rough": rough, "log_rough": np.log(np.where(rough, fields["roughness_mm"], 1))}
    return columns


def chance_columns(
    budgets: Mapping[Accuracy, Budget], judged: NDArray[np.bool_], fields: Fields
) -> Fields:
    """Return what it counts of the chunk's budgets."""
    columns: Fields = {"judged": judged}
    for accuracy, budget in budgets.items():
        least = budget.chances.least * judged
        columns |= {f"{accuracy} least": least, f"{accuracy} most": budget.chances.most * judged}
        if "c2c_mm" in fields:
            columns[f"{accuracy} sure"] = least * ~np.isnan(fields["c2c_mm"])
    return columns


class _Counts:
    def __init__(self, xyz: Floats, columns: Fields) -> None:
        sums = {name: np.sum(columns.get(name, 0), dtype=float) for name in _SUMS}
        self.sums = np.array(list((sums | {"points": len(xyz)}).values()))
        self.sizes = {name: Distribution() for name in _SIZES if name in columns}
        for name, sizes in self.sizes.items():
            sizes.add(columns[name])
        self.box = np.array([[column.min(), column.max()] for column in xyz.T]).T

    def __add__(self, other: "_Counts | None") -> "_Counts":
        if other:
            self.sums = self.sums + other.sums
            for name, sizes in other.sizes.items():
                own = self.sizes.setdefault(name, Distribution())
                own += sizes
            self.box = np.array([np.fmin(self.box, other.box)[0], np.fmax(self.box, other.box)[1]])
        return self

    def part(self, kind: str, name: str, accuracy: Accuracy | None, usual: float) -> Part:
        sums = dict(zip(_SUMS, self.sums.tolist(), strict=True))
        result, least, most = None, np.nan, np.nan
        if accuracy and (judged := sums["judged"]):
            rougher = sums["log_rough"] > sums["rough"] * (usual + np.log(_ROUGHER))
            least = sums[f"{accuracy} {'sure' if rougher else 'least'}"] / judged
            most = sums[f"{accuracy} most"] / judged
            result = decide([Share(least, most)])
        measured = int(sums["measured"])
        rmse_mm = (sums["square"] / measured) ** 0.5 if measured else np.nan
        figures = rmse_mm, self._percentile("c2c_mm", 0.95), self._percentile("error_p95_mm", 0.5)
        box = self.box.round(4).tolist()
        return Part(kind, name, int(sums["points"]), measured, *figures, result, least, most, *box)

    def _percentile(self, name: str, share: float) -> float:
        sizes = self.sizes.get(name)
        return sizes.percentiles([share])[0] if sizes and sizes.points else np.nan
