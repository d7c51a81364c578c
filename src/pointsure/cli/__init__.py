"""Options, progress bars, printing and exit codes."""
