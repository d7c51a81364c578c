"""Evidence on a design: where each of its elements was built."""

from collections import Counter
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import FIELDS, field_types
from pointsure.core.notices import stage
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import StoredSets
from pointsure.evidence.design import elements as states
from pointsure.evidence.design.built import Built, Measured, draw, fit_design, merge
from pointsure.evidence.design.surface import Design, lay_out, low_density, tree_of
from pointsure.evidence.design.unseen import Unseen, find_unseen, in_sight
from pointsure.evidence.design.visibility import Assignment, in_open_view, seen_through
from pointsure.evidence.design.witness import SOURCE, DesignWitness
from pointsure.evidence.passes.witness import disagreement_mm
from pointsure.formats.bcf import Topic, encode_topics
from pointsure.formats.mesh.model import Mesh
from pointsure.geometry.rays import Scanner
from pointsure.jobs.common.run import Table
from pointsure.jobs.steps.evidence import UNSETTLED, Claim, EvidenceStep
from pointsure.jobs.steps.passes import FindPasses
from pointsure.jobs.steps.reference import MeasureDistances
from pointsure.verdict.accuracies import INCLUDED, Accuracy, ErrorPart
from pointsure.verdict.decision import Share
from pointsure.verdict.record import Finding
from pointsure.verdict.tolerances import TOLERANCE

_USUAL_TOLERANCE_MM = 15.0
"""Without a tolerance, this sets the size of the step that parts an element from furniture."""
_BEAMS = 2_000_000
_STATE_CODES = {state: code for code, state in FIELDS["element_state"].codes.items()}


