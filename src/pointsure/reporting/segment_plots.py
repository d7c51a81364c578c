"""The plots of ``segment evaluate``. Each takes its summary."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pointsure.labels.settings import Measure
from pointsure.reporting.words import METHOD_NAMES
from pointsure.summaries.labels import EvaluateSummary

_MEASURE_NAMES: dict[Measure, str] = {"pe": "entropy (PE)", "std": "variance (STD)"}
_STYLES: dict[str, dict[str, Any]] = {
    "combined": {"color": "#009e73", "linestyle": "-."},
    "nsa": {"color": "#0072b2", "linestyle": "-"},
    "mc": {"color": "#d55e00", "linestyle": "--"},
    "softmax": {"color": "#555555", "linestyle": ":"},
}
_MOST_NUMBERED = 16
_MOST_NAMED = 60


def _panels(rows: int, columns: int, width: float = 4.2, height: float = 3.4) -> tuple[Figure, Any]:
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def _name(summary: EvaluateSummary, code: int) -> str:
    return f"{code} {summary.class_names.get(code, '')}".strip()


def _finish(axes: Any, x_label: str, y_label: str, x_percent: bool = True) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    for axis in (axes.xaxis, axes.yaxis) if x_percent else (axes.yaxis,):
        axis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def confusion(summary: EvaluateSummary) -> Figure:
    codes = summary.classes
    present = [row for row, code in enumerate(codes) if summary.class_points[code]]
    side = float(np.clip(2.5 + 0.24 * len(codes), 4, 9))
    figure, panels = _panels(1, len(summary.methods), side, side)
    for axes, (method, scores) in zip(panels[0], summary.methods.items(), strict=True):
        shares = scores.confusion[present]
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        if len(codes) <= _MOST_NAMED:
            names = [_name(summary, code) for code in codes]
            turn = 90 if summary.class_names else 0
            axes.set_xticks(range(len(codes)), names, rotation=turn, size=8, parse_math=False)
            axes.set_yticks(
                range(len(present)), [names[i] for i in present], size=8, parse_math=False
            )
        else:
            axes.set(xticks=[], yticks=[])
        for row, column in np.argwhere(shares >= 0.005) if len(codes) <= _MOST_NUMBERED else ():
            share = shares[row, column]
            ink = "white" if share > 0.55 else "black"
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", size=8, c=ink)
        axes.set(
            title=f"{METHOD_NAMES[method]} (% of each class)", xlabel="Label", ylabel="True class"
        )
    return figure


def precision_recall(summary: EvaluateSummary) -> Figure:
    figure, panels = _panels(2, 3)
    for row, (measure, measure_name) in zip(panels, _MEASURE_NAMES.items(), strict=True):
        for axes, name in zip(row, ("oAcc", "mAcc", "mIoU"), strict=True):
            for method, scores in summary.methods.items():
                curve = scores.uncertainty[measure].precision_recall
                axes.plot(
                    curve["kept"],
                    curve[name.lower()],
                    label=METHOD_NAMES[method],
                    **_STYLES[method],
                )
            _finish(axes, f"Most certain points kept, by {measure_name}", name)
    panels[0, 0].legend(frameon=False)
    return figure


def classes(summary: EvaluateSummary) -> Figure:
    figure, panels = _panels(1, len(summary.methods), height=4)
    for axes, (method, scores) in zip(panels[0], summary.methods.items(), strict=True):
        for code, accuracy in scores.accuracy.items():
            spot = scores.uncertainty["pe"].class_uncertainty[code], accuracy
            axes.scatter(*spot, s=20, color=_STYLES[method]["color"])
            name = _name(summary, code)
            axes.annotate(name, spot, (4, 2), textcoords="offset points", size=8, parse_math=False)
        axes.set_title(METHOD_NAMES[method])
        axes.margins(0.12)
        _finish(axes, "Mean entropy of the class (nats)", "Accuracy of the class", x_percent=False)
    return figure


def ranking(summary: EvaluateSummary) -> Figure:
    figure, panels = _panels(1, 2)
    for axes, (measure, measure_name) in zip(panels[0], _MEASURE_NAMES.items(), strict=True):
        for method, scores in summary.methods.items():
            iou = scores.uncertainty[measure].ranking_iou
            shares = [percent / 100 for percent in iou]
            axes.plot(
                shares, [*iou.values()], marker="o", label=METHOD_NAMES[method], **_STYLES[method]
            )
        axes.set(ylim=(0, 1.02), xticks=shares)
        _finish(axes, f"Regions taken, by {measure_name}", "Ranking IoU")
    panels[0, 0].legend(frameon=False)
    return figure


def reliability(summary: EvaluateSummary) -> Figure:
    figure, ((axes,),) = _panels(1, 1, 4.6, 4.2)
    axes.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=1)
    for method, scores in summary.methods.items():
        bins = scores.reliability
        label = f"{METHOD_NAMES[method]} (error {scores.calibration_error:.3f})"
        axes.plot(bins["confidence"], bins["accuracy"], marker=".", label=label, **_STYLES[method])
    _finish(axes, "Confidence", "Labels that are right")
    axes.legend(frameon=False)
    return figure


PLOTS: dict[str, Callable[[EvaluateSummary], Figure]] = {
    "confusion": confusion,
    "precision-recall": precision_recall,
    "classes": classes,
    "ranking": ranking,
    "reliability": reliability,
}
