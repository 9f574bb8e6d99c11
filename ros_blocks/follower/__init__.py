"""Carries a Plan out: tool poses, waypoints and the state of the move under way."""
