"""From the residuals at check points to figures, a verdict and statements of accuracy."""
