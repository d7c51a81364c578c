"""What a better cloud or a mesh shows of a scan."""
