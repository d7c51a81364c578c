"""Keeping the points that meet some rules. With no rule, it converts the cloud."""

from collections import Counter
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from pointsure.core.classes import ClassField
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.history import History
from pointsure.core.notices import warn
from pointsure.engine.inputs import CloudRecord, Input, unchanged_source
from pointsure.engine.settings import Reading
from pointsure.engine.steps import Plan
from pointsure.formats.reader import BLOCK_POINTS
from pointsure.formats.source import Source, joined_chunks
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_beside, names_error, recorded
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Points, Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.conditions import Condition
from pointsure.jobs.options import FilterOptions, Rules
from pointsure.summaries.files import FilterSummary
from pointsure.verdict.sizes import deciding_mm


@job(FilterOptions)
def filter(options: FilterOptions) -> Result[FilterSummary]:
    """Keep the points that meet every rule. With no rule, the cloud is only converted."""
    given, rules = Input.of(options.cloud, "The cloud"), options.part(Rules)
    with start_run(options, cloud=given) as run:
        source = given.open_any(options.part(Reading))
        done = History(chosen_by_error=_drops_by_error(source, rules))
        source = recorded(source, history_beside(options.cloud, run), done)
        chooser = _Chooser(source.template, rules)
        pipeline = Pipeline(run, source, options, [Plan(settings=vars(rules))])
        if earlier := pipeline.finished_before():
            return earlier
        pipeline.write_chosen(chooser.choose, _Chooser(source.template, rules).choose)
        if not chooser.kept:
            warn(f"No point of {source.name} is kept, so the output is empty.")
        summary = FilterSummary(
            run=pipeline.record(),
            cloud=CloudRecord.of(source),
            frame=describe_frame(source.template),
            kept=chooser.kept,
            kept_by_estimate=chooser.unmeasured if "error_p95_mm" in source.template.fields else 0,
            kept_uncontrolled=chooser.uncontrolled,
            failing=dict(chooser.failing),
            class_field=chooser.class_field.name if rules.classes else None,
            written=run.outputs.paths,
        )
        return pipeline.deliver(summary, cache(partial(_kept, source, rules)))


def _kept(source: Source, rules: Rules) -> Points:
    chosen = map(_Chooser(source.template, rules).choose, source.chunks(BLOCK_POINTS))
    kept = unchanged_source(joined_chunks([source.template, *chosen]))
    return Points(kept, kept, {})


def _drops_by_error(source: Source, rules: Rules) -> bool:
    """Headers are planned before any point is written, so this looks ahead to the first drop."""
    where = [each for each in rules.where if names_error(each)]
    if rules.tolerance_mm is None and not where:
        return False
    on_error = Rules(tolerance_mm=rules.tolerance_mm, where=where, invert=rules.invert)
    chooser = _Chooser(source.template, on_error)
    return any(len(chooser.choose(chunk)) < len(chunk) for chunk in source.chunks(BLOCK_POINTS))


def _check_fields(cloud: Cloud, rules: Rules) -> None:
    """Refuse a rule whose field the cloud lacks."""
    class_fields = [rules.class_field] if rules.class_field else ["label", "classification"]
    for given, name, names, remedy in [
        (
            rules.tolerance_mm,
            "tolerance_mm",
            ["c2c_mm", "measured_error_mm", "error_p95_mm"],
            "assess",
        ),
        (rules.min_confidence, "min_confidence", ["confidence"], "segment predict"),
        (rules.classes or None, "classes", class_fields, "segment predict"),
    ]:
        if given is not None and not cloud.fields.keys() & names:
            raise InputError(
                f"{cloud.name} has no {' or '.join(names)} field, which {option(name)} needs. "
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
