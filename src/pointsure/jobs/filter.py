"""Keeping the points that meet some rules. With no rule, it converts the cloud."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from pointsure.core.classes import ClassField
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, check_positive
from pointsure.core.history import History
from pointsure.core.notices import warn
from pointsure.formats.files import list_clouds, open_cloud
from pointsure.formats.reader import BLOCK_POINTS
from pointsure.formats.source import Source
from pointsure.jobs.common.destination import Destination
from pointsure.jobs.common.history import history_beside, names_error, recorded
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.repeats import finished_before
from pointsure.jobs.common.run import start_run
from pointsure.jobs.conditions import Condition
from pointsure.jobs.delivery.deliverer import Deliverer
from pointsure.summaries.files import FilterSummary
from pointsure.summaries.inputs import CloudRecord
from pointsure.verdict.sizes import deciding_mm


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A point is kept if it meets all those that are given."""

    tolerance_mm: float | None = None
    min_confidence: float | None = None
    classes: tuple[int, ...] = ()
    class_field: str | None = None
    where: tuple[str, ...] = ()
    invert: bool = False

    def __post_init__(self) -> None:
        limited = self.tolerance_mm is not None or self.min_confidence is not None
        if self.invert and not (limited or self.classes or self.where):
            raise InputError("--invert needs a rule to turn round. Give one, such as --where.")
        if self.tolerance_mm is not None:
            check_positive("tolerance_mm", self.tolerance_mm)
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"--min-confidence is {self.min_confidence}; give 0 to 1, as in 0.9.")


def filter_points(
    paths: Sequence[Path], output: Path, rules: Rules, options: Options
) -> FilterSummary:
    files, reading = list_clouds(paths), options.reading
    with start_run("filter", cloud=files) as run:
        source = open_cloud(files, units=reading.units, columns=reading.columns)
        done = History(chosen_by_error=_drops_by_error(source, rules))
        source = recorded(source, history_beside(None, run), done)
        chooser, destination = _Chooser(source.template, rules), Destination(run, output, source)
        deliverer = Deliverer(run, options.delivery, source, {})
        destination.check(source, {}, deliverer.narrowed)
        if earlier := finished_before(run, output, rules, options):
            return cast(FilterSummary, earlier)
        destination.write(source, source, {}, deliverer.narrowed, choose=chooser.choose)

        def kept_again(size: int, _: Collection[str]) -> Iterator[Cloud]:
            return map(_Chooser(source.template, rules).choose, source.chunks(size))

        deliverer.write_raster(source, kept_again)
        if not chooser.kept:
            warn(f"No point of {source.name} is kept, so {output} is empty.")
        summary = FilterSummary(
            run=run.record(**vars(rules), **deliverer.settings, reading=reading),
            cloud=CloudRecord.of(source),
            kept=chooser.kept,
            kept_by_estimate=chooser.unmeasured * ("error_p95_mm" in source.template.fields),
            kept_uncontrolled=chooser.uncontrolled,
            failing=dict(chooser.failing),
            class_field=chooser.class_field.name if rules.classes else None,
            written=run.outputs.paths,
        )
        return run.finish(deliverer.write_tables(summary))


def _drops_by_error(source: Source, rules: Rules) -> bool:
    """Headers are planned before any point is written, so this looks ahead to the first drop."""
    where = tuple(filter(names_error, rules.where))
    if rules.tolerance_mm is None and not where:
        return False
    on_error = Rules(tolerance_mm=rules.tolerance_mm, where=where, invert=rules.invert)
    chooser = _Chooser(source.template, on_error)
    return any(len(chooser.choose(chunk)) < len(chunk) for chunk in source.chunks(BLOCK_POINTS))


def _check_fields(cloud: Cloud, rules: Rules) -> None:
    """Refuse a rule whose field the cloud lacks."""
    class_fields = [rules.class_field] if rules.class_field else ["label", "classification"]
    for given, option, names, remedy in [
        (
            rules.tolerance_mm,
            "--tolerance-mm",
            ["c2c_mm", "measured_error_mm", "error_p95_mm"],
            "assess",
        ),
        (rules.min_confidence, "--min-confidence", ["confidence"], "segment predict"),
        (rules.classes or None, "--classes", class_fields, "segment predict"),
    ]:
        if given is not None and not cloud.fields.keys() & names:
            raise InputError(
                f"{cloud.name} has no {' or '.join(names)} field, which {option} needs. "
                f"Run `pointsure {remedy}` on it first."
            )


class _Chooser:
    """Applies the rules to each chunk, and counts."""

    def __init__(self, template: Cloud, rules: Rules) -> None:
        self._rules, self.class_field = rules, ClassField(template, rules.class_field)
        _check_fields(template, rules)
        self._conditions = [Condition(text, template) for text in rules.where]
        self.kept, self.unmeasured, self.uncontrolled, self.failing = 0, 0, 0, Counter[str]()

    def choose(self, chunk: Cloud) -> Cloud:
        if faults := self._faults(chunk):
            self.failing.update({cause: int(rows.sum()) for cause, rows in faults.items()})
            chunk = chunk.select(np.any(list(faults.values()), axis=0) == self._rules.invert)
        self.kept += len(chunk)
        if self._rules.tolerance_mm is not None:
            self.unmeasured += len(chunk) - int(np.isfinite(chunk.fields.get("c2c_mm", ())).sum())
            self.uncontrolled += int(np.sum(chunk.fields.get("controlled", 1) == 0))
        return chunk

    def _faults(self, chunk: Cloud) -> dict[str, NDArray[np.bool_]]:
        rules, faults = self._rules, {}
        if rules.tolerance_mm is not None:
            sizes_mm = deciding_mm(chunk.fields)
            faults["over_tolerance"] = sizes_mm > np.float32(rules.tolerance_mm)
            faults["accuracy_unknown"] = np.isnan(sizes_mm)
        if rules.min_confidence is not None:
            if (chunk.fields["confidence"] > 1).any():
                raise InputError(
                    f"The confidence field of {chunk.name} runs past 1, so it is not pointsure's. "
                    "Run `pointsure segment predict` on it first."
                )
            faults["doubtful_label"] = ~(chunk.fields["confidence"] >= rules.min_confidence)
        if rules.classes:
            faults["other_class"] = ~np.isin(self.class_field.codes(chunk), rules.classes)
        return faults | {each.text: ~each.holds(chunk) for each in self._conditions}
