"""What goes out beside the points: chosen fields, a raster, GIS layers and tables."""
