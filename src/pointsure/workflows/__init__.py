"""One function for each job: paths and settings in, files and a summary out."""
