"""What does not belong in a scan: the answer of ``clean``, and a section of ``assess``."""

from collections.abc import Iterator

from pointsure.cleaning.record import Obstacle, OutlierRegion, Outliers
from pointsure.core.errors import option
from pointsure.core.fields import OUTLIER
from pointsure.core.words import counted, listed, percent, place, sentences
from pointsure.reporting.document import (
    Answer,
    Block,
    Facts,
    Group,
    Note,
    Section,
    Span,
    Table,
    Text,
)
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.summaries.clean import CleanSummary

_WORST, _NOTABLE = 3, 0.01
_MEANINGS = {
    "strays": "Lone points, birds, low points and mixed pixels",
    "transients": "People and vehicles that the rays of another time passed through",
    "reflections": "Images in mirrors, glass and wet floors",
}
_OBSTACLES: dict[Obstacle, str] = {
    "no_positions": "the scanner’s positions are not known",
    "no_noise": "no flat surface shows the scan’s noise",
    "one_look": "no two scanner passes overlap",
    "wide_drift": "the scanner passes lie too far apart",
}


def fields(results: Results) -> list[str]:
    return [OUTLIER] if results.cleaned or (results.outliers and results.outliers.total) else []


def answer(results: Results) -> Answer | None:
    if not (summary := results.cleaned):
        return None
    found, name = summary.outliers, results.files.name(summary.scan.name)
    counts = [
        counted(getattr(found, kind), kind[:-1])
        for kind in _MEANINGS
        if kind not in found.not_sought
    ]
    largest = list(results.outlier_regions.items())[:_WORST]
    return Answer(
        sentence=_sentence(summary),
        detail=f"They are {listed(counts)}." if found.total else "",
        rests_on=[["The ", Span("points", link="outliers"), f" of {name}, and {_means(found)}."]],
        findings=[_finding(tag, region) for tag, region in largest],
        limits=list(_limits(found)),
        next_steps=list(_next_steps(summary)),
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    if not (fields(results) and (found := results.outliers)):
        return
    counts = {
        kind.capitalize(): f"{meaning}: "
        + (
            "not sought."
            if kind in found.not_sought
            else f"{counted(getattr(found, kind), 'point')}."
        )
        for kind, meaning in _MEANINGS.items()
    }
    blocks: list[Block] = [
        Facts(counts),
        *shared.maps(pictures, {OUTLIER: results.outlier_regions}),
    ]
    if pictures:
        blocks.append(Note(_picture_note(pictures, found)))
    groups = [Group(blocks)]
    if results.outlier_regions:
        rows = [
            [*shared.box_cells(tag, region, OUTLIER), region.kind, f"{region.points:,}"]
            for tag, region in results.outlier_regions.items()
        ]
        table = Table("outlier-regions", ["Region", *shared.BOX_HEADINGS, "Kind", "Points"], rows)
        groups.append(Group([table], "Where the most are", "outlier-places"))
    yield Section("outliers", "What does not belong", groups)


def _sentence(summary: CleanSummary) -> str:
    total, points = summary.outliers.total, summary.scan.points
    if not total:
        return f"None of the {points:,} points was found to be an outlier."
    done = "Marked" if summary.marked else "Left out" if summary.run.output else "Found"
    return f"{done} {counted(total, 'outlier')} of {points:,} points ({percent(total / points)})."


def _means(found: Outliers) -> str:
    return "their neighbours" if "mixed_pixels" in found.not_sought else "the rays to them"


def _finding(tag: str, region: OutlierRegion) -> Text:
    what = counted(region.points, f"{region.kind} point")
    return [Span(f"Region {tag}", link=f"region-{tag}"), f", near {place(region.centre)}: {what}."]


def _limits(found: Outliers) -> Iterator[str]:
    for obstacle, words in _OBSTACLES.items():
        if kinds := [n.replace("_", " ") for n, why in found.not_sought.items() if why == obstacle]:
            yield f"{listed(kinds).capitalize()} were not sought, since {words}."
    if found.unchecked_share > _NOTABLE:
        yield (
            f"{percent(found.unchecked_share)} of the points were tried only as strays, since "
            "their scanner's position or their drift is not known well enough."
        )
    if "transients" not in found.not_sought:
        yield "A person or a vehicle stays if no other time saw that place empty."


def _next_steps(summary: CleanSummary) -> Iterator[Text]:
    obstacles = summary.outliers.not_sought.values()
    if "no_positions" in obstacles:
        yield f"To find the other kinds, give {option('trajectory')}, or a file with stations."
    elif "wide_drift" in obstacles:
        command = Span("pointsure adjust", "code")
        yield ["Run ", command, " first, and clean its output with the trajectory that it writes."]
    elif summary.outliers.total and not summary.marked:
        yield f"To see what is left out, add {option('report')} or {option('mark')}."
    elif summary.outliers.total:
        yield f"Look at the points whose {OUTLIER} is not 0, before you drop them."


def _picture_note(pictures: Pictures, found: Outliers) -> str:
    if found.total and not pictures.sample.view.fields[OUTLIER].any():
        return "These pictures are of the cleaned scan, which no longer holds the outliers."
    return sentences(
        "A cell of a map shows an outlier if any point in line with it is one.",
        "The maps are drawn from a sample." if pictures.even < pictures.total else "",
    )
