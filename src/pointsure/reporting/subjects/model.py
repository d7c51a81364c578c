"""The error model: how far to trust it, and the jobs ``train``, ``validate`` and ``explain``."""

import re
from collections.abc import Callable, Iterator, Mapping
from math import isnan

from pointsure.core.errors import option
from pointsure.core.words import counted, mm, number, percent, sentences
from pointsure.evidence.model.learning.training import Training
from pointsure.evidence.model.validation import caution_for
from pointsure.evidence.model.witness import BLIND_SPOT
from pointsure.reporting.document import (
    Answer,
    Bar,
    Block,
    Group,
    Inline,
    Note,
    Pair,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term
from pointsure.stats.metrics import Interval
from pointsure.summaries.accuracy import ExplainSummary, TrainSummary, ValidateSummary
from pointsure.summaries.run import Summary

_WEAK_R2, _WEAK_COVERAGE = 0.25, 0.9
_LEADING, _MOST_FEATURES = 3, 10
_WEIGHT_COLOUR = "#6db6e2"
_SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    "rmse_mm": ("Error: RMSE, mm", mm),
    "mae_mm": ("Error: mean absolute miss, mm", mm),
    "medae_mm": ("Error: median miss, mm", mm),
    "r2": ("Error: R², where 1 is perfect", number),
    "p_at_10": ("Error: right to 10 mm", percent),
    "coverage_95": ("Bound: held for (95% is wanted)", percent),
    "median_bound_mm": ("Bound: median, mm", mm),
    "pinball_ratio": ("Bound: relative pinball loss", number),
}
_STUDY_SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    **_SCORES,
    **{f"p_at_{size}": (f"Error: right to {size} mm", percent) for size in (20, 30, 40, 50)},
    "fold_seconds": ("Training, per fold, s", number),
}
_CONSTANT_GUESS = (
    "The constant guess uses no model: it gives every point the mean of the training distances as "
    "its error, and their 95th percentile as its bound. The pinball loss grows if a bound is too "
    "low or needlessly high."
)
_TERMS = (Term.BOUND, Term.RMS, Term.HELD_OUT)
_AT_SCALE = {
    "plane_distance_m": "Distance from the plane",
    "roughness_m": "Roughness",
    "curvature": "Curvature",
    "roundness": "Roundness",
    "off_centre": "Distance from the centre",
    "radius_m": "Spacing",
    "level": "Levelness",
    "rise": "Rise",
    "spacing_m": "Spacing",
    "above_plane_m": "Height above the surface",
    "distance_ratio": "Distance from the plane over the roughness",
    "offset_m": "Offset from the surface",
    "spread_m": "Thickness of the surface",
    "beyond_m": "Thickness beyond the point",
    "behind_m": "Thickness behind the point",
}
_CELLS = {"cell": "small cells", "wide": "wide cells"}
_FAMILIES = {
    "density|radius_kNN|frequency_acc_map": "Density of the points",
    "above_plane_m": "Height above the surface",
    "patch_offset_m": "Offset of its patch from the surface",
    "beyond_m": "Thickness beyond the point",
    "behind_m": "Thickness behind the point",
    "skew": "Lopsidedness of the surface",
    "patch_spread_m": "Thickness of the surface",
    "linearity|planarity|scattering|omnivariance|anisotropy|eigenentropy": "Local shape",
    "change_of_curvature": "Curvature",
    "sum_EVs|EV": "Spread of the neighbours",
    "verticality": "Slope of the surface",
    "Z_vals": "Height",
    "delta_[Zz]|std_[Zz]": "Spread in height",
    "OptN": "Size of the best neighbourhood",
    "intensity": "Intensity of the return",
    "brightness": "Brightness",
    "time_|visit_": "Agreement between visits",
    "pass_": "Agreement between scanner passes",
    "noise_mm": "Noise of its scanner pass",
    "drift_": "Drift of its scanner pass",
    "range_m": "Range from the scanner",
    "incidence_deg": "Angle of incidence",
}


