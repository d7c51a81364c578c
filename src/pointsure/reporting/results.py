"""What one document is about: the summary of a job, or those of error and of labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pointsure.formats.units import Frame
from pointsure.reporting.file_names import FileNames
from pointsure.summaries.accuracy import AssessSummary, DistanceSummary, ValidateSummary
from pointsure.summaries.alignment import AdjustSummary, RegisterSummary
from pointsure.summaries.change import ChangeSummary
from pointsure.summaries.clean import CleanSummary
from pointsure.summaries.coverage import CoverageSummary
from pointsure.summaries.labels import (
    AuditSummary,
    EvaluateSummary,
    PredictSummary,
    SegmentTrainSummary,
)
from pointsure.summaries.measure import MeasureSummary
from pointsure.summaries.run import Summary
from pointsure.verdict.parts import Part

Kind = TypeVar("Kind", bound=Summary)
Place = TypeVar("Place")

FAILING_STATES = ("outside", "missing")
_LISTED_REGIONS, _LISTED_UNSEEN, _LISTED_CHANGES, _LISTED_PATCHES = 10, 3, 20, 5
_LISTED_HOLES, _LISTED_ELEMENTS, _PINNED_SURFACES = 20, 15, 40


class Results:
    """``summaries`` are in the order of the work. The other arguments are the user's choices."""

    def __init__(
        self,
        summaries: Sequence[Summary],
        class_names: Mapping[int, str] | None = None,
        class_field: str | None = None,
    ) -> None:
        self.summaries, self.last = summaries, summaries[-1]
        self.files = FileNames(summaries)
        self.assessed, self.validated = self.of(AssessSummary), self.of(ValidateSummary)
        self.adjusted, self.registered = self.of(AdjustSummary), self.of(RegisterSummary)
        self.labels, self.evaluation = self.of(PredictSummary), self.of(EvaluateSummary)
        self.changed = self.of(ChangeSummary)
        self.cleaned = self.of(CleanSummary)
        with_outliers = self.cleaned or self.assessed
        self.outliers = with_outliers.outliers if with_outliers else None
        self.accuracy = accuracy = self.assessed or self.of(DistanceSummary)
        self.errors = accuracy or self.validated
        """The job that measured or estimated errors, whichever it was."""

        self.training = self.assessed.training if self.assessed else None
        self.applicability = self.assessed.applicability if self.assessed else None
        self.trusted = self.applicability is None or self.applicability.trusted
        self.checks = self.assessed.check_points if self.assessed else None
        self.verdict = verdict = accuracy.verdict if accuracy else None
        self.tolerance_mm = verdict.tolerance_mm if verdict else None
        self.own_tolerances = bool(verdict and verdict.class_tolerances_mm)
        """Classes have their own, or only some are judged. ``tolerance_mm`` is then the least."""
        self.measured = accuracy.figures.measured_level if accuracy else None
        # The bounds of a scan alone are only a floor, so they are no estimate.
        self.estimated = accuracy.figures.estimated_level if accuracy and self.training else None

        self.class_names: dict[int, str] = {}
        for names in [*(getattr(each, "class_names", {}) for each in summaries), class_names or {}]:
            self.class_names |= names
        self.classes = accuracy.classes if accuracy else None
        # Labels given after the error was assessed are not in its summary.
        self.labelled_last = self.last is self.labels
        class_field = class_field or ("label" if self.labelled_last else None)
        self.recount_field = class_field if accuracy else None
        """The field by which ``classes`` must be counted again from the points, if any."""
        self.class_field = self.recount_field or (self.classes.field if self.classes else None)

        overlap = accuracy.overlap if accuracy else None
        self.rescans = _tagged("R", accuracy.regions[:_LISTED_REGIONS] if accuracy else [])
        self.unseen = _tagged("U", overlap.unseen_regions[:_LISTED_UNSEEN] if overlap else [])
        self.doubts = _tagged("D", self.labels.regions[:_LISTED_REGIONS] if self.labels else [])
        self.changes = _tagged("C", self.changed.regions[:_LISTED_CHANGES] if self.changed else [])
        self.regions: dict[str, Any] = self.rescans | self.unseen | self.doubts | self.changes
        self.outlier_regions = _tagged(
            "X", self.outliers.regions[:_LISTED_REGIONS] if self.outliers else []
        )
        self.patches = _tagged("P", self.labels.patches[:_LISTED_PATCHES] if self.labels else [])
        self.regions |= self.outlier_regions | self.patches
        elements = accuracy.design.worst_first() if accuracy and accuracy.design else []
        failing = [each for each in elements if each.state in FAILING_STATES and each.min]
        self.elements = {str(each.element): each for each in failing[:_LISTED_ELEMENTS]}
        """Those of a design that fail, by their numbers."""

        self.covered = covered = self.of(CoverageSummary)
        self.holes = _tagged("H", covered.holes[:_LISTED_HOLES] if covered else [])
        self.stands = _tagged("S", covered.stands if covered else [])
        self.regions |= self.holes
        if covered and covered.verdict:
            self.tolerance_mm = covered.verdict.spacing_mm

        self.building = building = self.of(MeasureSummary)
        surfaces = building.surfaces if building else []
        self.surfaces = {
            str(e.id): e
            for e in surfaces
            if len(surfaces) <= _PINNED_SURFACES or e.state == "outside"
        }
        if building and building.verdict:
            self.tolerance_mm = building.verdict.tolerance_mm

    def of(self, kind: type[Kind]) -> Kind | None:
        return next((each for each in self.summaries if isinstance(each, kind)), None)

    @property
    def written(self) -> list[Path]:
        if isinstance(self.last, SegmentTrainSummary):
            return [self.last.model]
        if isinstance(self.last, EvaluateSummary | AuditSummary):
            return [self.last.output] if self.last.output else []
        output = self.last.run.output
        return getattr(self.last, "written", [Path(output.path)] if output else [])

    @property
    def frame(self) -> Frame | None:
        """A stated frame comes before an assumed one: a file in between may have lost its units."""
        frames = filter(None, (getattr(each, "frame", None) for each in reversed(self.summaries)))
        return min(frames, key=lambda frame: frame.assumed, default=None)

    @property
    def limit(self) -> str:
        """The words for what a point must be within."""
        return "its class’s tolerance" if self.own_tolerances else f"{self.tolerance_mm or 0:g} mm"

    @property
    def deciding(self) -> list[str]:
        """The kinds of evidence that the result follows from. With no verdict, these are all."""
        if not (self.accuracy and self.verdict):
            return ["check_points", "measured", *(["estimated"] if self.training else [])]
        reference = self.accuracy.reference
        if reference and reference.check.objections and self.verdict.most_share == 1:
            return []
        return ["measured", "estimated"] if self.verdict.basis == "both" else [self.verdict.basis]

    def class_name(self, code: int) -> str:
        return self.class_names.get(code) or f"class {code}"

    def part_name(self, part: Part) -> str:
        if part.kind == "class":
            return self.class_name(int(part.name))
        kind = "scanner pass" if part.kind == "pass" else part.kind
        return f"{kind} {self.files.in_text(part.name)}"


def _tagged(letter: str, regions: Sequence[Place]) -> dict[str, Place]:
    return {f"{letter}{number}": region for number, region in enumerate(regions, 1)}
