"""Labels and their uncertainty. Only this package imports torch."""
