"""The floors, ceilings and walls of a scan, and measurements of them with their uncertainty.

``places`` thins the scan, ``pieces`` groups the places into planes, ``kinds`` tells the building
from its furniture, and ``rooms`` cuts it at the walls. ``grids`` then sums every point into cells,
and ``relief`` makes patches of those. ``tilts``, ``straightedge`` and ``spans`` measure them, while
``noise``, ``drift`` and ``control`` give the errors. ``step`` runs these in turn.
"""
