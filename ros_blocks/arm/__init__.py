"""Drives an arm through waypoints, and finds the camera's pose from it. No ROS here."""
