"""Loads and runs the networks."""
