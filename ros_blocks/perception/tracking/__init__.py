"""Follows the cubes from one cloud to the next."""
