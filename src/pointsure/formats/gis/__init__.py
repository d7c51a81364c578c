"""What a GIS opens: GeoTIFF rasters and GeoPackage layers."""
