"""How inputs are read, and how a large job is shared out."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pointsure.core.options import TEXT, Option, Options
from pointsure.core.values import AnyPath, Choice, File, Whole

MAX_TILE_POINTS = 500_000_000


@dataclass(frozen=True, kw_only=True)
class Units(Options):
    heading = "Reading the input"

    units: Annotated[
        str | None,
        Option(
            TEXT,
            "The unit of the coordinates: m, mm, ft or us-ft. If heights have another unit, give "
            "both, as in m,ft. This overrides what the files state.",
        ),
    ] = None
    columns: Annotated[
        str | None, Option(TEXT, "The columns of a text file, in order, as in id,y,x,z,intensity.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Reading(Units):
    heading = Units.heading

    reference_units: Annotated[
        str | None,
        Option(
            TEXT, "The unit of the reference, if it differs from the scan's.", needs="reference"
        ),
    ] = None
    design_frame: Annotated[
        Literal["map", "model"] | None,
        Option(
            Choice(("map", "model")),
            "With map, the map conversion of an IFC design is applied. With model, the design "
            "keeps its own coordinates.",
            "map",
            needs="reference",
        ),
    ] = None

    @property
    def for_reference(self) -> "Reading":
        units = self.reference_units or self.units
        return Reading(units=units, columns=self.columns, design_frame=self.design_frame)


@dataclass(frozen=True, kw_only=True)
class Tiling(Options):
    heading = "Large scans"

    tile_points: Annotated[
        int,
        Option(
            Whole(1000, MAX_TILE_POINTS),
            "The largest number of points to hold in memory. A larger cloud is cut into tiles on "
            "disk.",
        ),
    ] = 4_000_000
    scheduler: Annotated[
        str | None, Option(TEXT, "Process the tiles on the Dask cluster that has this address.")
    ] = None
    work_folder: Annotated[
        AnyPath | None,
        Option(File(), "The folder that holds the tiles during the run.", "beside the output"),
    ] = None

    def on_disk(self, point_count: int) -> bool:
        return bool(self.scheduler) or point_count > self.tile_points


IN_MEMORY = Tiling(tile_points=MAX_TILE_POINTS)
