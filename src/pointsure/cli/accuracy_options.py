"""The options of the accuracy commands, and the settings that they make."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Context, Option

from pointsure.compare import settings as m
from pointsure.engine.settings import Tiling
from pointsure.errormodel import settings as s
from pointsure.jobs.reading import Reading
from pointsure.spatial import feature_names as f

USUAL = s.ModelSettings()

Settings = TypeVar("Settings", s.ModelSettings, m.MatchSettings, Reading, Tiling)

Scan = Annotated[list[Path], Argument(help="The scan: a file, several, or a folder of them.")]
_REFERENCE = "A better scan of the same place, a folder of them, or a mesh. May be repeated."
Reference = Annotated[list[Path], Option(help=_REFERENCE)]
MaybeReference = Annotated[list[Path] | None, Option(help=_REFERENCE)]
ReferenceUnits = Annotated[str | None, Option(help="The reference's unit, if not that of --units.")]
Method = Annotated[
    m.Method | None,
    Option(
        help="Measure to the nearest reference point, to the reference's local plane, or to a mesh."
        "  [default: c2c; mesh for a mesh]"
    ),
]
ReachM = Annotated[float, Option(help="A point farther than this from the reference is unmatched.")]
KeepUnmatched = Annotated[
    bool, Option("--keep-unmatched", help="Measure every point, seen by the reference or not.")
]
ToleranceMm = Annotated[
    float | None, Option(help="Pass the scan if 95% of its points are within this.")
]
Learner = Annotated[s.Learner, Option(help="What learns error_mm.")]
Preset = Annotated[
    s.Preset, Option(help="XGBoost's settings: 150 quick rounds, or the paper's 1,000 at most.")
]
Features = Annotated[f.FeatureSet, Option(help="The paper's 27 features, or those and 32 more.")]
Verticality = Annotated[
    f.Verticality, Option(help="Take verticality from the normal, or as the paper does.")
]
SiteFeatures = Annotated[
    bool,
    Option("--site-features", help="Also learn from absolute height and the grid features."),
]
Inputs = Annotated[
    str | None, Option(help=f"Also learn from any of {','.join(f.INPUT_FIELDS)}.  [default: none]")
]
CutMm = Annotated[float, Option(help="error_mm learns only from distances under this.")]
SamplePoints = Annotated[
    int | None,
    Option(
        help=f"How many matched points to learn from.  [default: {USUAL.sample_size}; "
        f"{s.ModelSettings(learner='forest').sample_size} for a forest]"
    ),
]


def settings_from(context: Context, kind: type[Settings]) -> Settings:
    """Fill a dataclass from the options that have its fields' names."""
    given: dict[str, Any] = {
        each.name: context.params[each.name]
        for each in fields(kind)
        if context.params.get(each.name) is not None
    }
    if "inputs" in given:
        words = given["inputs"].lower().replace("color", "colour").replace(",", " ").split()
        given["inputs"] = tuple(word for word in words if word != "none")
    if "work_folder" in given:
        given["work_folder"] = Path(given["work_folder"])
    return kind(**given)


def job_settings(context: Context) -> tuple[s.ModelSettings, m.MatchSettings, Reading, Tiling]:
    return (
        settings_from(context, s.ModelSettings),
        settings_from(context, m.MatchSettings),
        settings_from(context, Reading),
        settings_from(context, Tiling),
    )


def learning_options_given(context: Context) -> list[str]:
    """The options on the command line that only bear on learning from a reference."""
    names = {each.name for kind in (s.ModelSettings, m.MatchSettings) for each in fields(kind)}
    sources = {name: context.get_parameter_source(name) for name in names - {"seed", "device"}}
    typed = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
    return sorted(f"--{name.replace('_', '-')}" for name in typed)
