"""What a user can say about the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pointsure.core.options import ClassFieldName, ClassNames, Option, Options
from pointsure.core.values import CODE, POSITIVE, ByClass, Choice, Listed, Number
from pointsure.verdict.accuracies import ACCURACIES, Accuracy

PART_KINDS = ("file", "pass", "class")


@dataclass(frozen=True, kw_only=True)
class Judging(Options):
    heading = "The verdict"

    tolerance_mm: Annotated[
        float | None,
        Option(POSITIVE, "The tolerance. The scan passes if 95% of its points are within it."),
    ] = None
    accuracy: Annotated[
        Accuracy | None,
        Option(
            Choice(ACCURACIES),
            "What the tolerance is for: every error in the site's grid (absolute), its height "
            "(vertical), the errors in the scan's own frame (relative), or noise and drift "
            "(local).",
            "absolute; relative if the job registers the scan",
        ),
    ] = None
    reference_error_mm: Annotated[
        float | None,
        Option(
            Number(),
            "The reference's own standard error, such as that of its registration.",
            needs="reference",
        ),
    ] = None
    classes: Annotated[
        Sequence[int],
        Option(Listed(CODE, "2,6"), "Judge only the points of these classes, as in 2,6.", "all"),
    ] = ()
    class_tolerances_mm: Annotated[
        Mapping[int, float] | None,
        Option(
            ByClass(POSITIVE, "2=30,6=50", r"[,;\s]"),
            "Give classes their own tolerances, as in 2=30,6=50. Other classes are judged only if "
            "there is a general tolerance too.",
        ),
    ] = None
    require_each: Annotated[
        Sequence[str],
        Option(
            Listed(Choice(PART_KINDS), "file,pass"),
            "Accept the scan only if each of its parts is within the tolerance too. Give file, "
            "pass or class, or several of them, as in file,class.",
        ),
    ] = ()
    class_field: ClassFieldName = None
    class_names: ClassNames = None
