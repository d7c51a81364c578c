"""The options of the app itself, and those of looking at a cloud in it."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from pointsure.core.options import FLAG, Option, Options
from pointsure.core.values import AnyPath, Clouds, File, Whole
from pointsure.engine.settings import Units


@dataclass(frozen=True)
class AppOptions(Options):
    """Run the jobs in your browser, and look at the whole cloud.

    The page is served to this machine only, and it reaches only the files in the folder. It needs
    the extra app. Ctrl-C stops it.
    """

    folder: Annotated[
        AnyPath, Option(File(), "The folder of your scans.", "the present one", is_argument=True)
    ] = Path()
    _: KW_ONLY
    port: Annotated[int, Option(Whole(0, 65535), "The port to listen on.", "a free one")] = 0
    no_browser: Annotated[bool, Option(FLAG, "Only print the address, and do not open it.")] = False


@dataclass(frozen=True)
class ViewOptions(Units):
    """Turn it, cut sections and measure. An earlier result opens with its report.

    A COPC file opens at once. Of any other, the app first makes a copy that it can stream.
    """

    cloud: Annotated[
        list[AnyPath],
        Option(Clouds(), "The cloud, as one file, several files or a folder.", is_argument=True),
    ]
