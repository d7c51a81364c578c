"""Design models and other meshes."""
