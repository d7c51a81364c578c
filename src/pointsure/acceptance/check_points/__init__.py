"""From the residuals at check points to figures and statements of accuracy."""
