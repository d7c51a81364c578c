"""Plots and HTML, drawn from a summary."""
