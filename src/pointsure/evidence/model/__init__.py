"""Learning and predicting each point's error in millimetres."""
