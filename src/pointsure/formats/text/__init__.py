"""Delimited text and PTS."""
