"""Running per-point steps over a cloud of any size, and handing the results back in order."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pointsure._version import __version__
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError, ModelError, OutputError
from pointsure.core.notices import stage, tell
from pointsure.core.threads import prefetch
from pointsure.engine import cutting
from pointsure.engine.cloud import Reach, TiledCloud
from pointsure.engine.cluster import Cluster, Task
from pointsure.engine.settings import Tiling
from pointsure.engine.shelf import DiskShelf, MemoryShelf
from pointsure.formats.source import Source
from pointsure.spatial.patch import Patch

Step = Callable[[Patch], Fields]
"""For a cluster it must pickle: a module's function, or a partial or a method of one."""

_TILE_BYTES = 56
"""For each point: its coordinates, its share of a tree, its match and a few input fields."""
_KEY = "key.txt"


@dataclass(frozen=True, eq=False)
class Results:
    """What a step returned for each tile of a cloud."""

    cloud: TiledCloud
    step: str

    def of_tile(self, number: int) -> Fields:
        return self.cloud.shelf.get(self.cloud.label(self.step, number))

    def __iter__(self) -> Iterator[Fields]:
        return map(self.of_tile, range(len(self.cloud.sizes)))

    def joined(self) -> Fields:
        """All the tiles' arrays, end to end. For steps that return a sample."""
        parts = [{name: values.copy() for name, values in tile.items()} for tile in self]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Workspace:
    """A cloud that fits in memory is one tile there. A larger one goes to the work folder."""

    def __init__(self, tiling: Tiling, output: Path, identity: object) -> None:
        self._tiling, self._output = tiling, output
        place = hashlib.sha256(str(output.resolve()).encode(errors="replace")).hexdigest()[:8]
        parent = (tiling.work_folder or output.parent).resolve()
        self._disk = DiskShelf(parent / f"pointsure-work-{place}")
        self._key = json.dumps([__version__, tiling.tile_points, identity], sort_keys=True)
        self._opened, self._clouds = False, 0
        self._cluster: Cluster | None = None

    def require_room(
        self, sources: Sequence[Source], output: Path | None, new_fields: Mapping[str, DTypeLike]
    ) -> None:
        """Refuse before the work starts, if the tiles or the output will not fit on their disks.

        The output is the first source with the new fields.
        """
        points, home = sources[0].point_count, self._output.resolve().parent
        new_bytes = points * sum(np.dtype(kind).itemsize for kind in new_fields.values())
        needs = {home: new_bytes + _copy_bytes(sources[0], output) if output else 0}
        if tiles := sum(_TILE_BYTES * each.point_count for each in sources if self._on_disk(each)):
            self._open()
            folder = self._disk.folder
            held = sum(file.stat().st_size for file in folder.rglob("*"))
            shared = folder.stat().st_dev == home.stat().st_dev
            needs[folder.parent] = max(tiles + new_bytes - held, 0) + shared * needs[home]
        for folder, need in needs.items():
            if need > (free := shutil.disk_usage(folder).free):
                raise OutputError(
                    f"This job needs about {need / 1e9:,.2f} GB in {folder}, which has "
                    f"{free / 1e9:,.2f} GB free. Make room, or choose another output "
                    "or --work-folder."
                )

    def load(self, source: Source, fields: Collection[str] = ()) -> TiledCloud:
        """Index a cloud that has points, with those of its fields that steps will need."""
        name, self._clouds = f"cloud{self._clouds}", self._clouds + 1
        if not self._on_disk(source):
            with stage(f"Reading {source.name}"):
                whole = source.read(fields)
                cloud = TiledCloud(MemoryShelf(), name, np.array([len(whole)]))
                cloud.store(0, whole.xyz_m, whole.fields)
            return cloud.with_boxes()
        self._open()
        count = cutting.count_tiles(source, self._tiling.tile_points)
        cloud = cutting.cut(source, fields, count, self._disk, name)
        task = partial(cutting.grow, self._disk, cutting.record_type(source, fields), cloud)
        self._run("Indexing the tiles", cloud, "tree", task)
        return cloud.with_boxes()

    def apply(
        self, title: str, name: str, step: Step, cloud: TiledCloud, reach: Reach, *after: Results
    ) -> Results:
        """Run a step on each tile's patch, which knows the results ``after``.

        ``name`` must differ for each step of a run: tiles that have a result under it are skipped.
        """
        results = Results(cloud, name)
        self._run(title, cloud, name, partial(_apply, step, reach, results, after))
        return results

    def gather(self, source: Source, *results: Results) -> Iterator[tuple[Cloud, Fields]]:
        """Yield the source's chunks, each with its points' results. Reading runs ahead."""
        return prefetch(self._gather(source, results))

    def _gather(
        self, source: Source, results: tuple[Results, ...]
    ) -> Iterator[tuple[Cloud, Fields]]:
        cloud, start = results[0].cloud, 0
        taken = np.zeros(len(cloud.sizes), np.int64)
        for chunk in source.chunks(cutting.CHUNK_POINTS):
            tiles: NDArray[np.uint16] = np.zeros(len(chunk), np.uint16)
            if len(cloud.sizes) > 1:
                tiles = cutting.read_route(self._disk, cloud.name, start, len(chunk))
            order, found = np.argsort(tiles, kind="stable"), {}
            for tile, part in cutting.runs(tiles):
                rows = slice(taken[tile], taken[tile] + part.stop - part.start)
                for each in results:
                    for name, values in each.of_tile(tile).items():
                        if name not in found:
                            found[name] = np.empty((len(chunk), *values.shape[1:]), values.dtype)
                        found[name][order[part]] = values[rows]
                taken[tile] = rows.stop
            start += len(chunk)
            if len(chunk):
                yield chunk, found

    def _on_disk(self, source: Source) -> bool:
        return bool(self._tiling.scheduler) or source.point_count > self._tiling.tile_points

    def _open(self) -> None:
        if self._opened:
            return
        folder, key = self._disk.folder, self._disk.folder / _KEY
        if self._tiling.scheduler:
            self._cluster = Cluster(self._tiling.scheduler, folder)
        try:
            if key.is_file() and key.read_bytes() == self._key.encode():
                tell(f"Resuming from the finished tiles in {folder}.")
            else:
                self._clear()
                folder.mkdir(parents=True)
                key.write_bytes(self._key.encode())
        except OSError as error:
            raise OutputError(
                f"{folder} cannot be made: {error.strerror}. Give another --work-folder."
            ) from error
        self._opened = True

    def _run(self, title: str, cloud: TiledCloud, name: str, task: Task) -> None:
        numbers = [n for n in range(len(cloud.sizes)) if not cloud.shelf.has(cloud.label(name, n))]
        with stage(title, cloud.sizes[numbers].sum() if len(numbers) > 1 else None) as advance:
            for number in self._cluster.run(task, numbers) if self._cluster else numbers:
                if not self._cluster:
                    task(number)
                advance(cloud.sizes[number])

    def _clear(self) -> None:
        # The key goes first: a folder that is half removed must not be resumed.
        with suppress(FileNotFoundError, NotADirectoryError):
            (self._disk.folder / _KEY).unlink()
        shutil.rmtree(self._disk.folder, ignore_errors=True)

    def close(self, keep: bool) -> None:
        if self._cluster:
            self._cluster.close()
        if not keep:
            self._clear()
        elif self._opened:
            tell(f"Finished tiles are kept in {self._disk.folder}. Repeat the command to resume.")


