"""The 3D view: its first camera, and its points packed for the browser."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats
from pointsure.reporting.pictures.axes import round_up
from pointsure.reporting.pictures.opening import PITCH, opening
from pointsure.reporting.pictures.sample import EVEN, ViewSample
from pointsure.reporting.pictures.scales import NO_VALUE, Scale

_STEPS_PER_UNIT = 10_000
SHADING = 0.085
SHADE_STEPS = (
    (3, 0), (0, 3), (5, 5), (5, -5), (12, 4), (-4, 12),
    (14, 17), (17, -14), (34, 9), (-9, 34), (36, 40), (40, -36),
)  # fmt: skip
"""The pixels, each way, against which a pixel's depth is compared."""
_USUAL_WIDTH = 4


@dataclass(frozen=True, eq=False)
class View:
    sample: ViewSample
    unit_m: float
    widths: NDArray[np.uint8]
    """How wide to draw each point, in that unit, so that sparse surfaces close up too."""
    cut_z: float | None
    """Where the first view is cut open, if a roof would hide the site."""
    yaw: float

    @classmethod
    def of(cls, sample: ViewSample, subjects: Sequence[Floats] = ()) -> "View":
        """It opens so that the boxes ``subjects`` show."""
        xyz_m, even = sample.view.xyz_m, sample.reasons == EVEN
        # Doubled points would give no gap, and slow the tree.
        spots_m = np.unique(xyz_m[even].view("V24")).view(float).reshape(-1, 3)
        tree = KDTree(spots_m, balanced_tree=False)
        gaps_m = tree.query(xyz_m, [min(7, len(spots_m))])[0][:, 0]
        unit_m = max(float(np.median(gaps_m[even])), 1e-4) / _USUAL_WIDTH
        widths = np.rint(1.1 * gaps_m / unit_m).clip(1, 2.5 * _USUAL_WIDTH)
        # A point far from all others is no surface.
        widths[~even | (gaps_m > 5 * _USUAL_WIDTH * unit_m)] = _USUAL_WIDTH
        cut_z, yaw = opening(sample, subjects, _USUAL_WIDTH * unit_m)
        return cls(sample, unit_m, widths.astype(np.uint8), cut_z, yaw)

    @property
    def thicknesses_m(self) -> list[float]:
        """Those of the thin sections on offer. The thinnest still holds a line of points."""
        return [
            round_up(times * _USUAL_WIDTH * self.unit_m, (1, 2, 5, 10)) for times in (0.4, 1.5, 5)
        ]

    def packed(self, scales: Iterable[Scale]) -> dict[str, Any]:
        """All that the viewer's script reads."""
        cloud, box = self.sample.view, self.sample.box
        origin = box.mean(0).round()
        # Whole steps in float64 lose nothing, however far a point lies, and they compress well.
        steps = np.rint((cloud.xyz - origin) * _STEPS_PER_UNIT)
        return {
            "count": len(cloud),
            "origin": origin.tolist(),
            "stepsPerUnit": _STEPS_PER_UNIT,
            "metresPerUnit": cloud.metres_per_unit.tolist(),
            "box": box.tolist(),
            "widthUnit": self.unit_m,
            "widths": _deflated(self.widths),
            "shadeSteps": SHADE_STEPS,
            "cut": self.cut_z,
            "yaw": self.yaw,
            "pitch": PITCH,
            "shading": SHADING,
            "noValue": NO_VALUE,
            "xyz": [_deflated(column.astype("<f8")) for column in steps.T],
            "reasons": _deflated(self.sample.reasons),
            "fields": [
                vars(s) | {"ramp": s.ramp, "values": _deflated(_short(cloud.fields[s.name]))}
                for s in scales
            ],
        }


def _short(values: NDArray[np.number]) -> NDArray[np.float32]:
    """Sizes are rounded to 16 bits of mantissa, far finer than the page shows. Codes stay whole."""
    singles = values.astype("<f4")
    if (singles == np.rint(singles)).all():
        return singles
    rounded = ((singles.view("<u4") + 0x80) & 0xFFFFFF00).view("<f4")
    return np.where(np.isfinite(singles), rounded, singles)


def _deflated(values: NDArray[np.number]) -> str:
    """All the first bytes, then all the second ones, and so on: like compresses with like."""
    planes = np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 3)).decode()
