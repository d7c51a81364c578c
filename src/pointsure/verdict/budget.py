"""Adding up the parts of each point's error.

A *route* is one way to add them: a scatter, the drift between passes, and at most one motion of
the site. Any route may show a point to be outside the tolerance. Only a route that bounds every
part may show it to be inside, and never further than the best estimate allows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Mask, Singles
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.accuracies import INCLUDED, Accuracy, ErrorPart
from pointsure.verdict.findings import (
    ALL_WAYS,
    HEIGHT,
    ErrorFinding,
    Offset,
    Reading,
    Readings,
    Scatter,
    Suspicion,
    Values,
)
from pointsure.verdict.tails import Exact, Load

Kind = TypeVar("Kind", Scatter, Offset, Suspicion)


@dataclass(frozen=True, eq=False)
class Cover:
    """What the findings leave open, at one accuracy."""

    open_ways: dict[ErrorPart, NDArray[np.uint8]]
    """For each part, the directions in which nothing bounds it."""
    suspect: Mask

    @property
    def controlled(self) -> Mask:
        return ~self.suspect & (reduce(np.bitwise_or, self.open_ways.values()) == 0)


@dataclass(frozen=True, eq=False)
class Budget:
    """What all the findings say of some points, at one accuracy."""

    chances: Readings[Singles]
    """Of being within the tolerance. The best is NaN where no part of the error is shown."""
    cover: Cover
    blame: dict[str, float]
    """For each source, how many points it shows to be outside."""


class _Route(NamedTuple):
    scatter: Scatter | None
    """None for a motion taken by itself, which is a floor on the error."""
    motion: Offset | None
    drift: tuple[Offset, ...]
    vertical: bool

    @property
    def findings(self) -> list[Scatter | Offset]:
        return [each for each in (self.scatter, self.motion, *self.drift) if each]


class Ledger:
    """The findings on ``count`` points. A route that several accuracies share is worked out once.

    ``tolerance_mm`` is one number, or one for each point.
    """

    def __init__(self, findings: Iterable[ErrorFinding], count: int, tolerance_mm: Values) -> None:
        self._findings = sorted(findings, key=lambda each: (each.source, sorted(each.parts)))
        self._count, self._tolerance_mm = count, tolerance_mm
        self._chances: dict[tuple[_Route, Reading], Singles] = {}
        self._splits: dict[tuple[tuple[Offset, ...], bool, bool], _Split] = {}

    def cover(self, accuracy: Accuracy) -> Cover:
        """What is left unbounded. It follows from what the findings bound, and is never listed."""
        measured, needed = self._measured(accuracy), _needed_ways(accuracy)
        open_ways = {part: np.full(self._count, needed, np.uint8) for part in INCLUDED[accuracy]}
        scatters = self._widest(Scatter, accuracy)
        speaking = [self._speaks(each, measured) & (each.trust >= 1) for each in scatters]
        for scatter, speaks in zip(scatters, speaking, strict=True):
            for part in open_ways.keys() & scatter.bounds.keys():
                open_ways[part] &= ~(speaks * np.uint8(scatter.bounds[part]))
        for offset in self._widest(Offset, accuracy):
            for part in open_ways.keys() & offset.bounds.keys():
                # An offset has no size for the local error. It can only confirm a scatter's.
                sized = reduce(np.logical_or, speaking, np.False_) if part == "local" else np.True_
                open_ways[part] &= ~(sized * np.uint8(offset.bounds[part]))
        suspect = np.zeros(self._count, bool)
        for each in self._widest(Suspicion, accuracy):
            suspect |= self._suspected_mm(each, accuracy, measured).most > self._tolerance_mm
        return Cover(open_ways, suspect)

    def add_up(self, accuracy: Accuracy) -> Budget:
        """The least, the best and the most chance that each point is within the tolerance."""
        routes, measured = self._routes(accuracy), self._measured(accuracy)
        leaders, needed = self._leaders(accuracy), _needed_ways(accuracy)
        least, most, blame = self._filled(0), self._filled(1), dict[str, float]()
        for route in routes:
            speaks = self._speaks(route.scatter, measured)
            if not speaks.any():
                continue
            at_best = np.where(speaks, self._chance(route, "least"), np.float32(1))
            if not route.scatter:  # Noise may bring a point back, but at most half of the time.
                at_best = (1 + at_best) / 2
            most = np.minimum(most, at_best)
            if len(sources := {each.source for each in route[:2] if each}) == 1:
                blame[sources.pop()] = float(np.sum(1 - at_best, dtype=float))
            bounded = speaks
            for part in INCLUDED[accuracy]:
                seen = reduce(np.bitwise_or, (f.bounds.get(part, 0) for f in route.findings))
                bounded = bounded & ((seen & needed) == needed)
            if route.scatter and bounded.any():
                least = np.maximum(
                    least, self._chance(route, "most") * route.scatter.trust * bounded
                )

        best = self._filled(np.nan)
        for route in routes:
            if (leads := leaders.get(route.scatter)) is not None and leads.any():
                best = np.fmin(best, np.where(leads, self._chance(route, "best"), np.nan))
        for route in (each for each in routes if not each.scatter):
            parts = route.findings[0].parts
            added = [leads for scatter, leads in leaders.items() if not scatter.parts & parts]
            alone = np.where(np.any(added, axis=0), 1, self._chance(route, "best"))
            # A motion says that a stray is outside, but never that it is inside.
            best = np.where(alone < 0.5, np.fmin(best, alone), np.minimum(best, alone))

        for each in self._widest(Suspicion, accuracy):
            sizes_mm = self._suspected_mm(each, accuracy, measured)
            surely, likely, perhaps = (
                (size_mm > self._tolerance_mm) * np.float32(chance)
                for size_mm, chance in zip(sizes_mm, each.chances, strict=True)
            )
            least, best, most = least * (1 - perhaps), best * (1 - likely), most * (1 - surely)
            blame[each.source] = blame.get(each.source, 0) + float(np.sum(surely, dtype=float))
        best = np.where(self.void(accuracy), np.nan, np.minimum(best, most))
        least = np.minimum(least, np.nan_to_num(best))
        chances = Readings(*(each.astype(np.float32) for each in (least, best, most)))
        return Budget(chances, self.cover(accuracy), blame)

    def bounds_mm(self, accuracy: Accuracy) -> tuple[Singles, Singles]:
        """Each point's 95% bound, and its own error where that was measured. Else they are NaN.

        A measured point keeps the bound of its kind, unless its own error is larger.
        """
        routes, measured = self._routes(accuracy), self._measured(accuracy)
        leaders = self._leaders(accuracy, random_only=True)
        bound_mm, own_mm, further_mm = self._filled(np.nan), self._filled(np.nan), self._filled(0)
        floor_mm = self._filled(0)
        for route in routes:
            if route.scatter is None:
                further_mm = np.fmax(further_mm, self._bound_mm(route, "best"))
            elif isinstance(route.scatter.tail, Exact):
                own_mm = np.fmax(own_mm, self._bound_mm(route, "best"))
            else:
                if (leads := leaders[route.scatter]).any():
                    own = np.where(leads, self._bound_mm(route, "best"), np.nan)
                    bound_mm = np.fmax(bound_mm, own)
                if (follows := ~leads & ~measured).any():
                    floor_mm = np.fmax(floor_mm, follows * self._bound_mm(route, "least"))
        bound_mm = np.maximum(bound_mm, floor_mm)
        for each in self._widest(Suspicion, accuracy):
            size_mm = self._suspected_mm(each, accuracy, measured).best
            further_mm = np.maximum(further_mm, np.where(each.chances.best > 1 - LEVEL, size_mm, 0))
        own_mm = np.maximum(own_mm, further_mm)
        bound_mm = np.fmax(np.maximum(bound_mm, further_mm), own_mm)
        bound_mm[self.void(accuracy)] = np.nan
        return bound_mm.astype(np.float32), own_mm.astype(np.float32)

    def void(self, accuracy: Accuracy) -> Mask:
        """The points of which no estimate says anything."""
        found = np.zeros(self._count, bool)
        for each in self._widest(Suspicion, accuracy):
            if each.voids_estimates:
                found |= self._suspected_mm(each, accuracy, self._measured(accuracy)).most > 0
        return found

    @cached_property
    def normals(self) -> Singles:
        """Each point's normal, from the strongest scatter that knows it, or NaN."""
        normals = np.full((self._count, 3), np.nan, np.float32)
        scatters = [each for each in self._findings if isinstance(each, Scatter)]
        for each in sorted(scatters, key=lambda each: -each.tail.rank):
            if each.normals is not None:
                np.copyto(normals, each.normals, where=~np.isnan(each.normals))
        return normals

    def _widest(self, kind: type[Kind], accuracy: Accuracy) -> list[Kind]:
        """From each source, the findings that hold the most of the accuracy's parts."""
        fitting = [
            f for f in self._findings if isinstance(f, kind) and f.parts <= INCLUDED[accuracy]
        ]
        return [
            each
            for each in fitting
            if not any(
                other.source == each.source and other.parts > each.parts for other in fitting
            )
        ]

    def _routes(self, accuracy: Accuracy) -> list[_Route]:
        offsets, vertical = self._widest(Offset, accuracy), accuracy == "vertical"
        drift = tuple(each for each in offsets if each.between_passes)
        motions = [each for each in offsets if not each.between_passes]
        scatters = self._widest(Scatter, accuracy)
        rivals: Sequence[Offset | None] = motions or [None]
        routes = [_Route(*pair, drift, vertical) for pair in product(scatters, rivals)]
        # A scatter's own evidence has seen its motion already, and in more detail.
        alone = [m for m in motions if all(m.source != scatter.source for scatter in scatters)]
        return routes + [_Route(None, motion, (), vertical) for motion in alone]

    def _measured(self, accuracy: Accuracy) -> Mask:
        own = (each for each in self._widest(Scatter, accuracy) if each.replaces_estimates)
        none = np.zeros(self._count, bool)
        return reduce(np.logical_or, (~np.isnan(each.sizes_mm.best) for each in own), none)

    def _leaders(self, accuracy: Accuracy, random_only: bool = False) -> dict[Any, Mask]:
        """For each scatter, the points whose best estimate it gives."""
        scatters = self._widest(Scatter, accuracy)
        scatters = [s for s in scatters if not (random_only and isinstance(s.tail, Exact))]
        ranks = [np.where(np.isnan(s.sizes_mm.best), np.inf, s.tail.rank) for s in scatters]
        lowest = np.min(ranks, axis=0, initial=np.inf)
        return {s: lowest == s.tail.rank for s in scatters}

    def _speaks(self, scatter: Scatter | None, measured: Mask) -> Mask:
        if scatter is None:
            return np.ones(self._count, bool)
        speaks = ~np.isnan(scatter.sizes_mm.best)
        return speaks if isinstance(scatter.tail, Exact) else speaks & ~measured

    def _suspected_mm(
        self, suspicion: Suspicion, accuracy: Accuracy, measured: Mask
    ) -> Readings[Singles]:
        sizes_mm = suspicion.heights_mm if accuracy == "vertical" else suspicion.sizes_mm
        spared = measured & suspicion.spares_measured
        return Readings(*(np.where(spared, np.float32(0), size_mm) for size_mm in sizes_mm))

    def _chance(self, route: _Route, reading: Reading) -> Singles:
        if (route, reading) not in self._chances:
            tail = route.scatter.tail if route.scatter else Exact()
            size_mm, load = self._terms(route, reading)
            chance = tail.chance(np.nan_to_num(size_mm), load, self._tolerance_mm)
            self._chances[route, reading] = np.full(self._count, chance, np.float32)
        return self._chances[route, reading]

    def _bound_mm(self, route: _Route, reading: Reading) -> Singles:
        tail = route.scatter.tail if route.scatter else Exact()
        return np.broadcast_to(tail.bound_mm(*self._terms(route, reading)), self._count)

    def _terms(self, route: _Route, reading: Reading) -> tuple[Values, Load]:
        """The size of the route's scatter, and what its offsets add to that."""
        scatter = route.scatter
        size_mm = getattr(scatter.sizes_mm, reading) if scatter else np.float32(0)
        # Noise may run in any direction, but a distance across a wall is no height.
        if route.vertical and scatter and (reading == "least" or isinstance(scatter.tail, Exact)):
            unknown = 0.0 if reading == "least" else 1.0
            size_mm = size_mm * np.nan_to_num(abs(self.normals[:, 2]), nan=unknown)
        offsets = [*filter(None, [route.motion]), *route.drift]
        new = tuple(each for each in offsets if not _holds(scatter, each, reading))
        # A measurement knows where each pass truly lies, so drift from their middle is only doubt.
        # Along the surface, a pass may be twice that far off, if the other is right.
        measured = route.drift if scatter and "drift" in scatter.parts else ()
        held = tuple(each for each in offsets if each not in new + measured)

        across_mm, along_mm, *_ = self._split(new, reading == "least", route.vertical)
        if scatter and scatter.new_drift is not None and reading != "least":
            motion = self._split(tuple(filter(None, [route.motion])), False, route.vertical)
            across_mm = motion.across_mm + scatter.new_drift * (across_mm - motion.across_mm)
        if held:
            *_, beside_mm, unknown_mm = self._split(held, reading == "least", route.vertical)
            if reading != "most":  # With no normal, as much as may be lies in the scatter.
                unknown_mm = np.sqrt(np.maximum(unknown_mm**2 - np.nan_to_num(size_mm) ** 2, 0))
            if route.vertical and reading != "least":  # Both are heights, so they add in full.
                size_mm, beside_mm = size_mm + beside_mm, 0.0
            along_mm = np.sqrt(along_mm**2 + beside_mm**2 + unknown_mm**2)

        if reading == "most":
            split = self._split(measured, False, route.vertical)
            along_mm = along_mm + 2 * (split.unmeasured_mm + split.unknown_mm)

        spread_mm2: Values = 0.0
        for each in new + held:
            lean = self._lean if each in held else 1.0
            spread_mm = _length(getattr(each.spread_mm, reading), lean, route.vertical, reading)
            spread_mm2 = spread_mm2 + spread_mm**2
            if reading == "most":
                doubt_mm = _length(each.doubt_mm, lean, route.vertical, reading)
                if each in held:
                    along_mm = along_mm + doubt_mm
                else:
                    across_mm = across_mm + doubt_mm
        return size_mm, Load(across_mm, along_mm, spread_mm2**0.5)

    @cached_property
    def _lean(self) -> Singles:
        """The share of a height that runs along each point's surface, and so is not measured."""
        return np.nan_to_num(np.sqrt((1 - self.normals[:, 2] ** 2).clip(0)), nan=1.0)

    def _split(self, offsets: tuple[Offset, ...], least: bool, vertical: bool) -> "_Split":
        if (key := (offsets, least, vertical)) not in self._splits:
            vectors_mm = np.asarray(sum(o.least_mm if least else o.best_mm for o in offsets))
            moves = vectors_mm.any()
            self._splits[key] = _Split.of(vectors_mm, self.normals, vertical) if moves else _Split()
        return self._splits[key]

    def _filled(self, value: float) -> Singles:
        return np.full(self._count, value, np.float32)


