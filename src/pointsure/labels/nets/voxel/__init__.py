"""The default backbone: graph convolutions on a pyramid of voxels."""