class CheckElements(EvidenceStep):
    """Gives each point its element, and each element its state.

    It needs a mesh that ``has_elements``. ``own`` tells the scan's drift and the scanner's places.
    """

    writes = field_types(["element", "element_state"])
    finish_needs, summed = ("_codes", "_tolerances_mm"), ("_points",)

    def __init__(
        self, matches: MeasureDistances, own: FindPasses, tolerance_mm: float | None
    ) -> None:
        self._matches, self._own, self._tolerance_mm = matches, own, tolerance_mm
        own.needs_noise |= bool(own.offer.stations_m or own.offer.trajectory)
        self.judges_design = self._mesh.is_design
        self.tables = {"elements": self._table}
        if self.judges_design and tolerance_mm is not None:
            self.tables = {**self.tables, "elements.bcf": self._topics}

    @property
    def _mesh(self) -> Mesh:
        assert self._matches.mesh
        return self._matches.mesh

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        mesh, model, reach_m = self._mesh, self._own.analysis.model, self._matches.matching.reach_m
        scanner = model.scanner if model else Scanner()
        tolerance_m = (self._tolerance_mm or _USUAL_TOLERANCE_MM) / 1000
        with stage("Dividing up the design"):
            boxes_m, (low_m, high_m) = mesh.boxes_m(), cloud.index.box_m
            near = ((boxes_m[:, 0] <= high_m + reach_m) & (boxes_m[:, 1] >= low_m - reach_m)).all(1)
            if not near.all():  # What was built far from its place leaves that outside the scan.
                vertices_m = mesh.vertices.xyz_m
                tree = tree_of(vertices_m[mesh.triangles])
                near[mesh.owners[in_sight(tree, vertices_m, cloud.index)]] = True
            rows = near[mesh.owners] | (not near.any())
            parts = mesh.vertices.xyz_m[mesh.triangles[rows]], mesh.owners[rows], len(near)
            design, probes = lay_out(*parts, low_density(cloud.index))

        built = Built.of(design, np.zeros((design.count, 6)), reach_m)
        sample = partial(draw, built, scanner, disagreement_mm)
        drawn = engine.apply("Sampling elements", "facets", sample, cloud, None, *self._own.known)
        with stage("Fitting elements"):
            built, measured = fit_design(built, merge(design, drawn), tolerance_m)

        assign = Assignment.of(built, measured, scanner, tolerance_m, _BEAMS / cloud.point_count)
        found = engine.apply("Finding each point's element", "elements", assign, cloud)
        with stage("Looking for missing elements"):
            through = seen_through(built, measured, (tile["beams"] for tile in found))
            absent, self._scanner_known = np.zeros(design.count, bool), through is not None
            if through is None:
                through, voxels = np.zeros_like(measured.counted), (t["voxels"] for t in found)
                absent = in_open_view(built, measured, probes, cloud.index, voxels, tolerance_m)
            unseen = find_unseen(built, measured, probes, (tile["voxels"] for tile in found))

        boxes = boxes_m / cloud.source.template.metres_per_unit
        self._results = self._if_sound(
            self._judge(design, measured, through, absent, unseen, boxes)
        )
        self._codes = np.array([0, *(_STATE_CODES.get(each.state, 0) for each in self._results)])
        self._points = np.zeros(design.count + 1, np.int64)
        self._tolerances_mm = None
        if self.judges_design and self._tolerance_mm:
            judged = [False, *(each.state != "not scanned" for each in self._results)]
            self._tolerances_mm = np.where(judged, self._tolerance_mm, np.nan)
            sizes_mm = np.array([(np.nan,) * 3, *map(_readings_mm, self._results)], np.float32)
            self.witness = DesignWitness(sizes_mm, self._holds)
        numbers = replace(found, kind="element")  # The rest has no row for each point.
        for tile, arrays in enumerate(found):
            numbers[tile] = {"element": arrays["element"]}
        return numbers

    def _judge(
        self,
        design: Design,
        measured: Measured,
        through: Mask,
        absent: Mask,
        unseen: list[Unseen],
        boxes: Floats,
    ) -> list[states.ElementResult]:
        bounds = np.searchsorted(design.facets.owners, np.arange(design.count + 1))
        results = []
        for number, element in enumerate(self._mesh.elements):
            result, own = states.unscanned(number, element), slice(*bounds[number : number + 2])
            if np.isfinite(boxes[number]).all():
                low, high = boxes[number].round(4).tolist()
                result = replace(result, min=low, max=high)
            else:
                result = replace(result, state="undecided", note="Its shape cannot be built.")
            if own.start < own.stop:
                facets = measured.of_element(number, own)
                evidence = design.area_m2[own], through[own], absent[number], unseen[number]
                result = states.judge(result, facets, *evidence, element.clear, self._tolerance_mm)
            results.append(result)
        return results

    def _if_sound(self, results: list[states.ElementResult]) -> list[states.ElementResult]:
        """A few large faults can make a small design look unregistered. The rest refute that."""
        matches, found = self._matches, Counter(each.state for each in results)
        if found["within"] >= max(len(results) - found["not scanned"], 1) / 2:
            check = replace(matches.record.check, unregistered=False)
            matches.record = replace(matches.record, check=check)
        if objections := matches.record.check.objections:
            return [replace(each, state="undecided", note=objections[0]) for each in results]
        return results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        codes = self._codes[found["element"]]
        numbers = np.where(codes > 0, found["element"], 0)  # A missing element has no points.
        self._points += np.bincount(numbers, minlength=len(self._points))
        own = {"element": numbers, "element_state": codes}
        # Furniture is on no element, and a design does not judge it.
        return (
            own if self._tolerances_mm is None else own | {TOLERANCE: self._tolerances_mm[numbers]}
        )

    def summary(self) -> dict[str, Any]:
        return {"design": self._check}

    def claims(self, accuracy: Accuracy) -> list[Claim]:
        """Each element is judged by itself. Those of a mesh that is no design can only fail."""
        states_found = self._check.counts.keys()
        if states_found & {"outside", "missing"}:
            shows = accuracy != "vertical" and self._holds <= INCLUDED[accuracy]
            return [Claim(SOURCE, Share(0.0, 0.0) if shows else UNSETTLED)]
        return [Claim(SOURCE, UNSETTLED)] if self._is_open else []

    def findings(self, accuracy: Accuracy) -> list[Finding]:
        counts = self._check.counts
        found = [Finding("design", dict(counts))]
        if self.judges_design:
            found.append(Finding("design_or_scan"))
        if self.judges_design and "not scanned" in counts:
            found.append(Finding("not_scanned"))
        return found

    def remedy(self, accuracy: Accuracy) -> Finding | None:
        return Finding("look_at_elements") if self.claims(accuracy) else None

    @property
    def _is_open(self) -> bool:
        return self.judges_design and "undecided" in self._check.counts

    @property
    def _holds(self) -> frozenset[ErrorPart]:
        return INCLUDED["relative" if self._matches.fitted else "absolute"]

    @cached_property
    def _check(self) -> states.DesignCheck:
        counted = [replace(each, points=int(self._points[each.element])) for each in self._results]
        facts = self.judges_design, self._mesh.placement, self._scanner_known
        return states.DesignCheck.of(counted, *facts)

    def _table(self) -> Table:
        return Table(states.COLUMNS, [each.row() for each in self._check.elements])

    def _topics(self) -> bytes:
        titles = {"outside": f"is outside {self._tolerance_mm:g} mm", "missing": "is missing"}
        return encode_topics(
            Topic(element, each.state, f"{each.title} {titles[each.state]}", each.finding)
            for each in self._check.worst_first()
            if each.state in titles and (element := self._mesh.elements[each.element - 1]).box_m
        )


def _readings_mm(element: states.ElementResult) -> tuple[float, float, float]:
    """Its state may rest on more than its percentile, such as on a part that was not seen."""
    least_mm = element.p95_least_mm if element.state == "outside" else 0.0
    most_mm = element.p95_most_mm if element.state == "within" else 1e9
    return least_mm, element.p95_mm, most_mm
