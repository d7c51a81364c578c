"""Cutting a cloud into tiles, and running a step over them."""
