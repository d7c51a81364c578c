"""The training loop and its schedule. It can stop and resume without changing its result."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from pointsure.core.arrays import Mask, Singles
from pointsure.core.errors import InputError, ModelError, option
from pointsure.core.modelfile import ModelArchive, open_archive, save_archive
from pointsure.core.notices import stage, tell
from pointsure.core.threads import prefetch, thread_count
from pointsure.labels.channels import TrainingCloud
from pointsure.labels.nets.backbone import Backbone, Batch
from pointsure.labels.nets.passes import DropoutMasks
from pointsure.labels.nets.runtime import torch_threads, without_denormals
from pointsure.labels.training.loss import guided_loss, soft_iou_loss

WARM_STEPS = 15
LEVEL_SHARE = 0.3
"""The rate is level for this share of the steps, and then falls in a line to 0."""
PLANNED_SHARE = 0.92
"""A timed run plans steps for this share of its budget, in case the machine slows."""

CHECKPOINT_S = 10.0
COARSE_WEIGHT = 0.3
Watch = Callable[[int, Backbone], None]
"""It is called after each step, for instance to draw a learning curve."""


@dataclass
class Schedule:
    """The learning rate over a run. A timed run fixes its steps while the rate is still level.

    So a run that is given that number from the start takes the very same steps. If the machine
    then slows too much, the clock takes over, so that the rate still reaches 0 in time.
    """

    planned: int | None
    budget_s: float | None
    step: int = 0
    seconds: float = 0.0
    hurried: bool = False

    @property
    def _time_used(self) -> float:
        return self.seconds / (self.budget_s or math.inf)

    @property
    def _steps_used(self) -> float:
        return self.step / (self.planned or math.inf)

    @property
    def share_done(self) -> float:
        return min(max(self._time_used, self._steps_used), 1.0)

    def rate(self) -> float:
        """Return the share of the full learning rate for this step."""
        return min((self.step + 1) / WARM_STEPS, 1.0, (1 - self.share_done) / (1 - LEVEL_SHARE))

    def advance(self, seconds: float) -> None:
        # The first step also compiles and warms up, which says nothing of the pace.
        self.seconds += seconds if self.step else 0.0
        self.step += 1
        if self.planned is None and self._time_used >= PLANNED_SHARE * LEVEL_SHARE:
            self.planned = math.ceil(self.step / LEVEL_SHARE)
        self.hurried |= self._time_used > max(self._steps_used, LEVEL_SHARE)


class TrainingLoop:
    def __init__(
        self, backbone: Backbone, scenes: list[TrainingCloud], new: Mask | None = None
    ) -> None:
        """To go on from an earlier model, give the classes that are ``new`` to it."""
        self.backbone, self._new = backbone, new
        taught = np.concatenate([np.unique(scene.target) for scene in scenes])
        self._absent = ~np.isin(np.arange(backbone.net.out.out_features), taught)
        self.settings = settings = backbone.settings
        self.optimisers = self.backbone.optimisers()
        self.batch = self.backbone.batches(scenes)
        steps = settings.steps
        if settings.epochs is not None:
            steps = int(np.ceil(settings.epochs * self.backbone.steps_in_epoch(scenes)))
        self.schedule = Schedule(steps, settings.minutes and 60 * settings.minutes)

    def run(self, checkpoint: Path | None, fingerprint: str, watch: Watch | None) -> Schedule:
        """Train to the end of the budget, keeping a checkpoint if there is a path for one."""
        if checkpoint is not None and checkpoint.exists():
            self._resume(checkpoint, fingerprint)
        schedule, shown = self.schedule, 0.0
        batches: Any = (self.batch(step) for step in count(schedule.step))
        batches = prefetch(batches) if thread_count() > 1 else batches
        threads = torch_threads(self.backbone.torch_threads())
        with stage("Training", 1.0) as advance, threads, closing(batches):
            clock = time.perf_counter()
            save_at = clock + CHECKPOINT_S
            while schedule.share_done < 1:
                self._step(next(batches))
                schedule.advance(time.perf_counter() - clock)
                if watch:
                    watch(schedule.step, self.backbone)
                clock = time.perf_counter()
                advance(schedule.share_done - shown)
                shown = schedule.share_done
                if checkpoint is not None and clock >= save_at:
                    self._save(checkpoint, fingerprint)
                    save_at = clock + max(CHECKPOINT_S, 50 * (time.perf_counter() - clock))
        self.backbone.net.eval()
        if schedule.hurried:
            tell(
                "The machine became slower during training, so the same number of steps will give "
                "a slightly different model. For a run that you can repeat exactly, use "
                f"{option('steps')}."
            )
        return schedule

    def _step(self, batch: Batch) -> None:
        net, settings, step = self.backbone.net, self.settings, self.schedule.step
        keys = np.arange(len(batch.target)) + (settings.seed << 32)
        self.backbone.before_step(step, self.schedule.share_done)
        if self._new is not None:
            net.eval()  # The statistics of a few new clouds would replace those of all the old.
        code = net.encode(batch.inputs)
        logits = net.decode(code, DropoutMasks(keys, step, settings.dropout_rate or 0.0))
        offsets, target = net.put(self._offsets(batch)), net.put(batch.target)
        logits = logits + offsets
        if settings.loss == "guided":
            loss = guided_loss(
                logits,
                target,
                batch.xyz,
                alpha=settings.alpha,
                samples=settings.samples,
                measure=settings.guide_measure,
            )
        else:
            loss = cross_entropy(logits, target, ignore_index=-1)
        if settings.iou_weight:
            loss = loss + settings.iou_weight * soft_iou_loss(logits, target)
        if (coarse := net.coarse_logits(code)) is not None:
            loss = loss + COARSE_WEIGHT * cross_entropy(coarse + offsets, target, ignore_index=-1)
        if not loss.isfinite():
            raise InputError(
                f"Training diverged at step {step:,}. Lower {option('learning_rate')}."
            )
        (loss + net.penalty(code)).backward()
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = (settings.learning_rate or 0) * self.schedule.rate()
            with without_denormals():
                optimiser.step()
            optimiser.zero_grad()

    def _offsets(self, batch: Batch) -> Singles:
        """Return what the loss adds to the logits. A very low number leaves a class out of it."""
        offsets = np.zeros(len(self._absent), np.float32) if batch.favour is None else batch.favour
        if self._new is None:
            return offsets
        # An old class with no example here must not be unlearned.
        return np.where(self._absent & ~self._new, np.float32(-1e4), offsets)

    def _save(self, path: Path, fingerprint: str) -> None:
        arrays = {f"net/{name}": values for name, values in self.backbone.net.weights().items()}
        for number, optimiser in enumerate(self.optimisers):
            for weight, state in optimiser.state_dict()["state"].items():
                arrays |= {f"{number}/{weight}/{k}": v.cpu().numpy() for k, v in state.items()}
        manifest = {"unfinished": vars(self.schedule), "fingerprint": fingerprint}
        save_archive(ModelArchive("segmenter", manifest, arrays), path)

    def _resume(self, path: Path, fingerprint: str) -> None:
        with open_archive(path, "segmenter") as archive:
            if archive.manifest.get("fingerprint") != fingerprint:
                raise ModelError(
                    f"{path} is left from a run with other clouds or settings. Repeat that "
                    "command to finish it, or delete the file to start again."
                )
            weights, states = {}, [optimiser.state_dict() for optimiser in self.optimisers]
            for name, values in archive.arrays.items():
                owner, *weight, key = name.split("/")
                if owner == "net":
                    weights[key] = values
                else:
                    state = states[int(owner)]["state"].setdefault(int(weight[0]), {})
                    state[key] = torch.from_numpy(values)
            self.backbone.net.set_weights(weights)
            for optimiser, whole in zip(self.optimisers, states, strict=True):
                optimiser.load_state_dict(whole)
            self.schedule = Schedule(**archive.manifest["unfinished"])
        tell(f"Resuming from step {self.schedule.step:,}, kept in {path}.")
