"""Defaults that the command line shows. This module loads no NumPy."""

BLOCK_M = 3.0
FOLDS, MAX_FOLDS = 5, 20
