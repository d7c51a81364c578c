"""The engine: it reads, tiles, runs a job's steps, merges their results and writes."""

import json
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np

from pointsure._version import __version__
from pointsure.core.cloud import Fields
from pointsure.core.errors import Cancelled, InputError, ModelError, OutputError, option
from pointsure.core.notices import one_piece, stage, warn, with_warnings
from pointsure.core.threads import map_ahead
from pointsure.engine.chunks import StoredSource
from pointsure.engine.cluster import Cluster, Task
from pointsure.engine.cutting import Selection, TiledCloud, cut
from pointsure.engine.folder import WorkFolder
from pointsure.engine.settings import Tiling
from pointsure.engine.steps import Finisher, finish_chunk, merged, packed
from pointsure.engine.store import MemoryStore
from pointsure.engine.tiles import Halo, StoredSets, Tiles
from pointsure.formats.source import Source
from pointsure.geometry.patch import Patch

TileFunction = Callable[[Patch], Fields]
"""For a cluster it must pickle: a module's function, or a partial or a method of one."""

_TILE_BYTES, _CHUNK_BYTES = 72, 24
"""For each point: its share of a tree, its route and its sorted copy; its kept coordinates."""


class Engine:
    """A cloud that fits in memory is one tile there. A larger one goes to the work folder.

    ``identity``, in JSON's types, is all that the results depend on. A run that is stopped leaves
    its tiles, and the next with the same identity and output takes them up. If it is None, no later
    run could recognise them, so they are removed.
    """

    def __init__(self, tiling: Tiling, output: Path | None, identity: object) -> None:
        self._tiling, self._output = tiling, output and output.resolve()
        self._resumable, identity = identity is not None, identity or secrets.token_hex()
        self._key = json.dumps([__version__, tiling.tile_points, identity], sort_keys=True)
        self._folder: WorkFolder | None = None
        self._cluster: Cluster | None = None
        self._heir: StoredSets | None = None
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
            kept = sources[0].point_count * (_CHUNK_BYTES + kept_bytes) if kept_bytes else 0
            need = max(_TILE_BYTES * points + kept - folder.bytes_held(), 0)
            shared = any(each.stat().st_dev == folder.path.stat().st_dev for each in needs)
            needs[folder.path.parent] = need + shared * output_bytes
        for place, need in needs.items():
            if need > (free := shutil.disk_usage(place).free):
                raise OutputError(
                    f"This job needs about {need / 1e9:,.2f} GB in {place}, which has "
                    f"{free / 1e9:,.2f} GB free. Make room, or choose another output "
                    f"or {option('work_folder')}."
                )

    def on_disk(self, source: Source) -> bool:
        return self._tiling.on_disk(source.point_count)

    def load(self, source: Source, selection: Selection) -> TiledCloud:
        """Decode a cloud that has points, and index it."""
        name, self._clouds = f"cloud{self._clouds}", self._clouds + 1
        store = self._work_folder().store if self.on_disk(source) else MemoryStore()
        shared = self.has_workers
        return cut(
            source, selection, self._tiling.tile_points, store, name, self._run_tasks, shared
        )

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

    def finish(self, cloud: TiledCloud, finishers: Sequence[Finisher]) -> StoredSource:
        """Give each chunk its new fields, and add it to the finishers' tallies."""
        output, results = replace(cloud.routes, kind="output"), [each.found for each in finishers]
        task = partial(finish_chunk, packed(finishers), cloud, results, output)
        with stage("Summing up", output.count) as advance:
            for tallies in self.map(task, range(output.count)):
                for finisher, tally in zip(finishers, tallies, strict=True):
                    finisher.tally.include(tally)
                advance(1)
        kinds = merged(each.writes for each in finishers)
        new = {name: np.empty(0, kind) for name, kind in kinds.items()}
        return StoredSource(cloud.source, *cloud.source.layers, output, new=new)

    @property
    def has_workers(self) -> bool:
        return self._cluster is not None

    def map(self, task: Task, numbers: Iterable[int]) -> Iterator[Any]:
        """Run small tasks side by side, on workers or on threads. Yield the results in order."""
        if self._cluster and self._folder:
            done = self._cluster.run(task, numbers, self._folder.path)
        else:
            done = map_ahead(partial(with_warnings, task), numbers)
        for result, messages in done:
            for message in messages:
                warn(message)
            yield result

    def hand_over(self, source: StoredSource) -> None:
        """If the run ends well, keep the work folder while this source's points can be wanted."""
        if self.on_disk(source):
            self._heir = source.layers[0]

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
        if self._folder and self._heir and error is None:
            weakref.finalize(self._heir, self._folder.remove)
            self._heir = None
        elif self._folder:
            # After a refusal, the same command would only be refused again.
            over = error is None or isinstance(
                error, InputError | ModelError | OutputError | Cancelled
            )
            (self._folder.keep if self._resumable and not over else self._folder.remove)()

    def _work_folder(self) -> WorkFolder:
        if self._folder is None:
            beside = self._output.parent if self._output else tempfile.gettempdir()
            parent = Path(self._tiling.work_folder or beside).resolve()
            self._cluster = Cluster(self._tiling.scheduler) if self._tiling.scheduler else None
            self._folder = WorkFolder(parent, str(self._output or self._key), self._key)
        return self._folder

    def _run_tasks(self, title: str, task: Task, numbers: Collection[int]) -> None:
        with stage(title, len(numbers)) as advance:
            if self.has_workers:
                for _ in self.map(task, sorted(numbers)):
                    advance(1)
                return
            # Here a task holds a whole tile, and shares its own work among the threads.
            for number in sorted(numbers):
                with one_piece(advance):
                    task(number)


@dataclass(frozen=True, eq=False)
class Work:
    """What a step works with: the job's cloud, loaded into an engine."""

    engine: Engine
    cloud: TiledCloud
    drafts: Mapping[Path, Path] = field(default_factory=dict)
    """Where to write each of the ``files`` of the plan, until the job has ended well."""

    def apply(
        self,
        title: str,
        name: str,
        function: TileFunction,
        halo: Halo | None = None,
        *known: StoredSets,
    ) -> StoredSets:
        return self.engine.apply(title, name, function, self.cloud, halo, *known)

    def sample(
        self, name: str, draw: Callable[[float, Patch], Fields], share: float, *known: StoredSets
    ) -> Fields:
        """Draw a share of the points by their lots, or all of them if that gives none.

        Equal points have one lot, so a cloud that has few distinct points may give none.
        """
        drawn = self.apply("Sampling", name, partial(draw, share), None, *known).joined()
        if share < 1 and not any(map(len, drawn.values())):
            return self.sample(f"{name}-whole", draw, 1, *known)
        return drawn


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
