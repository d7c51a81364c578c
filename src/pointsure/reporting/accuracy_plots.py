"""The pictures of ``validate`` and ``explain``. Their colours suit colour-blind readers."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.stats.metrics import Interval

_SHOWN = 20
_BLUE, _ORANGE = "#0072b2", "#e69f00"
_LEARNERS = {"xgboost": ("XGBoost", _BLUE), "forest": ("Random Forest", _ORANGE)}
_MAPS = {
    "c2c_mm": "Measured distance",
    "error_mm": "Out-of-fold prediction",
    "residual_mm": "Residual (measured − predicted)",
    "abs_error_mm": "Absolute error",
}


def residual_maps(cloud: Cloud) -> Figure:
    """Each field in plan and in elevation, for a sample whose order is random."""
    xyz = cloud.xyz
    low, high = np.percentile(xyz, [0.2, 99.8], axis=0)
    spans = np.maximum((high - low) * cloud.metres_per_unit, 1e-3)
    heights = (spans[1:] / spans[0]).clip(0.25, 1.5)
    figure = Figure(figsize=(17, 3.7 * heights.sum() + 1.6), layout="constrained")
    panels = figure.subplots(2, len(_MAPS), height_ratios=heights, sharex=True, sharey="row")
    top_mm = float(np.percentile(cloud.fields["c2c_mm"], 95)) or 1.0
    for column, (name, title) in zip(panels.T, _MAPS.items(), strict=True):
        signed = name == "residual_mm"
        limits = (
            {"vmin": -top_mm / 2, "vmax": top_mm / 2} if signed else {"vmin": 0, "vmax": top_mm}
        )
        for axes, up in zip(column, (1, 2), strict=True):
            dots = axes.scatter(
                xyz[:, 0], xyz[:, up], s=max(2e4 / len(xyz), 0.6), c=cloud.fields[name],
                cmap="RdBu_r" if signed else "viridis", linewidths=0, rasterized=True, **limits,
            )  # fmt: skip
            axes.set(xlim=(low[0], high[0] + 1e-3), ylim=(low[up], high[up] + 1e-3))
            axes.set(
                facecolor="#d9d9d9", aspect=cloud.metres_per_unit[up] / cloud.metres_per_unit[0]
            )
            axes.ticklabel_format(style="plain", useOffset=False)
            axes.locator_params(nbins=4)
        column[0].set_title(title)
        column[1].set_xlabel("x")
        ends = "both" if signed else "max"
        figure.colorbar(dots, ax=column, location="bottom", label="mm", extend=ends, shrink=0.8)
    panels[0, 0].set_ylabel("Plan: y")
    panels[1, 0].set_ylabel("Elevation: z")
    return figure


def shap_bar(sizes_mm: Mapping[str, float]) -> Figure:
    """The features come largest first."""
    names = list(sizes_mm)[:_SHOWN]
    figure, axes = _ranking(names, "Mean |SHAP value| (mm)")
    bars = axes.barh(range(len(names)), [sizes_mm[name] for name in names], color=_BLUE)
    axes.bar_label(bars, fmt="%.2g", padding=3, size=8)
    return figure


def shap_beeswarm(
    names: Sequence[str], values_mm: NDArray[np.float32], features: NDArray[np.float32]
) -> Figure:
    columns = np.argsort(-abs(values_mm).mean(0), kind="stable")[:_SHOWN]
    figure, axes = _ranking([names[n] for n in columns], "SHAP value: effect on the error (mm)")
    axes.axvline(0, color="grey", linewidth=0.8)
    width_mm = np.ptp(values_mm) / 150 or 1
    for row, column in enumerate(columns):
        values, ranks = values_mm[:, column], features[:, column].argsort().argsort()
        shades = np.where(np.isnan(features[:, column]), np.nan, ranks / len(ranks))
        dots = axes.scatter(
            values, row + 0.42 * _swarm(np.floor(values / width_mm)), s=6, c=shades,
            cmap="viridis", vmin=0, vmax=1, linewidths=0, rasterized=True,
        )  # fmt: skip
    bar = figure.colorbar(dots, label="Feature value (rank)", aspect=40)
    bar.set_ticks([0, 1], labels=["low", "high"])
    return figure


def permutation_bars(rises: Mapping[str, Mapping[str, Interval]]) -> Figure:
    first = next(iter(rises.values()))
    names = sorted(first, key=lambda n: -sum(each[n].mean for each in rises.values()))[:_SHOWN]
    label = "Rise of the RMSE on held-out blocks (mm), with its 95% interval"
    figure, axes = _ranking(names, label)
    for shift, (learner, of_learner) in zip((-0.2, 0.2), rises.items(), strict=False):
        means, errors = np.transpose([(of_learner[n].mean, of_learner[n].ci95) for n in names])
        title, colour = _LEARNERS[learner]
        rows = np.arange(len(names)) + shift
        axes.barh(rows, means, 0.4, xerr=errors, color=colour, label=title, error_kw={"lw": 0.7})
    axes.legend(frameon=False, loc="lower right")
    return figure


def _ranking(names: Sequence[str], label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, 1 + 0.32 * len(names)), layout="constrained")
    axes = figure.subplots()
    axes.set(yticks=range(len(names)), yticklabels=names, xlabel=label)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _swarm(bins: NDArray[np.floating]) -> NDArray[np.float64]:
    """Offsets within ±1 that stack the points of each bin up and down in turn."""
    order, places = np.argsort(bins, kind="stable"), np.empty(len(bins))
    places[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    offsets = np.ceil(places / 2) * np.where(places % 2, 1, -1)
    return offsets / max(offsets.max(), 1)
