"""Figures and a verdict for each file, pass and class. A small bad part hides in a good whole."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.rounding import percent, percent_range
from pointsure.acceptance.verdict import Result, Verdict, result_of
from pointsure.core.cloud import Fields
from pointsure.core.tally import Tally

Floats = NDArray[np.float64]

MAX_PARTS = 10_000
"""A field with more values than this numbers objects or scan lines, and not parts."""

_SUMS = ("points", "judged", "measured", "square", "sure", "least", "most", "rough", "log_rough")
_FIRST_BIN, _BINS, _DROPPED_BITS = (127 - 10) * 64, 30 * 64, 17
"""Sizes from 0.001 mm to 1 km are counted in bins that are at most 1.6% wide."""
_ROUGHER = 1.15
_NAMED_PARTS = 5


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

    def parts(self, names: Mapping[int, str], whole: Verdict | None, far_off: int) -> list[Part]:
        """Return nothing unless there are several. ``far_off`` points may be in any of them."""
        if self._too_many or not 1 < len(self._counts) <= MAX_PARTS:
            return []
        *_, rough, log_rough = np.sum([each.sums for each in self._counts.values()], axis=0)
        usual = log_rough / max(rough, 1)
        return [
            counts.part(self._kind, names.get(code, str(code)), whole, far_off, usual)
            for code, counts in sorted(self._counts.items())
        ]


def part_columns(fields: Fields) -> Fields:
    """Return what ``PartTally`` counts, given a chunk's fields with ``VerdictCounts``' chances."""
    columns: Fields = {n: _bins(fields[n]) for n in ("c2c_mm", "error_p95_mm") if n in fields}
    if "c2c_mm" in fields:
        measured = ~np.isnan(fields["c2c_mm"])
        columns |= {"measured": measured, "square": np.where(measured, fields["c2c_mm"], 0) ** 2}
    if "least" in fields:
        judged = ~np.isnan(fields["least"])
        columns |= {"judged": judged} | {
            n: np.where(judged, fields[n], 0) for n in ("least", "most")
        }
        columns["sure"] = columns["least"] * columns.get("measured", False)
        if "floor_over" in fields:
            columns["floor_over"] = fields["floor_over"]
    if "roughness_mm" in fields:
        rough = fields["roughness_mm"] > 0
        columns |= {"rough": rough, "log_rough": np.log(np.where(rough, fields["roughness_mm"], 1))}
    return columns


def with_parts(verdict: Verdict, parts: list[Part], required: Collection[str]) -> Verdict:
    """Name the failing parts on the verdict. Those of a ``required`` kind decide it too."""
    failing = [part for part in parts if part.result == "fail"]
    deciding = [part for part in failing if part.kind in required]
    doubtful = [part for part in parts if part.kind in required and part.result == "undecided"]
    result, sentences = verdict.result, []
    if failing:
        sentences.append(f"Judged alone, {_listed(failing, 'fails', 'fail')}.")
    if deciding and result != "fail":
        result = "fail"
        sentences.append(f"Each {deciding[0].kind} must pass, so the whole fails.")
    elif doubtful and result == "pass":
        result = "undecided"
        named = _listed(doubtful, "is undecided", "are undecided")
        sentences.append(f"Each {doubtful[0].kind} must pass, but {named}.")
    titles = tuple(part.title for part in failing)
    return replace(
        verdict, result=result, reason=" ".join([verdict.reason, *sentences]), failing_parts=titles
    )


def _listed(parts: list[Part], one: str, several: str) -> str:
    """Name the parts that hold the most points over the tolerance. Files come first."""
    parts = sorted(parts, key=lambda p: (p.kind != "file", -p.points * (1 - p.most_share)))
    names = [f"{part.title} ({part.within} within)" for part in parts[:_NAMED_PARTS]]
    names += [f"{len(parts) - _NAMED_PARTS:,} more"] * (len(parts) > _NAMED_PARTS)
    *others, last = names
    return f"{', '.join(others)} and {last} {several}" if others else f"{last} {one}"


class _Counts:
    def __init__(self, xyz: Floats, columns: Fields) -> None:
        sums = {name: np.sum(columns.get(name, 0), dtype=float) for name in _SUMS}
        self.sums = np.array(list((sums | {"points": len(xyz)}).values()))
        self.floor_over = float(np.sum(columns.get("floor_over", 0), dtype=float))
        sizes = (columns.get(name, np.empty(0, int)) for name in ("c2c_mm", "error_p95_mm"))
        self.sizes = np.array([np.bincount(each, minlength=_BINS + 1)[:_BINS] for each in sizes])
        self.box = np.array([[column.min(), column.max()] for column in xyz.T]).T

    def __add__(self, other: "_Counts | None") -> "_Counts":
        if other:
            self.sums, self.sizes = self.sums + other.sums, self.sizes + other.sizes
            self.floor_over += other.floor_over
            self.box = np.array([np.fmin(self.box, other.box)[0], np.fmax(self.box, other.box)[1]])
        return self

    def part(self, kind: str, name: str, whole: Verdict | None, far_off: int, usual: float) -> Part:
        sums = dict(zip(_SUMS, self.sums.tolist(), strict=True))
        result, least, most = None, np.nan, np.nan
        if whole and (judged := sums["judged"]):
            # A model is checked against the whole scan, which hides one part that is noisier.
            rougher = sums["log_rough"] > sums["rough"] * (usual + np.log(_ROUGHER))
            least = max(0 if rougher else sums["least"] - far_off, sums["sure"]) / judged
            most = min(sums["most"], judged - self.floor_over) / judged
            if whole.basis == "check_points" and whole.result != "pass":
                least = sums["sure"] / judged  # Estimates cannot see what the check points did.
            if (whole.least_share, whole.most_share) == (0, 1):
                least = 0.0  # Evidence that says nothing of the whole can pass no part.
            result = result_of(least := min(least, most), most)
        measured = int(sums["measured"])
        rmse_mm = (sums["square"] / measured) ** 0.5 if measured else np.nan
        figures = rmse_mm, _percentile(self.sizes[0], 0.95), _percentile(self.sizes[1], 0.5)
        box = self.box.round(4).tolist()
        return Part(kind, name, int(sums["points"]), measured, *figures, result, least, most, *box)


def _bins(sizes_mm: NDArray[np.float32]) -> NDArray[np.intp]:
    """NaN gets the bin after the last."""
    bits = np.asarray(sizes_mm, np.float32).view(np.int32) >> _DROPPED_BITS
    return np.where(np.isnan(sizes_mm), _BINS, (bits - _FIRST_BIN).clip(0, _BINS - 1))


def _percentile(counts: NDArray[np.int64], share: float) -> float:
    if not counts.any():
        return np.nan
    number = np.searchsorted(counts.cumsum(), share * counts.sum() - 1e-6)
    middle = np.int32((2 * (_FIRST_BIN + number) + 1) << (_DROPPED_BITS - 1))
    return float(middle.view(np.float32)) if number else 0.0
