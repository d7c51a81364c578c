"""Writing COPC 1.0: a LAZ file whose chunks are the nodes of an octree."""
