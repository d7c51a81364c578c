"""How far a whole scan has shifted from the one that a model learned from.

Point by point, a noisy wall passes for the edges and far corners of a clean scan, and a dense scan
passes for the parts near the scanner. Both get bounds that are too low. Only the scan as a whole
gives them away: by the distribution of its roughness, and by the spacing of its points.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Rows, Singles
from pointsure.core.cloud import Fields
from pointsure.evidence.model.bound import BoundCalibration
from pointsure.evidence.model.sample import feature_names
from pointsure.evidence.model.settings import LONGEST_MM, ModelSettings
from pointsure.geometry.features import Recipe, visit_features
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import drawn
from pointsure.stats.distribution import Distribution

_SCALES = (10, 30, 100)
_ROUGHNESS = tuple(f"k{k}_roughness_mm" for k in _SCALES)
_OF_CELLS = "cell_roughness_mm"
_SMOOTHEST_WIDE = 0.1
"""At the widest scale, only this share of the points is sure to show noise rather than shape."""
_HIDDEN = 0.6
"""Near neighbours hide the noise if they show under this share of what is expected of them, both
from the training scan and from the widest scale."""
_TEN_OVER_THIRTY = 0.82
"""With normal noise, the lower quartile of the roughness is this much less in 10 neighbours than in
30. That follows from the chi-squared distributions with 8 and 28 degrees of freedom."""
_TEN_FOLLOWS = 0.93
"""As noise grows, that quartile may follow only this power of the one in 30 neighbours."""
_SHARES = (0.25, 0.5, 0.75, 0.9)
"""Roughness is compared at these quantiles. The upper ones show when only a part is noisier."""
_TAIL_POWER = 1.25
"""A noisier part moves the 95th percentile of the errors further than it moves those quantiles."""
_FLOOR_SHARE = 0.25
"""The floor of the roughness is this share of the bound's."""
_ROUGHEST_MM = 1e6


@dataclass(frozen=True)
class Shift:
    """Each entry is a ratio, which is 1 for a scan like the training scan."""

    noise_ratio: float
    """The roughness of the smoothest surfaces."""
    density_ratio: float
    least_factor: float
    most_factor: float
    """The scan's errors lie between these multiples of what the model estimates."""
    in_lines: bool
    """Its points lie in lines or piles, which look much smoother than their surface is."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """What a model keeps of its training scan, to compare other scans with."""

    noise_mm: float
    """The lower quartile of the roughness."""
    floor_mm: float
    """Roughness far under the errors does not count, such as that of rounded coordinates."""
    radius_mm: float
    """The median radius of a neighbourhood."""
    roughness_mm: NDArray[np.float64]
    """The quantiles of the roughness at the finest scale. Like the radius, they may be NaN."""
    wide_mm: float | None = None
    """The least roughness at the widest scale, which shows the noise even where a point's near
    neighbours all lie in one scan line. Models of format 1, and of the set ``paper``, lack it."""

    @classmethod
    def learn(cls, features: Singles, settings: ModelSettings, floor_mm: float) -> "Baseline":
        scan = surface_fields(features, feature_names(settings))
        noise_mm, radius_mm = (
            _quantiles(scan[_noise_name(scan)])[0],
            _quantiles(scan["radius_mm"])[1],
        )
        fine_mm = np.array(_quantiles(scan[_roughness_names(scan)[0]]))
        widest = scan.get(_widest_name(scan))
        wide_mm = None if widest is None else _quantiles(widest, [_SMOOTHEST_WIDE])[0]
        return cls(noise_mm, _FLOOR_SHARE * floor_mm, radius_mm, fine_mm, wide_mm)

    def shift(self, tiles: Iterable[Fields], calibration: BoundCalibration) -> Shift:
        """Compare a scan, given the ``surface_fields`` and the bounds of all its points.

        If a tile has the field ``measured``, those of its points count only for ``noise_ratio``.
        """
        whole, scan = Distribution(), defaultdict[str, Distribution](Distribution)
        for tile in tiles:
            whole.add(tile[_noise_name(tile)])
            rows = ~tile["measured"] if "measured" in tile else slice(None)
            for name in tile.keys() & {"radius_mm", "error_p95_mm", _OF_CELLS, *_ROUGHNESS}:
                scan[name].add(tile[name][rows])
        level, power = (_TEN_OVER_THIRTY, _TEN_FOLLOWS) if _OF_CELLS in scan else (1, 1)
        floor_mm = level * self.floor_mm
        noise_ratio, smoothest = (
            ((each.percentiles(_SHARES)[0] + floor_mm) / (self.noise_mm + floor_mm)) ** (1 / power)
            for each in (whole, scan[_noise_name(scan)])
        )
        radius_mm = scan["radius_mm"].percentiles([0.5])[0]
        # This is how many times closer together the scan's points are.
        closer = self.radius_mm / radius_mm if self.radius_mm * radius_mm > 0 else 1.0
        rougher = (_roughness_mm(scan, closer) + self.floor_mm) / (
            self.roughness_mm + self.floor_mm
        )
        # At worst, the model has followed none of the change in noise.
        least = np.nanmin([1, smoothest, *rougher])
        wider = self._wide_ratio(scan)
        most = np.nanmax([1, smoothest, *rougher, wider]) ** _TAIL_POWER
        # Density moves a model's bounds, but not the errors. A dense scan's bounds fall by up to
        # its spacing. A sparse scan's walls pass for clutter, so its bounds can rise much faster.
        fall = 1 / calibration.rise(scan["error_p95_mm"])
        if closer > 1:
            most *= np.clip(fall, 1, closer)
        else:
            least *= np.clip(fall, closer**3, closer)
        in_lines = bool(smoothest < _HIDDEN * np.minimum(wider, 1))
        return Shift(noise_ratio, closer**2, float(least), float(most), in_lines)

    def _wide_ratio(self, scan: dict[str, Distribution]) -> float:
        if self.wide_mm is None:
            return np.nan
        wide_mm = scan[_widest_name(scan)].percentiles([_SMOOTHEST_WIDE])[0]
        return (wide_mm + self.floor_mm) / (self.wide_mm + self.floor_mm)

    def arrays(self) -> Fields:
        wide: Fields = {} if self.wide_mm is None else {"wide_noise_mm": np.array([self.wide_mm])}
        return wide | {
            "noise_mm": np.array([self.noise_mm, self.floor_mm]),
            "surfaces_mm": np.r_[self.radius_mm, self.roughness_mm],
        }

    @classmethod
    def from_arrays(cls, arrays: Fields, settings: ModelSettings) -> "Baseline":
        noise_mm, floor_mm = map(float, arrays["noise_mm"])
        surfaces_mm = arrays["surfaces_mm"].astype(np.float64)
        sound = 0 <= noise_mm < _ROUGHEST_MM and surfaces_mm.shape == (1 + len(_SHARES),)
        wide_mm = float(arrays["wide_noise_mm"][0]) if "wide_noise_mm" in arrays else None
        sound &= settings.feature_set != "cells" if wide_mm is None else 0 <= wide_mm < _ROUGHEST_MM
        limits_mm = np.r_[LONGEST_MM, np.full(len(_SHARES), 100 * _ROUGHEST_MM)]
        if not sound or ((surfaces_mm < 0) | (surfaces_mm > limits_mm)).any():
            raise ValueError("the training scan's roughness is out of range")
        if not np.isclose(floor_mm, _FLOOR_SHARE * arrays["bound_scale"][0], atol=0):
            raise ValueError("its two floors disagree")
        return cls(noise_mm, floor_mm, float(surfaces_mm[0]), surfaces_mm[1:], wide_mm)


def surface_fields(features: Singles, names: Sequence[str]) -> Fields:
    """Pick out of a model's features what ``Baseline`` compares: radius and roughness."""
    column = dict(zip(names, features.T, strict=True))
    if "cell_roughness_m" in column:
        roughness = {
            f"{of}_roughness_mm": 1000 * column[f"{of}_roughness_m"] for of in ("k10", "cell")
        }
        return {"radius_mm": 1000 * column["k10_radius_m"]} | roughness
    if "k30_radius_m" not in column:
        roughness_m = np.sqrt(abs(column["change_of_curvature"] * column["sum_EVs"]))
        return {"radius_mm": 1000 * column["radius_kNN"], "k30_roughness_mm": 1000 * roughness_m}
    roughness = {f"k{k}_roughness_mm": 1000 * column[f"k{k}_roughness_m"] for k in _SCALES}
    return {"radius_mm": 1000 * column["k30_radius_m"]} | roughness


