"""Regression trees: how they are stored, converted and run."""
