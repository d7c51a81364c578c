"""What does not belong in a scan: strays, transients and reflections.

``step`` runs the rest. Strays come from ``solids``, ``loose`` and ``strays``. The other two kinds
need the rays in ``sights``: ``panes`` and ``mirrors`` find reflections, and then ``voids`` and
``bodies`` find transients.
"""
