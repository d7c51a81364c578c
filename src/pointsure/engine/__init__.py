"""Running steps over a cloud of any size: in memory, in tiles or on Dask."""
