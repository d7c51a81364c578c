"""The first step of a job that judges each class by its own tolerance."""

import numpy as np

from pointsure.core.classes import ClassField
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import warn
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.evidence.probes import JudgedClasses
from pointsure.formats.source import Source
from pointsure.jobs.common.pipeline import JobStep
from pointsure.verdict.tolerances import TOLERANCE, Tolerances


class ChooseTolerances(JobStep):
    """It does nothing if all points have one tolerance."""

    finish_needs = ("_tolerances", "_field")

    def __init__(self, scan: Source, tolerances: Tolerances, class_field: str | None) -> None:
        self._tolerances, self._field = tolerances, None
        self.judged = JudgedClasses()
        if tolerances.by_class_mm:
            self._field = ClassField(scan.template, class_field).name
            if self._field is None:
                raise InputError(
                    f"{scan.name} has no classes to judge by. Label it first, or name the field "
                    "that holds them with --class-field."
                )
            self.reads, self.settings = [self._field], {"tolerances": tolerances}
            if tolerances.general_mm is None:
                self.judged = JudgedClasses(self._field, tuple(tolerances.by_class_mm))

    def run(self, engine: Engine, cloud: TiledCloud) -> None:
        absent = listed = list(self._tolerances.by_class_mm)
        for codes in (tile[name] for name in self.reads for tile in cloud.tiles.fields):
            absent = [code for code in absent if not np.any(codes == code)]
        if absent:
            missing = f"No point of {cloud.source.name} has the {self._field} {absent[0]}"
            if absent == listed and not self._tolerances.general_mm:
                raise InputError(f"{missing}, so none can be judged. `pointsure info` lists them.")
            warn(f"{missing}, so the verdict says nothing of that class.")

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        if self._field is None:
            return {}
        return {TOLERANCE: self._tolerances.of_classes(chunk.fields[self._field])}
