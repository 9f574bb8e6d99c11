"""Simulation: a ray-cast camera for tests with exact answers, and a robot in MuJoCo."""
