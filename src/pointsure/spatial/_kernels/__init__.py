"""Compiled searches on an integer lattice. Only ``spatial`` imports them."""
