"""Stored files are brought to the present form here, once, on loading."""
