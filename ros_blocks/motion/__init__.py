"""From a move to a grasp, and to the tool's waypoints."""