def fields(results: Results) -> list[str]:
    if results.validated:
        residuals = ["c2c_mm", "residual_mm", "abs_error_mm", "fold"]
        return [*residuals, "error_mm", "error_p95_mm", "applicable"]
    return ["error_mm", "applicable", "loa"] if results.training else []


def answer(results: Results) -> Answer | None:
    if results.validated:
        return _validated(results.validated, results)
    if isinstance(results.last, TrainSummary):
        return _trained(results.last)
    return _explained(results.last, results) if isinstance(results.last, ExplainSummary) else None


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if results.validated:
        yield Section("model", "Scores on held-out blocks", [_folds(results.validated)])
        maps = shared.maps(pictures, {"c2c_mm": {}, "error_mm": {}})
        maps += shared.maps_note(pictures, results)
        yield Section("estimates", "Measured beside estimated", [Group(maps)])
    elif results.assessed and (training := results.training):
        blocks = [_trust(results, training), *_held_out(training, results.assessed)]
        if results.checks:  # The summary's own caveat is then about them.
            blocks.append(Note(BLIND_SPOT))
        elif results.verdict:  # Or else the answer gives it.
            blocks.append(Note(results.assessed.caveat))
        group = Group(blocks, terms=[*_TERMS, Term.APPLICABLE])
        yield Section("model", "How far to trust the estimates", [group])
    elif isinstance(summary := results.last, TrainSummary):
        blocks = [*_held_out(summary.training, summary), _each_held_out(summary.training)]
        yield Section("model", "Held-out scores", [Group(blocks), Group([_pairs(summary)])])
    elif isinstance(summary, ExplainSummary):
        yield Section("model", "The most important features", [Group([_importance(summary)])])


def source(results: Results, training: Training) -> Text:
    """What a result owes to the model."""
    assert results.accuracy
    origin = "the measured part" if results.accuracy.reference else "earlier scans"
    text: list[Inline] = ["An ", Span("error model", link="model")]
    text.append(Span(f", which learned from {origin}", "more"))
    if results.trusted:
        share = (
            results.estimated.points if results.estimated else 0
        ) / results.accuracy.figures.points
        text.append(f", for {percent(share)} of the scan.")
    else:
        text.append(", but it does not apply to this scan.")
    if results.trusted and results.deciding and "estimated" not in results.deciding:
        text.append(Span(" The result does not depend on it.", "more"))
    if training.caution or _weaknesses(training):
        text += [" ", Span("The model is weak.", "alarm")]
        text += [Span(f" {each}", "more") for each in _weaknesses(training)]
    return text


def describe_feature(name: str) -> str:
    if (match := re.fullmatch(r"k(\d+)_(\w+)", name)) and match[2] in _AT_SCALE:
        neighbours = "the nearest point" if match[1] == "1" else f"{match[1]} neighbours"
        return f"{_AT_SCALE[match[2]]}, by {neighbours}"
    size, _, measure = name.partition("_")
    if size in _CELLS and measure in _AT_SCALE:
        return f"{_AT_SCALE[measure]}, by {_CELLS[size]}"
    return next((words for start, words in _FAMILIES.items() if re.match(start, name)), name)


def _weaknesses(training: Training) -> list[str]:
    """Of a model that is no better than a constant, a warning has told already."""
    scores, faults = training.held_out.model, []
    if not training.caution and scores["r2"] < _WEAK_R2:
        faults.append(
            f"It explains only {max(scores['r2'], 0):.0%} of how the error varies from point to "
            "point, so it tells little of a single point."
        )
    if scores["coverage_95"] < _WEAK_COVERAGE:
        faults.append(f"Its bound held for only {percent(scores['coverage_95'])} of the points.")
    return faults


def _scored(model: Mapping[str, float], constant: Mapping[str, float]) -> tuple[str, str]:
    return (
        "On ground that it never saw, the model estimates a point’s error to "
        f"{mm(model['rmse_mm'])} mm RMSE.",
        f"A constant guess reaches {mm(constant['rmse_mm'])} mm. The 95% bound held for "
        f"{percent(model['coverage_95'])} of the points.",
    )


