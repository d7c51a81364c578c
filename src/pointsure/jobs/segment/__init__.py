"""The jobs of ``pointsure segment``: one module for each command."""
