"""A scan against a design, element by element."""
