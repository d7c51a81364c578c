"""Preparing what the app shows of a result: its report, and a cloud that the viewer can stream."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.app.folder import Folder
from pointsure.app.forms import options_of
from pointsure.app.record import COPY, PAGE, SCENE, write_whole
from pointsure.app.scene import FILE_FIELD, describe_scene
from pointsure.core.errors import InputError, OutputError
from pointsure.core.notices import Advance, Listener, current_listener, listening, stage, warn
from pointsure.core.outputs import writing
from pointsure.core.plain import plain
from pointsure.core.threads import prefetch
from pointsure.engine.chunks import CHUNK_POINTS
from pointsure.formats.clocks import TIME
from pointsure.formats.files import CloudWriter, open_cloud, require_points
from pointsure.formats.source import Source
from pointsure.jobs.common.result import Points, Result
from pointsure.jobs.common.run import describe_file, summary_path
from pointsure.jobs.common.summaries import (
    is_summary_of,
    load_summary,
    output_files,
    read_summary,
    with_other_half,
)
from pointsure.jobs.delivery.fields import without
from pointsure.reporting.page import Heading, html_fragment, write_page
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.summaries.run import Summary

_WRITE_CLOUDS = ("features", "filter")
"""They have no report, but their output is worth a look."""


class Showing:
    """It writes into the run's ``place``, and calls ``tell`` with each change to its record."""

    def __init__(self, folder: Folder, place: Path, tell: Callable[..., None]) -> None:
        self._folder, self._place, self._tell = folder, place, tell
        self._pages, self._scenes = 0, 0

    def show_result(self, job: str, result: Result[Any]) -> None:
        """The answer comes first, since the pictures of a large cloud take a while."""
        summary = result.summary
        written = getattr(summary, "written", None) or Results([summary]).written
        self._tell(
            answered=True, result=_outcome(summary), written=list(map(self._folder.name, written))
        )
        if job == "report":
            self._show_page(written[0].read_text("utf-8"))
            return
        self._show_page(_with_style(html_fragment(summary)))
        output = Path(summary.run.output.path) if summary.run.output else None
        self._tell(units=(units := _lost_units(output, summary) if output else None))
        if job in _WRITE_CLOUDS and output:
            source = open_cloud(output_files(output), units=units)
            if source.point_count:
                self._show_scene(self._streamed(Points(source, source, {}), source.paths), source)
        elif job == "demo" or "report" in options_of(job):
            points = result._points() if result._find_points else None
            folder = output.parent if output else Path()
            if job == "demo" and output:  # Its own answer is about the files to open.
                summary = read_summary(summary_path(output))
            results = Results(with_other_half(summary, folder))
            pictures = self._show_report(results, points.after if points else None)
            if points:
                # What `clean` took out, or a field that was left out, is only in a copy.
                is_whole = output and output.is_file() and not summary.run.settings.get("left_out")
                streamed = self._streamed(points, [output] if output and is_whole else [])
                self._show_scene(streamed, _with_new_fields(points), results, pictures)

    def show_files(
        self, cloud: Sequence[str], units: str | None = None, columns: str | None = None
    ) -> None:
        """The cloud comes first. If a job wrote it, its report follows."""
        output = Path(cloud[0])
        is_output = len(cloud) == 1 and summary_path(output).is_file()
        if is_output:
            try:
                units = units or _summarised_units(output)
            except InputError:  # Other software leaves JSON beside clouds too.
                is_output = False
        paths = output_files(output) if is_output else cloud
        source = open_cloud(paths, units=units, columns=columns)
        require_points(source)
        _ = source.template.metres_per_unit  # Degrees are refused before any copy is made.
        streamed = self._streamed(Points(source, source, {}), source.paths)
        self._show_scene(streamed, source)
        self._tell(answered=True, units=units)
        if is_output:
            try:
                with stage("Reading the result"):
                    summary = load_summary(output, describe_file("output", source.paths[0]).sha256)
                results = Results(with_other_half(summary, output.parent))
                pictures = self._show_report(results, source)
            except InputError as error:
                warn(f"There is no report to show. {error}")
                return
            self._tell(result=_outcome(summary))
            self._show_scene(streamed, source, results, pictures)

    def _show_page(self, html: str) -> None:
        with writing(self._place / PAGE):
            write_whole(self._place / PAGE, html)
        self._pages += 1
        self._tell(pages=self._pages)

    def _show_report(self, results: Results, source: Source | None) -> Pictures | None:
        draft = self._place / f"draft-{PAGE}"
        pictures = write_page(results, source, draft, Heading())
        self._show_page(draft.read_text("utf-8"))
        return pictures

    def _show_scene(
        self,
        streamed: Path,
        source: Source,
        results: Results | None = None,
        pictures: Pictures | None = None,
    ) -> None:
        scene = describe_scene(streamed, source, results, pictures)
        write_whole(self._place / SCENE, json.dumps(plain(scene)))
        self._scenes += 1
        is_copy = streamed == self._place / COPY
        self._tell(scenes=self._scenes, streams=None if is_copy else self._folder.stamp(streamed))

    def _streamed(self, points: Points, holders: Sequence[Path]) -> Path:
        """Return a COPC file of the points. ``holders`` are the files that have them all."""
        if len(holders) == 1 and len(points.before.paths) <= 1 and _is_copc(holders[0]):
            return holders[0]
        try:
            with listening(_OnlyProgress(current_listener())):
                _write_copy(points, self._place / COPY)
        except OSError as error:
            raise OutputError(
                f"The copy for the viewer cannot be written: {error.strerror}. Remove earlier runs "
                "to make room."
            ) from error
        return self._place / COPY


