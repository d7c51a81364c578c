"""The learning rate over a run, and how a budget in minutes becomes a number of steps."""

import math
from dataclasses import dataclass

WARM_STEPS = 15
LEVEL_SHARE = 0.3
"""The rate is level for this share of the steps, and then falls in a line to 0."""
PLANNED_SHARE = 0.92
"""A timed run plans steps for this share of its budget, in case the machine slows."""


@dataclass
class Schedule:
    """A timed run fixes its number of steps while the rate is still level.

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
