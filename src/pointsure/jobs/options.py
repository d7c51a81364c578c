"""The options of each job. The docstrings here are the commands' help."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, get_args

from pointsure.changes.settings import ChangeSettings
from pointsure.completeness.settings import CoverageSettings
from pointsure.core.errors import InputError, option
from pointsure.core.options import (
    FLAG,
    TEXT,
    ClassFieldName,
    ClassNames,
    Declared,
    Option,
    Options,
    Seed,
    declared,
)
from pointsure.core.values import (
    CODE,
    INPUT_FILE_OR_OBJECT,
    POSITIVE,
    AnyPath,
    Choice,
    CloudPairs,
    Clouds,
    File,
    Listed,
    Number,
    Whole,
)
from pointsure.engine.settings import Reading, Tiling, Units
from pointsure.evidence.check_points.settings import (
    CheckPointSettings,
    ControlPointSettings,
    SurveySettings,
)
from pointsure.evidence.model.settings import (
    SHAP_POINTS,
    FeatureSettings,
    LearnerPreset,
    ModelFiles,
    ModelLike,
    ModelSettings,
    Sampling,
)
from pointsure.evidence.passes.settings import PassSettings, PassSource, TrajectoryFile
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.jobs.delivery.settings import Delivery, FieldChoice, RasterChoice, TableChoice
from pointsure.labels import settings as labels
from pointsure.labels.built_in import BUILT_IN
from pointsure.registration.settings import RegisterFirst, Starting
from pointsure.stats.settings import BLOCK_M, FOLDS, MAX_FOLDS
from pointsure.surfaces.settings import FlatnessSettings
from pointsure.verdict.settings import Judging

if TYPE_CHECKING:
    from pointsure.engine.inputs import CloudLike, LabelledClouds

_SCAN = Option(Clouds(), "The scan, as one file, several files or a folder.", is_argument=True)
_CLOUD = Option(Clouds(), "The cloud, as one file, several files or a folder.", is_argument=True)
_LABELLED = Option(
    Clouds(), "Classified clouds, folders of them, or a data set's folder.", is_argument=True
)
_REFERENCE = Option(
    Clouds(), "A more accurate scan of the same place: files, a folder, a mesh or an IFC design."
)
_SEGMENTER = Option(
    File(is_input=True, or_object=True, names=(BUILT_IN,)),
    "A model from `segment train`, or the built-in model of buildings.",
)
_SPLIT = Option(
    Choice(get_args(labels.Split)),
    "Use only the train part or the test part of one of the paper's data sets, or all of it.",
    "all, except with a recipe",
)
_PAGE = File(suffixes=(".html", ".htm"))
_REPORT = Option(_PAGE, "Also write a report to this .html file.")


def _output(text: str, kind: File | None = None) -> Option:
    return Option(kind or File(), text, flags=("--output", "-o"))


_CLOUD_OUTPUT = _output(
    "The cloud to write, as .laz, .las, .ply, .pcd or .csv, or as .copc.laz, which orders the "
    "points by place. An .e57 file can hold points, but no results. If you give a folder, it gets "
    "one file for each input file."
)
_MODEL_OUTPUT = _output("The model to write, as a .zip file.")


@dataclass(frozen=True, kw_only=True)
class Printing(Options):
    """Only the command has these. From Python, the ``Result`` gives the same."""

    heading = "Running"

    details: Annotated[bool, Option(FLAG, "Print every table, and how long each stage took.")] = (
        False
    )
    json: Annotated[bool, Option(FLAG, "Print the summary as one JSON object.")] = False


@dataclass(frozen=True, kw_only=True)
class JobOptions(Options):
    heading = Printing.heading
    job: ClassVar[str]
    """The words of its command."""

    threads: Annotated[
        int | None, Option(Whole(1), "The most threads to use.", "one for each core")
    ] = None
    settings: Annotated[
        AnyPath | None,
        Option(File(), "Read options from this TOML file. Those that you give override it."),
    ] = None
    unset: Annotated[
        Sequence[str],
        Option(Listed(TEXT, "report"), "Ignore these keys of the settings file.", needs="settings"),
    ] = ()
    save_settings: Annotated[
        AnyPath | None,
        Option(File(suffixes=(".toml",)), "Save the options of this run as a TOML file."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Writing(Options):
    output: Annotated[AnyPath | None, _CLOUD_OUTPUT] = None
    report: Annotated[AnyPath | None, _REPORT] = None


@dataclass(frozen=True)
class DemoOptions(JobOptions):
    """Simulate a scanned hall, assess it and write its report."""

    job = "demo"
    _: KW_ONLY
    output: Annotated[AnyPath, _output("The folder for the simulated files and the reports.")] = (
        Path("pointsure-demo")
    )
    seed: Seed = 0


@dataclass(frozen=True)
class AssessOptions(
    Writing,
    ModelFiles,
    Judging,
    CheckPointSettings,
    PassSettings,
    RegisterFirst,
    MatchSettings,
    ModelSettings,
    Delivery,
    Reading,
    Tiling,
    JobOptions,
):
    """Find the error of every point, and check the scan against a tolerance.

    A scan alone shows its noise, and the drift between the scanner's passes. This evidence can fail
    the scan, but it can never accept it.

    Check points show the scan's absolute error.

    With a reference, the error is measured where the reference covers the scan. A model learns from
    those points, and estimates the error of the rest. If the reference is an IFC design, each built
    element is checked instead.

    A saved model estimates the local error of every point.

    With a tolerance, the exit code is 0 for a pass, 1 for a fail and 3 if undecided. What the
    evidence did not see counts against a pass. So a model alone can accept a scan only at the
    accuracy local, and check points on the ground only at the accuracy vertical.
    """

    job = "assess"
    scan: Annotated["CloudLike", _SCAN]
    _: KW_ONLY
    reference: Annotated["CloudLike | None", _REFERENCE] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reference is not None and self.model is not None:
            raise InputError(
                f"Give either {option('reference')}, to measure and learn, or a saved "
                f"{option('model')}."
            )


@dataclass(frozen=True)
class AdjustOptions(
    Writing, PassSettings, ControlPointSettings, Delivery, Units, Tiling, JobOptions
):
    """Correct drift, by moving the scanner's passes until they agree.

    Every field is kept, and the corrections are listed in OUTPUT.corrections.csv. If the passes
    cannot be improved, or there are none, the job says so and moves nothing. The exit code is 3 if
    passes still contradict each other afterwards.

    Control points also take out the scan's shift, turn, scale and bending.
    """

    job = "adjust"
    scan: Annotated["CloudLike", _SCAN]
    _: KW_ONLY
    fixed_passes: Annotated[
        Sequence[str],
        Option(Listed(TEXT, "1,2", ","), "The ids or names of scanner passes that must not move."),
    ] = ()
    level: Annotated[bool, Option(FLAG, "Turn the scan upright, by its floors and walls.")] = False


@dataclass(frozen=True)
class CleanOptions(Writing, PassSettings, Delivery, Units, Tiling, JobOptions):
    """Remove strays, people and vehicles that passed, and reflections.

    All but plain strays need the scanner's positions, from the file's stations or a trajectory.
    What is in doubt stays. No point is moved.
    """

    job = "clean"
    scan: Annotated["CloudLike", _SCAN]
    _: KW_ONLY
    mark: Annotated[
        bool, Option(FLAG, "Keep every point, and give its kind in the field outlier.")
    ] = False


@dataclass(frozen=True)
class DistanceOptions(Writing, Judging, MatchSettings, Delivery, Reading, Tiling, JobOptions):
    """Measure every point's distance to a reference cloud or a mesh.

    With a tolerance, the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
    """

    job = "distance"
    scan: Annotated["CloudLike", _SCAN]
    reference: Annotated["CloudLike", _REFERENCE]


@dataclass(frozen=True)
class RegisterOptions(Writing, Starting, Delivery, Reading, Tiling, JobOptions):
    """Move a scan onto a reference, from any heading and distance.

    The scan is written in the reference's CRS and units, with the matrix in OUTPUT.matrix.txt.
    If the pose is weak or has a rival, nothing is written and the exit code is 3.
    """

    job = "register"
    scan: Annotated["CloudLike", _SCAN]
    reference: Annotated["CloudLike", Option(Clouds(), "The cloud or mesh whose frame is wanted.")]
    _: KW_ONLY
    seed: Seed = 0


_EPOCH = Clouds(joined=False)


@dataclass(frozen=True)
class ChangeOptions(Writing, ChangeSettings, RegisterFirst, Delivery, Units, Tiling, JobOptions):
    """Measure what moved between two scans, and whether that can be told from their error.

    The exit code is 0 whether or not anything moved.
    """

    job = "change"
    before: Annotated[
        "CloudLike",
        Option(_EPOCH, "The earlier scan: a file, or a folder of them.", is_argument=True),
    ]
    after: Annotated[
        "CloudLike",
        Option(_EPOCH, "The later scan: a file, or a folder of them.", is_argument=True),
    ]
    _: KW_ONLY
    core_points: Annotated[
        "CloudLike | None",
        Option(_EPOCH, "Where to measure. Their nx, ny, nz are used.", "the later scan's points"),
    ] = None
    stable: Annotated[
        "CloudLike | None",
        Option(_EPOCH, "A cloud of ground that did not move.", "found from the data"),
    ] = None
    model: Annotated[
        ModelLike | None,
        Option(INPUT_FILE_OR_OBJECT, "A saved error model, for the level of detection."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        teaches = self.model is not None or (self.stable is not None and not self.register)
        if self.lod == "m3c2" and teaches:
            unused = option("stable" if self.model is None else "model")
            raise InputError(
                f"{option('lod')} m3c2 learns nothing, so {unused} has no use. Leave one out."
            )


@dataclass(frozen=True)
class CoverageOptions(Writing, CoverageSettings, Delivery, Units, Tiling, JobOptions):
    """Find where a scan is missing or too thin, and where to stand next.

    Each hole gets its outline and its area. Where the scanner's places are known, its rays tell a
    shadow from a real opening.

    With a spacing or a quality level, the exit code is 0 for a pass, 1 for a fail and 3 if
    undecided.
    """

    job = "coverage"
    scan: Annotated["CloudLike", _SCAN]


@dataclass(frozen=True)
class MeasureOptions(
    Writing, FlatnessSettings, SurveySettings, PassSettings, Delivery, Units, Tiling, JobOptions
):
    """Measure how flat, level and plumb a building is, and its spans.

    Floors, ceilings and walls are found in the scan alone, and furniture is left out. Every figure
    has a 95% uncertainty. That holds the scan's scale and level only if check points bound them.

    With a tolerance, the exit code is 0 for a pass, 1 for a fail and 3 if undecided.
    """

    job = "measure"
    scan: Annotated["CloudLike", _SCAN]


@dataclass(frozen=True)
class TrainOptions(MatchSettings, ModelSettings, Reading, Tiling, JobOptions):
    """Learn one error model from several scans and their references.

    Each pair gives an equal part of the sample. The model is scored by holding out each in turn.
    """

    job = "train"
    pair: Annotated[
        "Sequence[tuple[CloudLike, CloudLike]]",
        Option(CloudPairs(), "A scan and its reference. Give it once for each pair."),
    ]
    _: KW_ONLY
    output: Annotated[AnyPath, _MODEL_OUTPUT]
    passes: PassSource = "auto"


@dataclass(frozen=True)
class ValidateOptions(
    Writing, ModelSettings, MatchSettings, PassSettings, Delivery, Reading, Tiling, JobOptions
):
    """Test the error model by cross-validation.

    The model is scored on held-out blocks of the site, and compared with a constant guess. In the
    output, each point has the prediction that it got while it was held out.
    """

    job = "validate"
    scan: Annotated["CloudLike", _SCAN]
    reference: Annotated["CloudLike", _REFERENCE]
    _: KW_ONLY
    maps: Annotated[
        AnyPath | None,
        Option(File(), "The .png file for the maps of the errors.", "beside the output"),
    ] = None
    folds: Annotated[
        int, Option(Whole(2, MAX_FOLDS), "The number of folds of the cross-validation.")
    ] = FOLDS
    block_m: Annotated[
        float | None,
        Option(
            POSITIVE,
            "The width of the blocks that are held out.",
            f"{BLOCK_M:g}, or less on a small site, to give about 50 blocks",
            ("--fold-block-m", "--block-m"),
        ),
    ] = None
    preset: LearnerPreset = "paper"


@dataclass(frozen=True)
class ExplainOptions(Sampling, Reading, Tiling, JobOptions):
    """Show which features a model's predictions depend on.

    SHAP values need only the scan. With a reference, both learners are also trained for each fold,
    to measure the permutation importance of the features on held-out blocks.
    """

    job = "explain"
    scan: Annotated["CloudLike", _SCAN]
    model: Annotated[
        ModelLike, Option(INPUT_FILE_OR_OBJECT, "An error model from `assess` or `train`.")
    ]
    _: KW_ONLY
    output: Annotated[AnyPath, _output("The folder for pictures and tables.")]
    reference: Annotated["CloudLike | None", _REFERENCE] = None
    points: Annotated[
        int | None,
        Option(
            Whole(10, 100_000),
            "How many points to explain.",
            f"{SHAP_POINTS['xgboost']}; {SHAP_POINTS['forest']} for a forest",
        ),
    ] = None
    trajectory: TrajectoryFile = None


@dataclass(frozen=True)
class FeaturesOptions(FeatureSettings, FieldChoice, RasterChoice, Units, Tiling, JobOptions):
    """Write the geometric features of every point."""

    job = "features"
    cloud: Annotated["CloudLike", _CLOUD]
    _: KW_ONLY
    output: Annotated[AnyPath | None, _CLOUD_OUTPUT] = None


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """A point is kept if it meets all those that are given."""

    heading = "Rules"

    tolerance_mm: Annotated[
        float | None,
        Option(
            POSITIVE,
            "Keep the points whose measured error is within this tolerance. A point that was not "
            "measured is judged by its 95% bound.",
        ),
    ] = None
    min_confidence: Annotated[
        float | None,
        Option(
            Number(0, 1), "Keep the points whose label has at least this confidence, from 0 to 1."
        ),
    ] = None
    classes: Annotated[
        Sequence[int], Option(Listed(CODE, "2,6"), "Keep the points of these classes, as in 2,6.")
    ] = ()
    class_field: ClassFieldName = None
    where: Annotated[
        Sequence[str],
        Option(
            Listed(TEXT, '"z > 2"', separators=None),
            'Keep the points that meet this condition, as in "c2c_mm <= 15" or "2 < z < 3". You '
            "can give several.",
        ),
    ] = ()
    invert: Annotated[bool, Option(FLAG, "Keep the other points instead.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        limited = self.tolerance_mm is not None or self.min_confidence is not None
        if self.invert and not (limited or self.classes or self.where):
            raise InputError(
                f"{option('invert')} needs a rule to turn round. Give one, such as "
                f"{option('where')}."
            )


@dataclass(frozen=True)
class FilterOptions(Rules, FieldChoice, RasterChoice, Units, JobOptions):
    """Keep the points that meet your rules, or convert a cloud.

    A point must meet every rule. With no rule, the cloud is only converted, or its files joined.
    """

    job = "filter"
    cloud: Annotated["CloudLike", _CLOUD]
    _: KW_ONLY
    output: Annotated[AnyPath | None, _CLOUD_OUTPUT] = None


@dataclass(frozen=True)
class ReportOptions(JobOptions):
    """Write an HTML report for a client, from an earlier output.

    The report is one file with a 3D view, and it works offline. The job's summary, CLOUD.json, must
    lie beside the cloud.
    """

    job = "report"
    cloud: Annotated[
        AnyPath,
        Option(
            File(),
            "The output of assess, adjust, clean, coverage, measure, distance, register, change, "
            "validate or segment predict.",
            is_argument=True,
        ),
    ]
    _: KW_ONLY
    output: Annotated[AnyPath, _output("The .html file to write.", _PAGE)]
    title: Annotated[str | None, Option(TEXT, "The heading.", "the scan's name")] = None
    note: Annotated[str | None, Option(TEXT, "A line below the heading.")] = None
    project: Annotated[str | None, Option(TEXT, "The project's name or number.")] = None
    client: Annotated[str | None, Option(TEXT, "Who the report is for.")] = None
    author: Annotated[str | None, Option(TEXT, "Who prepared the report.")] = None
    class_names: ClassNames = None
    class_field: ClassFieldName = None


@dataclass(frozen=True)
class ExportOptions(RasterChoice, TableChoice, Units, JobOptions):
    """Write a GeoTIFF, a GeoPackage or CSV tables from an earlier output.

    You can also give these options to the job itself, which then writes the files as it runs.
    """

    job = "export"
    cloud: Annotated[
        "CloudLike",
        Option(
            Clouds(),
            "The output of an earlier job. For a raster, you can give any clouds or a folder.",
            is_argument=True,
        ),
    ]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.raster or self.geopackage or self.tables):
            raise InputError(
                f"Say what to write: {option('raster')}, {option('geopackage')} or "
                f"{option('tables')}."
            )


@dataclass(frozen=True)
class InfoOptions(Units, JobOptions):
    """Describe a cloud, a mesh or a model.

    For a cloud, this gives its points, bounds, spacing, units, CRS, fields and classes.
    """

    job = "info"
    cloud: Annotated[
        "CloudLike",
        Option(Clouds(), "Clouds, a folder of them, a mesh or a model.", is_argument=True),
    ]


@dataclass(frozen=True)
class SegmentTrainOptions(labels.SegmenterSettings, Units, JobOptions):
    """Learn your classes from classified clouds.

    If a run is interrupted, repeat it. It resumes from its checkpoint.
    """

    job = "segment train"
    clouds: Annotated["LabelledClouds", _LABELLED]
    _: KW_ONLY
    output: Annotated[AnyPath, _MODEL_OUTPUT]
    class_names: ClassNames = None
    start: Annotated[
        AnyPath | None,
        Option(
            File(is_input=True, names=(BUILT_IN,)),
            f"Go on from this model, or from {BUILT_IN}, with new labels or new classes.",
            flags=("--from",),
        ),
    ] = None
    unlabelled: Annotated[
        "LabelledClouds | None",
        Option(
            Clouds(),
            "When going on from a model, also learn from these clouds, where it is sure of them.",
        ),
    ] = None
    split: Annotated[labels.Split | None, _SPLIT] = None
    device: labels.NetworkDevice = "auto"


@dataclass(frozen=True)
class SegmentPredictOptions(Writing, labels.PredictSettings, Delivery, Units, Tiling, JobOptions):
    """Give every point a label, a confidence and its uncertainties."""

    job = "segment predict"
    cloud: Annotated["CloudLike", _CLOUD]
    model: Annotated[labels.SegmenterLike, _SEGMENTER] = BUILT_IN
    _: KW_ONLY
    device: labels.NetworkDevice = "auto"


@dataclass(frozen=True)
class EvaluateOptions(Units, JobOptions):
    """Score a model on classified clouds.

    The uncertainty methods are compared: combined, neighbourhood spatial aggregation (nsa), Monte
    Carlo dropout (mc) and the plain softmax.
    """

    job = "segment evaluate"
    clouds: Annotated["LabelledClouds", _LABELLED]
    model: Annotated[labels.SegmenterLike, _SEGMENTER] = BUILT_IN
    _: KW_ONLY
    output: Annotated[AnyPath | None, _output("A folder for the JSON, tables and plots.")] = None
    report: Annotated[AnyPath | None, _REPORT] = None
    methods: Annotated[
        Sequence[labels.Method],
        Option(
            Listed(Choice(labels.METHODS), "nsa,softmax"),
            "The uncertainty methods to score, as in nsa,softmax.",
            "all that the model has",
            labels.METHOD_FLAGS,
        ),
    ] = ()
    label_field: Annotated[
        str | None, Option(TEXT, "The field that holds the true codes.", "as in training")
    ] = None
    ignore: labels.IgnoredCodes = ()
    split: Annotated[labels.Split | None, _SPLIT] = None
    views: labels.Views = 1
    seed: Seed = 0
    device: labels.NetworkDevice = "auto"


@dataclass(frozen=True)
class AuditOptions(labels.SegmenterSettings, Units, JobOptions):
    """Find wrong labels in classified clouds.

    Each point is judged by a model that never saw its label. The points and regions that you should
    check are ranked, most doubtful first.
    """

    job = "segment audit"
    clouds: Annotated["LabelledClouds", _LABELLED]
    _: KW_ONLY
    output: Annotated[
        AnyPath | None, _output("A folder for the marked clouds and the regions.")
    ] = None
    folds: Annotated[
        int,
        Option(Whole(2, labels.MAX_FOLDS), "The number of folds. One model is trained for each."),
    ] = labels.FOLDS
    device: labels.NetworkDevice = "auto"


@dataclass(frozen=True)
class SegmentAblateOptions(labels.SegmenterSettings, Units, JobOptions):
    """Repeat the paper's ablation studies on classified clouds.

    Each study varies one setting: the loss, alpha, the number of samples, or the dropout.
    """

    job = "segment ablate"
    clouds: Annotated["LabelledClouds", _LABELLED]
    _: KW_ONLY
    test: Annotated[
        "LabelledClouds | None",
        Option(
            Clouds(),
            "The clouds to score on.",
            "the recipe's test split, or a held-out quarter of the data",
        ),
    ] = None
    output: Annotated[AnyPath | None, _output("A CSV table to write.")] = None
    study: Annotated[
        Sequence[labels.Study],
        Option(
            Listed(Choice(get_args(labels.Study)), "loss,alpha"),
            "The studies to run, of loss, alpha, samples and dropout.",
            "all four",
        ),
    ] = ()
    seeds: Annotated[
        int,
        Option(Whole(1, 100), "How many times to train each variant, each time with another seed."),
    ] = 1
    corrupt: Annotated[
        float, Option(Number(0, 0.9), "The share of training labels to make wrong, in patches.")
    ] = 0.0
    split: Annotated[labels.Split | None, _SPLIT] = None
    device: labels.NetworkDevice = "auto"


JOBS: dict[str, type[JobOptions]] = {
    "demo": DemoOptions,
    "assess": AssessOptions,
    "adjust": AdjustOptions,
    "clean": CleanOptions,
    "distance": DistanceOptions,
    "register": RegisterOptions,
    "change": ChangeOptions,
    "coverage": CoverageOptions,
    "measure": MeasureOptions,
    "train": TrainOptions,
    "validate": ValidateOptions,
    "explain": ExplainOptions,
    "features": FeaturesOptions,
    "filter": FilterOptions,
    "report": ReportOptions,
    "export": ExportOptions,
    "info": InfoOptions,
    "segment_train": SegmentTrainOptions,
    "segment_predict": SegmentPredictOptions,
    "evaluate": EvaluateOptions,
    "audit": AuditOptions,
    "segment_ablate": SegmentAblateOptions,
}
"""By the name of the job's function, in the order of the help."""


def command_options(kind: type[JobOptions]) -> dict[str, Declared]:
    """All that the job's command, and its section of a settings file, can hold."""
    return declared(kind) | declared(Printing)