@contextmanager
def open_workspace(tiling: Tiling, output: Path | None, identity: object) -> Iterator[Workspace]:
    """Give a job room to work. ``identity``, in JSON's types, is all that its results depend on.

    A run that is stopped leaves its tiles, and the next with the same identity takes them up.
    """
    # A job that writes nothing has no place to be beside.
    name = hashlib.sha256(json.dumps(identity).encode()).hexdigest()
    workspace, keep = Workspace(tiling, output or Path(tempfile.gettempdir(), name), identity), True
    try:
        yield workspace
        keep = False
    except (InputError, ModelError, OutputError):
        keep = False  # The same command would only fail again.
        raise
    finally:
        workspace.close(keep)


def _apply(
    step: Step, reach: Reach, results: Results, after: tuple[Results, ...], number: int
) -> None:
    cloud = results.cloud
    known = {name: values for each in after for name, values in each.of_tile(number).items()}
    cloud.shelf.put(cloud.label(results.step, number), step(cloud.patch(number, reach, known)))


def _copy_bytes(source: Source, output: Path) -> int:
    """Roughly what the source's own points take in the output's format."""
    if all(path.suffix.lower() == output.suffix.lower() for path in source.paths):
        return sum(path.stat().st_size for path in source.paths)
    record = 24 + sum(empty.dtype.itemsize for empty in source.template.fields.values())
    return int(source.point_count * record * {".laz": 0.2, ".csv": 3}.get(output.suffix.lower(), 1))
