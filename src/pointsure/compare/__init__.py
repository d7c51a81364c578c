"""Distances from a scan to a reference."""
