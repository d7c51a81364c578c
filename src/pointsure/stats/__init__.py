"""Blocks, metrics, histograms and conformal quantiles."""
