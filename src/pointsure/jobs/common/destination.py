"""Where a job's points go: into one file, or into a folder with a file for each input."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.cloud import REPEATED, Cloud
from pointsure.core.errors import InputError, OutputError
from pointsure.core.fields import field_types, leading_field
from pointsure.core.notices import stage, warn
from pointsure.core.outputs import is_copc, plain_stem
from pointsure.core.threads import prefetch
from pointsure.engine.chunks import CHUNK_POINTS, even_chunks
from pointsure.engine.runner import Engine
from pointsure.engine.steps import FieldTypes
from pointsure.formats.files import CloudWriter
from pointsure.formats.repeats import Repeats
from pointsure.formats.source import Source
from pointsure.jobs.common.run import Run, describe_file, is_folder, summary_path
from pointsure.jobs.common.styles import Shown, reserve_style, write_cloud_style
from pointsure.jobs.common.summaries import describe_folder, read_summary
from pointsure.summaries.run import RunRecord

Narrow = Callable[[Source, FieldTypes], tuple[Source, FieldTypes]]
"""Leaves out the fields that are not to be written."""

_KEPT_SUFFIXES = (".las", ".laz", ".ply", ".pcd", ".csv")
"""These hold any field. Other formats become LAZ."""


def _all_fields(source: Source, new: FieldTypes) -> tuple[Source, FieldTypes]:
    return source, new


@dataclass(frozen=True)
class _File:
    path: Path
    draft: Path
    rows: range
    source: Source | None = None
    """The one input that it is made from, if there is a file for each."""


class Destination:
    """Making one reserves the files, with the summary and the ``tables`` beside them."""

    def __init__(
        self,
        run: Run,
        output: Path,
        scan: Source,
        tables: Iterable[str] = (),
        largest_class: int | None = None,
    ) -> None:
        self.output, self._largest_class = output, largest_class
        self._planned: dict[Path, tuple[FieldTypes, CloudWriter]] = {}
        self._style: Path | None = None
        self._leading: str | None = None
        self._kept: list[str] = []
        self.keeps_order = is_folder(output) or not is_copc(output)
        if not is_folder(output):
            self._files = [_File(output, run.main_output(output, tables), range(scan.point_count))]
            self._style = None if self.keeps_order else reserve_style(run.outputs, output)
            return
        sources = [scan.of_file(number) for number in range(len(scan.readers))]
        paths = _paths_in(output, sources)
        drafts, ends = run.folder_output(output, paths, tables), scan.file_ends.tolist()
        _remove_outdated(run, output, paths)
        self._files = [
            _File(path, draft, range(end - source.point_count, end), source)
            for path, draft, end, source in zip(paths, drafts, ends, sources, strict=True)
        ]

    @property
    def paths(self) -> list[Path]:
        return [file.path.resolve() for file in self._files]

    def check(self, scan: Source, new: FieldTypes, narrow: Narrow = _all_fields) -> None:
        """Refuse a format that cannot hold the results, and warn of what is lost or replaced."""
        notes: dict[str, list[str]] = {}
        for file in self._files:
            path = file.draft if file.source else file.path
            writer = self._writer(file, path, scan, new, narrow)
            if file.source:  # Planning a small file costs as much as writing it.
                self._planned[path] = new, writer
            for note in writer.notes:
                kind = note.replace(str(path), "").replace((file.source or scan).name, "")
                notes.setdefault(kind, []).append(note.replace(str(path), str(file.path)))
        for first, *others in notes.values():
            warn(f"{first} The same holds for {len(others):,} more files." if others else first)

    def write(
        self,
        before: Source,
        after: Source,
        new: FieldTypes,
        narrow: Narrow = _all_fields,
        *,
        engine: Engine | None = None,
        choose: Callable[[Cloud], Cloud] = lambda chunk: chunk,
    ) -> None:
        """Write the points, which ``after`` has with the ``new`` fields.

        An ``engine``'s workers encode them, if it has any. Otherwise ``choose`` may drop some.
        """
        joins_tiles = not self._files[0].source and len(before.file_ends) > 1
        if repeats := before.repeats if joins_tiles else None:
            new = {**new, **field_types([REPEATED])}
        writers = [self._writer(file, file.draft, before, new, narrow) for file in self._files]
        narrowed, kept_new = narrow(before, new)
        own = [name for name, empty in narrowed.template.fields.items() if empty.ndim == 1]
        self._kept = [*own, *kept_new]
        self._leading = leading_field(kept_new, self._kept)
        with stage("Writing", after.point_count) as advance:
            if engine and engine.has_workers and not repeats and self._can_share(before, writers):
                self._write_by_workers(engine, after, writers, advance)
                return
            chunks = filter(len, prefetch(after.chunks(CHUNK_POINTS)))
            marked = _marked(chunks, repeats) if repeats else chunks
            for file, writer in zip(self._files, writers, strict=True):
                with writer.opened():
                    for chunk in _chunks_of(file, marked, before, new):
                        writer.write(choose(chunk))
                        advance(len(chunk))

    def write_style(self, shown: Shown) -> None:
        """Call it after ``write``. Only COPC has one."""
        if self._style:
            write_cloud_style(self._style, shown, self._leading, self._kept)

    def _writer(
        self, file: _File, path: Path, scan: Source, new: FieldTypes, narrow: Narrow
    ) -> CloudWriter:
        if (planned := self._planned.pop(path, None)) and planned[0] == new:
            return planned[1]
        return CloudWriter(path, *narrow(file.source or scan, new), self._largest_class)

    def _can_share(self, before: Source, writers: list[CloudWriter]) -> bool:
        whole = all(not file.source or before.holds(file.source) for file in self._files)
        return whole and all(writer.encoder for writer in writers)

    def _write_by_workers(
        self,
        engine: Engine,
        after: Source,
        writers: list[CloudWriter],
        advance: Callable[[float], None],
    ) -> None:
        starts = [file.rows[::CHUNK_POINTS] for file in self._files]
        pieces = [
            (encoder, start, min(start + CHUNK_POINTS, own.stop))
            for encoder, own in zip((each.encoder for each in writers), starts, strict=True)
            for start in own
        ]
        encoded = engine.map(partial(_encode, after, pieces), range(len(pieces)))
        for writer, own in zip(writers, starts, strict=True):
            with writer.opened():
                for start in own:
                    writer.append(next(encoded))
                    advance(min(CHUNK_POINTS, own.stop - start))


def _remove_outdated(run: Run, folder: Path, paths: list[Path]) -> None:
    """The next job would read the output of a tile that is no longer among the inputs."""
    try:
        earlier = read_summary(summary_path(folder))
    except InputError:
        return
    then, names = earlier.run, {path.name.casefold() for path in paths}
    listed = (folder / Path(name).name for name in then.files)
    outdated = [path for path in listed if path.name.casefold() not in names and path.is_file()]
    all_intact = False
    if outdated and not then.checksums and then.output:
        with suppress(InputError):
            all_intact = describe_folder(folder, earlier).sha256 == then.output.sha256
    dropped = _dropped_tiles(then, run)
    for path in outdated:
        intact = all_intact or describe_file("output", path).sha256 == then.checksums.get(path.name)
        if plain_stem(path).casefold() in dropped and intact and run.outputs.remove(path):
            warn(f"{path} is from an earlier run, and is removed: its input is gone.")
        else:
            warn(
                f"{path} is no output of this run, but a job that reads {folder} would take it for "
                "one. Move it away, unless it belongs there."
            )


def _dropped_tiles(then: RunRecord, run: Run) -> set[str]:
    """The names of the inputs that were deleted since this job ran on the same folder.

    Any other earlier output may be a part of the same delivery, and the only copy of its points.
    """
    before, now = ({Path(each.path).resolve() for each in r.inputs} for r in (then, run))
    folders = {path.parent for path in before & now} if then.job == run.job else set()
    return {
        plain_stem(path).casefold()
        for path in before
        if path.parent in folders and not path.exists()
    }


def _marked(chunks: Iterator[Cloud], repeats: Repeats) -> Iterator[Cloud]:
    """In one file, nothing else would tell the repeats of the tiles' buffers from other points."""
    start = 0
    for chunk in chunks:
        yield chunk.with_fields({REPEATED: repeats.mask(start, len(chunk)).astype(np.uint8)})
        start += len(chunk)


