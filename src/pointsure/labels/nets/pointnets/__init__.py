"""The backbones of the NSA paper: PointNet and PointNet++, which work on blocks of points."""
