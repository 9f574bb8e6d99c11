"""A simulated depth camera, for tests with exact answers and for the demo."""
