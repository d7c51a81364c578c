"""Evidence on a design: where each of its elements was built."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import FIELDS, field_types
from pointsure.core.notices import stage
from pointsure.core.tally import Tally
from pointsure.engine.runner import Work
from pointsure.engine.steps import Attachment, Finisher, Plan, Table
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.case import (
    UNSETTLED,
    Case,
    Claim,
    Dossier,
    Evidence,
    EvidencePlan,
    Needs,
    first,
)
from pointsure.evidence.design import elements as states
from pointsure.evidence.design.built import Built, draw, fit_design, merge
from pointsure.evidence.design.surface import lay_out, low_density, tree_of
from pointsure.evidence.design.unseen import find_unseen, in_sight
from pointsure.evidence.design.visibility import Assignment, in_open_view, seen_through
from pointsure.evidence.design.witness import SOURCE, DesignWitness
from pointsure.evidence.passes.evidence import PassesEvidence, PassesPlan
from pointsure.evidence.passes.sources import Offer
from pointsure.evidence.passes.step import MeasuredPasses, measure_passes, offer_of, plan_reading
from pointsure.evidence.passes.witness import disagreement_mm
from pointsure.evidence.reference.evidence import ReferenceEvidence, ReferencePlan
from pointsure.formats.bcf import Topic, encode_topics
from pointsure.formats.mesh.model import Mesh
from pointsure.geometry.index import PointIndex
from pointsure.geometry.rays import Scanner
from pointsure.registration.step import Pose
from pointsure.verdict.accuracies import INCLUDED, Accuracy, ErrorPart
from pointsure.verdict.decision import Share
from pointsure.verdict.record import Finding
from pointsure.verdict.tolerances import TOLERANCE

_USUAL_TOLERANCE_MM = 15.0
"""Without a tolerance, this sets the size of the step that parts an element from furniture."""
_BEAMS = 2_000_000
"""About so many of the scan's rays are followed through the design."""
_WRITES = field_types(["element", "element_state"])
_STATE_CODES = {state: code for code, state in FIELDS["element_state"].codes.items()}


@dataclass(frozen=True, kw_only=True, eq=False)
class DesignEvidence(Evidence):
    mesh: Mesh
    elements: list[states.ElementResult]
    tally: "_ElementPoints"
    tolerance_mm: float | None
    scanner_known: bool
    holds: frozenset[ErrorPart]
    """The parts of the error that an element's deviation holds."""

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        """Each element is judged by itself. Those of a mesh that is no design can only fail."""
        found = self._check.counts.keys()
        if found & {"outside", "missing"}:
            shows = accuracy != "vertical" and self.holds <= INCLUDED[accuracy]
            return [Claim(SOURCE, Share(0.0, 0.0) if shows else UNSETTLED)]
        return [Claim(SOURCE, UNSETTLED)] if self.mesh.is_design and "undecided" in found else []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        counts = self._check.counts
        found = [Finding("design", dict(counts))]
        if self.mesh.is_design:
            found.append(Finding("design_or_scan"))
        if self.mesh.is_design and "not scanned" in counts:
            found.append(Finding("not_scanned"))
        return found

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        return Finding("look_at_elements") if self.claims(accuracy) else None

    def entries(self) -> dict[str, Any]:
        return {"design": self._check}

    def tables(self) -> dict[str, Attachment]:
        table = Table(states.COLUMNS, [each.row() for each in self._check.elements])
        if _has_topics(self.mesh, self.tolerance_mm):
            return {"elements": table, "elements.bcf": self._topics()}
        return {"elements": table}

    @cached_property
    def _check(self) -> states.DesignCheck:
        points = self.tally.points
        counted = [replace(each, points=int(points[each.element])) for each in self.elements]
        mesh = self.mesh
        return states.DesignCheck.of(counted, mesh.is_design, mesh.placement, self.scanner_known)

    def _topics(self) -> bytes:
        titles = {"outside": f"is outside {self.tolerance_mm:g} mm", "missing": "is missing"}
        return encode_topics(
            Topic(element, each.state, f"{each.title} {titles[each.state]}", each.finding)
            for each in self._check.worst_first()
            if each.state in titles and (element := self.mesh.elements[each.element - 1]).box_m
        )


