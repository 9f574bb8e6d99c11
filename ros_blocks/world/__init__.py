"""Blocks, Scenes, Plans, frames and physical checks. Imports no other room."""
