"""Measuring a scan against surveyed points."""
