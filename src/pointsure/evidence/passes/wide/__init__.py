"""Drift that is too wide for tie planes: rough poses for the windows, from which those can start.

``following`` fits each window to those just before it, ``closing`` finds the places that were seen
before, and ``network`` shares out what the two disagree by. ``fitting`` serves the first two.
"""