class _OnlyProgress(Listener):
    """What a writer says of its file would be taken to be about the user's own."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def warn(self, message: str) -> None:
        pass

    @contextmanager
    def stage(self, title: str, total: float) -> Iterator[Advance]:
        with self._listener.stage(title, total) as advance:
            yield advance


def _with_new_fields(points: Points) -> Source:
    """The input, which knows its files, described with what the job added."""
    new = {name: np.empty(0, kind) for name, kind in points.new.items()}
    return points.before.with_template(points.before.template.with_fields(new))


def _write_copy(points: Points, path: Path) -> None:
    """Points of several files get their file's number, since it may tell their passes apart."""
    scan, new = points.before, dict(points.new)
    if several := len(scan.paths) > 1:
        new[FILE_FIELD] = np.uint16
    scan, kept = without([TIME] if scan.template._time_conflict else [], scan, new)
    writer, start = CloudWriter(path, scan, kept, points.largest_class), 0
    with writer.opened(), stage("Preparing the view", scan.point_count) as advance:
        for chunk in filter(len, prefetch(points.after.chunks(CHUNK_POINTS))):
            rows = np.arange(start, start := start + len(chunk))
            writer.write(chunk.with_fields({FILE_FIELD: scan.file_of(rows)} if several else {}))
            advance(len(chunk))


def _is_copc(path: Path) -> bool:
    is_laz = path.suffix.lower() == ".laz"
    return is_laz and open_cloud(path, units="m").readers[0].format.startswith("COPC")


def _lost_units(output: Path, summary: Summary) -> str | None:
    """The units of a job's output, if it would be taken for metres. Only CSV cannot state them."""
    frame, names = getattr(summary, "frame", None), summary.run.files or [output.name]
    if frame is None or not any(name.lower().endswith(".csv") for name in names):
        return None
    units = dict.fromkeys([frame.horizontal_unit, frame.vertical_unit])
    return None if [*units] == ["metre"] else ",".join(units)


def _summarised_units(output: Path) -> str | None:
    """Another cloud may have taken the output's name since, and left its summary there."""
    summary = read_summary(summary_path(output))
    if (units := _lost_units(output, summary)) is None:
        return None
    sha256 = describe_file("output", output_files(output)[0]).sha256
    return units if is_summary_of(output, summary, sha256) else None


def _outcome(summary: Any) -> str | None:
    """What the command's exit code would say."""
    if summary.run.job == "adjust" and summary.passes.contradicts:
        return "undecided"
    verdict = getattr(summary, "verdict", None)
    return verdict.result if verdict else None


def _with_style(fragment: str) -> str:
    sheets = (files("pointsure.reporting") / "assets").iterdir()
    style = "".join(each.read_text("utf-8") for each in sheets if each.name.endswith(".css"))
    head = f'<meta charset="utf-8"><title>pointsure</title><style>{style}</style>'
    return f'<!doctype html><html lang="en">{head}<main>{fragment}</main></html>'