def _validated(summary: ValidateSummary, results: Results) -> Answer:
    model = {name: score.mean for name, score in summary.metrics.items()}
    sentence, detail = _scored(model, {name: each.mean for name, each in summary.constant.items()})
    scan, reference = map(results.files.name, (summary.scan.name, summary.reference.name))
    step: Text = [
        "To make such a model for other scans, run ",
        Span("pointsure train", "code"),
        ".",
    ]
    if caution_for(summary.metrics, summary.constant):
        step = "Do not use this model to tell good places from bad ones."
    return Answer(
        sentence=sentence,
        detail=detail,
        rests_on=[
            [
                Span(counted(summary.folds, "fold"), link="model"),
                f" of {summary.sampled:,} points of {scan}, measured against {reference}.",
            ]
        ],
        limits=["This is a test of the model, and no verdict on the scan.", BLIND_SPOT],
        next_steps=[step],
        terms=[Term.RMS, Term.BOUND],
    )


def _trained(summary: TrainSummary) -> Answer:
    training = summary.training
    sentence, detail = _scored(training.held_out.model, training.held_out.constant)
    weak = ["The model is weak.", *faults] if (faults := _weaknesses(training)) else []
    scans = counted(len(summary.pairs), "scan")
    return Answer(
        sentence=sentence,
        detail=detail,
        rests_on=[f"{training.points:,} measured points of {scans}."],
        findings=[sentences(*weak)],
        limits=[BLIND_SPOT],
        next_steps=[
            f"Give the model to `pointsure assess` as {option('model')}, for similar scans."
        ],
    )


def _explained(summary: ExplainSummary, results: Results) -> Answer:
    leading = list(summary.shap_mm.items())[:_LEADING]
    permuted = f"To get the permutation importance too, give {option('reference')}."
    return Answer(
        sentence=f"The model goes mostly by: {describe_feature(leading[0][0]).lower()}.",
        detail="Each size below is how far that feature moves an estimate, on average.",
        rests_on=[
            f"SHAP values at {summary.points:,} points of {results.files.name(summary.scan.name)}."
        ],
        findings=[
            f"{describe_feature(name)}: {mm(size_mm)} mm ({name})" for name, size_mm in leading
        ],
        next_steps=[] if summary.permutation_mm else [permuted],
    )


def _trust(results: Results, training: Training) -> Paragraph:
    assert results.accuracy and results.applicability
    scans = "an earlier scan" if training.pairs == 1 else f"{training.pairs} earlier scans"
    held, share = training.held_out, percent(results.applicability.share)
    text: list[Inline] = [
        f"The model learned from {training.points:,} measured points of "
        f"{'this scan' if results.accuracy.reference else scans}. On {held.left_out} that it never "
        "saw, its 95% bound held for ",
        Span(percent(held.model["coverage_95"]), "strong"),
        " of the points. ",
    ]
    alike = "resemble those that it learned from"
    if results.trusted:
        text += [
            "Of this scan’s points, ",
            Span(share, "strong"),
            f" {alike}; no other estimate counts.",
        ]
    else:
        text.append(Span("It does not apply to this scan", "strong"))
        text.append(f", where {share} of the points {alike}. None of its estimates counts.")
    return Paragraph(text)


