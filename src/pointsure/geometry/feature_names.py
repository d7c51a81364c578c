"""The names of the features, in the order of their columns."""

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

_AT_SCALE = ("plane_distance_m", "roughness_m", "curvature", "roundness", "off_centre", "radius_m", "level")
SCALED = (
    *(f"k{k}_{name}" for k in (10, 30, 100) for name in _AT_SCALE),
    "k1_radius_m",
    "k4_radius_m",
)

FULL = PAPER + SCALED
SETS = {"paper": PAPER, "full": FULL}
