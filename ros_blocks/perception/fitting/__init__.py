"""Fits cubes to the heights, and boxes to whatever else stands there."""
