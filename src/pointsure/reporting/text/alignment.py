"""The summaries of ``adjust`` and ``register``."""

from pointsure.reporting.text import adjustment, registration

TEXTS = adjustment.TEXTS | registration.TEXTS
