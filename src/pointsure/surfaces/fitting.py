"""The plane of a surface, and how far it may be off."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.geometry.groups import group_sums
from pointsure.geometry.vectors import unit
from pointsure.stats.metrics import MAD_TO_SIGMA
from pointsure.surfaces.budget import Term
from pointsure.surfaces.drift import DriftError
from pointsure.surfaces.grids import SUM
from pointsure.surfaces.panels import Panel
from pointsure.surfaces.relief import Relief, blocks

LEAST_CELLS = 12

_CELL_M = 0.2
_PARTS, _FREEDOM = 3, 5
"""It is cut into so many parts each way, and each is left out in turn. The slopes rest mostly on
the outer ones, so nine parts give fewer than eight degrees of freedom."""
_OUTLYING, _ROUNDS = 4.685, 5
"""Tukey's limit, in standard errors."""


@dataclass(frozen=True, eq=False)
class Plane:
    """Its three numbers are a height at the panel's centre, and the slopes along its axes."""

    panel: Panel
    numbers: Floats
    noise: Floats
    """Their covariance, if the points' errors were independent."""
    scatter: Floats
    """The same, from how the parts of the surface differ. It holds shared noise and unevenness."""
    ambiguity: Floats
    """How much they change if outlying parts, such as a board, count as much as the rest."""
    hidden_m: float
    """An error that may be the same all over, or change from one end to the other."""
    drift: DriftError

    @classmethod
    def of(cls, relief: Relief, hidden_m: float, drift: DriftError) -> Self | None:
        """Each part counts by its area, as far as its noise allows. None if too little is left."""
        cells = max(round(_CELL_M / relief.cell_m), 1)
        sums = blocks(relief.sums[..., : SUM + 1], cells)
        filled = sums[..., 0] > 0
        along_m = relief.panel.corner_m + (np.argwhere(filled) + 0.5) * cells * relief.cell_m
        design, (counts, totals_m) = np.c_[np.ones(len(along_m)), along_m], sums[filled].T
        if len(design) < LEAST_CELLS or np.linalg.matrix_rank(design) < 3:
            return None
        heights_m, noise_m2 = totals_m / counts, relief.noise_m**2 / counts
        weights = 1 / noise_m2
        for round_ in range(_ROUNDS):
            misses_m = heights_m - design @ _solve(design, weights, heights_m)
            uneven_m2 = max(np.median(MAD_TO_SIGMA**2 * misses_m**2 - noise_m2), 0)
            plain = 1 / (noise_m2 + uneven_m2)
            weights = plain * (1 - misses_m**2 * plain / _OUTLYING**2).clip(1e-3) ** (
                2 * bool(round_)
            )
        numbers, even = (_solve(design, each, heights_m) for each in (weights, plain))
        inverse = np.linalg.inv((design.T * plain) @ design)
        return cls(
            panel=relief.panel,
            numbers=numbers,
            noise=inverse @ (design.T * plain**2 * noise_m2) @ design @ inverse,
            scatter=_between_parts(design, plain, heights_m - design @ even),
            ambiguity=even - numbers,
            hidden_m=hidden_m,
            drift=drift,
        )

    @property
    def normal(self) -> Floats:
        return unit(np.r_[-self.numbers[1:], 1] @ self.panel.axes)

    @property
    def centre_m(self) -> Floats:
        return self.panel.centre_m + self.numbers[0] * self.panel.normal

    def heights_m(self, along_m: Floats) -> Floats:
        return self.numbers[0] + along_m @ self.numbers[1:]

    def terms(self, weights: Floats) -> list[Term]:
        """The errors of a weighted sum of its numbers, but for the draws of drift."""
        noise, scatter = (float(weights @ each @ weights) for each in (self.noise, self.scatter))
        levers = np.r_[1, 2 / self.panel.size_m] * weights
        return [
            Term(noise),
            Term(max(scatter - noise, 0), _FREEDOM),
            Term(float(weights @ self.ambiguity) ** 2),
            Term((self.hidden_m**2 + self.drift.clash_m**2) * float(levers @ levers)),
        ]


def _solve(design: Floats, weights: Floats, heights_m: Floats) -> Floats:
    weighted = design.T * weights
    return np.linalg.solve(weighted @ design, weighted @ heights_m).astype(float)


def _between_parts(design: Floats, weights: Floats, misses_m: Floats) -> Floats:
    """Each part's pull on the fit understates its error, and leaving it out overstates it."""
    parts, count = _parts(design[:, 1:]), _PARTS**2
    weighted = design * weights[:, None]
    pulls = group_sums(parts, weighted * misses_m[:, None], count)[:, :, None]
    own = group_sums(parts, weighted[:, :, None] * design[:, None], count)
    whole = own.sum(0)
    moves = (np.linalg.solve(whole, pulls) + np.linalg.solve(1.001 * whole - own, pulls))[
        ..., 0
    ] / 2
    return moves.T @ moves


def _parts(along_m: Floats) -> Rows:
    """Cut the cells into strips of equal size, and each of those across."""
    parts = np.empty(len(along_m), np.int32)
    for number, strip in enumerate(np.array_split(np.lexsort(along_m.T[::-1]), _PARTS)):
        order = strip[np.argsort(along_m[strip, 1], kind="stable")]
        parts[order] = number * _PARTS + np.arange(len(order)) * _PARTS // len(order)
    return parts
