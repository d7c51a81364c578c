"""What one page is about: the summary of a job, or those of an error job and a labelling job."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pointsure.formats.units import Frame
from pointsure.summaries.accuracy import AssessSummary, DistanceSummary, ValidateSummary
from pointsure.summaries.alignment import AdjustSummary
from pointsure.summaries.change import ChangeSummary
from pointsure.summaries.labels import EvaluateSummary, PredictSummary
from pointsure.summaries.run import Summary

Kind = TypeVar("Kind", bound=Summary)
Place = TypeVar("Place")

_LISTED_REGIONS, _LISTED_UNSEEN, _LISTED_CHANGES = 10, 3, 20


class Findings:
    """``summaries`` are in the order of the work. The other arguments are the user's choices."""

    def __init__(
        self,
        summaries: Sequence[Summary],
        class_names: Mapping[int, str] | None = None,
        class_field: str | None = None,
    ) -> None:
        self.summaries = summaries
        self.assessed, self.validated = self.of(AssessSummary), self.of(ValidateSummary)
        self.adjusted = self.of(AdjustSummary)
        self.accuracy = accuracy = self.assessed or self.of(DistanceSummary)
        self.errors = accuracy or self.validated
        """The job that measured or estimated errors, whichever it was."""
        self.labels, self.evaluation = self.of(PredictSummary), self.of(EvaluateSummary)
        self.training = self.assessed.training if self.assessed else None
        applicability = self.assessed.applicability if self.assessed else None
        self.trusted = applicability is None or applicability.trusted
        self.tolerance_mm = accuracy.verdict.tolerance_mm if accuracy and accuracy.verdict else None
        self.own_tolerances = bool(
            accuracy and accuracy.verdict and accuracy.verdict.class_tolerances_mm
        )
        """Classes have their own, or only some are judged. ``tolerance_mm`` is then the least."""

        self._class_names = {
            code: name
            for each in summaries
            for code, name in getattr(each, "class_names", {}).items()
        } | dict(class_names or {})
        self.classes = accuracy.classes if accuracy else None
        # Labels given after the error was assessed are not in its summary.
        self.labelled_last = summaries[-1] is self.labels
        class_field = class_field or ("label" if self.labelled_last else None)
        self.recount_field = class_field if accuracy else None
        """The field by which ``classes`` must be counted again from the points, if any."""
        self.class_field = self.recount_field or (self.classes.field if self.classes else None)

        overlap = accuracy.overlap if accuracy else None
        self.rescans = _tagged("R", accuracy.regions[:_LISTED_REGIONS] if accuracy else [])
        self.unseen = _tagged("U", overlap.unseen_regions[:_LISTED_UNSEEN] if overlap else [])
        self.doubts = _tagged("D", self.labels.regions[:_LISTED_REGIONS] if self.labels else [])
        self.changed = self.of(ChangeSummary)
        self.changes = _tagged("C", self.changed.regions[:_LISTED_CHANGES] if self.changed else [])
        self.regions: dict[str, Any] = {
            **self.rescans,
            **self.unseen,
            **self.doubts,
            **self.changes,
        }

    def of(self, kind: type[Kind]) -> Kind | None:
        return next((each for each in self.summaries if isinstance(each, kind)), None)

    @property
    def frame(self) -> Frame | None:
        """A stated frame comes before an assumed one: a file in between may have lost its units."""
        frames = [each.frame for each in reversed(self.summaries) if hasattr(each, "frame")]
        return min(frames, key=lambda frame: frame.assumed, default=None)

    @property
    def limit(self) -> str:
        """The words for what a point must be within."""
        return "its class’s tolerance" if self.own_tolerances else f"{self.tolerance_mm or 0:g} mm"

    def class_name(self, code: int) -> str:
        return self._class_names.get(code) or f"class {code}"

    def part_name(self, title: str) -> str:
        """A part's title, with the name of its class if it is one that has a name."""
        named = {f"class {code}": name for code, name in self._class_names.items() if name}
        return named.get(title, title)


def _tagged(letter: str, regions: Sequence[Place]) -> dict[str, Place]:
    return {f"{letter}{number}": region for number, region in enumerate(regions, 1)}
