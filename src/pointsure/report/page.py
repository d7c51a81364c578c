"""Putting the page together. Every figure on it comes from a summary, and none from the sample."""

import base64
import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from pointsure._version import __version__
from pointsure.acceptance.rounding import mm, number, percent, percent_range
from pointsure.acceptance.verdict import BLIND_SPOT
from pointsure.report import charts, maps, scales, words
from pointsure.report.feature_words import describe_feature
from pointsure.report.findings import EVALUATION_JOB, JUDGED, Findings, Json
from pointsure.report.sample import EVEN, WORST, Sample
from pointsure.report.still import draw_still
from pointsure.report.view import View

_SCRIPTS = ("points.js", "camera.js", "painter.js", "viewer.js")


@dataclass(frozen=True)
class Heading:
    title: str | None = None
    note: str | None = None
    simulated: bool = False


def render(
    findings: Findings, sample: Sample | None, classes: Json | None, heading: Heading
) -> Iterator[str]:
    """Yield the page in pieces. ``classes`` breaks the error down by class."""
    assets = files("pointsure.report") / "assets"
    script = "".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    evaluation = findings.of(EVALUATION_JOB)
    page = _environment().get_template("page.html")
    return page.generate(
        findings=findings,
        heading=heading,
        headline=words.headline(findings),
        accuracy=findings.of("assess", "distance"),
        assessed=findings.of("assess"),
        validated=findings.of("validate"),
        labels=findings.labels,
        evaluation=evaluation,
        plots=_plots(evaluation) if evaluation else {},
        slips=_slips(evaluation) if evaluation else {},
        tolerance=findings.tolerance_mm,
        classes=classes,
        by_class=words.by_class(findings, classes) if classes else [],
        pictures=sample and _pictures(findings, sample),
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pointsure.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    shown = (number, mm, percent, percent_range, words.place, words.file_name, words.settings)
    environment.filters |= {each.__name__: each for each in (*shown, describe_feature)}
    environment.filters |= {"whole": words.count, "level_reached": words.level_reached}
    environment.globals |= {
        "version": __version__,
        "histogram": charts.histogram,
        "Axis": charts.Axis,
        "BLIND_SPOT": BLIND_SPOT,
        "NO_VALUE": scales.NO_VALUE,
        "LOA_BANDS": scales.LOA_BANDS,
        "LOA_COLOURS": scales.LOA_COLOURS,
        "METHOD_NAMES": words.METHOD_NAMES,
    }
    return environment


def _pictures(findings: Findings, sample: Sample) -> dict[str, Any]:
    fields = dict(sample.even.fields)
    chosen = scales.choose_scales(findings, fields)
    if "applicable" in fields:
        applies = fields["applicable"] != 0
        fields["error_p95_mm"] = np.where(applies, fields["error_p95_mm"], np.nan)
    mapped = ["c2c_mm", "error_mm" if findings.of("validate") else "error_p95_mm"]
    mapped += ["label", "confidence"] * bool(findings.labels)
    view, grids = View.of(sample), maps.lay_grids(sample)
    return {
        "scales": chosen,
        "judged": JUDGED,
        "total": sample.total,
        "even": sample.count(EVEN),
        "worst": sample.count(WORST),
        "off_map": maps.off_map_share(sample, grids),
        "far": abs(sample.box).max() >= 1000,
        "cut_z": view.cut_z,
        "still": draw_still(view, next(iter(chosen.values()))),
        "packed": view.packed(chosen.values(), findings.regions),
        "maps": {
            name: [(grid, grid.picture(chosen[name], fields[name])) for grid in grids]
            for name in mapped
            if name in chosen
        },
    }


def _plots(evaluation: Json) -> dict[str, str]:
    from pointsure.report import segment_plots  # Only this page needs Matplotlib.

    plots = {}
    for name in ("reliability", "precision-recall"):
        segment_plots.PLOTS[name](evaluation).savefig(file := io.BytesIO(), format="png", dpi=140)
        plots[name] = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return plots


def _slips(evaluation: Json) -> dict[str, tuple[float, int]]:
    """For each true class, the share of its commonest wrong label, and that label."""
    codes, scores = evaluation["classes"], next(iter(evaluation["methods"].values()))
    return {
        str(code): max((0 if c == code else s or 0, c) for s, c in zip(row, codes, strict=True))
        for code, row in zip(codes, scores["confusion"], strict=True)
    }