def _held_out(training: Training, summary: Summary) -> list[Block]:
    held = training.held_out
    scores = [
        [title, show(held.model[name]), show(held.constant[name])]
        for name, (title, show) in _SCORES.items()
    ]
    most = max(training.importance.values(), default=0) or 1
    features: list[list[Text]] = [
        [
            Span(describe_feature(name), hint=name),
            Bar({_WEIGHT_COLOUR: share / most}),
            percent(share),
        ]
        for name, share in list(training.importance.items())[: len(scores)]
    ]
    tables = [
        Table("held-out", [f"On held-out {held.left_out}", "Model", "Constant guess"], scores)
    ]
    if features:
        tables.append(Table("features", ["What the model goes by", "", "Weight"], features))
    note = [_CONSTANT_GUESS, _cut(summary, training.over_cut_share)]
    coverages = [part.model["coverage_95"] for part in held.parts]
    if coverages := [share for share in coverages if not isnan(share)]:
        note.append(
            f"Among the {len(held.parts)} held-out {held.left_out}, the bound held for "
            f"{percent(min(coverages))} to {percent(max(coverages))}."
        )
    return [Pair(tables), Note(sentences(*note))]


def _cut(summary: Summary, over_share: float) -> str:
    return (
        f"The error is scored on distances under {summary.run.settings['model']['cut_mm']:g} mm, "
        f"which leaves out {percent(over_share)} of the points; the bound is scored on all."
    )


def _each_held_out(training: Training) -> Table:
    rows = [
        [
            part.name,
            f"{part.points:,}",
            mm(part.model["rmse_mm"]),
            mm(part.constant["rmse_mm"]),
            percent(part.model["coverage_95"]),
            percent(part.model["applicable_share"]),
        ]
        for part in training.held_out.parts
    ]
    scores = ["RMSE, mm", "Constant guess", "Under the bound", "Applicable"]
    return Table("each-held-out", ["Held out", "Points", *scores], rows)


def _pairs(summary: TrainSummary) -> Table:
    rows: list[list[Text]] = [
        [
            [pair.scan.name, Span(pair.frame.statement, "aside")],
            pair.reference.name,
            *(f"{points:,}" for points in (pair.scan.points, pair.matched, pair.sampled)),
        ]
        for pair in summary.pairs
    ]
    return Table("pairs", ["Scan", "Reference", "Points", "Matched", "Sampled"], rows, wordy=[1])


def _folds(summary: ValidateSummary) -> Group:
    settings = summary.run.settings["model"]
    preset = "" if settings["learner"] == "forest" else f" ({settings['preset']} settings)"
    method = Paragraph(
        f"The learner is {settings['learner']}{preset}, with the feature set "
        f"“{settings['features']}”. {summary.sampled:,} of the {summary.matched:,} measured points "
        f"were drawn. Their {summary.blocks:,} blocks, each {number(summary.block_m)} m wide, were "
        f"dealt into {summary.folds} folds, and each fold was scored by a model that never saw it."
    )
    sets = summary.metrics, summary.constant, summary.without_cut
    rows = [
        [title, *(_spread(scores.get(name), show) for scores in sets)]
        for name, (title, show) in _STUDY_SCORES.items()
    ]
    headings = ["Mean, with its 95% interval", "Model", "Constant guess", "Model, with no cut"]
    note = sentences(
        _cut(summary, summary.over_cut_share),
        f"{percent(summary.metrics['applicable_share'].mean)} of the scored points resembled those "
        "that their model learned from.",
        _CONSTANT_GUESS,
    )
    return Group(
        [method, Table("held-out", headings, rows), Note(note)], terms=[*_TERMS, Term.PERCENTILE]
    )


def _spread(score: Interval | None, show: Callable[[float], str]) -> str:
    if score is None:
        return ""
    # An interval is far smaller than its mean, and would else get more decimals.
    if show is mm and score.mean >= 0.2:
        show = number
    return f"{show(score.mean)} ± {show(score.ci95)}"


def _importance(summary: ExplainSummary) -> Table:
    rises = summary.permutation_mm
    rows = [
        [
            name,
            f"{size_mm:.3f}",
            *(f"{r[name].mean:.3f} ± {r[name].ci95:.3f}" for r in rises.values()),
        ]
        for name, size_mm in list(summary.shap_mm.items())[:_MOST_FEATURES]
    ]
    headings = ["Feature", "Mean |SHAP|, mm", *(f"RMSE rise, {name}, mm" for name in rises)]
    return Table("importance", headings, rows)
