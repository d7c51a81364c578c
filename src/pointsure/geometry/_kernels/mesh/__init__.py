"""The hierarchy over a mesh, and the search in it."""
