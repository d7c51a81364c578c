"""Figures of many points: distributions, scores, folds, rasters and the worst regions."""
