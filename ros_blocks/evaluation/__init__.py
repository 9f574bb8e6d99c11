"""Scores the product against labelled data, through the same calls that users make."""
