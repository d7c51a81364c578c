"""What training asks of a backbone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.labels.channels import TrainingCloud
from pointsure.labels.nets.passes import DropoutMasks
from pointsure.labels.settings import SegmenterSettings


@dataclass
class Batch:
    """One training step. The network gives a row of logits for each row of ``target``."""

    inputs: Any
    target: Integers
    xyz: Floats
    """Where those points are, with the batch's crops set far apart."""
    favour: Singles | None = None
    """The logarithm of how much more often each class is drawn than it occurs. The loss adds
    it to the logits, so that the network learns rare classes but keeps their true odds."""


class Network(nn.Module):
    """An encoder that points share, and a decoder that takes each point alone, with dropout."""

    out: nn.Linear

    def encode(self, inputs: Any) -> Any:
        raise NotImplementedError

    def decode(self, code: Any, masks: DropoutMasks | None) -> Tensor:
        raise NotImplementedError

    def coarse_logits(self, code: Any) -> Tensor | None:
        """Return a second guess from an inner layer, which only the loss uses."""
        return None

    def penalty(self, code: Any) -> Tensor | float:
        """Return what the network adds to the loss."""
        return 0.0

    def put(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.out.weight.device)

    def weights(self) -> dict[str, NDArray[Any]]:
        return {name: values.cpu().numpy() for name, values in self.state_dict().items()}

    def set_weights(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})


class Backbone(Protocol):
    net: Network
    settings: SegmenterSettings

    def torch_threads(self) -> int: ...

    def before_step(self, step: int, share_done: float) -> None:
        """Put the network in the mode for this step."""

    def batches(self, scenes: list[TrainingCloud]) -> Callable[[int], Batch]:
        """Return the batch of each step. It depends on the seed and the step alone."""

    def steps_in_epoch(self, scenes: list[TrainingCloud]) -> float:
        """Return how many steps it takes to see about as much as the scenes hold."""

    def optimisers(self) -> list[torch.optim.Optimizer]: ...
