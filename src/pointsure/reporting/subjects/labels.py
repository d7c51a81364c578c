"""The classes that ``segment predict`` gave, and how sure they are."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pointsure.core.words import counted, listed, number, percent, place, sentences
from pointsure.labels.classify import Classified
from pointsure.labels.record import HeldOutScores
from pointsure.labels.tally import LabelFigures
from pointsure.labels.uncertainty.novelty import FAMILIAR_SHARE
from pointsure.reporting.document import (
    Answer,
    Group,
    Note,
    Section,
    Span,
    Swatch,
    Table,
    Text,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import METHOD_NAMES, Term
from pointsure.summaries.labels import PredictSummary

_FIELDS = ["label", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size"]
_NOVELTY = ["label_applicable", "label_novelty"]
_MOST_PROBABILITIES, _WORST = 32, 3
_MEANS = {
    "confidence": "Confidence",
    "u_total": "Uncertainty",
    "u_aleatoric": "From data",
    "u_epistemic": "From model",
    "set_size": "Set size",
}
_SCORES: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "oacc": ("Points labelled rightly (oAcc)", percent),
    "macc": ("The same, as a mean over classes (mAcc)", percent),
    "miou": ("Mean overlap with the true classes (mIoU)", percent),
    "instance_miou": ("Instance mIoU", percent),
    "class_miou": ("Class mIoU", percent),
    "error_auroc": (
        "Doubt finds wrong labels (AUROC; 0.5 is chance)",
        lambda area: number(area, 3),
    ),
    "calibration_error": ("Confidence is off by (calibration error)", percent),
    "set_coverage": ("True class is in the 95% set", percent),
    "mean_set_size": ("Classes in that set", number),
    "applicable_share": ("Like the training data", percent),
    "seconds": ("Run time, s", number),
}


def fields(results: Results) -> list[str]:
    if not (labels := results.labels):
        return []
    by_size = sorted(labels.classes, key=lambda code: -labels.classes[code].points)
    codes = by_size[:_MOST_PROBABILITIES] if labels.run.settings.get("probabilities") else []
    novelty = [] if labels.overall.applicable_share is None else _NOVELTY
    return _FIELDS + novelty + [f"p_{code}" for code in sorted(codes)]


def leads(results: Results) -> bool:
    """Whether the labels are the answer, and not only a part of what it rests on."""
    others = results.errors, results.changed, results.adjusted
    return results.labelled_last and not any(others)


def source(labels: PredictSummary) -> Text:
    doubtful = percent(labels.overall.doubtful_share)
    return [Span("Classes", link="labels"), f" from a model, with {doubtful} doubtful."]


def answer(results: Results) -> Answer | None:
    if not (labels := results.labels):
        return None
    limits = ["Nobody has checked the labels, and the accuracy of the points was not assessed."]
    if (share := labels.overall.applicable_share) is not None and share < 1:
        limits.append(
            f"{percent(1 - share)} of the points are unlike those that the model learned from."
        )
    sentence = (
        f"Labelled {labels.points:,} points; {percent(labels.overall.doubtful_share)} of the "
        "labels are doubtful."
    )
    steps = list(_next_steps(results))
    if share is not None and share < FAMILIAR_SHARE:
        sentence = f"The model does not apply to this scan as a whole. {sentence}"
        steps = ["Check the scan’s units, and that z points up. Or train a model on scans like it."]
    largest = sorted(labels.classes.items(), key=lambda each: -each[1].points)
    shares = [f"{results.class_name(c)} {percent(f.points / labels.points)}" for c, f in largest]
    found = [f"{listed(shares)}."] + ([_classified(labels.classified)] if labels.classified else [])
    return Answer(
        sentence=sentence,
        detail="A label is doubtful if the model’s confidence in it is under "
        f"{labels.doubtful_below:.0%}.",
        facts={"Classes": [sentences(*found)]},
        rests_on=[_model(labels)],
        findings=[
            [
                Span(f"Region {tag}", link=f"region-{tag}"),
                f", near {place(region.centre)}: {counted(region.points, 'doubtful point')}.",
            ]
            for tag, region in list(results.doubts.items())[:_WORST]
        ],
        limits=limits,
        next_steps=steps,
        terms=[Term.HELD_OUT],
    )


def _model(labels: PredictSummary) -> Text:
    if labels.held_out.simulated:
        return [
            Span("The built-in model", link="labels"),
            " of the inside of buildings, which learned from simulated scans alone.",
        ]
    right = percent(labels.held_out.methods[labels.method].oacc)
    return [
        Span("A model", link="labels"),
        f" that got {right} of the points right, on {held_out_parts(labels.held_out)} of its "
        "training data.",
    ]


def _next_steps(results: Results) -> Iterator[Text]:
    if results.doubts:
        regions = Span("the most doubtful regions", link="reviews")
        yield ["Review ", regions, " before you rely on the labels."]
        if results.patches:
            patches = Span("the listed patches", link="patches")
            yield ["To teach the model this site, label ", patches, ", and go on from it."]


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (labels := results.labels):
        return
    maps = shared.maps(pictures, {"label": results.patches, "confidence": results.doubts})
    if not results.errors:
        maps += shared.maps_note(pictures, results)
    held = labels.held_out
    note = Note(
        f"These {held.points:,} points belong to the model’s training data, not to this scan. Its "
        "confidence was calibrated on them too. On another kind of site it may do worse, and still "
        "be confident."
        if not held.simulated
        else "These scores are for simulated scans, and are better than those on real ones. The "
        "confidence was set to hold in real offices, so it is too low here."
    )
    scores = scores_table(held.methods, f"On {held_out_parts(held)}", labels.method)
    trust = Group([scores, note], "How far to trust the labels", terms=[Term.HELD_OUT, Term.IOU])
    groups = [_classes(labels, results, pictures), Group(maps), *_regions(labels, results)]
    groups += [*_patches(labels, results), trust]
    yield Section("labels", "Classes, and how sure they are", groups)


def held_out_parts(held: HeldOutScores) -> str:
    if held.simulated:
        return counted(held.parts, "simulated scan")
    return counted(held.parts, "held-out file" if held.block_m is None else "held-out block")


def scores_table(methods: Mapping[Any, object], title: str, used: str | None = None) -> Table:
    rows = []
    for name, (words, show) in _SCORES.items():
        values = [getattr(scores, name, None) for scores in methods.values()]
        if any(value is not None for value in values):
            rows.append([words, *map(show, values)])
    names = [METHOD_NAMES[each] + (" (used here)" if each == used else "") for each in methods]
    return Table("label-scores", [title, *names], rows)


def _classified(done: Classified) -> str:
    clauses = [f"In the file’s classification, {done.labelled_points:,} points got their label"]
    if done.kept_classes:
        codes = listed([str(code) for code in done.kept_classes])
        clauses.append(f"{done.kept_points:,} kept their class ({codes})")
    if done.doubtful_class is not None:
        clauses.append(
            f"{done.doubtful_points:,} were doubtful and got the code {done.doubtful_class}"
        )
    return f"{'; '.join(clauses)}."


def _classes(labels: PredictSummary, results: Results, pictures: Pictures | None) -> Group:
    knows_novelty = labels.overall.applicable_share is not None

    def cells(figures: LabelFigures) -> list[str]:
        means = [number(figures.mean[name]) for name in _MEANS]
        applicable = [percent(figures.applicable_share)] if knows_novelty else []
        return [f"{figures.points:,}", *means, percent(figures.doubtful_share), *applicable]

    rows: list[list[Text]] = []
    for code, figures in labels.classes.items():
        swatch = [Swatch(pictures.scales["label"].codes[code][1])] if pictures else []
        rows.append([[*swatch, results.class_name(code)], str(code), *cells(figures)])
    headings = ["Class", "Code", "Points", *_MEANS.values(), "Doubtful"]
    note = (
        "Confidence is the model’s chance that a label is right. Uncertainty is "
        f"{'entropy, in nats' if labels.measure == 'pe' else 'variance'}. Its part from the data "
        "(aleatoric) stays whatever the training; its part from the model (epistemic) is "
        "disagreement between samples, and with NSA includes true borders between classes. A set "
        "holds as many classes as it takes to be 95% sure. All are means. A label is doubtful "
        f"under a confidence of {labels.doubtful_below:g}."
    )
    if knows_novelty:
        headings.append("Applicable")
        note += (
            " A point is applicable if it resembles those that the model learned from. Elsewhere, "
            "even a confident label may be wrong."
        )
    if labels.classified:
        in_answer = leads(results)
        note = sentences(
            note, "" if in_answer else _classified(labels.classified), "The table counts labels."
        )
    return Group(
        [Table("classes", headings, rows, ["All", "", *cells(labels.overall)]), Note(note)]
    )


def _regions(labels: PredictSummary, results: Results) -> Iterator[Group]:
    if not results.doubts:
        return
    rows = [
        [
            *shared.box_cells(tag, region, "confidence"),
            f"{region.points:,}",
            percent(region.share),
            number(1 - region.mean_value),
        ]
        for tag, region in results.doubts.items()
    ]
    headings = ["Region", *shared.BOX_HEADINGS, "Doubtful points", "Share", "Their confidence"]
    note = sentences(
        "The regions are in the order of their doubt, summed over their doubtful points. The share "
        "is of the points there.",
        shared.first_regions(len(rows), len(labels.regions), labels, results),
    )
    blocks = Table("reviews", headings, rows), Note([note, shared.CLICK])
    yield Group(blocks, "Regions to review, most doubtful first")


def _patches(labels: PredictSummary, results: Results) -> Iterator[Group]:
    if not results.patches:
        return
    rows = [
        [*shared.box_cells(tag, each, "label"), f"{each.points:,}", number(1 - each.mean_value)]
        for tag, each in results.patches.items()
    ]
    note = sentences(
        "Their labels would teach the model the most. Each holds doubt of a kind that those before "
        "it lack.",
        shared.first_regions(len(rows), len(labels.patches), labels, results, "patches"),
    )
    table = Table("patches", ["Patch", *shared.BOX_HEADINGS, "Points", "Their confidence"], rows)
    yield Group((table, Note([note, shared.CLICK])), "Patches to label next")