class _Split(NamedTuple):
    """An offset, as it adds to a scatter that lacks it, and to one that has measured it."""

    across_mm: Values = 0.0
    """All of it, where the normal is not known."""
    along_mm: Values = 0.0
    unmeasured_mm: Values = 0.0
    """What a distance across the surface does not hold."""
    unknown_mm: Values = 0.0
    """Its length where the normal is not known, and else 0."""

    @classmethod
    def of(cls, vectors_mm: Singles, normals: Singles, vertical: bool) -> "_Split":
        across_mm = np.einsum("ij,ij->i", vectors_mm, normals)
        unknown = np.isnan(across_mm)
        if vertical:
            height_mm = vectors_mm[:, 2]
            unmeasured_mm = np.nan_to_num(abs(height_mm - across_mm * normals[:, 2]))
            return cls(abs(height_mm), 0.0, unmeasured_mm, abs(height_mm) * unknown)
        length_mm = np.sqrt(np.einsum("ij,ij->i", vectors_mm, vectors_mm))
        across_mm = np.fmin(abs(across_mm), length_mm)
        along_mm = np.sqrt(length_mm**2 - across_mm**2)
        return cls(across_mm, along_mm, along_mm, length_mm * unknown)


def _needed_ways(accuracy: Accuracy) -> int:
    return HEIGHT if accuracy == "vertical" else ALL_WAYS


def _holds(scatter: Scatter | None, offset: Offset, reading: Reading) -> bool:
    """Whether the offset across the surface is in the scatter already. In doubt, be cautious."""
    if scatter is None:
        return False
    if reading == "least":
        return scatter.learned or bool(offset.parts & scatter.parts)
    return offset.parts <= scatter.parts


def _length(sizes_mm: tuple[Values, Values], lean: Values, vertical: bool, reading: str) -> Values:
    """One size, from those in plan and in height."""
    plan_mm, height_mm = sizes_mm
    if np.any(height_mm):
        height_mm = height_mm * lean
    if vertical:
        return height_mm
    return np.maximum(plan_mm, height_mm) if reading == "least" else np.hypot(plan_mm, height_mm)
