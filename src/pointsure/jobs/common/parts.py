"""Telling a scan's files, passes and classes apart, for a verdict on each."""

from collections import Counter
from pathlib import Path

import numpy as np

from pointsure.core.cloud import FILE, STATION, Cloud, Fields
from pointsure.core.tally import Tally
from pointsure.evidence.passes.evidence import ONE_WALK
from pointsure.evidence.passes.sources import FEW_PASSES, FRAME_S, MOST_STATIONS
from pointsure.evidence.passes.witness import PASS
from pointsure.formats.fields import time_fields
from pointsure.formats.source import Source
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.decision import Share
from pointsure.verdict.parts import Part, PartTally, part_columns
from pointsure.verdict.settings import PART_KINDS, Judging


def file_names(scan: Source) -> list[str]:
    """Name each file as briefly as tells it from the others."""
    paths = [Path(reader.template.name) for reader in scan.readers]
    counts = Counter(path.name for path in paths)
    return [path.name if counts[path.name] == 1 else str(path) for path in paths]


class Parts(Tally):
    """Passes are those that a step gives in the field ``PASS``, or else the stations."""

    summed = ("_tallies",)

    def __init__(self, scan: Source, pass_names: list[str], class_field: str | None) -> None:
        stations = scan.template.stations
        self._tallies = {kind: PartTally(kind) for kind in PART_KINDS}
        self._fields = {
            "file": FILE,
            "pass": PASS if pass_names else STATION,
            "class": class_field,
        }
        if not pass_names and any(each.made_up for each in stations):
            self._fields["pass"] = None  # Those stations are only the files.
        passes = dict(enumerate(pass_names)) or {s.number: s.name for s in stations if s.name}
        self._names = {"file": dict(enumerate(file_names(scan))), "pass": passes, "class": {}}
        self._stations = sum(not each.made_up for each in stations) > 1
        self._time_field = next(iter(time_fields(scan.template.fields)), None)

    def add(self, chunk: Cloud, fields: Fields, chances: Fields) -> None:
        given, columns = chunk.fields | fields, part_columns(fields) | chances
        if self._time_field:
            columns["time"] = chunk.fields[self._time_field]
        if ONE_WALK in fields:
            columns[ONE_WALK] = fields[ONE_WALK]
        for kind, name in self._fields.items():
            if name in given:
                self._tallies[kind].add(given[name], chunk.xyz, columns)

    def parts(self, accuracy: Accuracy | None, judging: Judging) -> list[tuple[Part, Share | None]]:
        """Each part, and its share if that bears on the delivery. With no accuracy, none does."""
        listed: list[tuple[Part, Share | None]] = []
        for kind, tally in self._tallies.items():
            delivered = kind == "file" or (kind == "pass" and not self._are_frames(tally))
            for code, part, judged in tally.parts(self._names[kind], accuracy):
                required = kind in judging.require_each
                required |= kind == "class" and code in (judging.class_tolerances_mm or ())
                share = Share(part.least_share, part.most_share, required, judged)
                listed.append((part, share if part.result and (required or delivered) else None))
        return listed

    def _are_frames(self, passes: PartTally) -> bool:
        if self._stations:
            return False
        if passes.means(ONE_WALK).any():
            return True
        times = np.sort(passes.means("time"))
        if len(times) > 1 and np.ptp(times) > 0:
            return len(times) > FEW_PASSES and bool(np.median(np.diff(times)) < FRAME_S)
        return len(times) > MOST_STATIONS
