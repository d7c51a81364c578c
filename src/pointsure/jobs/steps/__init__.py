"""The steps that jobs are made of. Each kind of evidence is one module."""
