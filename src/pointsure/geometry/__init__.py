"""Geometry on arrays in metres. Each idea has one module, and the subjects above share them.

- ``tree``, ``index``, ``patch``: search trees, nearest neighbours, and a tile with its halo.
- ``radius``, ``mesh``: balls and cylinders in a cloud; closest places on a mesh.
- ``hashing``, ``groups``: numbering keys; sums, medians and moments by group.
- ``cells``, ``regions``: grids of cubes; growing regions from the cubes that touch.
- ``planes``, ``normals``: plane fits, "flat" and "parallel"; the side that a normal faces.
- ``facets``, ``delaunay``: the large flat pieces of a site; triangles among places in a plane.
- ``rigid``: poses, small motions, and the fit of a motion to gaps.
- ``rays``: where the scanner stood, and the space that it saw to be free.
- ``samples``, ``spacing``: even samples; the spacing and the extent of a cloud.
- ``features``: the shape round each point, for learning.
"""
