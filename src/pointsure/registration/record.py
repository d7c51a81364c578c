"""What a registration found."""

from dataclasses import dataclass
from typing import Literal

from pointsure.core.errors import option

GRID_SCALE_PPM = 1000


@dataclass(frozen=True, kw_only=True)
class Registration:
    matrix: list[list[float]]
    """From the scan to the reference, in the files' own coordinates, row by row."""
    rms_mm: float
    """The distance from the reference's surface of points that took no part in the fit."""
    sigma_mm: float
    """The standard error that the pose gives a point's position, as an RMS over the scan.

    It holds the noise of the fit, and the drift of either cloud that the pose may have followed.
    """
    u95_mm: float | None = None
    """With 95% confidence, the pose moves the points by no more than this, as an RMS."""
    overlap: float
    """The share of the scan's points that lie on the reference."""
    shift_sigma_mm: list[float]
    """The standard error at the middle of the overlap, along the reference's x, y and z."""
    turn_sigma_deg: list[float]
    heading_deg: float
    """The turn about z, anticlockwise."""
    tilt_deg: float
    moved_m: float
    """How far the middle of the scan moves."""
    agreement: float
    """Of the surfaces that lie over one another, the weighted share that is in place."""
    rival_score: float
    """The score of the next best pose, as a share of this one's."""
    start: Literal["none", "initial_matrix", "picked_pairs"]
    start_miss_m: float | None = None
    """How far from the pose the initial matrix put the scan, as an RMS."""
    scale_factor: float
    """The factor that the user gave, which is part of the matrix."""
    scale_difference_ppm: float
    """How much longer the reference still is than the scan. This is never applied."""
    scale_sigma_ppm: float
    picked_rms_mm: float | None = None
    free_motions: int = 0
    """How many motions the surfaces leave free, so that the picked pairs alone fix them."""

    @property
    def scale_differs(self) -> bool:
        return abs(self.scale_difference_ppm) > max(3 * self.scale_sigma_ppm, 10)

    @property
    def scale_finding(self) -> str:
        ppm, sigma = self.scale_difference_ppm, self.scale_sigma_ppm
        given = (
            "" if self.scale_factor == 1 else f"The scan was scaled by {self.scale_factor:.9g}. "
        )
        if not sigma < 20 * GRID_SCALE_PPM:
            return f"{given}The overlap does not show whether the scales differ."
        if not self.scale_differs:
            return f"{given}No difference in scale shows: {ppm:+,.0f} ± {sigma:,.0f} ppm."
        cause = (
            "If either is in a map grid, that is likely the grid's scale factor."
            if abs(ppm) <= GRID_SCALE_PPM + sigma
            else "That is more than a map grid explains, so check both instruments."
        )
        factor = self.scale_factor * (1 + ppm / 1e6)
        return (
            f"{given}The reference is {abs(ppm):,.0f} ± {sigma:,.0f} ppm "
            f"{'larger' if ppm > 0 else 'smaller'} than the scan. {cause} This difference was not "
            f"applied; to apply it, give {option('scale_factor', round(factor, 7))}."
        )
