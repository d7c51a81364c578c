"""Simulated interiors with a class for every point. The built-in model learns from them."""
