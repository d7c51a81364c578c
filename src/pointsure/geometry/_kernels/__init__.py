"""Compiled searches on an integer lattice. Only ``geometry`` imports them."""
