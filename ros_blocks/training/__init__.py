"""Data, training and scoring of the learned parts."""
