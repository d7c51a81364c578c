"""The learning rate over a run, and how a budget in minutes becomes a number of steps."""

import math
from dataclasses import dataclass

WARM_STEPS = 15
LEVEL_SHARE = 0.3
"""The rate is level for this share of the steps, and then falls in a line to 0."""
OVERRUN = 1.1


@dataclass
class Schedule:
    """A timed run fixes its number of steps while the rate is still level.

    So a run that is given that number from the start takes the very same steps.
    """

    planned: int | None
    budget_s: float | None
    step: int = 0
    seconds: float = 0.0

    @property
    def finished(self) -> bool:
        late = self.budget_s is not None and self.seconds > OVERRUN * self.budget_s
        return late or (self.planned is not None and self.step >= self.planned)

    @property
    def share_done(self) -> float:
        if self.budget_s is not None:
            return min(self.seconds / self.budget_s, 1)
        return self.step / (self.planned or 1)

    def rate(self) -> float:
        """Return the share of the full learning rate for this step."""
        fall = 1.0 if self.planned is None else (1 - self.step / self.planned) / (1 - LEVEL_SHARE)
        return min((self.step + 1) / WARM_STEPS, 1.0, fall)

    def advance(self, seconds: float) -> None:
        # The first step also compiles and warms up, which says nothing of the pace.
        self.seconds += seconds if self.step else 0.0
        self.step += 1
        if self.planned is None and self.seconds >= LEVEL_SHARE * (self.budget_s or math.inf):
            self.planned = math.ceil((self.step - 1) / LEVEL_SHARE) + 1
