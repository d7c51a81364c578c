"""Options that several commands share, so that they are spelled and explained once."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        help="The cloud to write: .laz, .las, .ply, .pcd, .e57 or .csv. Or a folder, which gets a "
        "file for each input file.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the summary as one JSON object.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Threads = Annotated[int | None, Option(min=1, help="Threads to use.  [default: every core]")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")]
Units = Annotated[
    str | None,
    Option(help="The files' unit, overriding their own: m, mm, ft or us-ft; or two, as in m,ft."),
]
Columns = Annotated[
    str | None, Option(help="The columns of a text file, in order, as in id,y,x,z,intensity.")
]
Report = Annotated[Path | None, Option(help="Also write a self-contained HTML report.")]
TilePoints = Annotated[
    int, Option(help="The most points to hold in memory. A larger cloud is cut into tiles on disk.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the tiles on this Dask scheduler.")
]
WorkFolder = Annotated[
    Path | None, Option(help="Where to keep tiles during the run.  [default: beside the output]")
]
ClassNames = Annotated[str | None, Option(help="Names for the class codes, as in 1=floor,2=wall.")]
ClassField = Annotated[
    str | None,
    Option(help="The field that holds the classes.  [default: label, or else classification]"),
]
Scan = Annotated[list[Path], Argument(help="The scan: a file, several, or a folder of them.")]
Clouds = Annotated[list[Path], Argument(help="The cloud: a file, several, or a folder of them.")]
_REFERENCE = (
    "A better scan of the place, a folder of them, a mesh or an IFC model. May be repeated."
)
Reference = Annotated[list[Path], Option(help=_REFERENCE)]
MaybeReference = Annotated[list[Path] | None, Option(help=_REFERENCE)]
ToleranceMm = Annotated[
    float | None, Option(help="Pass the scan if 95% of its points are within this.")
]
