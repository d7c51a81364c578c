"""Findings in, a verdict out. Nothing here knows a kind of evidence by name.

``findings`` has what evidence may say of each point. ``budget.add_up`` adds the parts of the
error, and ``decision.decide`` gives the result. ``record`` is what the summary keeps.
"""
