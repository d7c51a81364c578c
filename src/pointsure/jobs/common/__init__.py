"""What every job shares: its inputs and options, the pipeline, the run and the result."""