def wider_roughness(patch: Patch, share: float) -> Fields:
    """The roughness in 30 and 100 neighbours, for a share of the points. The rest get NaN.

    The set ``cells`` lacks these, and a sample is enough to compare a denser scan by them.
    """
    recipe = Recipe(fixed_only=True)
    found: Fields = {name: np.full(patch.size, np.nan, np.float32) for name in _ROUGHNESS[1:]}

    def keep(rows: Rows, values: Singles) -> None:
        surface = surface_fields(values, recipe.names)
        for name, column in found.items():
            column[rows] = surface[name]

    visit_features(patch, recipe, keep, patch.own & drawn(patch.tree, share))
    return found


def _widest_name(surface: Iterable[str]) -> str:
    return _OF_CELLS if _OF_CELLS in surface else _ROUGHNESS[-1]


def _noise_name(surface: Iterable[str]) -> str:
    """Which of the ``surface_fields`` stands for the scan's noise."""
    return "k10_roughness_mm" if _OF_CELLS in surface else "k30_roughness_mm"


def part_roughness_mm(surface: Fields) -> Singles:
    """Each point's roughness in 30 neighbours, or a mean of the scales on either side of that."""
    if _OF_CELLS in surface:
        return np.sqrt(surface["k10_roughness_mm"] * surface[_OF_CELLS])
    return surface["k30_roughness_mm"]


def _quantiles(values_mm: Singles, shares: Sequence[float] = _SHARES) -> list[float]:
    distribution = Distribution()
    distribution.add(values_mm)
    return distribution.percentiles(shares)


def _roughness_names(among: Iterable[str]) -> list[str]:
    return [name for name in _ROUGHNESS if name in among]


def _roughness_mm(scan: dict[str, Distribution], closer: float) -> NDArray[np.float64]:
    """The quantiles over neighbourhoods as wide as the training scan's finest.

    Roughness holds shape as well as noise, and only equally wide neighbourhoods hold equally much.
    """
    tables = np.array([scan[name].percentiles(_SHARES) for name in _roughness_names(scan)])
    widths = np.sqrt(np.divide(_SCALES[: len(tables)], _SCALES[0]))
    # Past the widest scale, roughness grows no faster than the width.
    beyond = max(closer / widths[-1], 1)
    return beyond * np.array([np.interp(closer, widths, table) for table in tables.T])
