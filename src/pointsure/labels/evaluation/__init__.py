"""Scoring a segmenter, comparing its settings, and finding wrong labels with it."""
