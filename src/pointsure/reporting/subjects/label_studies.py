"""The jobs ``segment train``, ``evaluate``, ``audit`` and ``ablate``."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pointsure.core.errors import option
from pointsure.core.words import counted, listed, number, percent, place
from pointsure.labels.evaluation.ablation import AblationArm, SeedSpread
from pointsure.reporting.document import Answer, Block, Group, Note, Section, Span, Table
from pointsure.reporting.pictures.charts import Plot
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects.labels import held_out_parts, scores_table
from pointsure.reporting.words import METHOD_NAMES, Term
from pointsure.summaries.labels import (
    AblateSummary,
    AuditSummary,
    EvaluateSummary,
    SegmentTrainSummary,
)

_WORST, _MOST_SWAPS, _MOST_REGIONS, _MOST_CONFUSED = 3, 5, 10, 20
_CURVE_POINTS = (9, 13, 15, 17)
"""The places on a curve at which 50%, 70%, 80% and 90% of the points are kept."""
_ABLATED = {"miou": "mIoU", "macc": "mAcc", "oacc": "oAcc", "error_auroc": "Error AUROC"} | {
    f"ranking_iou_{share}": f"RIoU {share}" for share in (10, 30, 50, 70)
}


def answer(results: Results) -> Answer | None:
    match summary := results.last:
        case SegmentTrainSummary():
            return _trained(summary, results)
        case EvaluateSummary():
            return _evaluated(summary, results)
        case AuditSummary():
            return _audited(summary, results)
        case AblateSummary():
            return _ablated(summary)
    return None


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    match summary := results.last:
        case SegmentTrainSummary():
            held = summary.training.held_out
            scores = scores_table(held.methods, f"On {held_out_parts(held)}")
            yield Section("labels", "Scores", [Group([scores])])
        case EvaluateSummary():
            scores = scores_table(summary.methods, f"On {counted(summary.clouds, 'cloud')}")
            yield Section("labels", "Scores", [Group([scores], terms=[Term.IOU])])
            method = METHOD_NAMES[next(iter(summary.methods))]
            yield Section(
                "each-class", f"By class, with {method}", list(_classes(summary, results))
            )
            yield Section("doubt", "Does the doubt mean something?", list(_doubt(summary)))
        case AuditSummary():
            yield Section("audit", "Suspect labels", [Group(list(_suspects(summary, results)))])
        case AblateSummary():
            studies = [_study(study, arms) for study, arms in _studies(summary).items()]
            yield Section("studies", "Scores, in %", [Group(studies)])


def _trained(summary: SegmentTrainSummary, results: Results) -> Answer:
    record, settings = summary.training, summary.run.settings
    scores = next(iter(record.held_out.methods.values()))
    points = sum(record.class_points.values())
    inputs = listed(["position", *record.inputs])
    if not settings["whole_shapes"]:
        kind = "voxel" if settings["backbone"] == "voxel" else "block"
        inputs += f", in {kind}s of {settings[f'{kind}_m']:g} m"
    rests_on = [f"{points:,} labelled points in {counted(record.clouds, 'cloud')}."]
    if went_on := record.continued:
        new = listed([results.class_name(code) for code in went_on.new_classes]) or "none"
        rests_on.append(
            f"An earlier model, which labelled {went_on.model_labelled_points:,} more points for "
            f"it. New classes: {new}."
        )
        if went_on.simulated_scans:
            rests_on.append(f"{went_on.simulated_scans} simulated scans, against forgetting.")
    elif record.from_built_in:
        rests_on.append("The network of the built-in model, as a start.")
    return Answer(
        sentence=f"On {held_out_parts(record.held_out)}, the model labels {percent(scores.oacc)} "
        f"of the points rightly (mIoU {percent(scores.miou)}).",
        detail=f"Trained {settings['backbone']} for {record.steps:,} steps "
        f"({record.seconds:,.0f} s).",
        facts={
            "Inputs": [f"{inputs}."],
            "Classes": [
                f"{listed([results.class_name(code) for code in record.class_points], 20)}."
            ],
        },
        rests_on=rests_on,
        limits=["On another kind of site it may do worse, and still be confident."],
        next_steps=[f"Give the model to `pointsure segment predict` as {option('model')}."],
    )


def _evaluated(summary: EvaluateSummary, results: Results) -> Answer:
    lead, slips = next(iter(summary.methods.values())), _slips(summary)
    findings = []
    for code in sorted(lead.accuracy, key=lambda code: lead.iou[code])[:_WORST]:
        text = f"{results.class_name(code)}: {percent(lead.accuracy[code])} are labelled rightly"
        share, taken_for = slips[code]
        slip = (
            f", and {percent(share)} are taken for {results.class_name(taken_for)}" if share else ""
        )
        findings.append(f"{text}{slip}.")
    scored = Span(f"{summary.points:,} points", link="labels")
    return Answer(
        sentence=f"The model labels {percent(lead.oacc)} of the points rightly.",
        detail=f"The mean IoU over the classes is {percent(lead.miou)}.",
        rests_on=[["The given labels of ", scored, f" in {counted(summary.clouds, 'cloud')}."]],
        findings=findings,
        terms=[Term.IOU],
    )


def _slips(summary: EvaluateSummary) -> dict[int, tuple[float, int]]:
    """For each true class, the share of its commonest wrong label, and that label."""
    lead = next(iter(summary.methods.values()))
    wrong = np.nan_to_num(lead.confusion) * (1 - np.eye(len(summary.classes)))
    return {
        code: max(zip(row, summary.classes, strict=True))
        for code, row in zip(summary.classes, wrong, strict=True)
    }


def _classes(summary: EvaluateSummary, results: Results) -> Iterator[Group]:
    lead, slips = next(iter(summary.methods.values())), _slips(summary)
    rows = []
    for code, accuracy in lead.accuracy.items():
        share, taken_for = slips[code]
        rows.append(
            [
                results.class_name(code),
                str(code),
                f"{summary.class_points[code]:,}",
                *map(percent, (accuracy, lead.iou[code], lead.class_coverage.get(code))),
                number(lead.uncertainty["pe"].class_uncertainty[code]),
                f"{results.class_name(taken_for)}, {percent(share)}" if share else "-",
            ]
        )
    scores = ["Labelled rightly", "IoU", "In its 95% set", "Entropy, nats", "Most often taken for"]
    yield Group([Table("classes", ["True class", "Code", "Points", *scores], rows)])
    if len(summary.classes) <= _MOST_CONFUSED:
        rows = [
            [results.class_name(code), *(f"{100 * share:.0f}" for share in shares)]
            for code, shares in zip(summary.classes, lead.confusion, strict=True)
            if summary.class_points[code]
        ]
        headings = ["% labelled as the code", *map(str, summary.classes)]
        yield Group([Table("confusion", headings, rows, on_page=False)])


def _doubt(summary: EvaluateSummary) -> Iterator[Group]:
    names = [METHOD_NAMES[method] for method in summary.methods]
    doubts = [scores.uncertainty for scores in summary.methods.values()]
    ranking = [
        [
            f"{measure.upper()}, lowest {share}%",
            *(
                f"{each[measure].ranking_iou[share]:.1%} "
                f"({each[measure].ranking_overlap[share]:.1%})"
                for each in doubts
            ),
        ]
        for measure, scores in doubts[0].items()
        for share in scores.ranking_iou
    ]
    curves = [each["pe"].precision_recall for each in doubts]
    certain = [
        [
            f"{curves[0]['kept'][at]:.0%} of points",
            *(f"{curve['oacc'][at]:.1%} / {curve['miou'][at]:.1%}" for curve in curves),
        ]
        for at in _CURVE_POINTS
    ]
    yield Group(
        [
            Table("ranking", ["Ranking IoU (overlap)", *names], ranking, on_page=False),
            Table("certain", ["oAcc / mIoU of the most certain", *names], certain, on_page=False),
            Plot(
                "Scores against the share of most certain points kept",
                partial(_draw, "precision-recall", summary),
            ),
            Note(
                Span(
                    "The scores should rise as doubtful points are set aside, from right to left. "
                    "A mean over classes jumps where few points of a class are left.",
                    "page",
                )
            ),
        ]
    )
    about = "The share of labels that are right, against their confidence"
    diagonal = "On the diagonal, a confidence of 80% means that 80% of such labels are right."
    plot = Plot(about, partial(_draw, "reliability", summary), narrow=True)
    yield Group([plot, Note(Span(diagonal, "page"))])


def _draw(name: str, summary: EvaluateSummary) -> Any:
    from pointsure.reporting.segment_plots import PLOTS  # Only this page needs Matplotlib.

    return PLOTS[name](summary)


def _audited(summary: AuditSummary, results: Results) -> Answer:
    labelled = sum(cloud.labelled_points for cloud in summary.clouds)
    suspect = sum(cloud.suspect_points for cloud in summary.clouds)
    name = results.class_name
    return Answer(
        sentence=f"{suspect:,} of {labelled:,} labels ({percent(suspect / labelled)}) are suspect.",
        detail=f"A model that never saw them gives them a doubt over {summary.suspect_above:g}.",
        rests_on=[
            f"{counted(summary.folds, 'model')}, on {counted(len(summary.clouds), 'cloud')}."
        ],
        findings=[
            f"In {results.files.name(region.cloud)}, near {place(region.centre)}: "
            f"{counted(region.points, 'point')} of {name(region.given)} may be "
            f"{name(region.suggested)}."
            for region in summary.regions[:_WORST]
        ],
        limits=["A mistake that is made alike everywhere is learned, and does not show."],
        next_steps=["Look first at these regions, by the field label_doubt."]
        if summary.regions
        else [],
    )


def _suspects(summary: AuditSummary, results: Results) -> Iterator[Block]:
    name = results.class_name
    if summary.agreement:
        rows = [[name(code), f"{share:.0%}"] for code, share in summary.agreement.items()]
        yield Table("agreement", ["Given", "The models agree"], rows)
    if swaps := summary.swaps[:_MOST_SWAPS]:
        rows = [[name(swap.given), name(swap.suggested), f"{swap.points:,}"] for swap in swaps]
        yield Table("swaps", ["Given", "Suggested", "Points"], rows)
    if regions := summary.regions[:_MOST_REGIONS]:
        rows = [
            [
                region.cloud,
                f"{region.points:,}",
                name(region.given),
                name(region.suggested),
                place(region.centre),
                f"{max(region.size_m):.1f}",
            ]
            for region in regions
        ]
        headings = ["Look first in", "Points", "Given", "Suggested", "Centre: x, y, z", "Size, m"]
        yield Table("suspects", headings, rows)


def _ablated(summary: AblateSummary) -> Answer:
    best = {}
    for study, arms in _studies(summary).items():
        best[study] = max(arms, key=lambda arm: arm.scores["miou"].mean or 0)
    studies = counted(len(best), "study", "studies")
    wrong = f", with {summary.corrupt:.0%} of training labels wrong" if summary.corrupt else ""
    return Answer(
        sentence=f"Compared {counted(len(summary.arms), 'arm')} of {studies}.",
        facts={
            "Best mIoU": [
                f"{study}: {arm.name}, {_spread(arm.scores['miou'])}%"
                for study, arm in best.items()
            ]
        },
        rests_on=[
            f"{summary.run.settings['backbone']}, {summary.arms[0].steps[0]:,} steps and "
            f"{counted(summary.seeds, 'seed')}{wrong}. Scored on {summary.scored_on}."
        ],
        limits=["A difference within the spread over seeds may be chance."],
    )


def _studies(summary: AblateSummary) -> dict[str, list[AblationArm]]:
    studies: dict[str, list[AblationArm]] = {}
    for arm in summary.arms:
        studies.setdefault(arm.study, []).append(arm)
    return studies


def _study(study: str, arms: list[AblationArm]) -> Table:
    rows = [[arm.name, *(_spread(arm.scores[name]) for name in _ABLATED)] for arm in arms]
    return Table(study, [study.capitalize(), *_ABLATED.values()], rows)


def _spread(score: SeedSpread) -> str:
    if score.mean is None:
        return "-"
    deviation = "" if score.deviation is None else f" ± {100 * score.deviation:.1f}"
    return f"{100 * score.mean:.1f}{deviation}"
