"""What the ``segment`` commands print."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pointsure.core.words import counted
from pointsure.labels.evaluation.ablation import SeedSpread
from pointsure.labels.record import HeldOutScores
from pointsure.reporting.text.layout import class_label, entry, paragraph, table, wrote
from pointsure.reporting.words import corners
from pointsure.summaries.labels import (
    AblateSummary,
    AuditSummary,
    EvaluateSummary,
    PredictSummary,
    SegmentTrainSummary,
)

_HEADLINE = {
    "oacc": ("Overall accuracy (oAcc)", ".1%"),
    "macc": ("Mean class accuracy (mAcc)", ".1%"),
    "miou": ("Mean IoU (mIoU)", ".1%"),
    "instance_miou": ("Instance mIoU", ".1%"),
    "class_miou": ("Class mIoU", ".1%"),
    "error_auroc": ("Error AUROC", ".3f"),
    "calibration_error": ("Calibration error", ".3f"),
    "set_coverage": ("True class is in the 95% set", ".1%"),
    "mean_set_size": ("Mean set size", ".2f"),
    "applicable_share": ("Like the training data", ".1%"),
    "seconds": ("Run time (s)", ".2f"),
}
_SHOWN = 5
_MOST_CONFUSED = 20


def trained(summary: SegmentTrainSummary) -> Iterator[str]:
    record, settings = summary.training, summary.run.settings
    scale = ""
    if not settings["whole_shapes"]:
        kind = "voxel" if settings["backbone"] == "voxel" else "block"
        scale = f", {kind}s of {settings[f'{kind}_m']:g} m"
    yield (
        f"Trained {settings['backbone']} for {record.steps:,} steps ({record.seconds:,.0f} s) on "
        f"{counted(record.clouds, 'cloud')}, {sum(record.class_points.values()):,} labelled points."
    )
    yield f"Inputs: {', '.join(['position', *record.inputs])}{scale}."
    yield f"Classes: {', '.join(_name(summary, code) for code in record.class_points)}."
    if went_on := record.continued:
        new = ", ".join(_name(summary, code) for code in went_on.new_classes) or "none"
        yield paragraph(
            f"It went on from an earlier model, which labelled {went_on.model_labelled_points:,} "
            f"more points for it. New classes: {new}."
        )
    yield from ["", *_headline(record.held_out.methods, f"On {_held(record.held_out)}")]
    yield from wrote([summary.model])


def predicted(summary: PredictSummary) -> Iterator[str]:
    yield (
        f"Labelled {summary.points:,} points; {summary.overall.doubtful_share:.1%} are doubtful "
        f"(confidence under {summary.doubtful_below:g})."
    )
    if (share := summary.overall.applicable_share) is not None:
        yield f"{share:.1%} resemble the points that the model learned from (label_applicable)."
    yield entry("Frame", summary.frame.statement)
    if done := summary.classified:
        parts = [f"{done.labelled_points:,} points got their label"]
        if done.kept_classes:
            parts += [f"{done.kept_points:,} kept {', '.join(map(str, done.kept_classes))}"]
        if done.doubtful_class is not None:
            parts += [f"{done.doubtful_points:,} were doubtful and got {done.doubtful_class}"]
        yield entry("Classes", "; ".join(parts))
    named = [(_name(summary, code), figures) for code, figures in summary.classes.items()]
    rows = [
        [
            name,
            f"{figures.points:,}",
            *(f"{figures.mean[field]:.2f}" for field in ("confidence", "u_total", "set_size")),
            f"{figures.doubtful_share:.1%}",
        ]
        for name, figures in [*named, ("All", summary.overall)]
    ]
    header = ["Class", "Points", "Confidence", "Uncertainty", "Set size", "Doubtful"]
    yield from ["", *table([header, *rows])]
    if summary.regions:
        rows = [
            [str(rank), f"{region.points:,}", *corners(region.min, region.max)]
            for rank, region in enumerate(summary.regions[:_SHOWN], 1)
        ]
        header = ["Region to review", "Doubtful points", "From x, y, z", "To x, y, z"]
        yield from ["", *table([header, *rows])]
    scores = summary.held_out.methods[summary.method]
    yield ""
    yield paragraph(
        f"On {_held(summary.held_out)} of its training data, this model labelled {scores.oacc:.1%} "
        f"of the points correctly (mIoU {scores.miou:.1%})."
    )
    yield from wrote(summary.written)


def evaluated(summary: EvaluateSummary) -> Iterator[str]:
    methods = summary.methods
    first, lead = next(iter(methods.items()))
    yield f"Scored {summary.points:,} points in {counted(summary.clouds, 'cloud')}."
    yield from ["", *_headline(methods, "Score")]

    rows = [["Ranking IoU (overlap)", *methods]]
    for measure, scores in lead.uncertainty.items():
        each = [method.uncertainty[measure] for method in methods.values()]
        for at in scores.ranking_iou:
            cells = [f"{u.ranking_iou[at]:.1%} ({u.ranking_overlap[at]:.1%})" for u in each]
            rows.append([f"{measure.upper()}, lowest {at}%", *cells])
    yield from ["", *table(rows)]

    rows = [["oAcc / mIoU of the most certain", *methods]]
    curves = [method.uncertainty["pe"].precision_recall for method in methods.values()]
    for at in (9, 13, 15, 17):
        cells = [f"{curve['oacc'][at]:.1%} / {curve['miou'][at]:.1%}" for curve in curves]
        rows.append([f"{curves[0]['kept'][at]:.0%} of points", *cells])
    yield from ["", *table(rows)]

    rows = [[f"Class ({first})", "Points", "IoU", "Accuracy", "In its 95% set", "Entropy"]]
    for code in lead.accuracy:
        shares = lead.iou[code], lead.accuracy[code], lead.class_coverage.get(code)
        cells = ["-" if share is None else f"{share:.1%}" for share in shares]
        cells += [f"{lead.uncertainty['pe'].class_uncertainty[code]:.2f}"]
        rows.append([_name(summary, code), f"{summary.class_points[code]:,}", *cells])
    yield from ["", *table(rows)]

    if len(summary.classes) <= _MOST_CONFUSED:
        rows = [[f"% labelled as ({first})", *map(str, summary.classes)]]
        for code, shares in zip(summary.classes, lead.confusion, strict=True):
            if summary.class_points[code]:
                rows.append([_name(summary, code), *(f"{100 * share:.0f}" for share in shares)])
        yield from ["", *table(rows)]
    if summary.output is not None:
        yield from ["", f"Wrote the tables and plots in {summary.output}"]


def audited(summary: AuditSummary) -> Iterator[str]:
    labelled = sum(cloud.labelled_points for cloud in summary.clouds)
    suspect = sum(cloud.suspect_points for cloud in summary.clouds)
    yield paragraph(
        f"{suspect:,} of {labelled:,} labels ({suspect / labelled:.1%}) are suspect: a model that "
        f"never saw them gives them a doubt over {summary.suspect_above:g}."
    )
    if summary.agreement:
        rows = [[_name(summary, code), f"{share:.0%}"] for code, share in summary.agreement.items()]
        yield from ["", *table([["Given", "The models agree"], *rows])]
    if summary.swaps:
        rows = [
            [_name(summary, swap.given), _name(summary, swap.suggested), f"{swap.points:,}"]
            for swap in summary.swaps[:_SHOWN]
        ]
        yield from ["", *table([["Given", "Suggested", "Points"], *rows])]
    if summary.regions:
        rows = [
            [
                r.cloud,
                f"{r.points:,}",
                _name(summary, r.given),
                _name(summary, r.suggested),
                *_place(r.centre),
                f"{max(r.size_m):.1f}",
            ]
            for r in summary.regions[: 2 * _SHOWN]
        ]
        yield from [
            "",
            *table(
                [
                    [
                        "Look first in",
                        "Points",
                        "Given",
                        "Suggested",
                        "Centre x",
                        "y",
                        "z",
                        "Size m",
                    ],
                    *rows,
                ]
            ),
        ]
    if summary.output is not None:
        yield from ["", f"Wrote the clouds, with label_doubt, and regions.csv in {summary.output}"]


def ablated(summary: AblateSummary) -> Iterator[str]:
    labels = f", with {summary.corrupt:.0%} of training labels wrong" if summary.corrupt else ""
    yield (
        f"{summary.run.settings['backbone']}, {summary.arms[0].steps[0]:,} steps, "
        f"{counted(summary.seeds, 'seed')}{labels}. In %, on {summary.scored_on}."
    )
    names = {"miou": "mIoU", "macc": "mAcc", "oacc": "oAcc", "error_auroc": "Error AUROC"}
    names |= {f"ranking_iou_{at}": f"RIoU {at}" for at in (10, 30, 50, 70)}
    for study in dict.fromkeys(arm.study for arm in summary.arms):
        rows = [
            [arm.name, *(_spread(arm.scores[name]) for name in names)]
            for arm in summary.arms
            if arm.study == study
        ]
        yield from ["", *table([[study.capitalize(), *names.values()], *rows])]


def _headline(methods: Mapping[Any, object], title: str) -> list[str]:
    rows = [[title, *methods]]
    for name, (label, form) in _HEADLINE.items():
        values = [getattr(scores, name, None) for scores in methods.values()]
        if any(value is not None for value in values):
            rows.append([label, *("-" if v is None else format(v, form) for v in values)])
    return table(rows)


def _spread(score: SeedSpread) -> str:
    if score.mean is None:
        return "-"
    deviation = "" if score.deviation is None else f" ± {100 * score.deviation:.1f}"
    return f"{100 * score.mean:.1f}{deviation}"


def _held(held: HeldOutScores) -> str:
    return f"{held.parts} held-out {'files' if held.block_m is None else 'blocks'}"


def _name(summary: Any, code: int) -> str:
    return class_label(summary.class_names, code)


def _place(xyz: Sequence[float]) -> list[str]:
    return [f"{value:.2f}" for value in xyz]


TEXTS = {
    SegmentTrainSummary: trained,
    PredictSummary: predicted,
    EvaluateSummary: evaluated,
    AuditSummary: audited,
    AblateSummary: ablated,
}
