"""The engine: it reads, tiles, runs a job's steps, merges their results and writes."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import TracebackType

import numpy as np
from numpy.typing import DTypeLike

from pointsure._version import __version__
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError, ModelError, OutputError
from pointsure.core.notices import stage
from pointsure.core.threads import prefetch
from pointsure.engine.chunks import StoredSource
from pointsure.engine.cluster import Cluster, Task
from pointsure.engine.cutting import Rows, Selection, TiledCloud, cut
from pointsure.engine.folder import WorkFolder
from pointsure.engine.settings import Tiling
from pointsure.engine.store import MemoryStore
from pointsure.engine.tiles import Halo, StoredSets, Tiles
from pointsure.formats.source import Source
from pointsure.spatial.patch import Patch

TileFunction = Callable[[Patch], Fields]
"""For a cluster it must pickle: a module's function, or a partial or a method of one."""

_TILE_BYTES, _CHUNK_BYTES = 72, 24
"""For each point: its share of a tree, its route and its sorted copy; its kept coordinates."""


class Step:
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

    def run(self, engine: "Engine", cloud: TiledCloud) -> StoredSets | None:
        """Do the work, by ``engine.apply``. Return the per-point results that ``finish`` needs."""
        return None

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        """Return a chunk's new fields, and add it to any tallies. Chunks come in input order.

        ``found`` is this step's results for the chunk, and ``fields`` what earlier steps returned.
        """
        return {}


class Engine:
    """A cloud that fits in memory is one tile there. A larger one goes to the work folder.

    ``identity``, in JSON's types, is all that the results depend on. A run that is stopped leaves
    its tiles, and the next with the same identity and output takes them up.
    """

    def __init__(self, tiling: Tiling, output: Path | None, identity: object) -> None:
        self._tiling, self._output = tiling, output and output.resolve()
        self._key = json.dumps([__version__, tiling.tile_points, identity], sort_keys=True)
        self._folder: WorkFolder | None = None
        self._cluster: Cluster | None = None
        self._clouds = 0

    def require_room(
        self, sources: Sequence[Source], kept_bytes: int = 0, output_bytes: int = 0
    ) -> None:
        """Refuse before the work starts, if the tiles or the output will not fit on their disks.

        The first source is kept, with ``kept_bytes`` of fields for each point, unless that is 0.
        """
        needs = {self._output.parent: output_bytes} if self._output else {}
        if points := sum(each.point_count for each in sources if self.on_disk(each)):
            folder = self._work_folder()
            kept = sources[0].point_count * (_CHUNK_BYTES + kept_bytes) * bool(kept_bytes)
            need = max(_TILE_BYTES * points + kept - folder.bytes_held(), 0)
            shared = any(each.stat().st_dev == folder.path.stat().st_dev for each in needs)
            needs[folder.path.parent] = need + shared * output_bytes
        for place, need in needs.items():
            if need > (free := shutil.disk_usage(place).free):
                raise OutputError(
                    f"This job needs about {need / 1e9:,.2f} GB in {place}, which has "
                    f"{free / 1e9:,.2f} GB free. Make room, or choose another output "
                    "or --work-folder."
                )

    def on_disk(self, source: Source) -> bool:
        return bool(self._tiling.scheduler) or source.point_count > self._tiling.tile_points

    def load(self, source: Source, selection: Selection) -> TiledCloud:
        """Decode a cloud that has points, and index it."""
        name, self._clouds = f"cloud{self._clouds}", self._clouds + 1
        store = self._work_folder().store if self.on_disk(source) else MemoryStore()
        return cut(source, selection, self._tiling.tile_points, store, name, self._run_tasks)

    def apply(
        self,
        title: str,
        name: str,
        function: TileFunction,
        cloud: TiledCloud,
        halo: Halo | None = None,
        *known: StoredSets,
    ) -> StoredSets:
        """Run a function on each tile's patch, which holds the ``known`` results of earlier ones.

        ``name`` must differ for each call of a run: tiles that have a result under it are skipped.
        """
        results = replace(cloud.tiles.trees, kind=name)
        task = partial(_apply, function, cloud.tiles, halo or Halo(), known, results)
        self._run_tasks(title, task, results.missing())
        return results

    def finish(
        self,
        cloud: TiledCloud,
        results: Mapping[Step, StoredSets | None],
        write: Callable[[Cloud], None] | None,
        keep: bool,
    ) -> StoredSource:
        """Give each chunk its new fields, and write it. With ``keep`` the returned source has them.

        One chunk is gathered, one finished and one encoded, all at the same time.
        """
        new = {n: np.empty(0, kind) for step in results for n, kind in step.writes.items()}
        stored = replace(cloud.routes, kind="output")
        with stage("Writing" if write else "Summing up", cloud.source.point_count) as advance:
            for number, chunk in enumerate(prefetch(_finished(cloud, results))):
                if keep:
                    stored[number] = {name: chunk.fields[name] for name in new}
                if write:
                    write(chunk)
                advance(len(chunk))
        return StoredSource(cloud.source, *cloud.source.layers, stored, new=new)

    def hand_over(self, source: StoredSource) -> None:
        """Keep the work folder for as long as the points of this source can be asked for."""
        if self._folder:
            weakref.finalize(source.layers[0], self._folder.remove)
            self._folder = None

    def __enter__(self) -> "Engine":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._cluster:
            self._cluster.close()
        if self._folder:
            # After a refusal, the same command would only be refused again.
            over = error is None or isinstance(error, InputError | ModelError | OutputError)
            (self._folder.remove if over else self._folder.keep)()

    def _work_folder(self) -> WorkFolder:
        if self._folder is None:
            beside = self._output.parent if self._output else tempfile.gettempdir()
            parent = Path(self._tiling.work_folder or beside).resolve()
            self._cluster = Cluster(self._tiling.scheduler) if self._tiling.scheduler else None
            self._folder = WorkFolder(parent, str(self._output or self._key), self._key)
        return self._folder

    def _run_tasks(self, title: str, task: Task, numbers: Collection[int]) -> None:
        total = len(numbers) if len(numbers) > 1 else None
        with stage(title, total) as advance:
            if self._cluster and self._folder:
                for _ in self._cluster.run(task, sorted(numbers), self._folder.path):
                    advance(1)
            else:
                for number in sorted(numbers):
                    task(number)
                    advance(1)


def _apply(
    function: TileFunction,
    tiles: Tiles,
    halo: Halo,
    known: Sequence[StoredSets],
    results: StoredSets,
    number: int,
) -> None:
    earlier = {name: values for each in known for name, values in each[number].items()}
    results[number] = function(tiles.patch(number, halo, earlier))


def _finished(cloud: TiledCloud, results: Mapping[Step, StoredSets | None]) -> Iterator[Cloud]:
    given = {step: result for step, result in results.items() if result is not None}
    for chunk, rows, gathered in prefetch(cloud.gather(list(given.values()))):
        used, found = chunk.select(rows), dict(zip(given, gathered, strict=True))
        fields: Fields = {}
        for step in results if len(used) else ():
            fields |= step.finish(used, found.get(step, {}), fields)
        for step in results:
            chunk = chunk.with_fields(_spread(step, fields, rows, chunk))
        yield chunk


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
