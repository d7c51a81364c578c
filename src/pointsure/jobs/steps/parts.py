"""Telling a scan's files, passes and classes apart, for a verdict on each."""

from collections import Counter
from pathlib import Path

from pointsure.acceptance.parts import Part, PartTally, part_columns
from pointsure.acceptance.settings import PART_KINDS
from pointsure.acceptance.verdict import Verdict
from pointsure.core.cloud import FILE, STATION, Cloud, Fields
from pointsure.core.tally import Tally
from pointsure.formats.source import Source


def file_names(scan: Source) -> list[str]:
    """Name each file as briefly as tells it from the others."""
    paths = [Path(reader.template.name) for reader in scan.readers]
    counts = Counter(path.name for path in paths)
    return [path.name if counts[path.name] == 1 else str(path) for path in paths]


class Parts(Tally):
    """Passes are those that a step gives in the field ``pass``, or else the stations."""

    summed = ("_tallies",)

    def __init__(self, scan: Source, pass_names: list[str], class_field: str | None) -> None:
        stations = scan.template.stations
        self._tallies = {kind: PartTally(kind) for kind in PART_KINDS}
        self._fields = {
            "file": FILE,
            "pass": "pass" if pass_names else STATION,
            "class": class_field,
        }
        if not pass_names and any(each.made_up for each in stations):
            self._fields["pass"] = None  # Those stations are only the files.
        passes = dict(enumerate(pass_names)) or {s.number: s.name for s in stations if s.name}
        self._names = {"file": dict(enumerate(file_names(scan))), "pass": passes, "class": {}}

    def add(self, chunk: Cloud, fields: Fields) -> None:
        given, columns = chunk.fields | fields, part_columns(fields)
        for kind, name in self._fields.items():
            if name in given:
                self._tallies[kind].add(given[name], chunk.xyz, columns)

    def parts(self, whole: Verdict | None, far_off: int) -> list[Part]:
        return [
            part
            for kind, tally in self._tallies.items()
            for part in tally.parts(self._names[kind], whole, far_off)
        ]
