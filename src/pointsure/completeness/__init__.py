"""Where a scan is missing or too thin.

``places`` thins the scan to a bounded set, and ``spacing`` measures the scan at each. ``sheets``
groups them into surfaces. ``gaps`` triangulates one surface; ``sheet_holes`` and ``ground`` decide
which of its gaps are holes. ``survey`` runs these in turn. Then ``sight`` says why each hole is
empty, ``rims`` finds where surfaces break off, ``stands`` says where to scan next, and ``judging``
gives the checks. ``step`` has the whole.
"""
