"""What ``adjust``, ``register`` and ``filter`` did to a scan, from its files and summaries."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.fields import FIELDS
from pointsure.core.history import History, as_places, joined_history, moved_history
from pointsure.core.transforms import in_metres
from pointsure.formats.source import Source
from pointsure.formats.units import Frame
from pointsure.jobs.common.run import Run
from pointsure.jobs.common.summaries import CLOUD_ROLES, summaries_behind
from pointsure.summaries.alignment import AdjustSummary, RegisterSummary
from pointsure.summaries.files import FilterSummary
from pointsure.summaries.run import Summary

_ERROR_FIELDS = {name for name, field in FIELDS.items() if field.unit == "mm"} - {"spacing_mm"}
_ERROR_FIELDS |= {"within_tolerance", "loa", "unmatched", "element_state", "significant"}
"""The sizes of errors, and the fields that follow from holding them against a limit."""
_TOLERANCE_FAULTS = ("over_tolerance", "accuracy_unknown")


def history_of(source: Source, earlier: Iterable[Summary]) -> History:
    """Join what the files hold with what the ``earlier`` summaries say.

    Those are in the order that ``summaries_behind`` gives: each job before the one that fed it.
    """
    return joined_history([source.template._history, *_in_present_frame(earlier)])


def history_beside(scan: object, run: Run) -> History:
    """What only summaries may tell of a job's input, since older outputs hold no record."""
    inputs = [replace(each, role="scan") for each in run.inputs if each.role in CLOUD_ROLES]
    return joined_history(_in_present_frame(summaries_behind(scan, inputs)))


def recorded(source: Source, *histories: History) -> Source:
    """Add to the history of a source, and of each of its files, which a folder keeps apart."""

    def extended(cloud: Cloud) -> Cloud:
        return replace(cloud, _history=joined_history([cloud._history, *histories]))

    return source.described(extended)


def names_error(condition: str) -> bool:
    """Whether a condition of ``filter --where`` is on a field of measured or estimated error."""
    return not _ERROR_FIELDS.isdisjoint(re.findall(r"\w+", condition.casefold()))


def _in_present_frame(earlier: Iterable[Summary]) -> Iterator[History]:
    to_present_m, fed = np.eye(4), list[str]()
    for summary in earlier:
        run = summary.run
        if not (run.output and run.output.sha256 in fed):  # Another file's chain starts here.
            to_present_m = np.eye(4)
        yield moved_history(_told_by(summary), to_present_m)
        if isinstance(summary, RegisterSummary):
            frames = _in_units_of(summary.scan_frame), _in_units_of(summary.frame)
            to_present_m = to_present_m @ in_metres(np.array(summary.registration.matrix), *frames)
        elif isinstance(summary, AdjustSummary) and summary.control_points:
            to_present_m = to_present_m @ np.array(summary.control_points.matrix_m)
        fed = [each.sha256 for each in run.inputs if each.role in CLOUD_ROLES]


def _told_by(summary: Summary) -> History:
    if isinstance(summary, AdjustSummary):
        points = summary.control_points.points if summary.control_points else []
        xyz = np.reshape([each.xyz for each in points if each.used], (-1, 3))
        control_m = as_places(xyz * _in_units_of(summary.frame).metres_per_unit)
        return History(adjusted=summary.moved, control_m=control_m)
    if isinstance(summary, RegisterSummary):
        return History(registered_to=(summary.reference.points,))
    if isinstance(summary, FilterSummary):
        return History(chosen_by_error=_dropped_by_error(summary))
    return History()


def _dropped_by_error(summary: FilterSummary) -> bool:
    counts = [
        count
        for cause, count in summary.failing.items()
        if cause in _TOLERANCE_FAULTS or names_error(cause)
    ]
    if summary.run.settings.get("invert"):  # Then it is the points that meet the rules that go.
        return bool(counts) and summary.kept < summary.cloud.points
    return any(counts)


def _in_units_of(frame: Frame) -> Cloud:
    return Cloud(np.empty((0, 3)), {}, None, frame.horizontal_unit, frame.vertical_unit)
