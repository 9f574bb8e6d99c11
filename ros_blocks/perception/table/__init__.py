"""Finds the table and the camera, and turns a cloud into heights above the table."""
