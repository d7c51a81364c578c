"""Whole commands on real points, from start-up to exit, beside the copy and a peer"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import copy_seconds, pair, repeated, spawn, store
from pointsure.evidence.model.sample import feature_names
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.evidence.model.trees.convert import to_xgboost

NO_PASSES = ("--passes", "none")
STAGES = ("Reading", "Indexing", "Predicting", "Summing", "Writing")


def hall_row(title, usage, compiling=""):
    return title, f"{usage.seconds:.1f}", compiling, f"{usage.gigabytes:.2f}"


def on_hall(folder, model):
    """Each job has an empty cache of kernels, so its first run compiles them."""
    (scan, reference), output = pair("hall"), folder / "out.laz"
    jobs = {
        "`assess --reference --passes none`": ("--reference", reference, "--save-model", model),
        "`assess --model --passes none`": ("--model", model),
    }
    for number, (title, options) in enumerate(jobs.items()):
        command = "assess", scan, *options, *NO_PASSES, "-o", output
        environment = {"NUMBA_CACHE_DIR": str(folder / f"kernels-{number}")}
        first, later = (spawn(*command, environment=environment) for _ in range(2))
        yield hall_row(title, later, f"{first.seconds - later.seconds:.1f}")
    whole = scan, "--reference", reference, "-o", folder / "other.laz"
    for job in "assess", "validate":
        spawn(
            job,
            pair("open-space")[0],
            "--reference",
            pair("open-space")[1],
            "--sample-points",
            1000,
        )
        yield hall_row(f"`{job} --reference`", spawn(job, *whole))
    yield hall_row("`report`", spawn("report", output, "-o", folder / "report.html"))

    estimator = TrainedErrorModel.load(model).estimator
    saved = [folder / "error.ubj", folder / "bound.ubj"]
    for path, each in zip(saved, (estimator.error, estimator.bound.quantile), strict=True):
        to_xgboost(each.trees, len(feature_names(estimator.settings))).save_model(path)
    theirs = spawn(scan, *saved, output, module="benchmarks.peer")
    yield hall_row("`assess --model` with laspy, pgeof and XGBoost", theirs)
    yield hall_row("`--help`", spawn("--help"))


def on_six_halls(folder, model):
    """The copy is of the first job's output, and is timed again beside each run."""
    scan = repeated(pair("hall")[0], folder / "scan.laz", 6)
    jobs = {
        "`assess --model --passes none`": ("assess", "--model", model, *NO_PASSES),
        "`assess --model`": ("assess", "--model", model),
        "`assess` on the scan alone": ("assess",),
        "`adjust`": ("adjust",),
    }
    for number, (title, command) in enumerate(jobs.items()):
        output = folder / f"out-{number}.laz"
        spawn(*command, pair("bunny")[0], "-o", output)  # This compiles the kernels.
        usage = spawn(*command, scan, "-o", output)
        copy = copy_seconds(folder / "out-0.laz")
        shares = ", ".join(f"{s} {usage.stages[s] / usage.seconds:.0%}" for s in STAGES)
        figures = usage.seconds, copy, usage.seconds / copy
        yield title, *(f"{each:.1f}" for each in figures), f"{usage.gigabytes:.2f}", shares


def main():
    with TemporaryDirectory() as name:
        folder, model = Path(name), Path(name) / "model.zip"
        store(
            "end_to_end.hall",
            ["Command", "Seconds", "Compiling adds (s)", "Peak GB"],
            on_hall(folder, model),
        )
        header = ["Command", "Seconds", "The copy (s)", "Times the copy", "Peak GB", "Stages"]
        store("end_to_end.large", header, on_six_halls(folder, model))


if __name__ == "__main__":
    main()
