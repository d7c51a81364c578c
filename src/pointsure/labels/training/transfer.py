"""What is special about going on from the built-in model: its data can be simulated again, and
its network can be given other classes and inputs.
"""

from collections.abc import Sequence

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.notices import stage
from pointsure.labels.channels import TrainingCloud
from pointsure.labels.codes import NO_LABEL, class_numbers, read_codes
from pointsure.labels.model import LabelModel
from pointsure.labels.nets.dense import Weights
from pointsure.labels.settings import FURTHER_STEPS, SegmenterSettings
from pointsure.labels.training.data import TrainingSet
from pointsure.simulate.interiors.scans import scan_interior

_STEPS_FOR_A_SCAN, _SCANS = 15, (2, 60)


def has_own_classes(
    clouds: Sequence[Cloud], settings: SegmenterSettings, start: LabelModel
) -> bool:
    """Whether the labels follow a scheme of their own. A single new code is one more class."""
    if not start.training.held_out.simulated:
        return False
    codes = {code for cloud in clouds for code in np.unique(read_codes(cloud, settings)).tolist()}
    return len(codes - {NO_LABEL}) > 1 and codes.isdisjoint(start.classes.tolist())


def transplanted(trained: Weights, fresh: Weights) -> Weights:
    """Put a trained network in the place of a fresh one, but for the layers that give the classes.

    A layer takes the inputs beside the positions last. They start with no weight.
    """

    def widened(name: str) -> np.ndarray:
        extra = np.subtract(fresh[name].shape, trained[name].shape)
        return np.pad(trained[name], [(0, n) for n in extra]) if extra.any() else trained[name]

    return {
        name: values if name.startswith(("out.", "out_coarse.")) else widened(name)
        for name, values in fresh.items()
    }


def rehearsal(data: TrainingSet) -> list[TrainingCloud]:
    """Return some of the scans that the built-in model learned from, so that it cannot forget."""
    count = int(np.clip((data.settings.steps or FURTHER_STEPS) // _STEPS_FOR_A_SCAN, *_SCANS))
    clouds = []
    with stage("Simulating rooms", count) as advance:
        for seed in range(count):
            scan = scan_interior(seed)
            target = class_numbers(scan["classification"], data.classes)
            clouds.append(TrainingCloud.of(scan, scan.xyz_m, data.channels, target))
            # Like an earlier model's labels, these give way to the user's.
            clouds[-1].guessed[:] = True
            advance(1)
    return clouds
