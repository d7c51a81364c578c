"""What a user can say about the verdict. This module loads no NumPy."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pointsure.core.errors import SettingError, check_choice
from pointsure.verdict.accuracies import ACCURACIES

PART_KINDS = ("file", "pass", "class")


@dataclass(frozen=True, kw_only=True)
class Judging:
    """Which points are judged, and which parts must pass. Each entry may also be text."""

    accuracy: Any = None
    """Which parts of the error the tolerance is for. The job chooses if this is None."""
    reference_error_mm: float | None = None
    """The reference's own standard error."""
    classes: Any = None
    """Only the points of these class codes are judged."""
    class_tolerances_mm: Any = None
    """A tolerance for each class code. Other classes have the general one, or are not judged."""
    require_each: Any = None
    """Of ``PART_KINDS``, those of which each part must pass."""

    def __post_init__(self) -> None:
        if self.accuracy is not None:
            check_choice("accuracy", self.accuracy, ACCURACIES)
        if not 0 <= (self.reference_error_mm or 0) < math.inf:
            raise SettingError(f"reference_error_mm is {self.reference_error_mm}. Give 0 or more.")
        classes = _parsed("classes", self.classes, int, "whole numbers, as in 2,6")
        example = "classes with tolerances above 0, as in 2=30,6=50"
        pairs = _parsed("class_tolerances_mm", self.class_tolerances_mm, _pair, example)
        if len(dict(pairs)) < len(pairs):
            raise SettingError("class_tolerances_mm names a class twice. Give each one tolerance.")
        kinds = _parsed("require_each", self.require_each, _kind, f"any of {', '.join(PART_KINDS)}")
        vars(self).update(classes=classes, class_tolerances_mm=dict(pairs), require_each=kinds)


def _parsed(name: str, given: Any, parse: Callable[[Any], Any], wanted: str) -> tuple[Any, ...]:
    items = given.items() if isinstance(given, Mapping) else given
    if isinstance(given, str | int):
        items = re.findall(r"[^,;\s]+", re.sub(r"\s*[=:]\s*", "=", str(given)))
    try:
        return tuple(map(parse, () if given is None else items))
    except (ValueError, TypeError):
        raise SettingError(f"{name} is {given!r}. Give {wanted}.") from None


def _pair(given: Any) -> tuple[int, float]:
    code, tolerance_mm = given.split("=") if isinstance(given, str) else given
    if not 0 < float(tolerance_mm) < math.inf:
        raise ValueError
    return int(code), float(tolerance_mm)


def _kind(word: str) -> str:
    return PART_KINDS[PART_KINDS.index(word.lower())]
