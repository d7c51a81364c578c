"""Finishing the fields of ``assess`` and ``distance``, and tallying them for the summary."""

from pathlib import Path

import numpy as np

from pointsure.acceptance import rescan
from pointsure.acceptance.conformity import Conformity
from pointsure.acceptance.counts import VerdictCounts
from pointsure.acceptance.tally import ClassTally, ErrorTally
from pointsure.compare.overlap import OverlapTally, measured_fields, unseen_mm
from pointsure.core.cloud import Cloud, Fields
from pointsure.formats.source import Source
from pointsure.formats.text.table import write_table


class Account:
    """``new`` names the fields to write. Without a ``conformity``, nothing is estimated."""

    def __init__(
        self,
        scan: Source,
        new: dict[str, type],
        tolerance_mm: float | None,
        conformity: Conformity | None,
    ) -> None:
        self._conformity, self._signed, self._tolerance_mm = (
            conformity,
            "distance_mm" in new,
            tolerance_mm,
        )
        template, count = scan.template, scan.point_count
        self.tally, self.classes = ErrorTally(), ClassTally(template)
        self.overlap = OverlapTally(template, count) if "c2c_mm" in new else None
        self.counts: VerdictCounts | None = None
        self._rescans: rescan.RescanFinder | None = None
        if tolerance_mm is not None:
            self.counts = VerdictCounts(tolerance_mm, conformity)
            self._rescans = rescan.RescanFinder(template, count, tolerance_mm, conformity)

    def finish(self, chunk: Cloud, found: Fields) -> Fields:
        fields: Fields = {}
        if self.overlap:
            fields = measured_fields(found, self._signed)
            self.overlap.add(chunk, found)
        if self._conformity:
            fields |= self._conformity.fields(found, fields.get("c2c_mm"))
        elif self._tolerance_mm is not None:
            within = (fields["c2c_mm"] <= self._tolerance_mm).astype(np.float32)
            fields["within_tolerance"] = np.where(np.isnan(fields["c2c_mm"]), np.nan, within)
        self.tally.add(fields)
        self.classes.add(chunk, fields)
        if self.counts and self._rescans:
            self.counts.add(fields, unseen_mm(found) if self.overlap else None)
            self._rescans.add(chunk, fields)
        return fields

    def regions(self, table_draft: Path | None) -> list[rescan.Rescan]:
        """Return the regions to rescan, and write them to the table."""
        regions = self._rescans.regions() if self._rescans else []
        if table_draft:
            write_table(table_draft, rescan.COLUMNS, (r.row(n) for n, r in enumerate(regions, 1)))
        return regions
