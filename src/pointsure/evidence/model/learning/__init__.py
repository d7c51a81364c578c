"""Learning an error model, and scoring it on held-out ground."""
