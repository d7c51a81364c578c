"""Options that several commands share, so that they are spelled and explained once."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="The cloud to write, as .laz, .las, .ply, .pcd or .csv. An .e57 file can hold points, "
        "but no results. If you give a folder, it gets one file for each input file.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the summary as one JSON object.")]
Seed = Annotated[
    int, Option(min=0, max=2**31 - 1, help="The random seed. The same seed gives the same result.")
]
Threads = Annotated[
    int | None, Option(min=1, help="The number of threads to use.  [default: one for each core]")
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    Option(help="Whether to train on the CPU or on an NVIDIA GPU (cuda)."),
]
Units = Annotated[
    str | None,
    Option(
        help="The unit of the coordinates: m, mm, ft or us-ft. If heights have another unit, give "
        "both, as in m,ft. This overrides what the files state."
    ),
]
Columns = Annotated[
    str | None, Option(help="The columns of a text file, in order, as in id,y,x,z,intensity.")
]
Report = Annotated[Path | None, Option(help="Also write a report to this .html file.")]
TilePoints = Annotated[
    int,
    Option(
        help="The largest number of points to hold in memory. A larger cloud is cut into tiles on "
        "disk."
    ),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Process the tiles on the Dask cluster that has this address."),
]
WorkFolder = Annotated[
    Path | None,
    Option(help="The folder that holds the tiles during the run.  [default: beside the output]"),
]
ClassNames = Annotated[str | None, Option(help="Names for the class codes, as in 1=floor,2=wall.")]
ClassField = Annotated[
    str | None,
    Option(help="The field that holds the classes.  [default: label, or else classification]"),
]
Scan = Annotated[list[Path], Argument(help="The scan, as one file, several files or a folder.")]
Clouds = Annotated[list[Path], Argument(help="The cloud, as one file, several files or a folder.")]
_REFERENCE = (
    "A more accurate scan of the same place, a folder of such scans, a mesh or an IFC design. You "
    "can repeat this option."
)
Reference = Annotated[list[Path], Option(help=_REFERENCE)]
MaybeReference = Annotated[list[Path] | None, Option(help=_REFERENCE)]
ToleranceMm = Annotated[
    float | None, Option(help="The tolerance. The scan passes if 95% of its points are within it.")
]
