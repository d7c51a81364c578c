"""Each point as the end of a ray: once the drift is taken out, with its time and its margin.

A *look* is a station, or a short spell of a walk. A *sighting* is one cell, as one look saw it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.cloud import STATION, Fields
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.probes import XYZ
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.hashing import number_keys, number_pairs
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import coordinate_hash
from pointsure.geometry.spacing import rounded_side_m
from pointsure.geometry.vectors import length

MOST_MOVE_M = 0.5
"""A point that has drifted further takes no part, since its neighbours lie outside any halo."""

_LOOK_S, _FEWEST_LOOKS, _MOST_LOOKS = 0.5, 40, 200_000
"""In half a second a scanner sweeps all round, and a person takes one step."""
_TIMES_IN_LOOK = 20
_CELL_M, _CELL_DOUBTS = 0.1, 4.0
"""A cell is narrower than a person, unless noise and drift would then fill several."""
_MARGIN_DOUBTS, _LEAST_MARGIN_M = 4.0, 0.02
"""A ray and a surface both err, so this is about three standard errors of their gap."""
_RAYS_IN_SIGHTING, _RAYS_IN_CELL = 16, 48
_SEED = 2


class Rays(NamedTuple):
    """Places are about the model's origin."""

    starts_m: Floats
    ends_m: Floats
    looks: Rows
    doubts_m: Floats
    """The standard error of the end, from its noise and the drift that no move explains."""
    margins_m: Floats
    """How far behind a surface it must end, to have passed through."""
    weights: Floats
    """How many rays it stands for."""

    def select(self, rows: Mask | Integers | Rows) -> "Rays":
        return Rays._make(each[rows] for each in self)


@dataclass(frozen=True, eq=False)
class Sights:
    """It is small, and can be sent to a worker."""

    model: PassModel
    cell_m: float
    doubt_m: float
    move_m: float
    """The typical doubt of a point, and the largest move that is made."""
    first_s: float = 0.0
    look_s: float = 0.0
    slack: int = 0
    """1 if a sweep may be cut between two looks, so that they must be taken together."""
    walks: bool = False
    """False for stations, between which any time may have passed."""

    @classmethod
    def of(cls, model: PassModel, probes: Fields) -> Self | None:
        """Take an even sample, with what ``measure_passes`` found. None if it shows no noise."""
        doubts_m = _doubts_m(probes)
        if np.isnan(doubts_m).all():
            return None
        doubt_m = float(np.nanmedian(doubts_m))
        cell_m = max(_CELL_M, rounded_side_m(max(_CELL_DOUBTS * doubt_m, 1e-3)))
        move_m = min(1.5 * float(length(model.moves_m(probes[XYZ], probes)).max()), MOST_MOVE_M)
        if not (model.scanner.path and model.scanner.time_field):
            return cls(model, cell_m, doubt_m, move_m)
        times = np.unique(probes[model.scanner.time_field].astype(float))
        times = times[np.isfinite(times)]
        span_s, step_s = np.ptp(times), np.median(np.diff(times))
        look_s = max(min(_LOOK_S, span_s / _FEWEST_LOOKS), span_s / _MOST_LOOKS, step_s)
        slack = int(_TIMES_IN_LOOK * step_s < look_s)
        return cls(
            model,
            cell_m,
            doubt_m,
            move_m,
            times[0] - step_s / 2,
            look_s,
            slack,
            len(times) > _FEWEST_LOOKS / 2,
        )

    @property
    def cell_halo_m(self) -> float:
        return 1.001 * math.sqrt(3) * self.cell_m

    def cells(self, xyz_m: Floats) -> Rows:
        return number_keys(tilted_keys(xyz_m, self.cell_m))[0]

    def rays(self, xyz_m: Floats, fields: Fields, known: Fields | None = None) -> Rays:
        """Return a ray for each point. Its look is -1 if it can take no part.

        ``known`` is what ``measure_passes`` found for the first rows. The rest are typical.
        """
        model, count = self.model, len(xyz_m)
        starts_m, moves_m = model.scanner.of_points(fields, count), model.moves_m(xyz_m, fields)
        used = np.isfinite(starts_m[:, 0]) & (length(moves_m) <= self.move_m)
        starts_m[~used] = xyz_m[~used]
        doubts_m = np.full(count, self.doubt_m)
        if known:
            own_m = _doubts_m(known)
            doubts_m[: len(own_m)] = np.nan_to_num(own_m, nan=self.doubt_m)
        margins_m = _margins_m(doubts_m)
        if model.passes:
            placed = model.shown & (model.clash_m == 0)
            used &= np.append(placed, False)[model.windows(fields, count)]
            starts_m += model.moves_m(starts_m, fields)
            if known:
                margins_m += np.nan_to_num(model.sigma_m(xyz_m, fields))
        looks = np.where(used, self._looks(fields, count), -1).astype(np.int32)
        ends_m = xyz_m - model.origin_m + moves_m
        return Rays(starts_m - model.origin_m, ends_m, looks, doubts_m, margins_m, np.ones(count))

    def typical(self, rays: Rays) -> Rays:
        """The same rays, as ``rays`` gives them when nothing is known of their noise."""
        doubts_m = np.full(len(rays.looks), self.doubt_m)
        return rays._replace(doubts_m=doubts_m, margins_m=_margins_m(doubts_m))

    def _looks(self, fields: Fields, count: int) -> np.ndarray:
        scanner = self.model.scanner
        if self.look_s and scanner.time_field:
            looks = np.floor((fields[scanner.time_field] - self.first_s) / self.look_s)
            return looks.clip(0, 2 * _MOST_LOOKS)
        return np.searchsorted(sorted(scanner.stations_m), fields.get(STATION, np.zeros(count)))


def draw_rays(sights: Sights, patch: Patch) -> Fields:
    """Keep a few of a tile's rays for each cell, so that their number grows only with the site."""
    xyz_m = patch.xyz_m
    rays, cells = sights.rays(xyz_m, patch.fields, patch.known), sights.cells(xyz_m)
    sightings = number_pairs(cells, rays.looks + 1)[0]
    crowds = np.maximum(
        np.bincount(sightings)[sightings] / _RAYS_IN_SIGHTING,
        np.sqrt(np.bincount(cells) / _RAYS_IN_CELL)[cells],
    ).clip(1)
    kept = (coordinate_hash(xyz_m, _SEED) * crowds < 1) & (rays.looks >= 0)
    kept[patch.size :] = False
    rays = rays._replace(weights=crowds).select(kept)
    return dict(rays._asdict()) | {"box_m": _box_m(rays), "lots": coordinate_hash(xyz_m[kept])}


def stored_rays(fields: Fields) -> Rays:
    return Rays._make(fields[name] for name in Rays._fields)


def _box_m(rays: Rays) -> Floats:
    both_m = np.r_[rays.starts_m, rays.ends_m]
    return np.array([both_m.min(0, initial=np.inf), both_m.max(0, initial=-np.inf)])


def _margins_m(doubts_m: Floats) -> Floats:
    return np.maximum(_MARGIN_DOUBTS * doubts_m, _LEAST_MARGIN_M)


def _doubts_m(found: Fields) -> Floats:
    return np.hypot(found["noise_mm"], found["unexplained_mm"], dtype=float) / 1000
