"""Reading and writing clouds, with one module for each format."""
