"""Models of earlier releases, brought to the present form as plain entries and arrays.

The sizes and names here are those of stored files, so they never follow the rest of the code.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Entries = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

ERROR_FORMAT_VERSION, SEGMENTER_FORMAT_VERSION = 2, 1
"""Format 2 of an error model adds the features of cells. A file of format 1 needs no change."""
NETWORK_VERSION = 2
"""Raise it when a segmenter's network or its inputs change, and migrate the one before."""

_LEAST_CUTS = 20
"""Fewer thresholds than this say too little of a feature's quantiles."""
_POINT_INPUTS, _EDGE_INPUTS, _BLEND_HIDDEN = 6, 7, 16
_EDGE_LENGTHS = [1, 2]
"""Of an edge's inputs, these are its rise and its run."""
_SHARP = 1000
"""Squared, it leaves a neighbour a millionth of a voxel. Training's steps barely change it."""


def versions(kind: str) -> Entries:
    """Return the entries by which a later release will know the form of a file written now."""
    if kind == "segmenter":
        return {"format_version": SEGMENTER_FORMAT_VERSION, "network_version": NETWORK_VERSION}
    return {"format_version": ERROR_FORMAT_VERSION}


def migrate(manifest: Entries, arrays: Arrays) -> None:
    """Change a model in place. One that is in the present form stays as it is."""
    if manifest["kind"] == "error":
        _error_model(manifest, arrays)
    elif "unfinished" not in manifest:  # A checkpoint serves only the run that wrote it.
        _segmenter(manifest, arrays)
    manifest |= versions(manifest["kind"])


def _error_model(manifest: Entries, arrays: Arrays) -> None:
    later = {"reference_gap_mm": None, "error_weight": 1.0, "bound_weight": 1.0, "drift_mm": 0.0}
    manifest["training"] = later | manifest["training"]
    manifest["matching"].pop("tolerance_mm", None)  # It was the run's, and no model used it.
    if "surfaces_mm" not in arrays:
        radius = "radius_kNN" if manifest["settings"]["features"] == "paper" else "k30_radius_m"
        arrays["surfaces_mm"] = np.r_[
            _quantiles_mm(manifest, arrays, radius, [0.5]),
            _quantiles_mm(manifest, arrays, "k10_roughness_m", [0.25, 0.5, 0.75, 0.9]),
        ]


def _quantiles_mm(
    manifest: Entries, arrays: Arrays, feature: str, shares: list[float]
) -> NDArray[np.float64]:
    """Return a feature's quantiles in the training scan, which are where the trees cut it."""
    on_it = np.take(manifest["feature_names"], arrays["error_column"]) == feature
    values_m, splits = arrays["error_value"], arrays["error_right"] > 0
    cuts_m = np.unique(values_m[on_it & splits & np.isfinite(values_m)])
    if len(cuts_m) < _LEAST_CUTS:
        return np.full(len(shares), np.nan)
    return 1000 * np.quantile(cuts_m.astype(np.float64), shares)


def _segmenter(manifest: Entries, arrays: Arrays) -> None:
    if manifest["network_version"] == 1 and manifest["settings"]["backbone"] == "voxel":
        manifest["shape_features"] = "neighbourhoods"
        _add_idle_layers(arrays)
    manifest.setdefault("shape_features", "surfaces")
    manifest.setdefault("combiner", None)
    manifest.setdefault("applicability", None)
    for calibration in manifest["calibration"].values():
        common = calibration.pop("least_probability", None)
        if calibration.get("least_by_class") is None:
            calibration["least_by_class"] = [common] * len(manifest["classes"])


def _add_idle_layers(weights: Arrays) -> None:
    """Give the first voxel network the parts that it lacks, with weights that change nothing."""
    stem = weights["stem.0.linear.weight"]
    finest, wider = (len(weights[f"down.{depth}.linear.weight"]) for depth in (0, 1))
    channels = weights["decoder.0.linear.weight"].shape[1] - len(stem) - finest - _POINT_INPUTS

    # It takes no notice of each channel's contrast with the nearest voxels.
    weights["stem.0.linear.weight"] = np.pad(stem, ((0, 0), (0, channels)))

    # Its pillars add nothing. They have the shapes of the first graph block.
    for new, like in (("pillars.", "blocks.0.0."), ("to_pillars.", "blocks.0.0.mix.1.")):
        for name in [name for name in weights if name.startswith(like)]:
            level = 1 if name.endswith("running_var") else 0
            weights[new + name.removeprefix(like)] = np.full_like(weights[name], level)

    # A voxel takes its own cell alone, since likeness falls at once with distance.
    first = np.zeros((_BLEND_HIDDEN, _EDGE_INPUTS + channels), np.float32)
    last = np.zeros((1, _BLEND_HIDDEN), np.float32)
    first[0, _EDGE_LENGTHS], last[0, 0] = _SHARP, -_SHARP
    weights["blend.position.0.weight"], weights["blend.position.2.weight"] = first, last
    weights["blend.position.0.bias"] = np.zeros(_BLEND_HIDDEN, np.float32)

    # Only training reads the guess of the wider cells.
    weights["out_coarse.weight"] = np.zeros((len(weights["out.bias"]), wider), np.float32)
    weights["out_coarse.bias"] = np.zeros_like(weights["out.bias"])
