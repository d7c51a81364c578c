"""What a scan's own overlap shows: its passes, their noise and their drift.

``sample`` draws a bounded sample, ``sources`` finds the passes in it, and ``windows`` cuts them
into pieces that move rigidly. ``ties`` measures the gaps between those pieces, and ``solving``
closes them. ``analysis`` runs these in turn. It returns a ``record`` for the summary, and the
model in ``points``, which gives each point its fields.
"""