def _encode(points: Source, pieces: list[tuple[Any, int, int]], number: int) -> Any:
    encoder, start, stop = pieces[number]
    return encoder(points.between(start, stop))


def _chunks_of(
    file: _File, chunks: Iterator[Cloud], whole: Source, new: FieldTypes
) -> Iterator[Cloud]:
    """Take a file's chunks from those of the whole. No chunk spans two files."""
    parts = _take(chunks, len(file.rows))
    if file.source is None or whole.holds(file.source):
        return parts
    # Joining the files lost or renumbered some of this one's fields, so it is read again.
    pairs = zip(even_chunks(file.source.chunks(CHUNK_POINTS)), even_chunks(parts), strict=True)
    return (own.with_fields({name: part.fields[name] for name in new}) for own, part in pairs)


def _take(chunks: Iterator[Cloud], points: int) -> Iterator[Cloud]:
    while points:
        yield (chunk := next(chunks))
        points -= len(chunk)


def _paths_in(folder: Path, sources: list[Source]) -> list[Path]:
    paths: dict[str, Path] = {}
    for source in sources:
        if source.readers[0].format == "memory":
            raise OutputError(
                f"{folder} is a folder, but {source.name} is no file whose name could be kept. "
                f"Give the name of a file, such as {folder / 'points.laz'}."
            )
        given = Path(source.name)
        name = plain_stem(given) + (
            given.suffix if given.suffix.lower() in _KEPT_SUFFIXES else ".laz"
        )
        # Windows and macOS take names that differ only in case for one file.
        if name.casefold() in paths:
            raise OutputError(
                f"Two inputs would both be written to {folder / name}. Rename {given}, or write "
                "all the points to one file."
            )
        paths[name.casefold()] = folder / name
    return list(paths.values())
