"""From what was measured to findings on each point's error. Nothing here decides.

Each kind of evidence has a *witness*: a small object that is made once for a scan, and can be sent
to a worker. Given a chunk and its measurements, it returns findings for ``verdict.budget``.
"""
