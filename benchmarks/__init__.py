"""Speed beside peers, and accuracy on real scans. Run ``python -m benchmarks``."""
