"""Whole commands on real points, from start-up to exit, beside the copy and the first release"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import RELEASE, copy_seconds, pair, release, repeated, show, spawn
from pointsure.evidence.model.sample import feature_names
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.model.trees.convert import to_xgboost

NO_PASSES = ("--passes", "none")
STAGES = ("Reading", "Indexing", "Predicting", "Summing", "Writing")


def with_reference(folder, released):
    """Each side saves its model. Its first run compiles the kernels."""
    scan, reference = pair("hall")
    for name, options, environment in (("Now", NO_PASSES, {}), (RELEASE, (), released)):
        files = "-o", folder / "out.laz", "--save-model", folder / f"{name}.zip"
        environment = environment | {"NUMBA_CACHE_DIR": str(folder / "reference kernels")}
        command = "assess", scan, "--reference", reference, *files, *options
        first, later = (spawn(*command, environment=environment) for _ in range(2))
        summary = json.loads((folder / "out.laz.json").read_text())
        scores = summary["training"]["held_out"]["model"]
        yield [
            name,
            *(f"{each:.1f}" for each in (later.seconds, first.seconds - later.seconds)),
            f"{later.gigabytes:.2f}",
            f"{scores['r2']:.3f}",
            f"{scores['coverage_95']:.1%}",
        ]


def with_model(folder, released):
    """The copy is of the release's output, and is timed again beside each run."""
    scan, output = repeated(pair("hall")[0], folder / "scan.laz", 6), folder / "out.laz"
    ours, theirs = (("--model", folder / f"{name}.zip") for name in ("Now", RELEASE))
    jobs = {
        f"`assess --model` at {RELEASE}": (["assess", *theirs], released),
        "`assess --model --passes none`": (["assess", *ours, *NO_PASSES], {}),
        f"The same, with a model from {RELEASE}": (["assess", *theirs, *NO_PASSES], {}),
        "`assess --model`": (["assess", *ours], {}),
        "`assess` alone": (["assess"], {}),
        "`adjust`": (["adjust"], {}),
    }
    for name, (command, environment) in jobs.items():
        spawn(*command, pair("bunny")[0], "-o", output, environment=environment)
        usage = spawn(*command, scan, "-o", output, environment=environment)
        if environment:
            limit = output.rename(folder / "released.laz")
        copy = copy_seconds(limit)
        shares = ", ".join(f"{s} {usage.stages[s] / usage.seconds:.0%}" for s in STAGES)
        figures = usage.seconds, copy, usage.seconds / copy
        yield name, *(f"{each:.1f}" for each in figures), f"{usage.gigabytes:.2f}", shares


def on_hall(folder, released):
    scan, model, output = pair("hall")[0], folder / "Now.zip", folder / "out.laz"
    for name, options, environment in ((RELEASE, (), released), ("Now", NO_PASSES, {})):
        command = "assess", scan, "--model", folder / f"{name}.zip", "-o", output, *options
        environment = environment | {"NUMBA_CACHE_DIR": str(folder / "model kernels")}
        yield f"{name}: `assess --model`, compiling first", spawn(*command, environment=environment)
        yield f"{name}: `assess --model`", spawn(*command, environment=environment)
    yield "`report`", spawn("report", output, "-o", folder / "report.html")

    estimator = TrainedErrorModel.load(model).estimator
    saved = [folder / "error.ubj", folder / "bound.ubj"]
    for path, each in zip(saved, (estimator.error, estimator.bound.quantile), strict=True):
        to_xgboost(each.trees, len(feature_names(estimator.settings))).save_model(path)
    theirs = spawn(scan, *saved, output, module="benchmarks.peer")
    yield "The same job with laspy, pgeof and XGBoost", theirs
    yield "`--help`", spawn("--help")


def main():
    with TemporaryDirectory() as name:
        released = release(folder := Path(name))
        header = ["`assess --reference` on hall", "Seconds", "Compiling (s)", "Peak GB", "R²"]
        show([*header, "Coverage"], with_reference(folder, released))
        header = ["10.5 million points", "Seconds", "The copy (s)", "Over the copy", "Peak GB"]
        show([*header, "Stages"], with_model(folder, released))
        rows = ((n, f"{u.seconds:.1f}", f"{u.gigabytes:.2f}") for n, u in on_hall(folder, released))
        show(["On hall", "Seconds", "Peak GB"], rows)
