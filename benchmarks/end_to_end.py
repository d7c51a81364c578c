"""Whole commands on real points, from start-up to exit, beside the copy and a peer"""

import argparse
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
        usage = spawn(*command, scan, "-o", output, "--details")
        copy = copy_seconds(folder / "out-0.laz")
        shares = ", ".join(f"{s} {usage.stages[s] / usage.seconds:.0%}" for s in STAGES)
        figures = usage.seconds, copy, usage.seconds / copy
        yield title, *(f"{each:.1f}" for each in figures), f"{usage.gigabytes:.2f}", shares


def beside_earlier(folder, earlier):
    """``earlier`` is the folder ``src`` of another checkout."""
    jobs = (
        ("assess", *NO_PASSES),
        ("assess",),
        ("validate",),
        ("validate", "--preset", "fast"),
    )
    for job, *options in jobs:
        seconds = []
        for environment in {}, {"PYTHONPATH": earlier}:
            # The small run compiles the kernels.
            for name, sample in ("bunny", ("--sample-points", 1000)), ("hall", ()):
                scan, reference = pair(name)
                command = job, scan, "--reference", reference, *options, *sample
                usage = spawn(*command, "-o", folder / f"{name}.laz", environment=environment)
            seconds.append(usage.seconds)
        title = " ".join([job, "--reference", *options])
        yield f"`{title}`", *(f"{each:.1f}" for each in seconds), f"{seconds[0] / seconds[1]:.2f}"


def main(earlier=None):
    with TemporaryDirectory() as name:
        folder, model = Path(name), Path(name) / "model.zip"
        if earlier:
            header = ["Command", "Seconds", "At 132373b", "Ratio"]
            store("end_to_end.earlier", header, beside_earlier(folder, earlier))
            return
        store(
            "end_to_end.hall",
            ["Command", "Seconds", "Compiling adds (s)", "Peak GB"],
            on_hall(folder, model),
        )
        header = ["Command", "Seconds", "The copy (s)", "Times the copy", "Peak GB", "Stages"]
        store("end_to_end.large", header, on_six_halls(folder, model))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--earlier", help="only time learning, beside this src of commit 132373b")
    main(**vars(parser.parse_args()))
