"""The names of the features, in the order of their columns."""

from typing import Literal

FeatureSet = Literal["paper", "full"]
Verticality = Literal["normal", "major-axis"]

PAPER = (
    "linearity", "planarity", "scattering", "omnivariance", "anisotropy", "eigenentropy",
    "sum_EVs", "change_of_curvature", "Z_vals", "radius_kNN", "density", "verticality",
    "delta_Z_kNN", "std_Z_kNN", "radius_kNN_2D", "density_2D", "sum_EVs_2D", "EV_ratio",
    "frequency_acc_map", "delta_z", "std_z", "EV3D_1", "EV3D_2", "EV3D_3", "EV2D_1", "EV2D_2",
    "OptN",
)  # fmt: skip
"""Table 1 of Xu, Wysocki and Holst (2025), under its names, and then the optimal k."""

SITE = ("Z_vals", "frequency_acc_map", "delta_z", "std_z")
"""The only features that depend on the origin. They tie a model to its site."""

_AT_SCALE = (
    "plane_distance_m", "roughness_m", "curvature", "roundness", "off_centre", "radius_m",
    "level", "rise",
)  # fmt: skip
SCALED = (
    *(f"k{k}_{name}" for k in (10, 30, 100) for name in _AT_SCALE),
    "k1_radius_m",
    "k4_radius_m",
)

LAYERING = ("above_plane_m", "patch_offset_m", "patch_spread_m", "beyond_m", "behind_m", "skew")
"""Where the point lies in the thickness of its surface, seen across the plane of k = 100."""

FIXED = SCALED + LAYERING
"""The features that need no search for the optimal k."""

FULL = PAPER + FIXED
SETS = {"paper": PAPER, "full": FULL}

_OF_CELLS = (*_AT_SCALE[:5], "spacing_m", "level", "rise", "above_plane_m")
CELLS = (
    *(f"k10_{name}" for name in _AT_SCALE),
    "k1_radius_m",
    "k4_radius_m",
    *(f"{size}_{name}" for size in ("cell", "wide") for name in _OF_CELLS),
    *(f"k10_{name}" for name in ("offset_m", "spread_m", "beyond_m", "behind_m")),
    "k3_above_plane_m",
    "cell_distance_ratio",
)
"""The default of an error model. The last six are heights over the plane of the small cells."""

FROM_PASSES = {
    "noise": "noise_mm",
    "drift": "drift_across_mm",
    "range": "range_m",
    "incidence": "incidence_deg",
}
"""The optional inputs that the analysis of the passes gives, and the column of each."""

INPUT_FIELDS: dict[str, tuple[str, ...]] = {
    "intensity": ("intensity",),
    "colour": ("red", "green", "blue"),
    "time": ("gps_time",),
    "pass": ("point_source_id",),
    **dict.fromkeys(FROM_PASSES, ()),
}
"""The optional inputs of an error model, and the fields that each needs."""

_OF_A_TONE = ("", "_mean", "_contrast", "_k10_spread", "_k100_spread")
FROM_INPUT = {
    "intensity": tuple(f"intensity{name}" for name in _OF_A_TONE),
    "colour": tuple(f"brightness{name}" for name in _OF_A_TONE),
    "time": ("time_spread_s", "visit_k10_share", "visit_k100_share", "visit_step_m"),
    "pass": ("pass_k10_share", "pass_k100_share", "pass_step_m"),
}
