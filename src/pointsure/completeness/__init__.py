"""Where a scan is missing or too thin.

``places`` thins the scan to a bounded set, and ``spacing`` measures the scan at each. ``sheets``
groups them into surfaces. ``gaps`` triangulates one surface; ``surfaces`` and ``ground`` decide
which of its gaps are holes, and ``sight`` says why they are empty. ``step`` runs these in turn.
"""
