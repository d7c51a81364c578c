"""Closing the gaps that the ties show, and scoring the result."""
