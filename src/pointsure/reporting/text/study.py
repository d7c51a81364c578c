"""The text for ``validate`` and ``explain``."""

from collections.abc import Iterator

from pointsure.evidence.model.validation import caution_for
from pointsure.reporting.text.layout import (
    entry,
    paragraph,
    reference_entry,
    scan_entry,
    table,
    wrote,
)
from pointsure.reporting.text.sections.training import CONSTANT_GUESS, no_gain
from pointsure.stats.metrics import Interval
from pointsure.summaries.accuracy import ExplainSummary, ValidateSummary

_METRICS = {
    "rmse_mm": "RMSE (mm)",
    "mae_mm": "MAE (mm)",
    "medae_mm": "MedAE (mm)",
    "r2": "R²",
    **{f"p_at_{m}": f"P@{m} mm" for m in (10, 20, 30, 40, 50)},
    "coverage_95": "Bound: coverage",
    "pinball_ratio": "Bound: pinball ratio",
    "median_bound_mm": "Bound: median (mm)",
    "fold_seconds": "Training, per fold (s)",
}


_LISTED = 10


def _spread(score: Interval | None, size: float) -> str:
    """With as many decimals as suit a figure of this size."""
    decimals = 1 if size >= 10 else 2 if size >= 1.5 else 3
    return f"{score.mean:.{decimals}f} ± {score.ci95:.{decimals}f}" if score else ""


def _validated(summary: ValidateSummary) -> Iterator[str]:
    model = summary.run.settings["model"]
    learner = model["learner"] + f" ({model['preset']} settings)" * (model["learner"] != "forest")
    yield from no_gain(caution_for(summary.metrics, summary.constant))
    yield scan_entry(summary.scan, summary.frame)
    yield reference_entry(summary.reference)
    yield entry("Model", f"{learner}, with the feature set `{model['features']}`")
    yield entry(
        "Folds",
        f"{summary.folds} folds share {summary.blocks:,} blocks that are {summary.block_m:.3g} m "
        f"wide. They use {summary.sampled:,} of the {summary.matched:,} matched points.",
    )
    rows = [["Mean ± 95% interval", "Model", "Constant guess", "Model, all points"]]
    for name, title in _METRICS.items():
        sets = (summary.metrics, summary.constant, summary.without_cut)
        rows.append([title, *(_spread(s.get(name), summary.metrics[name].mean) for s in sets)])
    yield from ["", *table(rows, ""), ""]
    yield paragraph(
        f"The error is scored on distances under {model['cut_mm']:g} mm, which leaves out "
        f"{summary.over_cut_share:.1%} of the points. The bound is scored on all points. "
        f"{CONSTANT_GUESS}"
    )
    yield from wrote(summary.written)


def _explained(summary: ExplainSummary) -> Iterator[str]:
    rises = summary.permutation_mm
    rows = [["Feature", "Mean |SHAP| (mm)", *(f"RMSE rise, {name} (mm)" for name in rises)]]
    for name, size_mm in list(summary.shap_mm.items())[:_LISTED]:
        rows.append([name, f"{size_mm:.3f}", *(_spread(r[name], 0) for r in rises.values())])
    yield f"The most important features, at {summary.points:,} points of {summary.scan.name}:"
    yield from table(rows)
    if not rises:
        yield "To get the permutation importance too, give --reference."
    yield from wrote(summary.written)


TEXTS = {ValidateSummary: _validated, ExplainSummary: _explained}
