"""Which features pay: R² of the error under the cut

A third of each pair's blocks is set aside. The ablation uses five block folds of the rest, and
the last table scores that third.
"""

from dataclasses import replace

import numpy as np

from benchmarks.common import PAIRS, store
from benchmarks.samples import measured, read_pair, sample_of
from pointsure.core.threads import map_in_threads
from pointsure.evidence.model.learning.learners import fit_error
from pointsure.evidence.model.sample import feature_names
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.trees.kernel import TreePredictor
from pointsure.evidence.model.validation import Folds
from pointsure.geometry.feature_names import (
    FIXED,
    FROM_INPUT,
    FULL,
    INPUT_FIELDS,
    PAPER,
    SCALED,
    SITE,
)
from pointsure.stats.blocks import Blocks, deal_blocks
from pointsure.stats.metrics import error_scores
from pointsure.stats.settings import FOLDS

SET_ASIDE_SEED = 2025
ABLATION_POINTS = 40_000
LOCAL = [name for name in FULL if name not in SITE]
SETS = {
    "`paper`": PAPER,
    "less height and grid": [name for name in LOCAL if name in PAPER],
    "plus three scales": [name for name in LOCAL if name in PAPER + SCALED],
    "plus layering: `full`": LOCAL,
    "`full` less the paper's": FIXED,
    "`full` with height and grid": FULL,
} | {f"`full` with {name}": [*LOCAL, *columns] for name, columns in FROM_INPUT.items()}


class Study:
    def __init__(self, name):
        scan, reference_m = read_pair(name)
        patch, matched = measured(scan, reference_m)
        varied = {field for field, values in scan.fields.items() if np.ptp(values)}
        inputs = tuple(each for each in FROM_INPUT if varied.issuperset(INPUT_FIELDS[each]))
        self.settings = ModelSettings(site_features=True, inputs=inputs).on("cpu")
        sample = sample_of(patch, self.settings)
        sample = sample[sample.distance_mm < self.settings.cut_mm]
        self.blocks = Blocks.over(scan.xyz[matched])
        numbers = self.blocks.of(scan.xyz[matched])
        set_aside = numbers[deal_blocks(numbers, 3, SET_ASIDE_SEED) == 0]
        aside = np.isin(self.blocks.of(sample.xyz_m), set_aside)
        self.searched, self.aside = sample[~aside], sample[aside]

    def predict(self, names, training, held, preset="fast"):
        columns = [feature_names(self.settings).index(name) for name in names]
        training = replace(training, features=training.features[:, columns])
        trees = fit_error(training, replace(self.settings, preset=preset)).trees
        return TreePredictor(trees)(held.features[:, columns])

    def cross_validate(self, names):
        if not set(names) <= set(feature_names(self.settings)):
            return "-"
        sample = self.searched[:ABLATION_POINTS]
        splits = list(Folds.deal(sample, FOLDS, None, 0).split(sample))
        guesses = map_in_threads(lambda split: self.predict(names, *split), splits)
        truth_mm = np.concatenate([held.distance_mm for _, held in splits])
        return f"{error_scores(truth_mm, np.concatenate(guesses))['r2']:.3f}"

    def paired(self, preset):
        """The interval comes from drawing the set-aside blocks again, for both sets alike."""
        held, sets = self.aside, (PAPER, LOCAL)
        guesses = map_in_threads(lambda each: self.predict(each, self.searched, held, preset), sets)
        truth = held.distance_mm.astype(float)
        parts = [truth**0, truth, truth**2, *((truth - guess) ** 2 for guess in guesses)]
        blocks = np.unique(self.blocks.of(held.xyz_m), return_inverse=True)[1]
        sums = np.array([np.bincount(blocks, part) for part in parts])
        draws = np.random.default_rng(0).integers(sums.shape[1], size=(2000, sums.shape[1]))
        count, total, squares, *misses = np.c_[sums.sum(1), sums[:, draws].sum(2)]
        paper, full = 1 - misses / (squares - total**2 / count)
        low, high = np.percentile((full - paper)[1:], [2.5, 97.5])
        gain = f"{full[0] - paper[0]:+.3f} ({low:+.3f} to {high:+.3f})"
        return sums.shape[1], f"{paper[0]:.3f}", f"{full[0]:.3f}", gain


def main():
    studies = {name: Study(name) for name in PAIRS}
    rows = (
        [title, *(s.cross_validate(names) for s in studies.values())]
        for title, names in SETS.items()
    )
    store("ablation.features", ["Features", *PAIRS], (row for row in rows if set(row[1:]) != {"-"}))
    rows = (
        [name, f"`{preset}`", *study.paired(preset)]
        for name, study in studies.items()
        for preset in ("fast", "paper")
    )
    store(
        "ablation.set_aside",
        ["Pair", "Preset", "Blocks", "`paper` features", "`full`", "Gain (95% interval)"],
        rows,
    )


if __name__ == "__main__":
    main()
