"""Imitation learning for NS-IF's learned follower."""
