"""What a job's steps hand to the engine: a plan before the work, and a finisher after it."""

import pickle
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from pointsure.core.cloud import REPEAT, Cloud, Fields
from pointsure.core.tally import Tally
from pointsure.engine.cutting import Rows, TiledCloud
from pointsure.engine.tiles import StoredSets
from pointsure.formats.source import Source

FieldTypes = Mapping[str, DTypeLike]
Value = TypeVar("Value")


class Table(NamedTuple):
    """It is written beside the output, as ``OUT.<name>.csv``."""

    header: Sequence[str]
    rows: Sequence[Iterable[object]]


Attachment = Table | bytes
"""Bytes are written as ``OUT.<name>``, so their name has a suffix of its own."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """What a step needs and will write. So a mistake is reported before any point is decoded."""

    reads: Collection[str] = ()
    """The cloud's fields that its tile functions need."""
    writes: FieldTypes = field(default_factory=dict)
    """The fields that it adds to the output, at most."""
    outdates: Collection[str] = ()
    """Fields of an earlier run that may disagree with this step's, if they are not replaced."""
    sources: Sequence[Source] = ()
    """The other clouds that it loads."""
    tables: Collection[str] = ()
    """The names of its attachments."""
    files: Sequence[Path] = ()
    """Its other outputs."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """All that its results depend on, but for the input files. The summary records it."""


def joined_plans(plans: Sequence[Plan]) -> Plan:
    return Plan(
        reads=list(dict.fromkeys(name for plan in plans for name in plan.reads)),
        writes=merged(plan.writes for plan in plans),
        outdates=[name for plan in plans for name in plan.outdates],
        sources=[source for plan in plans for source in plan.sources],
        tables=[name for plan in plans for name in plan.tables],
        files=[path for plan in plans for path in plan.files],
        settings=merged(plan.settings for plan in plans),
    )


def merged(parts: Iterable[Mapping[str, Value]]) -> dict[str, Value]:
    return {name: value for part in parts for name, value in part.items()}


@dataclass(frozen=True, kw_only=True, eq=False)
class Finisher:
    """Turns what a step found for the tiles into the fields of each chunk, in input order.

    Copies of it finish chunks side by side, on threads or on a cluster, so it must pickle. What
    they add to their ``tally`` is added to this one's, in the order of the chunks.
    """

    writes: FieldTypes = field(default_factory=dict)
    found: StoredSets | None = None
    tally: Tally = field(default_factory=Tally)
    skipped_values: Mapping[str, int] = field(default_factory=dict)
    """What points that take no part get in its fields. The default is NaN, or else 0."""
    keeps_skipped: Collection[str] = ()
    """The fields in which such points keep their own values instead, if they have any."""

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        """Return a chunk's new fields, with any values that later finishers need.

        ``found`` is this step's results for the chunk, and ``fields`` what earlier ones returned.
        """
        return found


def packed(finishers: Sequence[Finisher]) -> bytes:
    """Return the finishers for ``finish_chunk``, while their tallies are still empty."""
    return pickle.dumps([replace(each, found=None) for each in finishers])


def finish_chunk(
    finishers: bytes,
    cloud: TiledCloud,
    results: Sequence[StoredSets | None],
    output: StoredSets,
    number: int,
) -> list[Tally]:
    """Finish a chunk with new copies of the finishers, and return their tallies."""
    copies: list[Finisher] = pickle.loads(finishers)
    chunk, rows, gathered = cloud.gather(number, results)
    fields = _finished(copies, chunk.select(rows), gathered)
    written = merged(_spread(each, fields, rows, chunk) for each in copies)
    if np.any(chunk.fields.get(REPEAT, False)):
        # Other copies finish the repeated points, so that no tally counts them.
        rows, gathered = cloud.gather_repeats(chunk, results)
        fields = _finished(pickle.loads(finishers), chunk.select(rows), gathered)
        for name in written.keys() & fields.keys():
            written[name][rows] = fields[name]
    output[number] = written
    return [each.tally for each in copies]


def _finished(finishers: Sequence[Finisher], points: Cloud, gathered: Sequence[Fields]) -> Fields:
    fields = Fields()
    if len(points):
        for finisher, found in zip(finishers, gathered, strict=True):
            fields |= finisher.finish(points, found, fields)
    return fields


def _spread(finisher: Finisher, fields: Fields, rows: Rows, chunk: Cloud) -> Fields:
    """Return its fields for all of a chunk's points, from those of the rows that took part."""
    if isinstance(rows, slice):
        return {name: np.asarray(fields[name], kind) for name, kind in finisher.writes.items()}
    spread = {}
    for name, kind in finisher.writes.items():
        blank = finisher.skipped_values.get(name, np.nan if np.dtype(kind).kind == "f" else 0)
        own = chunk.fields.get(name, blank) if name in finisher.keeps_skipped else blank
        spread[name] = np.full(len(chunk), own, kind)
        spread[name][rows] = fields.get(name, 0)
    return spread