def plan_design(case: Case, earlier: Sequence[EvidencePlan]) -> EvidencePlan | None:
    reference = first(ReferencePlan, earlier)
    mesh = reference.reference.mesh if reference else None
    if not (mesh and mesh.has_elements):
        return None
    tables = ["elements", "elements.bcf"] if _has_topics(mesh, case.tolerance_mm) else ["elements"]
    # The passes tell the scan's drift and the scanner's places, even if they are no evidence.
    offer = None if first(PassesPlan, earlier) else offer_of(case.scan)
    return EvidencePlan(
        **vars(replace(plan_reading(offer) if offer else Plan(), writes=_WRITES, tables=tables)),
        needs=Needs.SCANNER_IF_KNOWN,
        judges_design=mesh.is_design,
        gather=partial(_gather, case.tolerance_mm, offer),
    )


def _has_topics(mesh: Mesh, tolerance_mm: float | None) -> bool:
    return mesh.is_design and tolerance_mm is not None


def _gather(
    tolerance_mm: float | None, offer: Offer | None, work: Work, dossier: Dossier
) -> DesignEvidence:
    reference, finishers = dossier.of(ReferenceEvidence), []
    if offer:
        passes = measure_passes(work, offer, dossier.needs)
        finishers.append(Finisher(found=passes.results))
    else:
        passes = dossier.of(PassesEvidence).measured
    mesh, matching = reference.matches.reference.mesh, reference.matches.reference.matching
    assert mesh
    found = _find_elements(work, mesh, passes, matching.reach_m, tolerance_mm, reference.pose)

    # A few large faults can make a small design look unregistered. The rest refute that.
    counts = Counter(each.state for each in found.elements)
    if counts["within"] >= max(len(found.elements) - counts["not scanned"], 1) / 2:
        reference = reference.registered()
    elements = found.elements
    if objections := reference.matches.record.check.objections:
        elements = [replace(each, state="undecided", note=objections[0]) for each in elements]

    holds = INCLUDED["relative" if reference.fitted else "absolute"]
    witness, tolerances_mm = None, None
    if mesh.is_design and tolerance_mm:
        judged = [False, *(each.state != "not scanned" for each in elements)]
        tolerances_mm = np.where(judged, tolerance_mm, np.nan)
        sizes_mm = np.array([(np.nan,) * 3, *map(_readings_mm, elements)], np.float32)
        witness = DesignWitness(sizes_mm, holds)
    finisher = _WriteElements(
        writes=_WRITES,
        found=found.numbers,
        tally=_ElementPoints(len(elements)),
        codes=np.array([0, *(_STATE_CODES.get(each.state, 0) for each in elements)]),
        tolerances_mm=tolerances_mm,
    )
    return DesignEvidence(
        witness=witness,
        finishers=[*finishers, finisher],
        revises=reference,
        mesh=mesh,
        elements=elements,
        tally=finisher.tally,
        tolerance_mm=tolerance_mm,
        scanner_known=found.scanner_known,
        holds=holds,
    )


class _Found(NamedTuple):
    elements: list[states.ElementResult]
    numbers: StoredSets
    """Each point's element."""
    scanner_known: bool


