"""What ``adjust`` does with the moves that it found: to points, stations and a trajectory."""
