"""All that is measured of one surface, and its record."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.formats.gis.polygons import polygon_text
from pointsure.geometry.outlines import outline_m
from pointsure.surfaces.curls import Edge, find_curl
from pointsure.surfaces.drift import MendedScan
from pointsure.surfaces.fitting import Plane
from pointsure.surfaces.judging import judge
from pointsure.surfaces.kinds import LEAST_M2
from pointsure.surfaces.noise import SharedNoise
from pointsure.surfaces.places import Places
from pointsure.surfaces.record import Omission, Surface
from pointsure.surfaces.relief import Patches, Relief
from pointsure.surfaces.settings import FlatnessSettings
from pointsure.surfaces.straightedge import Gap, find_gap
from pointsure.surfaces.tilts import Tilt

_COARSEST_GRID_M = 0.0105
"""Heights in wider steps were not rounded, but made so."""
_WALL_WIDTH_M = 0.02
"""In plan, a wall is drawn so far to each side."""


@dataclass(frozen=True, eq=False)
class Measured:
    number: int
    """Its row among the grids."""
    plane: Plane
    gap: Gap | None
    area_m2: float
    noise_m: float
    ledge_m: float
    unevenness_m: Floats
    """For each cell of its grid."""

    @classmethod
    def of(
        cls,
        number: int,
        relief: Relief,
        edges: list[Edge],
        shared: SharedNoise,
        scan: MendedScan,
        places: Places,
        straightedge_m: float,
    ) -> Self | None:
        """Return None if so much stands on it that too little is left to measure."""
        panel, rows = relief.panel, relief.panel.rows
        drift = scan.error_of(
            places.xyz_m[rows], places.windows[rows], panel.normal, panel.local_m[:, :2]
        )
        # Noise makes rounding average out. Without it, a whole floor may be rounded one way.
        rounding_m = scan.rounding_m * (2 * relief.noise_m < scan.rounding_m < _COARSEST_GRID_M)
        plane = Plane.of(relief, math.sqrt(shared.doubling_m**2 + rounding_m**2 / 12), drift)
        if plane is None or relief.area_m2 < LEAST_M2:
            return None
        seams_m = 0.0 if shared.from_passes else drift.seams_m
        sigmas_m = [
            math.hypot(each, shared.doubling_m / 2, seams_m, drift.clash_m)
            for each in shared.sigmas_m
        ]
        patches = relief.patches()
        curl = find_curl(
            edges, relief.noise_m, math.hypot(sigmas_m[0], rounding_m / 2), straightedge_m
        )
        gap = find_gap(relief, patches, sigmas_m, straightedge_m, rounding_m, curl)
        unevenness_m = _unevenness_m(relief, patches, plane, gap.patch_m if gap else math.inf)
        return cls(number, plane, gap, relief.area_m2, relief.noise_m, relief.ledge_m, unevenness_m)

    def record(
        self, id_: int, tilt: Tilt, is_hidden: bool, scan: MendedScan, settings: FlatnessSettings
    ) -> Surface:
        panel, gap, factors = self.plane.panel, self.gap, scan.source.template.metres_per_unit
        origin_m = scan.mender.origin_m
        state, cause = judge(gap, self.ledge_m, scan.clashes, is_hidden, settings)
        xyz_m, at = panel.world_m(panel.local_m), None
        if gap and gap.at_m is not None:
            at = scan.place(panel.world_m(panel.corner_m + gap.at_m))
        if panel.kind == "wall":
            (left_m, right_m), across_m = (
                panel.box_m[:, 0],
                _WALL_WIDTH_M * np.array([1, 1, -1, -1, 1]),
            )
            local_m = np.c_[[left_m, right_m, right_m, left_m, left_m], np.zeros(5), across_m]
            rings_m = [panel.world_m(local_m)[:, :2]]
        else:
            rings_m = outline_m(xyz_m[:, :2], 2 * panel.cell_m)
        omitted: dict[Omission, bool] = {
            "drift": not self.plane.drift.bounded,
            "level": not tilt.levelled,
        }
        return Surface(
            id=id_,
            kind=panel.kind,
            state=state,
            cause=cause,
            centre=scan.place(self.plane.centre_m),
            area_m2=float(f"{self.area_m2:.4g}"),
            tilt_mm_per_m=in_mm(tilt.slope),
            tilt_u95_mm_per_m=in_mm(tilt.u95),
            gap_mm=gap and in_mm(gap.size_m),
            gap_u95_mm=gap and in_mm(gap.u95_m),
            gap_at=at,
            finest_gap_mm=gap and in_mm(gap.finest_m),
            patch_m=gap and round(gap.patch_m, 3),
            measured_share=round(gap.measured_share, 4) if gap else 0.0,
            noise_mm=in_mm(self.noise_m),
            ledge_mm=in_mm(max(self.ledge_m, gap.step_m if gap else 0)) or None,
            curl_mm=in_mm(gap.curl_m) if gap and gap.curl_m else None,
            leaves_out=[name for name, holds in omitted.items() if holds],
            normal=(self.plane.normal.round(7) + 0).tolist(),
            along=(panel.axes[0].round(7) + 0).tolist(),
            min=scan.place(xyz_m.min(0)),
            max=scan.place(xyz_m.max(0)),
            outline=polygon_text([(ring + origin_m[:2]) / factors[:2] for ring in rings_m]),
        )


def in_mm(size_m: float) -> float:
    return round(1000 * float(size_m), 4)


def _unevenness_m(relief: Relief, sizes: list[Patches], plane: Plane, patch_m: float) -> Floats:
    """How far the patches round each cell stand out from the plane. Wider ones fill their gaps."""
    found_m = np.full(relief.sums.shape[:2], np.nan)
    for patches in sizes:
        if patches.width_m >= patch_m or patches is sizes[-1]:
            along_m = np.moveaxis(np.indices(patches.heights_m.shape), 0, -1) * patches.step_m
            misses_m = patches.heights_m - plane.heights_m(relief.panel.corner_m + along_m)
            rows, columns = (
                ((np.arange(count) + 0.499) * relief.cell_m / patches.step_m).round().astype(int)
                for count in (len(found_m), len(found_m.T))
            )
            found_m = np.where(np.isnan(found_m), misses_m[np.ix_(rows, columns)], found_m)
    return found_m
