"""The summaries of ``info``, ``features``, ``filter``, ``export`` and ``report``."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pointsure.engine.inputs import CloudRecord
from pointsure.formats.units import Frame
from pointsure.summaries.run import Summary

if TYPE_CHECKING:  # Or else ``info`` would wait for the learners to load.
    from pointsure.verdict.tally import Classes


@dataclass(frozen=True, kw_only=True)
class CloudInfo(Summary):
    """Bounds are in the file's own units. A unit that the file does not state is None."""

    format: str
    files: int
    points: int
    dropped: dict[str, int]
    min: list[float] | None
    max: list[float] | None
    spacing_mm: float | None
    horizontal_unit: str | None
    vertical_unit: str | None
    frame: Frame
    fields: dict[str, str]
    classes: dict[int, int]
    stations: int
    triangles: int | None


@dataclass(frozen=True, kw_only=True)
class ModelInfo(Summary):
    format: str
    kind: str
    manifest: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class FeaturesSummary(Summary):
    cloud: CloudRecord
    frame: Frame
    names: tuple[str, ...]
    undefined_points: int
    """The points of which some feature is NaN."""
    written: list[Path]


@dataclass(frozen=True, kw_only=True)
class FilterSummary(Summary):
    cloud: CloudRecord
    frame: Frame | None = None
    kept: int
    kept_by_estimate: int
    """Of those kept, the points judged by their estimated bound, for want of a measurement."""
    kept_uncontrolled: int
    """Of those kept, the points at which some part of the error was not bounded."""
    failing: dict[str, int]
    """The points that fail each rule. One point may fail several."""
    class_field: str | None
    written: list[Path]


@dataclass(frozen=True, kw_only=True)
class ExportSummary(Summary):
    cloud: CloudRecord
    written: list[Path]


@dataclass(frozen=True, kw_only=True)
class ReportSummary(Summary):
    jobs: list[str]
    """Those that the page tells of, in the order of the work."""
    classes: "Classes | None"
    """The error by class, as the page gives it."""
    written: list[Path]
