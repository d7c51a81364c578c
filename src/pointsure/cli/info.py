"""``pointsure info``."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from pointsure.cli.options import Columns, Json, Threads, Units
from pointsure.cli.terminal import run_job, table
from pointsure.cli.words import entry

if TYPE_CHECKING:
    from pointsure.jobs.info import CloudInfo, ModelInfo

_WIDTH, _MOST_ITEMS, _MOST_DEPTH = 100, 12, 2


def info(
    cloud: Annotated[list[Path], Argument(help="Clouds, a folder of them, a mesh or a model.")],
    units: Units = None,
    columns: Columns = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Describe a cloud: points, bounds, spacing, units, CRS, fields and classes. Or a model."""

    def job() -> "CloudInfo | ModelInfo":
        from pointsure.jobs.info import info

        return info(cloud, units=units, columns=columns)

    run_job(job, _describe, as_json, threads)


def _describe(summary: "CloudInfo | ModelInfo") -> Iterator[str]:
    from pointsure.jobs.info import ModelInfo

    if isinstance(summary, ModelInfo):
        yield f"A pointsure model of the kind {summary.kind!r}"
        yield from _outline({k: v for k, v in summary.manifest.items() if k != "kind"}, 1)
        return
    yield _entry("Format", summary.format + f" ({summary.files} files)" * (summary.files > 1))
    yield _entry("Points", f"{summary.points:,}")
    if summary.triangles is not None:
        yield _entry("Triangles", f"{summary.triangles:,}")
    for reason, count in summary.dropped.items():
        yield _entry("Dropped", f"{count:,} ({reason})")
    if summary.stations > 1:
        yield _entry("Stations", f"{summary.stations:,}")
    if summary.spacing_mm is not None:
        digits = 0 if summary.spacing_mm >= 100 else 1 if summary.spacing_mm >= 1 else 3
        yield _entry(
            "Spacing", f"{summary.spacing_mm:,.{digits}f} mm (median, to the nearest point)"
        )
    yield _entry("Frame", summary.frame.statement)
    yield _entry("Fields", ", ".join(summary.fields) or "none")
    if summary.min and summary.max:
        decimals = 8 if summary.horizontal_unit == "degree" else 4
        rows = [
            [axis, *(f"{value:.{decimals}f}" for value in (low, high, high - low))]
            for axis, low, high in zip("xyz", summary.min, summary.max, strict=True)
        ]
        yield from ["", *table([["Bounds", "Least", "Greatest", "Span"], *rows], "")]
    if summary.classes:
        rows = [
            [str(code), f"{count:,}", f"{count / summary.points:.1%}"]
            for code, count in summary.classes.items()
        ]
        yield from ["", *table([["Class", "Points", "Share"], *rows], "")]


def _entry(label: str, text: str) -> str:
    return entry(label, text.replace("\n", "\\n"))


def _outline(entries: dict[str, Any], depth: int) -> Iterator[str]:
    """The manifest, with its long lists and deep parts left to ``--json``."""
    for key, value in entries.items():
        label = "  " * depth + key.replace("\n", "\\n")
        if isinstance(value, dict) and value and depth <= _MOST_DEPTH:
            yield label
            yield from _outline(value, depth + 1)
        else:
            text = (
                f"{value:.6g}"
                if isinstance(value, float)
                else json.dumps(value, ensure_ascii=False)
            )
            if isinstance(value, list | dict) and (len(value) > _MOST_ITEMS or len(text) > _WIDTH):
                text = f"{len(value):,} entries (see --json)"
            yield f"{label}: {text}"