def _find_elements(
    work: Work,
    mesh: Mesh,
    passes: MeasuredPasses,
    reach_m: float,
    tolerance_mm: float | None,
    pose: Pose | None,
) -> _Found:
    cloud, model = work.cloud, passes.analysis.model
    scanner = model.scanner if model else Scanner()
    tolerance_m, boxes_m = (tolerance_mm or _USUAL_TOLERANCE_MM) / 1000, mesh.boxes_m()
    with stage("Dividing up the design"):
        rows = _near_triangles(mesh, boxes_m, cloud.index, reach_m)
        corners_m, density = mesh.vertices.xyz_m[mesh.triangles[rows]], low_density(cloud.index)
        design, probes = lay_out(corners_m, mesh.owners[rows], len(boxes_m), density)

    built = Built.of(design, np.zeros((design.count, 6)), reach_m)
    sample = partial(draw, built, scanner, disagreement_mm)
    drawn = work.apply("Sampling elements", "facets", sample, None, *passes.known)
    with stage("Fitting elements"):
        built, measured = fit_design(built, merge(design, drawn), tolerance_m)

    assign = Assignment.of(built, measured, scanner, tolerance_m, _BEAMS / cloud.point_count)
    found = work.apply("Finding each point's element", "elements", assign)
    with stage("Looking for missing elements"):
        through = seen_through(built, measured, (tile["beams"] for tile in found))
        absent, scanner_known = np.zeros(design.count, bool), through is not None
        if through is None:
            through, voxels = np.zeros_like(measured.counted), (tile["voxels"] for tile in found)
            absent = in_open_view(built, measured, probes, cloud.index, voxels, tolerance_m)
        unseen = find_unseen(built, measured, probes, (tile["voxels"] for tile in found))

    if pose:  # All of a facet's points share the error of the registration.
        places_m = design.centres_m[design.facets.owners] + np.nan_to_num(measured.arm_m)
        pose_m = pose.solution.error.sigma_m(places_m)
        measured = measured._replace(shared_m=np.hypot(measured.shared_m, pose_m))

    boxes = boxes_m / cloud.source.template.metres_per_unit
    bounds = np.searchsorted(design.facets.owners, np.arange(design.count + 1))
    elements = []
    for number, element in enumerate(mesh.elements):
        result = _with_box(states.unscanned(number, element), boxes[number])
        if (own := slice(*bounds[number : number + 2])).start < own.stop:
            facets = measured.of_element(number, own)
            evidence = design.area_m2[own], through[own], absent[number], unseen[number]
            result = states.judge(result, facets, *evidence, element.clear, tolerance_mm)
        elements.append(result)
    numbers = replace(found, kind="element")  # The rest has no row for each point.
    for tile, arrays in enumerate(found):
        numbers[tile] = {"element": arrays["element"]}
    return _Found(elements, numbers, scanner_known)


def _near_triangles(mesh: Mesh, boxes_m: Floats, scan: PointIndex, reach_m: float) -> Mask:
    """Mark the triangles of the elements that the scan may have seen; or all, if there are none."""
    low_m, high_m = scan.box_m
    near = ((boxes_m[:, 0] <= high_m + reach_m) & (boxes_m[:, 1] >= low_m - reach_m)).all(1)
    if not near.all():  # What was built far from its place leaves that outside the scan.
        vertices_m = mesh.vertices.xyz_m
        near[mesh.owners[in_sight(tree_of(vertices_m[mesh.triangles]), vertices_m, scan)]] = True
    return near[mesh.owners] | (not near.any())


def _with_box(result: states.ElementResult, box: Floats) -> states.ElementResult:
    if not np.isfinite(box).all():
        return replace(result, state="undecided", note="Its shape cannot be built.")
    low, high = box.round(4).tolist()
    return replace(result, min=low, max=high)


class _ElementPoints(Tally):
    summed = ("points",)

    def __init__(self, count: int) -> None:
        self.points = np.zeros(count + 1, np.int64)


@dataclass(frozen=True, kw_only=True, eq=False)
class _WriteElements(Finisher):
    tally: _ElementPoints
    codes: np.ndarray
    tolerances_mm: Floats | None
    """Both by the number of the element, where 0 is none."""

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        codes = self.codes[found["element"]]
        numbers = np.where(codes > 0, found["element"], 0)  # A missing element has no points.
        self.tally.points += np.bincount(numbers, minlength=len(self.codes))
        own = {"element": numbers, "element_state": codes}
        if self.tolerances_mm is None:
            return own
        # Furniture is on no element, and a design does not judge it.
        return own | {TOLERANCE: self.tolerances_mm[numbers]}


def _readings_mm(element: states.ElementResult) -> tuple[float, float, float]:
    """Its state may rest on more than its percentile, such as on a part that was not seen."""
    least_mm = element.p95_least_mm if element.state == "outside" else 0.0
    most_mm = element.p95_most_mm if element.state == "within" else 1e9
    return least_mm, element.p95_mm, most_mm
