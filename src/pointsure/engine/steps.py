"""A step of a job, and finishing a chunk with all the steps."""

import pickle
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.tally import Tally
from pointsure.engine.cutting import Rows, TiledCloud
from pointsure.engine.tiles import StoredSets
from pointsure.formats.source import Source

if TYPE_CHECKING:
    from pointsure.engine.runner import Engine


class Step(Tally):
    """One part of a job. The engine runs every step on the tiles, and then finishes each chunk.

    A step overrides only what it needs. It may use whatever the steps before it have found.
    """

    reads: Collection[str] = ()
    """The cloud's fields that its tile functions need."""
    writes: Mapping[str, DTypeLike] = {}
    """The fields that it adds to the output. ``run`` may withdraw some."""
    skipped_values: Mapping[str, int] = {}
    """What points that take no part get in those fields. The default is NaN, or else 0."""
    keeps_skipped: Collection[str] = ()
    """The fields in which such points keep their own values instead, if they have any."""
    sources: Sequence[Source] = ()
    """The other clouds that it loads."""
    finish_needs: ClassVar[tuple[str, ...] | None] = None
    """The attributes that ``finish`` only reads. Those that it adds to are ``summed``.

    If every step names them, copies of the steps finish the chunks side by side, on threads or on
    a cluster. Otherwise the steps themselves finish one chunk after another.
    """

    def run(self, engine: "Engine", cloud: TiledCloud) -> StoredSets | None:
        """Do the work, by ``engine.apply``. Return the per-point results that ``finish`` needs."""
        return None

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        """Return a chunk's new fields, and add it to any tallies.

        ``found`` is this step's results for the chunk, and ``fields`` what earlier steps returned.
        """
        return {}


def can_copy(step: Step) -> bool:
    """A subclass that has its own ``finish`` must name its own needs."""
    owner = next(kind for kind in type(step).__mro__ if "finish" in vars(kind))
    return owner is Step or vars(owner).get("finish_needs") is not None


def packed(steps: Sequence[Step]) -> bytes:
    """Return as much of the steps as ``finish_copies`` needs, while their tallies are empty."""
    copies = [object.__new__(type(step)) for step in steps]
    for copy, step in zip(copies, steps, strict=True):
        names = ("writes", "skipped_values", *step.summed, *(step.finish_needs or ()))
        vars(copy).update({name: getattr(step, name) for name in names})
    return pickle.dumps(copies)


def finish_copies(
    steps: bytes,
    cloud: TiledCloud,
    results: Sequence[StoredSets | None],
    output: StoredSets,
    number: int,
) -> list[Step]:
    """Finish a chunk with new copies of the steps, and return those for their tallies."""
    copies = pickle.loads(steps)
    finish_chunk(copies, cloud, results, output, number)
    for copy in copies:
        copy.__dict__ = {name: getattr(copy, name) for name in copy.summed}
    return copies


def finish_chunk(
    steps: list[Step],
    cloud: TiledCloud,
    results: Sequence[StoredSets | None],
    output: StoredSets,
    number: int,
) -> None:
    chunk, rows, gathered = cloud.gather(number, results)
    used, fields = chunk.select(rows), Fields()
    for step, found in zip(steps, gathered, strict=True) if len(used) else ():
        fields |= step.finish(used, found, fields)
    spread = [_spread(step, fields, rows, chunk) for step in steps]
    output[number] = {name: values for each in spread for name, values in each.items()}


def _spread(step: Step, fields: Fields, rows: Rows, chunk: Cloud) -> Fields:
    """Return a step's fields for all of a chunk's points, from those of the rows that took part."""
    if isinstance(rows, slice):
        return {name: np.asarray(fields[name], kind) for name, kind in step.writes.items()}
    spread = {}
    for name, kind in step.writes.items():
        blank = step.skipped_values.get(name, np.nan if np.dtype(kind).kind == "f" else 0)
        own = chunk.fields.get(name, blank) if name in step.keeps_skipped else blank
        spread[name] = np.full(len(chunk), own, kind)
        spread[name][rows] = fields.get(name, 0)
    return spread
