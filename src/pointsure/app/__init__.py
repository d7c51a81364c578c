"""The local web app. The server stays light: only a job's own process loads NumPy."""
