"""What ``evaluate`` and ``audit`` return."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic

from pointsure.core.cloud import Cloud
from pointsure.jobs.common.run import AnySummary
from pointsure.reporting.terminal import describe


class LabelResult(Generic[AnySummary]):
    """``summary`` holds the figures. Printing the result shows what the command prints."""

    def __init__(self, summary: AnySummary) -> None:
        self.summary = summary

    def __repr__(self) -> str:
        return describe(self.summary)


class AuditResult(LabelResult[AnySummary]):
    def __init__(self, summary: AnySummary, marked: list[Callable[[], Cloud]]) -> None:
        super().__init__(summary)
        self._marked = marked

    @cached_property
    def clouds(self) -> list[Cloud]:
        """Each cloud, point for point, with ``label_doubt`` and ``suggested_label``."""
        return [cloud() for cloud in self._marked]
