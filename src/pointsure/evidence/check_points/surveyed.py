"""What check points and control points share: reading them, and finding them on the scan."""

import hashlib
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.engine.runner import Work
from pointsure.engine.steps import Table
from pointsure.evidence.check_points.placing import Placement, place
from pointsure.evidence.check_points.record import SurveyedPoint
from pointsure.evidence.check_points.site import Site, draw_sample
from pointsure.formats.survey import Survey, SurveyFormat, read_survey
from pointsure.geometry.samples import SAMPLE_POINTS

SurveyLike = str | PathLike[str] | ArrayLike

_COLUMNS = "id,x,y,z,kind,residual_mm,dx_mm,dy_mm,dz_mm,blunder,used,note"


class SurveyInput:
    """It is read at once, so that a bad file is refused before the scan is decoded."""

    def __init__(self, given: SurveyLike, stated: SurveyFormat, scan: Cloud) -> None:
        self._kind = stated.kind
        self.checksum: str | None = None
        """Of an array. It goes in the settings, or a repeated run would not see that it changed."""
        if isinstance(given, str | PathLike):
            self.readings = read_survey(Path(given), stated, scan)
        elif stated.columns or stated.units:
            raise InputError(
                "An array of surveyed points is x, y and z in metres, so the options for the "
                "columns and units of a file have no use. Leave them out."
            )
        else:
            self.readings = [Survey.of(given, f"The array of {stated.kind.replace('_', ' ')}s")]
            values_m = np.c_[self.readings[0].xyz_m, self.readings[0].picked_m]
            self.checksum = hashlib.sha256(values_m.tobytes()).hexdigest()

    def place(self, work: Work) -> tuple[Site, Placement]:
        cloud = work.cloud
        drawn = work.sample("site", draw_sample, SAMPLE_POINTS / cloud.point_count)
        site = Site.of(cloud.index, drawn["xyz_m"])
        return site, place(cloud.index, site, self.readings, self._kind)


def points_table(points: list[SurveyedPoint]) -> Table:
    rows = []
    for each in points:
        sizes_mm = [each.residual_mm, *each.vector_mm] if each.vector_mm else [None] * 4
        cells = [size and round(size, 3) for size in sizes_mm]
        flags = int(each.blunder), int(each.used)
        rows.append([each.id, *each.xyz, each.kind, *cells, *flags, each.note])
    return Table(_COLUMNS.split(","), rows)
