"""Joint trajectories for an arm that is known only by its URDF."""
